"""The bridge's end of the step exchange with one participant, over topics."""

import itertools
import time
from collections.abc import Callable
from typing import Any

from colossumo_msgs import msg
from msgspec import DecodeError
from rclpy.duration import Duration

from colossumo_ros.core.commands import Kind
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import EXTERNAL, StepInput, StepOutput
from colossumo_ros.ros.lockstep.conversions import input_message, output_from
from colossumo_ros.ros.lockstep.inspection import check_output
from colossumo_ros.ros.lockstep.packed import Packed, Shortcut, unpack_output
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.qos import LOCKSTEP
from colossumo_ros.ros.run_keys import new_key, run_number

_POLL = 0.02  # s of wall time
_FAREWELL = Duration(seconds=0.3)


class RemoteParticipant:
    def __init__(self, name: str, member: Member, node: Any, names: Names, key: int) -> None:
        self.name = name
        # Told of each wait as it goes on, with the seconds so far. It raises to give up.
        self.on_wait: Callable[[RemoteParticipant, float], None] = lambda *_: None
        # How its process ended, if we started it and it has.
        self.fate: Callable[[], str | None] = lambda: None
        self.given = StepInput(0, 0.0)
        self._member = member
        self._node = node
        self._names = names
        self._runs = (run_number(key, count) for count in itertools.count())
        self._run = next(self._runs)
        self._answer: Any = None
        self._answered = 0  # the latest step that was, in the typed form
        self._doubled = False
        self._inputs = node.create_publisher(msg.StepInput, f"lockstep/{name}/input", LOCKSTEP)
        self._outputs = node.create_subscription(
            msg.StepOutput, f"lockstep/{name}/output", self._hear, LOCKSTEP
        )

    @property
    def when(self) -> str:
        return f"at {self.given.time:g} s" if self.given.step else "before the first step"

    def shake_hands(self) -> None:
        """Repeats step 0, because what is sent before discovery has finished is lost."""
        self._wait(lambda: self._inputs.publish(msg.StepInput(run=self._run)))

    def offer(self, given: StepInput) -> None:
        self.given, self._answer = given, None
        self._send()

    def collect(self) -> StepOutput:
        self._wait(self._repeat)
        if self._doubled:
            raise RunError(f"two nodes answer on {self._outputs.topic_name}; end one of them")
        return self._read()

    def dismiss(self) -> None:
        self.offer(StepInput(self.given.step + 1, self.given.time, last=True))

    def reset(self) -> None:
        """Ends this run, so that the next can shake hands."""
        self._inputs.publish(msg.StepInput(run=self._run, step=self.given.step + 1, reset=True))
        self._run, self.given = next(self._runs), StepInput(0, 0.0)
        self._answer, self._answered, self._doubled = None, 0, False

    def see_off(self) -> None:
        """A reliable message is only repeated for as long as its publisher exists."""
        if not self.fate():
            self._inputs.wait_for_all_acked(_FAREWELL)

    def _send(self) -> None:
        self._inputs.publish(input_message(self.given, self._names, self._run))

    def _repeat(self) -> None:
        """Called while the answer is late. DDS itself repeats a reliable message."""

    def _read(self) -> StepOutput:
        try:
            return output_from(self._answer, self.given.time)
        except ValueError as error:
            raise RunError(f"{self.name} sent a bad answer {self.when}: {error}") from None

    def _hear(self, message: Any) -> None:
        if message.run not in (self._run, 0):
            return
        if 0 < message.step <= self._answered:
            self._doubled = True
        elif message.step == self.given.step:
            self._answer, self._answered = message, message.step

    def _wait(self, remind: Callable[[], None]) -> None:
        start = time.monotonic()
        next_check, misses = start + _POLL, 0
        while self._answer is None:
            self._member.spin(_POLL)
            if self._answer is None and (now := time.monotonic()) >= next_check:
                next_check = now + _POLL
                if fate := self.fate():
                    raise RunError(f"{self.name} {fate} {self.when}")
                if self.given.step and not self._node.count_publishers(self._outputs.topic_name):
                    misses += 1
                # A few are let pass, so that a last answer or the process's fate can reach us.
                if misses > 10:
                    raise RunError(f"{self.name} left the ROS graph {self.when}")
                self.on_wait(self, now - start)
                remind()


class ChildHost(RemoteParticipant):
    """A host that this run started, and so one that understands the packed form."""

    def __init__(self, name: str, member: Member, node: Any, names: Names, key: int) -> None:
        super().__init__(name, member, node, names, key)
        self._shortcut = Shortcut(node, self._inputs, self._outputs, self._hear_packed)
        self._may_be_lost = False

    def reset(self) -> None:
        self._may_be_lost = False
        super().reset()

    def _send(self) -> None:
        # Only the typed form makes and ends nodes, and the last step would not be repeated.
        ordinary = not (self.given.arrivals or self.given.departures or self.given.last)
        self._may_be_lost = ordinary and self._shortcut.send(self.given, self._run)
        if not self._may_be_lost:
            super()._send()

    def _repeat(self) -> None:
        if self._may_be_lost:
            self._may_be_lost = False
            super()._send()

    def _read(self) -> StepOutput:
        if not isinstance(self._answer, Packed):
            return super()._read()
        try:
            return unpack_output(self._answer.data)
        except DecodeError as error:
            raise RunError(f"{self.name} sent a bad answer {self.when}: {error}") from None

    def _hear_packed(self, message: Packed) -> None:
        if message.run == self._run and message.step == self.given.step:
            self._answer = message


class ExternalParticipant(RemoteParticipant):
    """Someone else's node. Our hosts check what applications ask for; here we must."""

    def __init__(self, member: Member, node: Any, names: Names) -> None:
        super().__init__(EXTERNAL, member, node, names, new_key(owns_hosts=False))
        self._kinds: dict[str, Kind] = {}

    def collect(self) -> StepOutput:
        output = super().collect()
        self._kinds |= {arrival.vehicle: arrival.kind for arrival in self.given.arrivals}
        try:
            check_output(output, self._kinds)
        except ValueError as error:
            raise RunError(f"{self.name} sent a bad answer {self.when}: {error}") from None
        for vehicle in self.given.departures:
            del self._kinds[vehicle]
        return output
