"""What only the first node does: it starts the broker, checks the nodes and runs SUMO."""

import contextlib
import json
import time
from functools import partial
from ipaddress import IPv4Interface

from colossumo_ros.colosseum.job.layout import PASSWORD_FILE, STATE, STOP, USERNAME, Kit
from colossumo_ros.colosseum.job.processes import Processes, Stopped
from colossumo_ros.colosseum.job.wired import check_off_the_wire
from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.addresses import parse_address
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.rehearsal.mosquitto import is_listening, write_config, write_login
from colossumo_ros.colosseum.relay.checkup import Checkup
from colossumo_ros.colosseum.relay.nodes import Node
from colossumo_ros.core.errors import RunError
from colossumo_ros.system.processes import Child

_BROKER_SECONDS = 20.0
_FULL_REACH_SECONDS = 20.0  # an RF scenario may put two nodes out of each other's range for good
_STOP_SECONDS = 30.0


class Bridge:
    def __init__(self, kit: Kit, processes: Processes, wired: IPv4Interface) -> None:
        self._kit = kit
        self._processes = processes
        self._wired = wired
        password = (kit.folder / PASSWORD_FILE).read_text()
        self._broker = Broker(str(wired.ip), username=USERNAME, password=password)
        self._notes: list[str] = []

    def start_broker(self) -> None:
        """Starts mosquitto on the wired network alone, which is private to the reservation."""
        config = self._processes.logs / "mosquitto.conf"
        write_config(config, self._broker, write_login(STATE / "login", self._broker))
        self._processes.start("broker", self._kit.command("broker", "-c", config), needed=True)
        listens = partial(is_listening, self._broker.port, self._broker.host)
        if not self._processes.wait(listens, _BROKER_SECONDS):
            raise self._processes.failure("broker")

    def await_nodes(self, deadline: float) -> None:
        """Waits until every agent is there, and the radios carry datagrams between them."""
        nodes, start_anyway_at = [Node(id=node) for node in self._kit.job.agents], None
        while True:
            checkup = Checkup(self._broker, nodes)
            checkup.carry_out()
            self._notes, found = list(checkup.problems({})), checkup.findings.values()
            for finding in found:
                check_off_the_wire(parse_address(finding.report.address)[0], self._wired)
            if not self._notes:
                return
            print("waiting, because " + "; ".join(self._notes), flush=True)
            heard = {key for finding in found for key in finding.reaches}
            if len(heard) == len(nodes) and all(finding.reaches for finding in found):
                start_anyway_at = start_anyway_at or time.monotonic() + _FULL_REACH_SECONDS
                if time.monotonic() > min(start_anyway_at, deadline):
                    return
            elif time.monotonic() > deadline or STOP.exists():
                raise RunError("the run did not start: " + "; ".join(self._notes))
            # This waits for nothing, but raises if the broker or this node's agent has ended.
            self._processes.wait(lambda: False, 0, stoppable=False)

    def run(self, seconds: float, begin: float | None) -> str:
        """Runs the scenario for `seconds` at most, and says how it ended. Raises RunError.

        `begin` is the wall clock's time at which the RF scenario's drive begins, if it has one.
        """
        kit, processes, results = self._kit, self._processes, self._processes.logs / "results"
        flags = [*kit.broker_flags(self._broker.host), "--nodes", kit.folder / "runtime/nodes.json"]
        flags += ["--start-when-ready", "--no-ros", "--no-report", "--out", results]
        if begin:
            flags += ["--start-at", str(begin)]
        words = ["run", kit.folder / kit.job.scenario, *flags, *kit.job.run_flags]
        command = kit.command("sumo", "colossumo_ros", *words)
        run = processes.start("run", command)
        with contextlib.suppress(Stopped):
            processes.wait(lambda: run.poll() is not None, seconds)
        if run.poll() is None:  # stop.sh was called, or the time is up
            self._stop(run)
        if not (results / "summary.json").is_file():
            raise processes.failure("run")
        summary = json.loads((results / "summary.json").read_bytes())
        if summary["status"] not in ("completed", "stopped"):
            raise RunError(summary["error"]) if summary["error"] else processes.failure("run")
        text = f"{summary['status']} after {summary['simulated_time']:g} simulated seconds"
        if warnings := len(summary["warnings"]):
            text += f", with warnings in summary.json: {warnings}"
        return "; ".join([text, *self._notes])

    def _stop(self, run: Child) -> None:
        """Sends the stop signal, so that applications end in good order and results are whole."""
        connection = Connection(self._broker, [wire.SIGNALS], lambda *_: None, Drops(print))
        connection.open()
        deadline = time.monotonic() + _STOP_SECONDS
        while run.poll() is None and time.monotonic() < deadline:  # it may still be loading
            connection.publish(wire.SIGNALS, wire.encode(wire.Stop()))
            connection.poll_until(lambda: run.poll() is not None, 1)
        connection.close()
