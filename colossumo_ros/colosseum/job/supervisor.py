"""One node's job, from the boot of its radio to the last file in its logs."""

import contextlib
import shutil
import socket
import sys
import time
import traceback
from functools import partial
from ipaddress import IPv4Interface
from pathlib import Path

from colossumo_ros.colosseum.job.bridge import Bridge
from colossumo_ros.colosseum.job.layout import SET_UP_SECONDS, START, STATE, Kit, write_status
from colossumo_ros.colosseum.job.processes import Processes, Stopped
from colossumo_ros.colosseum.job.wired import (
    Announcer,
    Listener,
    check_off_the_wire,
    wired_interface,
)
from colossumo_ros.colosseum.protocol.addresses import EVERY_INTERFACE, parse_address
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.system.whole_files import drafting

_HOOK_SECONDS = {"boot": 240, "start": 120, "stop": 60}
_START_SECONDS = 12 * 3600  # for start.sh, which a person may call by hand
_JOIN_SECONDS = SET_UP_SECONDS - 30  # from start.sh until every node is there
_SILENT_SECONDS = 30.0
_LAST_WORD_SECONDS = 10.0  # stop.sh comes to all nodes at once, and the run needs their agents


class Supervisor:
    def __init__(self, kit: Kit, logs: Path) -> None:
        self._kit = kit
        self._settings = kit.radio_conf()
        self._node = int(self._settings["NODE_ID"])
        self._processes = Processes(kit, logs)
        self._address_file = STATE / "address"
        self._announcer: Announcer | None = None
        # A run that is far behind its pace is still worth having.
        self._run_seconds = kit.job.lead_in + 3 * kit.job.duration + 600

    def carry_out(self) -> None:
        before = _files_in(self._kit.folder / "project")
        try:
            status, info = "FINISHED", self._work()
        except Stopped:
            status, info = "FINISHED", "it was stopped before the run had ended"
        except (InputError, RunError, OSError) as error:
            status, info = "ERROR", str(error)
        except Exception as error:
            traceback.print_exc()
            status, info = "ERROR", repr(error)
        if self._announcer:
            self._announcer.end(status, info)
        self._processes.end()
        for last_job in (partial(self._keep_new_files, before), partial(self._hook, "stop")):
            try:
                last_job()
            except (RunError, OSError) as error:
                status, info = "ERROR", f"{info}; then {error}"
        _set_status(status, info)

    def _work(self) -> str:
        """Does the node's job, and says how the run ended."""
        job = self._kit.job
        self._address_file.unlink(missing_ok=True)
        self._hook("boot")
        _set_status("READY", f"node {self._node} of kit {job.identity}")
        if not self._processes.wait(START.exists, _START_SECONDS):
            raise RunError("start.sh was not called")
        deadline, wired = time.monotonic() + _JOIN_SECONDS, wired_interface()
        _set_status("ACTIVE", "starting the radio")
        if self._node != job.bridge:
            return self._follow(wired, deadline)
        bridge = Bridge(self._kit, self._processes, wired)
        bridge.start_broker()
        self._announcer = Announcer(job.identity, wired)
        self._hook("start")
        self._start_agent(str(wired.ip), wired)
        _set_status("ACTIVE", "waiting for the other nodes")
        bridge.await_nodes(deadline)
        _set_status(
            "ACTIVE", f"running, from {job.lead_in} s after start.sh" if job.lead_in else "running"
        )
        begin = START.stat().st_mtime + job.lead_in if job.lead_in else None
        return bridge.run(self._run_seconds, begin)

    def _follow(self, wired: IPv4Interface, deadline: float) -> str:
        """Does the job of any node but the first: finds the bridge, and serves it to the end."""
        processes, listener = self._processes, Listener(self._kit.job.identity, wired)
        processes.on_poll = listener.poll
        self._hook("start")
        _set_status("ACTIVE", "waiting for the bridge")
        if not processes.wait(lambda: listener.bridge, deadline - time.monotonic()):
            raise RunError(f"node {self._kit.job.bridge}, which has the bridge, was not heard")
        if not listener.ending:
            self._start_agent(str(listener.bridge), wired)
            _set_status("ACTIVE", f"with the bridge at {listener.bridge}")

        def is_over() -> bool:
            return bool(listener.ending) or time.monotonic() - listener.heard > _SILENT_SECONDS

        try:
            processes.wait(is_over, _JOIN_SECONDS + self._run_seconds)
        except Stopped:
            if not processes.wait(is_over, _LAST_WORD_SECONDS, stoppable=False):
                raise
        if not listener.ending:
            raise RunError("the bridge fell silent")
        status, info = listener.ending
        if status == "ERROR":
            raise RunError(f"the bridge says: {info}")
        return info

    def _start_agent(self, broker: str, wired: IPv4Interface) -> None:
        job = self._kit.job
        if self._node not in job.agents:
            return
        flags = [f"--application={name}" for name in job.applications]
        flags += [f"--controller={name}" for name in job.controllers]
        flags += [*self._kit.broker_flags(broker), "--listen", self._radio_address(wired)]
        words = ["colossumo_ros", "node", "--colosseumid", self._node, *flags]
        self._processes.start("agent", self._kit.command("python", *words), needed=True)

    def _radio_address(self, wired: IPv4Interface) -> str:
        address = self._settings.get("RADIO_ADDRESS", "")
        with contextlib.suppress(FileNotFoundError):
            address = self._address_file.read_text().strip()
        try:
            host, _ = parse_address(address)
        except ValueError as error:
            mend = "give one in the nodes file, or have radio.sh write it to $ADDRESS_FILE"
            raise RunError(f"the radio has no address: {error}; {mend}") from None
        check_off_the_wire(host, wired)
        with socket.socket(type=socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
            probe.bind((host, 0))
            if host != EVERY_INTERFACE:
                return address
        raise RunError(f"no interface has the radio's address {host}; radio.sh must set it up")

    def _hook(self, word: str) -> None:
        paths = {"LOGS": str(self._processes.logs), "ADDRESS_FILE": str(self._address_file)}
        command = [str(self._kit.folder / "radio.sh"), word]
        hook = self._processes.start("radio", command, environment=self._settings | paths)
        self._processes.wait(lambda: hook.poll() is not None, _HOOK_SECONDS[word], word != "stop")
        if hook.poll() != 0:
            raise self._processes.failure("radio", f"radio.sh {word}")

    def _keep_new_files(self, before: dict[Path, int]) -> None:
        """Copies what the applications wrote to the logs, since the container is thrown away."""
        project = self._kit.folder / "project"
        for file, changed in _files_in(project).items():
            if before.get(file) != changed:
                copy = self._processes.logs / "files" / file.relative_to(project)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with drafting(copy) as draft:
                    shutil.copyfile(file, draft)


def _files_in(folder: Path) -> dict[Path, int]:
    files = [file for file in folder.rglob("*") if "__pycache__" not in file.parts]
    return {file: file.stat().st_mtime_ns for file in files if file.is_file()}


def _set_status(status: str, info: str) -> None:
    write_status(status, info)
    with contextlib.suppress(OSError):  # the logs' disk may be full, and the status says so
        print(f"{time.strftime('%H:%M:%S')} {status}: {info}", flush=True)


if __name__ == "__main__":
    Supervisor(Kit(), Path(sys.argv[1])).carry_out()
