"""`Simulation`: a run that the caller steps."""

import contextlib
import weakref
from collections.abc import Mapping
from typing import Any, Self

from colossumo_ros.api.arguments import Folder, Request, Source, check_has_signal
from colossumo_ros.api.live_vehicle import LiveContext, LiveVehicle
from colossumo_ros.core.errors import RunError
from colossumo_ros.simulation.run import local_engine
from colossumo_ros.vehicle.signal import Signal
from colossumo_ros.vehicle.vehicle import Vehicle


class Simulation:
    """A run that the caller steps. Use it in a `with` block, or call `close`.

    With no `out`, nothing is written. It raises InputError for bad input, and RunError from the
    step in which the run breaks.
    """

    def __init__(
        self,
        scenario: Source,
        *,
        set: Mapping[str, Any] | None = None,
        seed: int | None = None,
        time: float | None = None,
        out: Folder = None,
    ) -> None:
        self._request = request = Request(scenario, set, seed=seed, time=time)
        stack = contextlib.ExitStack()
        engine = local_engine(request.scenario(), request.options(out))
        self._engine = stack.enter_context(engine)
        # A notebook may drop it unclosed, and it would then keep the process's own SUMO for ever.
        self._release = weakref.finalize(self, stack.close)
        self._engine.log.summary.status = "interrupted"  # unless it is given a better ending
        request.pass_on_warnings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self.close()
        elif self._release.alive:
            self._engine.note_failure(error)
            self._release()

    @property
    def time(self) -> float:
        """The simulation's clock, in seconds."""
        return self._engine.time

    @property
    def finished(self) -> bool:
        return not self._release.alive or self._engine.finished

    @property
    def vehicles(self) -> list[str]:
        """The ids of the vehicles on the road."""
        return sorted(self._engine.view.cars) if self._release.alive else []

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds. Asking for it closes a run that has finished."""
        if not self.finished:
            raise RuntimeError("the summary is made as the run ends; step to its end, or close it")
        self.close()
        return self._engine.log.summary.as_dict()

    def step(self, seconds: float | None = None) -> None:
        """Runs one of SUMO's steps, or as many as last this long, but not past the end."""
        if seconds is not None and not seconds > 0:
            raise ValueError(f"a step lasts more than 0 seconds, not {seconds}")
        if self.finished:
            raise RuntimeError(f"the run ended at {self.time:g} s")
        steps = max(self._engine.clock.steps(min(seconds or 0, 1e9)), 1)
        try:
            self._engine.advance_by(steps)
        except BaseException:
            self._release()  # half a step cannot be taken up again
            raise
        self._request.pass_on_warnings()

    def vehicle(self, name: str) -> Vehicle:
        """Returns what an application has as `self.vehicle`. Its reads follow the run."""
        return LiveVehicle(name, self._engine, lambda: self._release.alive)

    def signal(self, station: str) -> Signal:
        """Returns what this station's application has as `self.signal`."""
        check_has_signal(self._engine.scenario, station)
        return Signal(LiveContext(station, "roadside", self._engine, lambda: self._release.alive))

    def close(self) -> None:
        """Calls every `on_stop`, ends SUMO and finishes the results. A second call does nothing."""
        if not self._release.alive:
            return
        try:
            with self._engine.noting_failure():
                self._engine.finish()
        finally:
            self._release()
        self._request.pass_on_warnings()
        if error := self._engine.log.summary.error:
            raise RunError(error)
