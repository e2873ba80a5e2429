"""Works out a bundled law's command in Python wherever SUMO's own copy would be wrong.

SUMO gives its controllers the true gap whatever the radar's noise, and its consensus knows only a
straight road that heads east. Nothing else about the car changes, and its application cannot tell.
"""

from dataclasses import dataclass, field

from colossumo_ros.controllers.catalogue import LAWS
from colossumo_ros.controllers.controller import Beacon, Controller, is_fed
from colossumo_ros.controllers.laws import Acc, Ploeg, RadarLaw
from colossumo_ros.core.commands import FEED_FIELDS, FEEDS, Command
from colossumo_ros.core.errors import CommandError
from colossumo_ros.core.state import Radar, State
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.road_users.car import Car
from colossumo_ros.traffic.road_users.vehicles import Vehicles
from colossumo_ros.traffic.sumo.plexe import Plexe
from colossumo_ros.traffic.sumo.session import Session


@dataclass(slots=True)
class _Watched:
    gains: dict[str, dict[str, float]]  # the scenario's, by controller
    fed: dict[str, tuple[float, ...]] = field(default_factory=dict)  # by the command's name


class PythonLaws:
    """Runs in SUMO's place, so that it serves any application, and a testbed adds no delay."""

    def __init__(self, session: Session, plexe: Plexe, vehicles: Vehicles) -> None:
        self._calls, self._clock = session.calls, session.clock
        self._plexe, self._vehicles = plexe, vehicles
        self._watched: dict[str, _Watched] = {}
        self._running: dict[str, Controller] = {}

    def watch(self, name: str, platoon: Platoon) -> None:
        """Takes on a car that has just been given Plexe's model, with that car's settings."""
        self._watched[name] = _Watched({platoon.settings.controller: platoon.gains})
        self._choose(name)

    def check_watched(self, name: str) -> None:
        """Refuses consensus to a car that has Plexe's model from a script or a config."""
        if name not in self._watched:
            raise CommandError(f"set_controller: consensus is for our own platoons, not for {name}")

    def forget(self, name: str) -> None:
        self._watched.pop(name, None)
        self._running.pop(name, None)

    def note(self, command: Command) -> None:
        """Takes note of a command that has been carried out."""
        if watched := self._watched.get(command.vehicle):
            if command.name in FEEDS:
                watched.fed[command.name] = command.arguments
            elif command.name == "set_controller":
                self._choose(command.vehicle)

    def steer(self, step: int) -> None:
        """Commands each car from its state after this step, as SUMO would within the next."""
        if not self._running:
            return
        time, cars = self._clock.time(step), self._vehicles.cars
        for name in self._vehicles.on_road:
            if name in self._running:
                self._choose(name)  # a script changes a controller without a command
            law, car = self._running.get(name), cars[name]
            if law and car.law:  # a car has no target while its acceleration is set otherwise
                law.spacing, law.headway = car.law
                self._plexe.fix_acceleration(name, self._command(name, car, law, time))

    def _choose(self, name: str) -> None:
        """Starts or ends the law in Python, to suit the car's controller."""
        car = self._vehicles.cars[name]
        needed = self._vehicles.radar_errors or car.controller == "consensus"
        cls = LAWS.get(car.controller) if needed else None
        if cls is None:
            if self._running.pop(name, None) and car.wanted_speed is None:
                self._plexe.fix_acceleration(name, car.fixed_acceleration)
        elif type(self._running.get(name)) is not cls:
            law = self._running[name] = cls()
            law.gains = {**cls.gains, **self._watched[name].gains.get(car.controller, {})}
            law.step = self._clock.step_length

    def _command(self, name: str, car: Car, law: Controller, time: float) -> float:
        fed, calls, cars = self._watched[name].fed, self._calls, self._vehicles.cars
        leader, front = _beacon(fed.get("feed_leader")), _beacon(fed.get("feed_front"))
        if not is_fed(law, leader, front):
            return 0.0
        speed, acceleration, command = calls.speed(name), calls.acceleration(name), 0.0
        if isinstance(law, Acc):
            law.cruise_speed = self._plexe.cruise_speed(name)
        elif isinstance(law, Ploeg):
            # Starting each step from SUMO's command, which is within the car's limits, keeps the
            # law from winding up.
            law.restart()
            command = self._plexe.controller_acceleration(name)
        state = State(time, *calls.position(name), 0.0, speed, acceleration, command, car.length)
        radar = None
        if isinstance(law, RadarLaw):
            radar = self._radar(name, state)
        else:
            law.ahead = car.members[: car.members.index(name)] if car.members else ()
            law.beacons = {mate: {"length": cars[mate].length} for mate in cars.keys() & law.ahead}
        return law.acceleration(state, radar, leader or {}, front or {})

    def _radar(self, name: str, state: State) -> Radar | None:
        """Reads the radar with the same errors as the car's application gets."""
        ahead, errors = self._vehicles.ahead(name), self._vehicles.radar_errors
        if not ahead:
            return None
        true = Radar(ahead[1], self._calls.speed(ahead[0]) - state.speed)
        return errors(name, state.time, true) if errors else true


def _beacon(values: tuple[float, ...] | None) -> Beacon | None:
    return dict(zip(FEED_FIELDS, values, strict=True)) if values else None
