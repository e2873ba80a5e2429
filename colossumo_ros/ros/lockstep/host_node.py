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
from colossumo_ros.core.exchange import Part, StepInput, StepOutput
from colossumo_ros.ros import run_keys
from colossumo_ros.ros.lockstep import packed
from colossumo_ros.ros.lockstep.conversions import code_digest, input_from, output_message
from colossumo_ros.ros.membership import Member, joined
from colossumo_ros.ros.qos import LOCKSTEP
from colossumo_ros.ros.reach import limit_reach
from colossumo_ros.system.garbage import collect_rarely
from colossumo_ros.system.interrupts import interrupt_on_signals, uninterrupted
from colossumo_ros.vehicle.reporting_host import ReportingHost

_TICK = 0.02  # s between turns for the node, while steps come packed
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
        self._host = ReportingHost()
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
        self._step = 0  # the latest that was run
        self._pipe: packed.Pipe | None = None
        self._typed_ahead = 0  # messages that the bridge has announced, less those that came
        self._next_tick = 0.0
        self._host.fill_in = self._ask

    def serve(self) -> int:
        """Until the run ends or its bridge is gone. Returns the exit status."""
        next_look = time.monotonic()
        deadline, misses = next_look + _LONGEST_WAIT, 0
        while not (self._dismissed or self.was_reset):
            self._listen()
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
        """Destroys the cars' nodes, or Fast DDS would leave a file in /dev/shm."""
        with uninterrupted:
            self._hang_up()
            for node in self._applications.values():
                node.destroy_node()

    def _listen(self) -> None:
        if not self._pipe or self._typed_ahead > 0:
            self._member.spin(0.1)
            return
        try:
            frame = self._pipe.receive(_TICK)
            if isinstance(frame, packed.Step):
                self._answer_packed(self._pipe, frame.given)
        except OSError:
            self._hang_up()
            return
        self._typed_ahead += isinstance(frame, packed.Typed)
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + _TICK
            self._member.spin(0)

    def _hang_up(self) -> None:
        if self._pipe:
            self._pipe.close()
        self._pipe = None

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
        if message.run != self._run or not message.step:
            return
        if self._step:  # the first step comes before the pipe, and so is not announced
            self._typed_ahead -= 1
        if message.reset:
            self.key, self.was_reset = run_keys.key_of(message.run), True
        elif message.step > self._step:
            if not self._step:
                self._pipe = packed.connect(message.run, self._node.get_name())
            self._step, self._dismissed = message.step, message.last
            self._outputs.publish(output_message(self._advance(message), message.run))

    def _answer_packed(self, pipe: packed.Pipe, given: StepInput) -> None:
        assert self._run is not None
        self._step, output = given.step, self._host.advance(given)
        pipe.send(packed.Answer(output))
        if self._outputs.get_subscription_count() > 1:
            self._outputs.publish(output_message(output, self._run))

    def _ask(self, given: StepInput, part: Part) -> None:
        """Called from inside an application, while the bridge waits for this step's answer."""
        assert self._pipe
        self._pipe.send(packed.Ask(part))
        frame = self._pipe.receive(_LONGEST_WAIT)
        if not isinstance(frame, packed.Step):
            raise ConnectionError("the bridge has ended the run")
        for field in StepInput.__struct_fields__:
            setattr(given, field, getattr(frame.given, field))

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
    """Restarts this program, to be rid of all that the last run's applications left."""
    sys.stdout.flush()
    sys.stderr.flush()
    os.chdir(home)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # until it is ready for Ctrl-C
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def main() -> int:
    interrupt_on_signals()
    collect_rarely()
    home, environment, key = Path.cwd(), dict(os.environ), run_keys.given_key()
    limit_reach(run_keys.by_hand(key))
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
