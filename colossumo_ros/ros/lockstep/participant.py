"""The bridge's end of the step exchange with one participant, over topics."""

import itertools
import time
from collections.abc import Callable
from typing import Any

from colossumo_msgs import msg
from msgspec import DecodeError
from msgspec.structs import replace
from rclpy.duration import Duration

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.commands import Kind
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import EXTERNAL, Setup, StepInput, StepOutput
from colossumo_ros.core.state import Fleet
from colossumo_ros.ros.lockstep import packed
from colossumo_ros.ros.lockstep.conversions import code_digest, input_message, output_from
from colossumo_ros.ros.lockstep.inspection import check_output
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.qos import LOCKSTEP
from colossumo_ros.ros.run_keys import new_key, run_number

_NO_FLEET = Fleet()
_POLL = 0.02  # s of wall time
_FAREWELL = Duration(seconds=0.3)
_LONGEST_SEND = 60.0  # s for an idle host to take in a step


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
        self._answered = 0, 0.0  # the latest step and time whose answer came on the topic
        self._setup = Setup(Clock(step_ms=1))  # until a vehicle arrives
        self.between_steps = False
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
        if given.arrivals:
            self._setup = given.arrivals[0].setup
        self._send(given)

    def collect(self) -> StepOutput:
        self._wait()
        if self._doubled:
            raise RunError(f"two nodes answer on {self._outputs.topic_name}; end one of them")
        try:
            return self._read()
        except ValueError as error:
            raise RunError(f"{self.name} sent a bad answer {self.when}: {error}") from None

    def dismiss(self) -> None:
        self.offer(StepInput(self.given.step + 1, self.given.time, last=True))

    def reset(self) -> None:
        """Ends this run, so that the next can shake hands."""
        self._inputs.publish(msg.StepInput(run=self._run, step=self.given.step + 1, reset=True))
        self._run, self.given = next(self._runs), StepInput(0, 0.0)
        self._answer, self._answered, self._doubled = None, (0, 0.0), False

    def see_off(self) -> None:
        """Waits until the last message has arrived, since only a living publisher repeats it."""
        if not self.fate():
            self._inputs.wait_for_all_acked(_FAREWELL)

    def _send(self, given: StepInput) -> None:
        self._inputs.publish(input_message(given, self._names, self._run))

    def _listen(self) -> None:
        self._member.spin(_POLL)

    def _read(self) -> StepOutput:
        """Returns the answer that has come, or raises ValueError if it is bad."""
        return output_from(self._answer, self.given.time, self._setup.clock.step_ms)

    def _hear(self, message: Any) -> None:
        if message.run not in (self._run, 0):
            return
        between = message.time > self._setup.clock.time(message.step)
        answers = message.step, message.time if between else 0.0
        if message.step and answers <= self._answered:
            self._doubled = True
        elif message.step == self.given.step:
            self._answer, self._answered = message, answers
            self.between_steps |= message.between_steps

    def _wait(self, remind: Callable[[], None] = lambda: None) -> None:
        start = time.monotonic()
        next_check, misses = start + _POLL, 0
        while self._answer is None:
            self._listen()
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


class VehicleHost(RemoteParticipant):
    """One of our hosts. One on this machine calls back as it shakes hands, and gets packed steps.

    The topics then only mirror the exchange, while another node subscribes to them.
    """

    def __init__(self, name: str, member: Member, node: Any, names: Names, key: int) -> None:
        super().__init__(name, member, node, names, key)
        self._pipe: packed.Pipe | None = None
        self._fleet: Fleet | None = None  # the latest that went on the pipe
        self.between_steps = True

    def shake_hands(self) -> None:
        with packed.listen(self._run, self.name) as listener:
            super().shake_hands()
            self._pipe = packed.accept(listener, _LONGEST_SEND)

    def reset(self) -> None:
        self._send_packed(packed.Reset())
        super().reset()
        self._hang_up()

    def see_off(self) -> None:
        super().see_off()
        self._hang_up()

    def _hang_up(self) -> None:
        if self._pipe:
            self._pipe.close()
        self._pipe = None

    def _send(self, given: StepInput) -> None:
        if not self._pipe or self._inputs.get_subscription_count() > 1:
            super()._send(given)
        tokens = [self._names[arrival.vehicle] for arrival in given.arrivals]
        digests = [code_digest(arrival.application) for arrival in given.arrivals]
        same_fleet, self._fleet = given.fleet is self._fleet, given.fleet
        if same_fleet:
            given = replace(given, fleet=_NO_FLEET)
        self._send_packed(packed.Step(given, tokens, digests, same_fleet))

    def _send_packed(self, frame: packed.Frame) -> None:
        try:
            if self._pipe:
                self._pipe.send(frame)
        except OSError:
            self._hang_up()  # The wait for its answer finds out what became of the host.

    def _listen(self) -> None:
        if not self._pipe:
            super()._listen()
            return
        try:
            frame = self._pipe.receive(_POLL)
        except OSError:
            self._hang_up()
            return
        except DecodeError as error:
            raise RunError(f"{self.name} sent a bad answer {self.when}: {error}") from None
        if isinstance(frame, packed.Answer):
            self._answer = frame.output
        else:
            self._member.spin(0)

    def _hear(self, message: Any) -> None:
        if not self._pipe:  # With a pipe, this is only the mirror's copy.
            super()._hear(message)

    def _read(self) -> StepOutput:
        return self._answer if isinstance(self._answer, StepOutput) else super()._read()


class ExternalParticipant(RemoteParticipant):
    """Someone else's node. Our hosts check what applications ask for; here we must."""

    def __init__(self, member: Member, node: Any, names: Names) -> None:
        super().__init__(EXTERNAL, member, node, names, new_key(owns_hosts=False))
        self._kinds: dict[str, Kind] = {}

    def _read(self) -> StepOutput:
        output = super()._read()
        self._kinds |= {arrival.vehicle: arrival.kind for arrival in self.given.arrivals}
        check_output(output, self._kinds, self._setup)
        for vehicle in self.given.departures:
            del self._kinds[vehicle]
        return output
