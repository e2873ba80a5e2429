"""The bridge's end of the step exchange with one participant, over topics."""

import time
from collections.abc import Callable
from typing import Any

from colossumo_msgs import msg

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import StepInput, StepOutput
from colossumo_ros.ros.conversions import input_message, output_from
from colossumo_ros.ros.membership import LOCKSTEP, Member
from colossumo_ros.ros.names import Names

_LATE, _TOO_LATE = 5.0, 60.0  # s of wall time
_POLL = 0.02


class RemoteParticipant:
    """`fate()` says how its process ended, if we started it and it has."""

    def __init__(
        self,
        name: str,
        member: Member,
        node: Any,
        names: Names,
        fate: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.name = name
        self._member = member
        self._names = names
        self._fate = fate
        self._given = StepInput(0, 0.0)
        self._answer: Any = None
        self._inputs = node.create_publisher(msg.StepInput, f"lockstep/{name}/input", LOCKSTEP)
        node.create_subscription(msg.StepOutput, f"lockstep/{name}/output", self._hear, LOCKSTEP)
        self.warn: Callable[[str, str], None] = lambda text, topic: None

    def shake_hands(self) -> None:
        """Repeats step 0, because what is sent before discovery has finished is lost."""
        self._wait(lambda: self._inputs.publish(msg.StepInput()))

    def offer(self, given: StepInput) -> None:
        self._given, self._answer = given, None
        self._inputs.publish(input_message(given, self._names))

    def collect(self) -> StepOutput:
        self._wait()
        try:
            return output_from(self._answer, self._given.time)
        except ValueError:
            raise RunError(f"{self.name} sent columns that differ in length") from None

    def dismiss(self) -> None:
        self.offer(StepInput(self._given.step + 1, self._given.time, last=True))

    def _hear(self, message: Any) -> None:
        if message.step == self._given.step:
            self._answer = message

    def _wait(self, remind: Callable[[], None] = lambda: None) -> None:
        start = time.monotonic()
        next_check = start + _POLL
        while self._answer is None:
            self._member.spin(_POLL)
            if self._answer is None and (now := time.monotonic()) >= next_check:
                next_check = now + _POLL
                self._check(now - start)
                remind()

    def _check(self, waited: float) -> None:
        given = self._given
        what = f"at {given.time:g} s" if given.step else "before the first step"
        if fate := self._fate():
            raise RunError(f"{self.name} {fate} {what}")
        if given.step and not self._inputs.get_subscription_count():
            raise RunError(f"{self.name} left the ROS graph {what}")
        if waited > _LATE:
            due = ", ".join(list(given.states)[:5]) + ", ..." * (len(given.states) > 5)
            text = f"{self.name} has not answered for {waited:.0f} s {what}"
            text += f" (it runs {due})" * bool(due)
            if waited > _TOO_LATE:
                raise RunError(text)
            self.warn(text, f"late {self.name}")
