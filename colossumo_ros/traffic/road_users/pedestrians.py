"""Reads and commands the people who are on foot, a config's and the scenario's alike."""

from collections.abc import Collection
from dataclasses import dataclass

from colossumo_ros.core.commands import Command, check_kind
from colossumo_ros.core.state import Fleet, State
from colossumo_ros.traffic.network.lanes import edge_of, index_of
from colossumo_ros.traffic.sumo.angles import yaw_of
from colossumo_ros.traffic.sumo.session import Session

# A config may give a person the same id as a vehicle. So its people get this prefix, whose space
# no vehicle's id can have.
_CONFIGS_OWN = "person "
_WALKING = 2  # one of SUMO's kinds of stage
STANDING = 1e-6  # m/s. At 0, SUMO finds no way across a junction, and throws a walker beyond it.
OWN_SPEED = -1


@dataclass(slots=True, eq=False)
class Pedestrian:
    sumo_id: str
    length: float
    width: float
    seen: State  # at the last survey
    has_radio: bool = False
    steered: bool = False
    station: int = 0  # its number in ETSI's messages, which it keeps across a ride
    rides: int = 0


class Pedestrians:
    """Tracks people on foot. One who boards a vehicle leaves, and enters again on getting off."""

    def __init__(self, session: Session, flows: Collection[str]) -> None:
        self._person = session.sumo.person
        self._flows = flows
        self._listed: Collection[str] = ()
        self.present: dict[str, Pedestrian] = {}  # sorted
        self.departed: dict[str, Pedestrian] = {}  # those who left at the latest change
        self.riding: dict[str, Pedestrian] = {}
        self.arrived: list[str] = []  # those whose whole journey ended at the latest `refresh`

    def name_of(self, sumo_id: str) -> str:
        return sumo_id if sumo_id.rpartition(".")[0] in self._flows else _CONFIGS_OWN + sumo_id

    def group_of(self, name: str) -> str:
        return "config_people" if name.startswith(_CONFIGS_OWN) else name.rpartition(".")[0]

    def is_left_to_the_config(self, sumo_id: str) -> bool:
        walker = self.present.get(name := self.name_of(sumo_id))
        return name != sumo_id and not (walker and walker.steered)

    def is_walking(self, name: str) -> bool:
        """Says whether a pedestrian is walking, and not making a stop that their plan has."""
        return self._person.getStage(self.present[name].sumo_id).type == _WALKING

    def refresh(self, time: float, survey: bool) -> tuple[list[str], list[str]]:
        """Returns who has entered and who has left. People enter only at a step with a survey."""
        person = self._person
        listed, self.arrived = person.getIDList(), []
        if listed == self._listed and not (survey and listed):
            return [], []
        self._listed, before = listed, self.present
        walking = {self.name_of(each): each for each in listed if not person.getVehicle(each)}
        left = sorted(before.keys() - walking.keys())
        entered = sorted(walking.keys() - before.keys()) if survey else []
        if entered or left:
            self.departed = {name: before.pop(name) for name in left}
            self.riding |= self.departed
            for name in entered:
                before[name] = self._on_foot(name, walking[name], time)
            for name in sorted(before):  # It is sorted in place, since others hold this dict.
                before[name] = before.pop(name)
        if self.riding:
            self.arrived = sorted(self.riding.keys() - map(self.name_of, listed))
            for name in self.arrived:
                del self.riding[name]
        if survey:
            for name, walker in before.items():
                walker.seen = self.state(name, time)
        return entered, left

    def state(self, name: str, time: float) -> State:
        person, walker = self._person, self.present[name]
        # `seen` has no length until the pedestrian has been read once.
        if (last := walker.seen).time == time and last.length:
            return last
        sumo_id, elapsed = walker.sumo_id, time - last.time
        (x, y), speed = person.getPosition(sumo_id), person.getSpeed(sumo_id)
        lane = person.getLaneID(sumo_id)
        way = abs(complex(x - last.x, y - last.y)) if last.length else 0.0
        acceleration = (speed - last.speed) / elapsed if last.length else 0.0
        return State(
            time,
            x,
            y,
            yaw_of(person.getAngle(sumo_id) % 360),
            speed,
            acceleration,
            acceleration,
            walker.length,
            edge_of(lane) or person.getRoadID(sumo_id),  # JuPedSim updates only the lane.
            index_of(lane) if lane else -1,
            person.getLanePosition(sumo_id),
            last.distance + way,
        )

    def add_to(self, fleet: Fleet) -> None:
        for name, walker in self.present.items():
            state = self.state(name, fleet.time)
            fleet.id.append(name)
            fleet.x.append(state.x)
            fleet.y.append(state.y)
            fleet.yaw.append(state.yaw)
            fleet.speed.append(state.speed)
            fleet.length.append(walker.length)
            fleet.width.append(walker.width)

    def position(self, name: str) -> tuple[float, float]:
        return self._person.getPosition(self.present[name].sumo_id)

    def apply(self, command: Command) -> None:
        check_kind(command, "pedestrian")
        speed = max(command.arguments[0], STANDING) if command.arguments else OWN_SPEED
        walker = self.present[command.vehicle]
        walker.steered = True
        self._person.setSpeed(walker.sumo_id, speed)

    def _on_foot(self, name: str, sumo_id: str, time: float) -> Pedestrian:
        if walker := self.riding.pop(name, None):
            walker.seen = State(time, 0.0, 0.0, distance=walker.seen.distance)
            walker.rides += 1
            return walker
        size = self._person.getLength(sumo_id), self._person.getWidth(sumo_id)
        return Pedestrian(sumo_id, *size, State(time, 0.0, 0.0))
