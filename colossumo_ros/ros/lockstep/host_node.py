"""A process that runs vehicles' applications, each with a node of its own.

The node's name is the participant's: `host_0` answers `lockstep/host_0/input`.
"""

import contextlib
import gc
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from colossumo_msgs import msg
from msgspec.structs import replace

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import StepInput, StepOutput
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
        self._greeted: dict[int, packed.Pipe | None] = {}  # each run, with our call to its bridge
        self._run: int | None = None
        self._dismissed = False
        # Applications run outside the executor's callbacks, where a signal can end them.
        self._inbox: deque[Any] = deque(maxlen=LOCKSTEP.depth)
        topics = f"lockstep/{node.get_name()}"
        self._outputs = node.create_publisher(msg.StepOutput, f"{topics}/output", LOCKSTEP)
        self._inputs = node.create_subscription(
            msg.StepInput, f"{topics}/input", self._take, LOCKSTEP
        )
        self._latest = StepInput(0, 0.0)
        self._next_tick = 0.0

    def serve(self) -> int:
        """Serves until the run ends or its bridge is gone, and returns the exit status."""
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
            self._hang_up(self._greeted)
            for node in self._applications.values():
                node.destroy_node()

    def _listen(self) -> None:
        pipes = {run: pipe for run, pipe in self._greeted.items() if pipe}
        for run, pipe in pipes.items():
            try:
                frame = pipe.receive(_TICK)
                if isinstance(frame, packed.Step):
                    self._answer_packed(run, pipe, frame)
                elif frame:
                    self._reset(run)
            except OSError:
                self._hang_up([run])
            if self._run is not None:
                break
        if not pipes:
            self._member.spin(0.1)
        elif (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + _TICK
            self._member.spin(0)

    def _hang_up(self, runs: Iterable[int]) -> None:
        for run in runs:
            if pipe := self._greeted[run]:
                pipe.close()
            self._greeted[run] = None

    def _take(self, message: Any) -> None:
        self._inbox.append(message)  # rclpy reads a callback's signature, and a builtin has none

    def _hear(self, message: Any) -> None:
        run = message.run
        if not run_keys.may_serve(self.key, run) or self._run not in (None, run):
            return
        if self._run is None and message.step == 0:
            if run not in self._greeted:
                self._greeted[run] = packed.connect(run, self._node.get_name())
            self._outputs.publish(msg.StepOutput(run=run))
        # A step that also comes on the pipe is only the mirror's copy.
        elif run in self._greeted and not self._greeted[run] and self._is_new(message):
            if message.reset:
                self._reset(run)
                return
            tokens = [arrival.name for arrival in message.arrivals]
            digests = [arrival.sha256 for arrival in message.arrivals]
            output = self._advance(run, packed.Step(input_from(message), tokens, digests))
            self._outputs.publish(output_message(output, run, message.time))

    def _is_new(self, message: Any) -> bool:
        return bool((message.step, message.time) > (self._latest.step, self._latest.time))

    def _reset(self, run: int) -> None:
        self._run, self.key, self.was_reset = run, run_keys.key_of(run), True

    def _answer_packed(self, run: int, pipe: packed.Pipe, step: packed.Step) -> None:
        output = self._advance(run, step)
        if self._outputs.get_subscription_count() > 1:
            self._outputs.publish(output_message(output, run, step.given.time))
        pipe.send(packed.Answer(output))

    def _advance(self, run: int, step: packed.Step) -> StepOutput:
        given = replace(step.given, fleet=self._latest.fleet) if step.same_fleet else step.given
        if self._run is None:
            self._run = run
            self._hang_up(self._greeted.keys() - {run})
        self._latest, self._dismissed = given, given.last
        for vehicle in given.departures:
            self._applications.pop(vehicle).destroy_node()
        for arrival, token, digest in zip(given.arrivals, step.tokens, step.digests, strict=True):
            if digest != code_digest(arrival.application):
                where = f"on the machine of {self._node.get_name()}"
                error = f"{arrival.application} is missing {where}, or differs from the bridge's"
                return StepOutput(given.step, error=error)
            namespace = f"{self._node.get_namespace().rstrip('/')}/vehicles/{token}"
            self._applications[arrival.vehicle] = self._member.light_node("application", namespace)
        return self._host.advance(given)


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
    gc.freeze()  # The run waits for this process to exit, which would search all that is imported.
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
    finally:
        # The run also asks its hosts to end, which would give a traceback while Python shuts down.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    sys.exit(main())
