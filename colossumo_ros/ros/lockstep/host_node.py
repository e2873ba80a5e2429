"""A process that runs vehicles' applications, each with a node of its own.

The node's name is the participant's: `host_0` answers `lockstep/host_0/input`.
"""

import contextlib
import os
import signal
import sys
import time
from collections import deque
from pathlib import Path
from typing import Any

from colossumo_msgs import msg

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import StepOutput
from colossumo_ros.core.interrupts import interrupt_on_signals, uninterrupted
from colossumo_ros.ros import run_keys
from colossumo_ros.ros.lockstep.conversions import code_digest, input_from, output_message
from colossumo_ros.ros.lockstep.packed import Packed, Shortcut, unpack_input
from colossumo_ros.ros.membership import Member, joined
from colossumo_ros.ros.qos import LOCKSTEP
from colossumo_ros.vehicle.host import Host

_LOOK = 0.5  # s between looks for the bridge
_LONGEST_WAIT = 3600.0  # s for a bridge to appear


class HostNode:
    """Serves one run: the first that it may, and that goes on from a handshake to a step."""

    def __init__(self, member: Member, key: int | None) -> None:
        self.key = key
        self.was_reset = False
        self._member = member
        self._node = node = member.node("host_0")
        member.claim(node.get_namespace())  # else a new run might take us for its own host
        self._host = Host()
        self._applications: dict[str, Any] = {}
        self._greeted: set[int] = set()
        self._run: int | None = None
        self._dismissed = False
        # Applications run outside the executor's callbacks, where a signal can end them.
        self._inbox: deque[Any] = deque(maxlen=LOCKSTEP.depth)
        topics = f"lockstep/{node.get_name()}"
        self._outputs = node.create_publisher(msg.StepOutput, f"{topics}/output", LOCKSTEP)
        self._inputs = node.create_subscription(
            msg.StepInput, f"{topics}/input", self._take, LOCKSTEP
        )
        self._shortcut = Shortcut(node, self._outputs, self._inputs, self._take)
        self._step = 0  # the latest that was run
        self._unconfirmed: StepOutput | None = None  # its output, if that went packed

    def serve(self) -> int:
        """Until the run ends or its bridge is gone. Returns the exit status."""
        next_look = time.monotonic()
        deadline, misses = next_look + _LONGEST_WAIT, 0
        while not (self._dismissed or self.was_reset):
            self._member.spin(0.1)
            while self._inbox:
                self._hear(self._inbox.popleft())
            if time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + _LOOK
            # The first miss is let pass: the bridge's last message may be waiting for us.
            misses = 0 if self._node.count_publishers(self._inputs.topic_name) else misses + 1
            if misses > 1 and (self._run is not None or next_look > deadline):
                self._node.get_logger().error(f"no bridge publishes {self._inputs.topic_name}")
                return 1
        return 0

    def close(self) -> None:
        """Fast DDS keeps a file in /dev/shm until the process's last node is destroyed."""
        with uninterrupted:
            for node in self._applications.values():
                node.destroy_node()

    def _take(self, message: Any) -> None:
        self._inbox.append(message)  # rclpy reads a callback's signature, and a builtin has none

    def _hear(self, message: Any) -> None:
        if not run_keys.may_serve(self.key, message.run):
            return
        if self._run is None and message.step == 0:
            self._greeted.add(message.run)
            self._outputs.publish(msg.StepOutput(run=message.run))
            return
        if self._run is None and message.run in self._greeted:
            self._run = message.run
        if message.run != self._run:
            return
        if not isinstance(message, Packed) and message.reset:
            self.key, self.was_reset = run_keys.key_of(message.run), True
        elif message.step > self._step:
            self._answer(message)
        elif self._unconfirmed and message.step == self._step:
            # The bridge repeats a step when our answer is lost, or merely late.
            self._outputs.publish(output_message(self._unconfirmed, message.run))
            self._unconfirmed = None

    def _answer(self, message: Any) -> None:
        self._step, self._unconfirmed = message.step, None
        if isinstance(message, Packed):
            output = self._host.advance(unpack_input(message.data))
            if self._shortcut.send(output, message.run):
                self._unconfirmed = output
                return
        else:
            self._dismissed = message.last
            output = self._advance(message)
        self._outputs.publish(output_message(output, message.run))

    def _advance(self, message: Any) -> StepOutput:
        for vehicle in message.departures:
            self._applications.pop(vehicle).destroy_node()
        for arrival in message.arrivals:
            if arrival.sha256 != code_digest(arrival.application):
                where = f"on the machine of {self._node.get_name()}"
                error = f"{arrival.application} is missing {where}, or differs from the bridge's"
                return StepOutput(message.step, error=error)
            namespace = f"{self._node.get_namespace().rstrip('/')}/vehicles/{arrival.name}"
            self._applications[arrival.vehicle] = self._member.light_node("application", namespace)
        return self._host.advance(input_from(message))


def _start_afresh(home: Path, environment: dict[str, str]) -> None:
    """Only a new interpreter is sure to hold nothing that the last run's applications left."""
    sys.stdout.flush()
    sys.stderr.flush()
    os.chdir(home)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # until it is ready for Ctrl-C
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def main() -> int:
    interrupt_on_signals()
    home, environment, key = Path.cwd(), dict(os.environ), run_keys.given_key()
    try:
        run_keys.wait_for_bridge(key)
        with joined(sys.argv[1:]) as member, contextlib.closing(HostNode(member, key)) as host:
            status = host.serve()
        if host.was_reset:
            _start_afresh(home, environment | {run_keys.VARIABLE: str(host.key)})
        return status
    except InputError as error:
        print(f"colossumo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main())
