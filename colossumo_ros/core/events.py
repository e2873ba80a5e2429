"""The product's own events. Each is a row of events.csv, with its fields as the details.

What an application passes to `self.record` is never one of these, whatever its name.
"""

from collections.abc import Callable
from typing import ClassVar

import msgspec
from msgspec import Struct, field


class Event(Struct, frozen=True, omit_defaults=True):
    NAME: ClassVar[str]


Report = Callable[[str, Event], None]  # takes the vehicle's id, and its event


class Incident(Event, frozen=True):
    """A fault in a run's driving. Each subclass is a figure, which counts it under `COUNTER`."""

    COUNTER: ClassVar[str]
    NOUN: ClassVar[str]

    def describe(self, vehicle: str) -> str:
        raise NotImplementedError


class Collision(Incident, frozen=True):
    NAME, COUNTER, NOUN = "collision", "collisions", "collision"
    other: str = field(name="with")
    closing_speed: float

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} ran into {self.other}"


class BackgroundCollision(Incident, frozen=True):
    """Marks a Collision as one between a config's own road users, neither ever commanded."""

    NAME, COUNTER, NOUN = "background_collision", "background_collisions", "background collision"
    other: str = field(name="with")
    closing_speed: float

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} touched {self.other}, with the config's own drivers in both,"


class ForcedStop(Incident, frozen=True):
    NAME, COUNTER, NOUN = "forced_stop", "forced_stops", "forced stop"
    speed: float
    edge: str

    def describe(self, vehicle: str) -> str:
        return f"SUMO stopped {vehicle} dead from {self.speed:.1f} m/s, at the end of {self.edge},"


class ExcessBraking(Incident, frozen=True):
    NAME, COUNTER, NOUN = "excess_braking", "excess_brakings", "impossible braking"
    deceleration: float
    limit: float

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} braked at {self.deceleration:.1f} m/s², past its {self.limit:g} m/s²,"


class Teleport(Incident, frozen=True):
    NAME, COUNTER, NOUN = "teleport", "teleports", "teleport"

    def describe(self, vehicle: str) -> str:
        return f"SUMO teleported {vehicle}"


class RedCrossing(Incident, frozen=True):
    NAME, COUNTER, NOUN = "red_crossing", "red_crossings", "red-light crossing"
    signal: str

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} drove through a red light"


class RouteDeparture(Incident, frozen=True):
    NAME, COUNTER, NOUN = "route_departure", "route_departures", "route departure"
    edge: str

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} left its route for edge {self.edge}"


class Stall(Incident, frozen=True):
    NAME, COUNTER, NOUN = "stall", "stalls", "stall"
    edge: str
    duration: float

    def describe(self, vehicle: str) -> str:
        return f"{vehicle} had stood on edge {self.edge} for {self.duration:g} s, unasked,"


class Separation(Incident, frozen=True):
    NAME, COUNTER, NOUN = "separation", "separations", "platoon separation"
    front: str

    def describe(self, vehicle: str) -> str:
        return f"a platoon had come apart between {self.front} and {vehicle}"


class ControllerSwitch(Event, frozen=True):
    NAME = "controller"
    old: str = field(name="from")
    new: str = field(name="to")


class CommandRejected(Event, frozen=True):
    NAME = "command_rejected"
    reason: str


class ApiCall(Event, frozen=True):
    NAME = "api_call"
    name: str
    arguments: str


class SpeedCommand(Event, frozen=True):
    NAME = "cmd_vel"
    speed: float


class SpeedCommandEnded(Event, frozen=True):
    NAME = "cmd_vel_timeout"


class OutsidePackets(Event, frozen=True):
    NAME = "v2x_tx"
    packets: int


class FormationChange(Event, frozen=True):
    """A car's own view of its platoon, leader first."""

    NAME = "formation"
    members: tuple[str, ...]
    platoon: str | None


class Fallback(Event, frozen=True):
    NAME = "fallback"
    reason: str


class Recovery(Event, frozen=True):
    NAME = "recovered"


class JunctionSplit(Event, frozen=True):
    """A follower has had to stop at a junction, and now leads those behind it."""

    NAME = "junction_split"
    edge: str


class ManeuverStarted(Event, frozen=True):
    NAME = "maneuver_started"
    kind: str


class ManeuverCompleted(Event, frozen=True):
    NAME = "maneuver_completed"
    kind: str
    duration: float | None = None


class ManeuverAborted(Event, frozen=True):
    NAME = "maneuver_aborted"
    kind: str
    reason: str


class Attacker(Event, frozen=True):
    """A vehicle has entered that carries out this one of the scenario's attacks."""

    NAME = "attacker"
    attack: str


class WarningSent(Event, frozen=True):
    """A vehicle has raised an emergency, or raised, updated or cancelled a DENM's event."""

    NAME = "warning_sent"
    warning: str
    cause: str
    at: float  # by the vehicle's clock, since a testbed node's events are logged late
    until: float | None = None
    area: tuple[float, float, float] | None = None  # x, y and the radius


class WarningHeard(Event, frozen=True):
    """A vehicle has had a warning for the first time."""

    NAME = "warning_heard"
    warning: str
    at: float
    until: float | None = None  # when its copy of a DENM expires


class WarningUpdated(WarningHeard, frozen=True):
    """A vehicle has had a newer version of a DENM that it knew."""

    NAME = "warning_updated"


_FROM_VEHICLES: dict[str, type[Event]] = {
    kind.NAME: kind
    for kind in (
        FormationChange,
        Fallback,
        Recovery,
        JunctionSplit,
        ManeuverStarted,
        ManeuverCompleted,
        ManeuverAborted,
        WarningSent,
        WarningHeard,
        WarningUpdated,
    )
}


def vehicle_event(name: str, details: str) -> Event:
    """Decodes an event that a vehicle reported. Raises ValueError if it is none of those."""
    if name not in _FROM_VEHICLES:
        raise ValueError(f"'{name:.100}' is not an event that a vehicle can report")
    try:
        return msgspec.json.decode(details, type=_FROM_VEHICLES[name])
    except msgspec.DecodeError as error:
        raise ValueError(f"the details of '{name}' are wrong: {error}") from None
