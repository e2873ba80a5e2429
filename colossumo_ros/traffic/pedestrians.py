"""Reads and commands the people who are on foot, a config's and the scenario's alike."""

from collections.abc import Collection
from dataclasses import dataclass

from colossumo_ros.core.commands import Command, check_kind
from colossumo_ros.core.state import Fleet, State
from colossumo_ros.traffic.angles import yaw_of
from colossumo_ros.traffic.session import Session

# A config's person may have a vehicle's id. With a space in it, this name can be no vehicle's.
_CONFIGS_OWN = "person "


@dataclass(slots=True, eq=False)
class Pedestrian:
    sumo_id: str
    length: float
    width: float
    seen: State  # at the last survey
    has_radio: bool = False


class Pedestrians:
    """Tracks those on foot. One who boards a vehicle leaves, and enters again on getting off."""

    def __init__(self, session: Session, flows: Collection[str]) -> None:
        self._person = session.sumo.person
        self._flows = flows
        self._listed: Collection[str] = ()
        self.present: dict[str, Pedestrian] = {}  # sorted
        self.departed: dict[str, Pedestrian] = {}  # those that were the latest to leave

    def name_of(self, sumo_id: str) -> str:
        return sumo_id if sumo_id.rpartition(".")[0] in self._flows else _CONFIGS_OWN + sumo_id

    def refresh(self, time: float, survey: bool) -> tuple[list[str], list[str]]:
        """Returns those who have entered, and those who have left. Only a survey finds them all."""
        person = self._person
        listed = person.getIDList()
        if listed == self._listed and not (survey and listed):
            return [], []
        self._listed, before = listed, self.present
        walking = {self.name_of(each): each for each in listed if not person.getVehicle(each)}
        left = sorted(before.keys() - walking.keys())
        entered = sorted(walking.keys() - before.keys()) if survey else []
        if entered or left:
            self.departed = {name: before.pop(name) for name in left}
            for name in entered:
                size = person.getLength(walking[name]), person.getWidth(walking[name])
                before[name] = Pedestrian(walking[name], *size, State(time, 0.0, 0.0))
            for name in sorted(before):  # in place, since others hold on to it
                before[name] = before.pop(name)
        for name in before if survey else ():
            before[name].seen = self.state(name, time)
        return entered, left

    def state(self, name: str, time: float) -> State:
        person, walker = self._person, self.present[name]
        if (last := walker.seen).time == time and last.length:
            return last
        sumo_id, elapsed = walker.sumo_id, time - last.time
        (x, y), speed = person.getPosition(sumo_id), person.getSpeed(sumo_id)
        lane = person.getLaneID(sumo_id).rpartition("_")[2]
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
            person.getRoadID(sumo_id),
            int(lane) if lane else -1,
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
        x, y = self._person.getPosition(self.present[name].sumo_id)
        return x, y

    def apply(self, command: Command) -> None:
        check_kind(command, "pedestrian")
        (speed,) = command.arguments or (-1,)  # for SUMO, that is the person's own
        self._person.setSpeed(self.present[command.vehicle].sumo_id, speed)
