"""Starts and ends SUMO: libsumo in this process, or a process of its own over traci."""

import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.system.scratch import Scratch
from colossumo_ros.traffic.drivers import DriverSettings
from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo.api import Sumo
from colossumo_ros.traffic.sumo.inputs import SumoInputs, plain_path
from colossumo_ros.traffic.sumo.installation import sumo_environment, sumo_errors, sumo_home
from colossumo_ros.traffic.sumo.options import TRUE, split_flags
from colossumo_ros.traffic.sumo.outputs import SumoOutputs
from colossumo_ros.traffic.sumo.process import SumoProcess
from colossumo_ros.traffic.sumo.sumo_types import finish_types, is_for_flows, parts_of, type_file
from colossumo_ros.traffic.vehicle_types import BUILT_IN, VehicleTypes

_LIBSUMO = threading.Lock()  # libsumo can run only one simulation in a process.
_GUI_SETTINGS = '<viewsettings><scheme name="real world"/></viewsettings>'
_MERGED = {"output-prefix", "additional-files"}  # Our values for these include the user's.
_OURS_ALONE = {"remote-port", "num-clients"}  # The run is SUMO's only client.
_MESOSCOPIC = (
    "SUMO's mesoscopic model (mesosim) keeps cars in queues, where many share one position, so "
    "gaps, sensors and radio ranges would all be wrong; to run the same traffic car by car, "
    "set sumo.options to [--mesosim, false]"
)


