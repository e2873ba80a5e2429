"""Publishes /diagnostics on the wall clock, and decides when a participant is too late."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock

from colossumo_ros.core.errors import RunError
from colossumo_ros.ros.lockstep.participant import RemoteParticipant
from colossumo_ros.ros.qos import STATE
from colossumo_ros.simulation.run import Run

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Status = tuple[bytes, str, dict[str, Any]]  # level, summary, figures

# Times are in wall seconds.
_PERIOD = 1.0
_SLOW, _LATE = 1.0, 5.0  # a wait that /diagnostics shows, and one that draws a warning
_NOTABLE_LAG = 0.1
_HOSTS_PER_TIMEOUT = 8  # at the start


class Diagnostics:
    def __init__(self, node: Any) -> None:
        self.checks: dict[str, Callable[[], Status]] = {
            "pace": self._pace,
            "participants": self._participants,
        }
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", STATE)
        self._wall_clock = Clock()

    def begin(self, run: Run) -> None:
        self._run = run
        self._last = (time.monotonic(), run.simulation.time)
        self._factor = 0.0
        self._slow: dict[str, float] = {}  # since the last report, with the longest wait

    def on_tick(self) -> None:
        now, (before, simulated) = time.monotonic(), self._last
        if now - before < _PERIOD:
            return
        self._factor = (self._run.simulation.time - simulated) / (now - before)
        self._last = (now, self._run.simulation.time)
        if self._publisher.get_subscription_count():
            report = DiagnosticArray(status=[self._status(name) for name in self.checks])
            report.header.stamp = self._wall_clock.now().to_msg()
            self._publisher.publish(report)
        self._slow = {}

    def on_wait(self, participant: RemoteParticipant, waited: float) -> None:
        if waited > _SLOW:
            self._slow[participant.name] = waited
            self._complain(participant, waited)
        self.on_tick()

    def _complain(self, participant: RemoteParticipant, waited: float) -> None:
        name, due = participant.name, list(participant.given.states)
        text = f"{name} has not answered for {waited:.0f} s {participant.when}"
        if due:
            text += f" (it runs {', '.join(due[:5])}{', ...' if len(due) > 5 else ''})"
        elif not participant.given.step:
            text += f"; is a node listening on lockstep/{name}/input, in the same ROS domain?"
        timeout, hosts = (self._node.get_parameter(each).value for each in ("timeout", "hosts"))
        if participant.given.step < 2:  # Hosts start all at once, and must all find each other.
            timeout *= max(hosts / _HOSTS_PER_TIMEOUT, 1)
        if waited > timeout:
            raise RunError(text)
        if waited > _LATE and participant.given.step:
            self._run.simulation.log.warn(text, f"late {name}")
        elif waited > _LATE:
            # Slowness to start says nothing about the results, so it stays out of them.
            self._node.get_logger().warning(text, throttle_duration_sec=15)

    def _status(self, name: str) -> Any:
        level, summary, figures = self.checks[name]()
        return DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name()}: {name}",
            message=summary,
            hardware_id="colossumo",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )

    def _pace(self) -> Status:
        run = self._run
        figures = {
            "time": run.simulation.time,
            "pace": run.pace,
            "real_time_factor": round(self._factor, 3),
            "overruns": run.simulation.log.summary.overruns or 0,
        }
        if run.simulation.log.summary.status != "running":
            return OK, "ended", figures
        if run.paused:
            return OK, "paused", figures
        if run.pace and run.lag > _NOTABLE_LAG:
            return WARN, f"{run.lag:.2f} s behind its pace", figures
        return OK, "running", figures

    def _participants(self) -> Status:
        waits = {name: round(waited, 1) for name, waited in self._slow.items()}
        return (WARN, f"late: {', '.join(waits)}", waits) if waits else (OK, "on time", {})
