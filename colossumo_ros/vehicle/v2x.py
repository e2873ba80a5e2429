"""`self.v2x`: all that an application can say and hear. It knows only what arrives in packets."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec

from colossumo_ros.core.beliefs import LATEST_FLAG, Flag
from colossumo_ros.core.events import vehicle_event
from colossumo_ros.core.packets import Priority, Via, to_json
from colossumo_ros.core.state import State
from colossumo_ros.sensing.sensor import Detection
from colossumo_ros.vehicle.awareness import Awareness
from colossumo_ros.vehicle.claims import Accuracy, Claim, claim_of
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.formation import new_platoon_id
from colossumo_ros.vehicle.its.facade import Its
from colossumo_ros.vehicle.membership import Membership
from colossumo_ros.vehicle.messages import Role, Side
from colossumo_ros.vehicle.radio import Controls, Radio
from colossumo_ros.vehicle.radio import V2XMessage as V2XMessage
from colossumo_ros.vehicle.sealed import Sealed
from colossumo_ros.vehicle.sharing import Sharing
from colossumo_ros.vehicle.vehicle import Vehicle


class V2XManager(Sealed):
    """A facade over the radio, the car's awareness of others, and its platoon membership."""

    def __init__(self, context: Context, vehicle: Vehicle) -> None:
        self._context, self._vehicle = context, vehicle
        self._radio = Radio(context)
        self._awareness = Awareness(context, self._radio)
        self._sharing: Sharing | None = None
        if context.kind != "server":
            self._radio.on_standard = lambda packet, frame: self._its._hear(packet, frame)

    # Sending and listening

    def listen(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Has `on_message` called for this type, from anyone or from these senders.

        A later call for the same type replaces this one, so `senders=[]` stops the listening,
        even for packets that are on their way.
        """
        self._radio.listen(message_type, senders)

    def listen_by_default(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Listens for a base class: unlike `listen`, it gives way to a subclass's own choice."""
        self._radio.listen_by_default(message_type, senders)

    def broadcast(
        self,
        message_type: str,
        content: Any,
        size: int | None = None,
        priority: Priority | None = None,
        *,
        tx_power: float | None = None,
        data_rate: float | None = None,
        one_shot: bool = False,
        via: Via | None = None,
    ) -> None:
        """Sends bytes or JSON-like content to whoever can hear it, as `size` bytes on the air.

        `priority` is its access class, which counts at packet level. `tx_power`, in dBm, and
        `data_rate`, in Mbit/s, replace the scenario's for this packet. On C-V2X, a `one_shot`
        packet takes a fresh resource, and not a reserved one. With `via="cellular"` it reaches
        every radio and server that listens, at any distance. A server has no other link.
        """
        self._radio.broadcast(
            message_type, content, size, priority, Controls(tx_power, data_rate, one_shot, via)
        )

    def send(
        self,
        recipient: str,
        message_type: str,
        content: Any,
        size: int | None = None,
        priority: Priority | None = None,
        *,
        tx_power: float | None = None,
        data_rate: float | None = None,
        one_shot: bool = False,
        via: Via | None = None,
    ) -> None:
        """Sends as `broadcast` does, to one vehicle, station or server. A loss is not repeated."""
        controls = Controls(tx_power, data_rate, one_shot, via)
        self._radio.send(recipient, message_type, content, size, priority, controls)

    @property
    def reach(self) -> float:
        """How far an ordinary packet carries, in metres. Infinite if no fixed range limits it."""
        return self._context.setup.v2x.reach

    @property
    def busy_ratio(self) -> float:
        """The share of its latest whole 100 ms for which this radio sensed the channel busy."""
        if not self._context.setup.v2x.at_packet_level:
            raise RuntimeError(
                "only a radio with `v2x.level: packet` measures the busy ratio; the other "
                "models do not sense the channel, and a testbed node's radio does not tell us"
            )
        return self._context.busy_ratio

    # State, neighbours, intentions and emergencies

    def reported_state(self) -> State:
        """Returns this car's state as it tells others, with the scenario's noise drawn afresh."""
        return self._awareness.reported_state()

    def update_info(self, *, via: Via | None = None) -> None:
        """Broadcasts this car's position, velocity, heading and acceleration now."""
        self._awareness.send_position(via)

    def search(self) -> dict[str, dict[str, Any]]:
        """Returns the cars and stations that were heard lately, by id.

        Each has `distance`, `position`, `velocity`, `heading`, `acceleration`, `last_update` and
        `shared_detections`.
        """
        return self._awareness.neighbors()

    def get_neighbors(self) -> dict[str, dict[str, Any]]:
        """Does the same as `search`."""
        return self.search()

    def broadcast_intention(
        self,
        intention: str,
        target_location: tuple[float, float] | None = None,
        confidence: float = 0.9,
    ) -> None:
        """Says where the car means to be: by default in 3 s, and a lane aside for a lane change."""
        self._awareness.send_intention(intention, target_location, confidence)

    def broadcast_emergency(self, emergency: str, **details: Any) -> None:
        """Says what is wrong, with this car's state and any details. `via` chooses the link."""
        via = details.pop("via", None)
        self._awareness.send_emergency(emergency, details, via)

    # Misbehaviour

    def claim(self, message: V2XMessage) -> Claim | None:
        """Returns what a beacon, a position or a CAM says of its sender, and None for any other."""
        return claim_of(message, self._context.setup.clock)

    @property
    def accuracy(self) -> Accuracy:
        """The noise in an honest claim, and the step between two states."""
        setup = self._context.setup
        return Accuracy(setup.v2x.loc_noise, setup.v2x.velocity_noise, setup.clock.step_length)

    def flag(self, message: V2XMessage) -> None:
        """Says that a received message is false. The run scores that, and nothing else changes."""
        if not isinstance(message, V2XMessage):
            raise TypeError(f"flag takes a message that on_message got, not {message!r:.100}")
        if self._context.input.time - (message.received_time or message.timestamp) > LATEST_FLAG:
            raise ValueError(f"a message can be flagged for {LATEST_FLAG:g} s after it arrives")
        self._context.confide(Flag(message.sender_id, message.message_type, message.timestamp))

    # Cooperative perception

    def start_sharing(self) -> None:
        """Shares the sensor's objects by the rules of ETSI's CPM, and hears what others share."""
        self._sharing = self._sharing or Sharing(self._context, self._vehicle, self._awareness)

    def broadcast_detections(self, detections: Iterable[Detection] | None = None) -> None:
        """Shares these detections, or else all that this car's sensor sees now."""
        seen = self._vehicle.detections if detections is None else detections
        self._awareness.send_detections(seen)

    def fuse_detections(
        self, local: Iterable[Detection] | None = None, shared: Iterable[Detection] | None = None
    ) -> list[Detection]:
        """Returns each vehicle that is seen or told of once, where it should be now."""
        return self._awareness.fused(self._vehicle.detections if local is None else local, shared)

    # Platoons

    def join_platoon(
        self,
        platoon_id: str,
        role: Role = "follower",
        formation: Sequence[str] | None = None,
        accept: Callable[[str], bool] = lambda car: True,
    ) -> None:
        """Takes part in a platoon's messages. It does not drive the car there.

        The leader lists each follower that it hears from, if it will `accept` that car. Members
        that already know their `formation` may give it instead.
        """
        if role not in ("leader", "follower"):
            raise ValueError(f"a role is 'leader' or 'follower', not {role!r}")
        if not platoon_id or not isinstance(platoon_id, str):
            raise ValueError(f"a platoon's id is a text, not {platoon_id!r}")
        if formation is not None:
            self._check_formation(formation, role)
        self._platoon.join(platoon_id, role, formation, accept)

    def leave_platoon(self) -> None:
        """Ends the membership. If this car led, the next one does. It does not drive the car."""
        if self.in_platoon():
            self._platoon.leave()

    def in_platoon(self) -> bool:
        return self.platoon_id is not None

    @property
    def platoon_id(self) -> str | None:
        return self._platoon.held.platoon_id

    @property
    def platoon_role(self) -> Role | None:
        if self._platoon.leads:
            return "leader"
        return None if self._platoon.held.platoon_id is None else "follower"

    @property
    def formation(self) -> tuple[str, ...]:
        """The platoon's cars, leader first, as far as this car knows. Alone, just itself."""
        return self._platoon.held.formation

    def set_formation(self, formation: Sequence[str], platoon_id: str | None = None) -> None:
        """Makes this car the leader of these cars, which leave whatever platoon they were in.

        A leader keeps its platoon's id, and a follower's new platoon gets a new one, unless given.
        """
        self._check_member()
        self._check_formation(formation, "leader")
        fresh = new_platoon_id(self._context.id, self._context.input.time)
        self._platoon.claim(
            platoon_id or (self.platoon_id if self._platoon.leads else fresh), formation
        )

    @property
    def next_maneuver(self) -> dict[str, Any] | None:
        """The plan that the leader's commands announce. A leader may set one of its own."""
        return self._platoon.next_maneuver

    @next_maneuver.setter
    def next_maneuver(self, plan: dict[str, Any] | None) -> None:
        if plan is not None and not (self._platoon.leads and isinstance(plan, dict)):
            raise ValueError("only a platoon's leader announces a manoeuvre, and as a dict")
        self._platoon.announced = plan

    @property
    def update_frequency(self) -> float:
        """How many commands or status messages go out each second. 0: none, unless asked for."""
        return self._context.setup.v2x.platoon.update_frequency

    def update_platoon_coordination(self) -> None:
        """Sends the leader's command or a follower's status, at most at `update_frequency`.

        The manager does this by itself, unless that frequency is 0.
        """
        if self.in_platoon():
            self._platoon.update()

    def broadcast_to_platoon(self, message_type: str, content: Any) -> None:
        """Sends one packet to each other member."""
        self._check_member()
        for member in self.formation:
            if member != self._context.id:
                self.send(member, message_type, content)

    def send_to_platoon_leader(self, message_type: str, content: Any) -> bool:
        """Returns False, and sends nothing, if this car leads or has not heard its leader yet."""
        self._check_member()
        if self._platoon.leader is None or self._platoon.leads:
            return False
        self.send(self._platoon.leader, message_type, content)
        return True

    def has_platoon_command(self) -> bool:
        return self._platoon.command is not None

    def get_latest_platoon_command(self) -> dict[str, Any] | None:
        """Returns `target_speed`, `formation`, `next_maneuver`, `platoon_id` and `version`."""
        command = self._platoon.command
        if command is None:
            return None
        return msgspec.structs.asdict(command) | {"formation": list(command.formation)}

    @property
    def target_speed(self) -> float | None:
        """The speed in the leader's latest command, if there has been one."""
        command = self._platoon.command
        return command.target_speed if command else None

    def last_status_time(self, follower: str) -> float | None:
        """Tells a leader when this follower sent its latest status, if it has sent one."""
        status = self._platoon.statuses.get(follower)
        return status[1] if status else None

    @property
    def weakest_brakes(self) -> float | None:
        """For a leader: the least deceleration that any follower's status gives."""
        statuses = self._platoon.statuses
        return min([status.brakes for status, _ in statuses.values()]) if statuses else None

    def get_platoon_status(self) -> dict[str, dict[str, Any]]:
        """Gives a leader each follower's latest status, with its `last_update`."""
        return {
            follower: msgspec.structs.asdict(status)
            | {"deceleration": status.brakes, "last_update": sent}
            for follower, (status, sent) in self._platoon.statuses.items()
        }

    def execute_coordinated_lane_change(self, direction: Side) -> bool:
        """Announces a move in 3 s, which each member then makes by itself.

        False unless this car leads, no other manoeuvre is under way, and there is a lane there.
        """
        if direction not in ("left", "right"):
            raise ValueError(f"a direction is 'left' or 'right', not {direction!r}")
        return self._platoon.lane_change.start(direction)

    def report(self, event: str, /, **details: Any) -> None:
        """Reports a fallback, a recovery or a manoeuvre, which the run then counts as it does ours.

        Raises ValueError if the event's name or details are not those of such an event.
        """
        self._context.report(vehicle_event(event, to_json(details)))

    @cached_property
    def _platoon(self) -> Membership:
        """Built when first used, so that a car in no platoon does not pay for it."""
        return Membership(self._context, self._vehicle, self._radio)

    @cached_property
    def _its(self) -> Its:
        return Its(self._context, self._radio, self._awareness)

    def _check_member(self) -> None:
        if not self.in_platoon():
            raise RuntimeError("this car is in no platoon; call self.v2x.join_platoon first")

    def _check_formation(self, formation: Sequence[str], role: Role) -> None:
        cars = list(formation)
        if not all(isinstance(car, str) for car in cars) or len(set(cars)) < len(cars):
            raise ValueError(f"a formation lists vehicles' ids, each once, not {formation!r}")
        if self._context.id not in (cars[:1] if role == "leader" else cars[1:]):
            place = "first" if role == "leader" else "after the first"
            raise ValueError(f"as the {role}, {self._context.id} must be {place} in {formation!r}")