class Session:
    """A running SUMO. `library` is libsumo or a traci connection, and `sumo` is it with types."""

    library: Any = None

    def __init__(
        self,
        settings: SumoSettings,
        seed: int,
        fine_steps: bool,
        gui: bool,
        types: VehicleTypes = BUILT_IN,
        drivers: Iterable[DriverSettings] = (),
    ) -> None:
        self.types = types
        self.drivers = list(dict.fromkeys([DriverSettings(), *drivers]))  # each once
        self.inputs = SumoInputs(settings)
        # This is refused before SUMO starts. Once libsumo has loaded the mesoscopic model, it
        # closes cycle paths in every later run of the process.
        mesosim = (self.inputs.options | self.inputs.flags).get("mesosim", "false")
        if mesosim.lower() in (*TRUE, ""):  # A flag with no value is true.
            raise InputError(_MESOSCOPIC)
        self.origin = settings.origin
        self.gui = gui
        self._scratch = Scratch()
        self._outputs = SumoOutputs(self.inputs, self._scratch.path)
        self.warnings: list[str] = self._outputs.warnings
        self.losses: list[str] = self._outputs.losses  # It is filled in by `close`.
        self._process: SumoProcess | None = None
        self._has_libsumo = not gui and _LIBSUMO.acquire(blocking=False)
        try:
            self._start(self._arguments(settings, seed, fine_steps))
        except BaseException:
            self.close()
            raise
        self.sumo = Sumo(self.library)
        simulation = self.sumo.simulation
        self.clock = Clock(round(simulation.getDeltaT() * 1000), round(simulation.getTime() * 1000))
        self.seed = int(simulation.getOption("seed"))
        finish_types(self.sumo.vehicletype, types)
        asked = "default.action-step-length" in self.inputs.flags
        for kind in self.sumo.vehicletype.getIDList():
            # A config's action step length is meant for its own drivers, so ours act at every
            # step. Flows obey one that `sumo.options` asks for.
            if (ours := parts_of(kind)) and not (asked and is_for_flows(ours[0])):
                self.sumo.vehicletype.setActionStepLength(kind, self.clock.step_length)
        end = simulation.getEndTime()
        self.own_duration: float | None = end - self.clock.begin if end >= 0 else None

    def close(self, folder: Path | None = None) -> str:
        """Ends SUMO, moves its output files to the results `folder`, and returns its warnings."""
        if self._process:
            self._process.close()
        elif self.library and self._outputs.packs_onto_a_full_disk():
            # libsumo would abort this process as it closed the file. So it stays open and keeps
            # the lock, and later runs start SUMO as a process of its own.
            self._has_libsumo = False
        elif self.library:
            with contextlib.suppress(*self.errors):
                self.library.close()
        if self._has_libsumo:
            self._has_libsumo = False
            _LIBSUMO.release()
        try:
            return self._outputs.hand_over(folder)
        finally:
            self._scratch.remove()

    def save_state(self, fileName: str) -> None:
        """Stands in for traci's saveState, whose caller expects the file at once, at that path."""
        self.sumo.simulation.saveState(fileName)
        self._outputs.copy_now(fileName)

    def _arguments(self, settings: SumoSettings, seed: int, fine_steps: bool) -> list[str]:
        inputs, scratch = self.inputs, self._scratch.path
        additional = [plain_path(file, scratch) for file in inputs.additional_files]
        types = scratch / "types.add.xml"
        types.write_text(type_file(self.types, self.drivers, inputs.flags), encoding="utf-8")
        options: dict[str, object] = {
            "configuration-file": inputs.loadable_config(scratch),
            "net-file": inputs.network and plain_path(inputs.network, scratch),
            "additional-files": ",".join(map(str, [*additional, types])),
            "step-length": settings.step,
            "seed": derive_seed(seed, "sumo") % 2**31,
            "random": "false",
            "num-clients": 1,
            "error-log": self._outputs.log,
            "output-prefix": self._outputs.prefix,
            "no-warnings": "true",
            "no-step-log": "true",
            "verbose": "false",
            "duration-log.disable": "true",
            "duration-log.statistics": "false",
        }
        if not settings.step and "step-length" not in inputs.options:
            options["step-length"] = 0.01 if fine_steps or not inputs.config else None
        if not inputs.config or (fine_steps and "collision.action" not in inputs.options):
            # SUMO's default would move the crashed car away, and the next gap would look safe.
            options["collision.action"] = "warn"
        if fine_steps and "collision.stoptime" in inputs.options:
            # Asked to stop after a crash, Plexe's model throws the car to the end of its lane.
            options["collision.stoptime"] = 0
        if self.gui:
            options |= {"start": "true", "quit-on-end": "true", "delay": 0}
            options["window-size"] = inputs.options.get("window-size", "1100,700")
            if "gui-settings-file" not in inputs.options:
                options["gui-settings-file"] = view = scratch / "view.xml"
                view.write_text(_GUI_SETTINGS)
        # SUMO refuses an option that is given twice, so the user's replaces ours.
        replaced = inputs.flags.keys() - _MERGED - _OURS_ALONE
        ours = {name: value for name, value in options.items() if name not in replaced}
        own = [
            word
            for name, words in split_flags(settings.options)
            if name not in _MERGED | _OURS_ALONE
            for word in words
        ]
        return [f"--{name}={value}" for name, value in ours.items() if value is not None] + own

    def _start(self, arguments: list[str]) -> None:
        os.environ.update(sumo_environment())
        if not self.gui:
            # This puts libsumo's exceptions into traci's modules, so it precedes any use of them.
            import libsumo
        library: Any = libsumo if self._has_libsumo else importlib.import_module("traci")
        raiser = library if self._has_libsumo else library.connection
        self.errors: tuple[type[Exception], ...] = (raiser.TraCIException, raiser.FatalTraCIError)
        self.errors += (library.TraCIException, library.FatalTraCIError)
        self.refusal: type[Exception] = raiser.TraCIException
        output = self._scratch.path / "start.log"
        try:
            if self._has_libsumo:
                self._load(library, arguments, output)
                self.library = library
            else:
                self.library = self._connect(library, arguments, output)
        except self.errors as error:
            why = sumo_errors(output.read_text(errors="replace")) or str(error)
            why = why.replace(self._outputs.detour, "")
            raise InputError(f"SUMO cannot load {self.inputs.files[0]}: {why}") from None

    def _load(self, libsumo: Any, arguments: list[str], output: Path) -> None:
        """Starts libsumo. It explains a failure only on standard error, which goes to `output`."""
        # With a config's port, SUMO would listen, and wait for ever for a client.
        command = ["sumo", *arguments, "--remote-port=0"]
        if threading.active_count() == 1:
            with _standard_error_to(output):
                libsumo.start(command)
            return
        # Other threads may be writing to standard error, so it cannot be redirected. After a
        # failure, SUMO is started again as a process, only to get the reason.
        try:
            libsumo.start(command)
        except self.errors:
            traci = importlib.import_module("traci")
            with contextlib.suppress(traci.connection.FatalTraCIError):
                self._connect(traci, arguments, output)
            raise

    def _connect(self, traci: Any, arguments: list[str], output: Path) -> Any:
        if self.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set")
        program = sumo_home() / ("bin/sumo-gui" if self.gui else "bin/sumo")
        self._process = SumoProcess([str(program), *arguments], self.gui, self.warnings)
        return self._process.connect(traci, output)


def load_libsumo() -> None:
    """Imports libsumo now, so that processes forked from this one need not."""
    os.environ.update(sumo_environment())
    import libsumo  # noqa: F401


@contextlib.contextmanager
def _standard_error_to(file: Path) -> Iterator[None]:
    saved = os.dup(2)
    with file.open("wb") as stream:
        os.dup2(stream.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
