"""Starts and ends SUMO: libsumo in this process, or a process of its own over traci."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.processes import Child, end_children, start_child
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.traffic.inputs import SumoInputs, plain_path
from colossumo_ros.traffic.installation import sumo_environment, sumo_errors, sumo_home
from colossumo_ros.traffic.options import split_flags
from colossumo_ros.traffic.outputs import SumoOutputs
from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo_types import finish_types, is_for_flows, parts_of, type_file
from colossumo_ros.traffic.vehicle_calls import VehicleCalls
from colossumo_ros.traffic.vehicle_types import BUILT_IN, VehicleTypes

_START_SECONDS, _LONGEST_ANSWER = 300, 900
_LIBSUMO = threading.Lock()  # it can run only one simulation in a process
_GUI_SETTINGS = '<viewsettings><scheme name="real world"/></viewsettings>'
_MERGED = {"output-prefix", "additional-files"}  # our value of these has the user's in it
_TRUE = ("true", "t", "yes", "on", "1", "x")  # as SUMO lets an option spell it
_MESOSCOPIC = (
    "SUMO's mesoscopic model (mesosim) keeps cars in queues, where many share one position, so "
    "gaps, sensors and radio ranges would all be wrong; to run the same traffic car by car, "
    "set sumo.options to [--mesosim, false]"
)


class Session:
    """A running SUMO. `sumo` is libsumo or a traci connection, which have the same functions."""

    sumo: Any = None

    def __init__(
        self,
        settings: SumoSettings,
        seed: int,
        fine_steps: bool,
        gui: bool,
        types: VehicleTypes = BUILT_IN,
    ) -> None:
        self.types = types
        self.inputs = SumoInputs(settings)
        self.origin = settings.origin
        self.gui = gui
        self._scratch = tempfile.TemporaryDirectory(prefix="colossumo-")
        self._outputs = SumoOutputs(self.inputs, Path(self._scratch.name))
        self.warnings: list[str] = self._outputs.warnings
        self._process: Child | None = None
        self._has_libsumo = not gui and _LIBSUMO.acquire(blocking=False)
        try:
            self._start(self._arguments(settings, seed, fine_steps))
            if self.sumo.simulation.getOption("mesosim").lower() in _TRUE:
                raise InputError(_MESOSCOPIC)
        except BaseException:
            self.close()
            raise
        self.calls = VehicleCalls(self.sumo)
        simulation = self.sumo.simulation
        self.clock = Clock(round(simulation.getDeltaT() * 1000), round(simulation.getTime() * 1000))
        finish_types(self.sumo.vehicletype, types)
        asked = "default.action-step-length" in settings.option_names
        for kind in self.sumo.vehicletype.getIDList():
            # A reaction time is for a config's own drivers. Ours act at every step.
            if (ours := parts_of(kind)) and not (asked and is_for_flows(ours[0])):
                self.sumo.vehicletype.setActionStepLength(kind, self.clock.step_length)
        end = simulation.getEndTime()
        self.own_duration: float | None = end - self.clock.begin if end >= 0 else None

    def close(self, folder: Path | None = None) -> str:
        """Ends SUMO, moves its output files to the results `folder`, and returns its warnings."""
        if self._process and self.gui:
            self._process.kill()  # first: a window that is paused would never answer the goodbye
        if self.sumo:
            # Ctrl-C may leave a reply unread, and traci then fails in any way on it.
            with contextlib.suppress(Exception):
                self.sumo.close()
        if self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_START_SECONDS if self.sumo else 0)  # as it writes its outputs
            end_children([self._process])
        if self._has_libsumo:
            self._has_libsumo = False
            _LIBSUMO.release()
        with self._scratch:
            log = self._outputs.take_log()
            if folder:
                self._outputs.move_to(folder)
        return log

    def save_state(self, fileName: str) -> None:
        """traci's saveState, for a script that expects the file at once, and where it asked."""
        self.sumo.simulation.saveState(fileName)
        self._outputs.copy_now(fileName)

    def _arguments(self, settings: SumoSettings, seed: int, fine_steps: bool) -> list[str]:
        inputs, scratch = self.inputs, Path(self._scratch.name)
        additional = [plain_path(file, scratch) for file in inputs.additional_files]
        types = scratch / "types.add.xml"
        types.write_text(type_file(self.types, settings.option_names), encoding="utf-8")
        options: dict[str, object] = {
            "configuration-file": inputs.loadable_config(scratch),
            "net-file": inputs.network and plain_path(inputs.network, scratch),
            "additional-files": ",".join(map(str, [*additional, types])),
            "step-length": settings.step,
            "seed": derive_seed(seed, "sumo") % 2**31,
            "random": "false",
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
        if "remote-port" in inputs.options and self._has_libsumo:
            options["remote-port"] = 0  # else SUMO waits for ever for a TraCI client
        if not self._has_libsumo:
            options["num-clients"] = 1
        if self.gui:
            options |= {"start": "true", "quit-on-end": "true", "delay": 0}
            options["window-size"] = inputs.options.get("window-size", "1100,700")
            if "gui-settings-file" not in inputs.options:
                options["gui-settings-file"] = view = scratch / "view.xml"
                view.write_text(_GUI_SETTINGS)
        # SUMO refuses an option that is given twice, so the user's replaces ours.
        replaced = inputs.flags.keys() - _MERGED
        ours = {name: value for name, value in options.items() if name not in replaced}
        own = [
            word
            for name, words in split_flags(settings.options)
            if name not in _MERGED
            for word in words
        ]
        return [f"--{name}={value}" for name, value in ours.items() if value is not None] + own

    def _start(self, arguments: list[str]) -> None:
        os.environ.update(sumo_environment())
        if self._has_libsumo:
            import libsumo as library
        else:
            import traci as library  # type: ignore[no-redef, unused-ignore]
        # Importing libsumo puts its own exceptions into traci's modules.
        raiser = library if self._has_libsumo else library.connection
        self.errors: tuple[type[Exception], ...] = (raiser.TraCIException, raiser.FatalTraCIError)
        self.errors += (library.TraCIException, library.FatalTraCIError)
        self.refusal: type[Exception] = raiser.TraCIException
        output = Path(self._scratch.name, "start.log")
        try:
            with _standard_error_to(output):
                if self._has_libsumo:
                    library.start(["sumo", *arguments])
                    self.sumo = library
                else:
                    self.sumo = self._connect(library, arguments)
        except self.errors as error:
            why = sumo_errors(output.read_text(errors="replace")) or str(error)
            why = why.replace(self._outputs.detour, "")
            raise InputError(f"SUMO cannot load {self.inputs.files[0]}: {why}") from None

    def _connect(self, traci: Any, arguments: list[str]) -> Any:
        if self.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set")
        port, program = traci.getFreeSocketPort(), "bin/sumo-gui" if self.gui else "bin/sumo"
        command = [str(sumo_home() / program), *arguments, f"--remote-port={port}"]
        self._process = start_child(command, stdout=subprocess.DEVNULL)
        with contextlib.redirect_stdout(io.StringIO()):  # it prints every retry
            connection = traci.connect(port, _START_SECONDS * 50, "127.0.0.1", self._process, 0.02)
        if not self.gui:  # a window may be paused for any time
            connection._socket.settimeout(_LONGEST_ANSWER)
        connection.simulation.getTime()  # which it answers once it has loaded
        return connection


def load_libsumo() -> None:
    """Imports it now, so that processes forked from this one need not."""
    os.environ.update(sumo_environment())
    import libsumo  # noqa: F401


@contextlib.contextmanager
def _standard_error_to(file: Path) -> Iterator[None]:
    """Redirects standard error, the only place where SUMO says why it cannot start."""
    saved = os.dup(2)
    with file.open("wb") as stream:
        os.dup2(stream.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
