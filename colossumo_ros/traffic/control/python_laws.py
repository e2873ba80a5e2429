"""Works out a bundled law's command in Python wherever SUMO's own copy would be wrong.

SUMO gives its controllers the true gap whatever the radar's noise, and its consensus knows only a
straight road that heads east. Its flatbed asks for a gap below zero from a much slower vehicle,
so SUMO would insert one into the car. Nothing else changes, and an application cannot tell.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from colossumo_ros.controllers.catalogue import LAWS
from colossumo_ros.controllers.controller import Beacon, Controller, is_fed
from colossumo_ros.controllers.laws import Acc, Flatbed, Ploeg, RadarLaw
from colossumo_ros.core.commands import FEED_FIELDS
from colossumo_ros.traffic.road_users.control import Control
from colossumo_ros.traffic.road_users.snapshots import Snapshots
from colossumo_ros.traffic.road_users.survey import Survey
from colossumo_ros.traffic.road_users.vehicles import Vehicles

_WRONG_IN_SUMO = {"consensus", "flatbed"}


class PythonLaws:
    """Runs in SUMO's place, so that it serves any application, and a testbed adds no delay."""

    def __init__(
        self, vehicles: Vehicles, snapshots: Snapshots, step_length: float, has_traffic: bool
    ) -> None:
        self._has_traffic = has_traffic
        self._vehicles, self._snapshots, self._step_length = vehicles, snapshots, step_length
        self._running: dict[str, Controller] = vehicles.table()

    def steer(self, time: float) -> None:
        """Commands each car from its state at this time, as SUMO would within the next step."""
        roster, noisy = self._vehicles.roster, self._snapshots.radar_errors is not None
        laws, wanted = LAWS if noisy else _WRONG_IN_SUMO, {}
        for row in roster.automated:
            control = roster.controls[row]
            if control.controller in laws and self._runs_here(control, noisy):
                wanted[roster.names[row]] = control
        if not (wanted or self._running):
            return
        for name in self._running.keys() - wanted.keys():
            del self._running[name]
            control = self._vehicles.cars[name].control
            if control.plexe and control.wanted_speed is None:
                control.model.fix_acceleration(control.fixed_acceleration)
        if wanted:
            survey = self._vehicles.read(time, list(wanted))
            for name, control in wanted.items():
                law = self._law_of(name, control)
                if control.law:  # A car has no target while its acceleration is set otherwise.
                    law.spacing, law.headway = control.law
                    control.model.fix_acceleration(self._command(name, control, law, survey))

    def _runs_here(self, control: Control, noisy: bool) -> bool:
        if control.controlled_type:  # Only our own platoon cars have one.
            return noisy or self._has_traffic or control.controller == "consensus"
        # A script may also feed its cars through libsumo, and then only SUMO has the data.
        model = control.model
        return control.controller == "flatbed" and bool(model.auto_feed() or model.fed_speeds(0))

    def _law_of(self, name: str, control: Control) -> Controller:
        cls = LAWS[control.controller]
        if type(self._running.get(name)) is not cls:
            law = self._running[name] = cls()
            law.gains = {**cls.gains, **control.gains.get(control.controller, {})}
            law.step = self._step_length
        if cls is Flatbed:  # A script may change a gain at any step.
            self._running[name].gains = {**cls.gains, **control.model.take_over_flatbed()}
        return self._running[name]

    def _command(self, name: str, control: Control, law: Controller, survey: Survey) -> float:
        leader, front = _beacon(control.leader_data), _beacon(control.front_data)
        if not control.controlled_type:
            leader, front = self._speeds_fed_to(control, survey.time)
        if not is_fed(law, leader, front):
            return 0.0
        row, errors = survey.roster.rows[name], self._snapshots.radar_errors
        state, radar = survey.states[row], survey.radars[row]
        if radar and errors and control.controlled_type:
            radar = errors(name, survey.time, radar)
        if isinstance(law, Acc):
            law.cruise_speed = control.model.cruise_speed()
        elif isinstance(law, Ploeg):
            # Starting each step from SUMO's command, which is within the car's limits, keeps the
            # law from winding up.
            law.restart()
            state = replace(state, controller_acceleration=control.model.command())
        elif not isinstance(law, RadarLaw):
            cars, members = self._vehicles.cars, control.members
            law.ahead = members[: members.index(name)] if members else ()
            law.beacons = {mate: {"length": cars[mate].length} for mate in cars.keys() & law.ahead}
        return law.acceleration(state, radar, leader or {}, front or {})

    def _speeds_fed_to(self, control: Control, time: float) -> tuple[Beacon | None, Beacon | None]:
        """Returns all that flatbed reads of the leader and the front car, whoever has fed it."""
        if cars := [car for car in control.model.auto_feed() if car in self._vehicles.cars]:
            survey = self._vehicles.read(time, cars)
            speeds = [survey.states[survey.roster.rows[car]].speed for car in cars]
        else:
            speeds = control.model.fed_speeds(time + self._step_length)
        return ({"speed": speeds[0]}, {"speed": speeds[1]}) if len(speeds) == 2 else (None, None)


def _beacon(values: Sequence[float]) -> Beacon | None:
    return dict(zip(FEED_FIELDS, values, strict=True)) if values else None
