"""How one vehicle is driven: by whom, towards what gap, and under which commands."""

from collections.abc import Mapping, Sequence

from colossumo_ros.core.spacing import DEFAULT_HEADWAY, spacing_law
from colossumo_ros.traffic.sumo.api import Vehicle
from colossumo_ros.traffic.sumo.plexe import TARGET_KEYS, Plexe, number_of
from colossumo_ros.traffic.sumo.sumo_types import steered_type

Law = tuple[float, float]  # (d, h) such that a car aims for a gap of d + h v

_AT_REST = 0.1  # m/s
_CONTROLLER_OF = {key: controller for controller, key in TARGET_KEYS.items()}


class Control:
    """Only its own methods change it, and they tell SUMO as they do, so the two always agree."""

    def __init__(self, name: str, vehicle: Vehicle, model: Plexe) -> None:
        self._name, self._vehicle, self.model = name, vehicle, model
        self.plexe = False  # whether it has Plexe's model, and so can have a controller
        self.can_platoon = False  # a flow's or a config's vehicle that gets that model at need
        self.controller = "driver"
        self.min_gap = 0.0  # its SUMO type's, which SUMO leaves out of every gap
        self.engine_lag = 0.5  # s, under a controller; this is SUMO's default
        self.speed_factor = 1.0  # its driver's, which a controller overwrites
        self.top_speed: float | None = None  # of its driver
        # Our platoon cars have one SUMO type while a controller drives, and another for a driver.
        self.controlled_type = self.driver_type = ""
        self.steered = False  # by anything but SUMO's own driver
        self.cruise_speed: float | None = None
        self.fixed_acceleration: float | None = None
        self.wanted_speed: float | None = None  # from outside, in place of all that it is commanded
        self.most_braking: float | None = None  # that its controller may command, on the level
        self.route: tuple[str, ...] = ()  # the edges that a platoon car was given
        # Its platoon by its own view, the car that it follows, and when its data were measured.
        self.members: tuple[str, ...] = ()
        self.front = ""
        self.leader_fed: float | None = None
        self.front_fed: float | None = None
        self.fed_by_script = False
        self.leader_data: Sequence[float] = ()
        self.front_data: Sequence[float] = ()
        self.gains: dict[str, Mapping[str, float]] = {}  # the scenario's, by controller
        self.laws: dict[str, Law] = {"consensus": spacing_law("consensus", 0, None)}
        self._held = False  # a script has fixed its acceleration, which outlasts a cruise speed

    @property
    def law(self) -> Law | None:
        """The gap that it aims for now, or None if no controller sets its speed."""
        law = self.laws.get(self.controller)
        if law is None or self.wanted_speed is not None:
            return None
        if self.fixed_acceleration is not None and self.controller != "custom":
            return None
        return (law[0] + self.min_gap, law[1]) if self.min_gap else law

    @property
    def told_to_stand(self) -> bool:
        if self.wanted_speed is not None:
            return self.wanted_speed < _AT_REST
        if self.fixed_acceleration is not None:
            return self.fixed_acceleration <= 0
        return self.cruise_speed is not None and self.cruise_speed < _AT_REST

    def commanded_speed(self, speed: float, step: float) -> float | None:
        """Returns the speed that its driver is told to seek in the next step, if any."""
        if self.wanted_speed is not None:
            return self.wanted_speed
        if self.fixed_acceleration is not None:
            return speed + self.fixed_acceleration * step
        return self.cruise_speed

    def enter(self, plexe: bool) -> None:
        """Reads what SUMO has made of a vehicle that has just entered."""
        self.read_min_gap()
        if plexe and not self.controlled_type:  # Our own platoon cars are set up already.
            self.plexe, self.controller = True, self.model.controller()
            self.speed_factor = self._vehicle.getSpeedFactor(self._name)
            self._aim(self.model.targets(self._vehicle.getTypeID(self._name).partition("@")[0]))

    def read_min_gap(self) -> None:
        self.min_gap = self._vehicle.getMinGap(self._name)

    def read_route(self) -> None:
        if self.route:
            self.route = self._vehicle.getRoute(self._name)

    def start_in_platoon(
        self, types: tuple[str, str], route: Sequence[str], top_speed: float | None
    ) -> None:
        """Takes the `types` for a driver and for a controller, of a car that is about to enter."""
        self.driver_type, self.controlled_type = types
        self.plexe = self.steered = True
        self.route, self.top_speed = tuple(route), top_speed

    def equip_to_platoon(self, top_speed: float) -> None:
        self.can_platoon, self.speed_factor = True, self._vehicle.getSpeedFactor(self._name)
        self.top_speed = top_speed

    def engage(self, types: tuple[str, str]) -> None:
        """Gives the vehicle Plexe's model, with these types for a driver and for a controller."""
        self.plexe, (self.driver_type, self.controlled_type) = True, types
        self._set_type(self.driver_type)

    def disengage(self, own_type: str) -> None:
        self.plexe, self.controlled_type, self.most_braking = False, "", None
        self.leader_fed = self.front_fed = None
        self.leader_data = self.front_data = ()
        self._set_type(own_type)
        self.model.forget()

    def tune(self, engine_lag: float, spacing: float, headways: Mapping[str, float]) -> None:
        """Sets each controller's target. A controller in Python has its headway under `custom`."""
        self.engine_lag = engine_lag
        self.model.set_engine_lag(engine_lag)
        self.laws["custom"] = spacing, headways.get("custom", 0.0)
        self.set_spacing(spacing, None)
        for controller in DEFAULT_HEADWAY:
            self.model.set_headway(headways[controller], controller)
            self._aim({controller: headways[controller]})

    def set_gains(self, controller: str, gains: Mapping[str, float]) -> None:
        self.gains[controller] = gains
        self.model.set_gains(controller, gains)

    def follow(self, members: tuple[str, ...], front: str) -> None:
        self.members, self.front = members, front

    def steer(self) -> None:
        """Notes that something steers the vehicle. A flow's car then gets the type for that."""
        name, vehicle = self._name, self._vehicle
        if not self.steered and (kind := steered_type(vehicle.getTypeID(name))):
            factor = vehicle.getSpeedFactor(name)
            vehicle.setType(name, kind)
            vehicle.setSpeedFactor(name, factor)
        self.steered = True

    def override_speed(self, speed: float | None) -> None:
        self.wanted_speed = speed

    def set_cruise_speed(self, speed: float) -> None:
        self.cruise_speed = speed
        if self.fixed_acceleration is not None and not self._held:
            self._free()
        if self.plexe:
            self.model.set_cruise_speed(speed)

    def set_acceleration(self, acceleration: float, to_stand: bool = False) -> None:
        """Holds it. With `to_stand` the car counts as told to stand, even if it is above 0."""
        self._held = False
        self.fixed_acceleration = min(acceleration, 0) if to_stand else acceleration
        if self.controller != "driver":
            self.model.fix_acceleration(acceleration)

    def release(self) -> None:
        self._free()
        if self.controller == "driver":
            self.cruise_speed = None

    def set_controller(self, controller: str) -> None:
        if self.controller in ("driver", "custom"):
            self._free()
        if controller == "driver" and self.controller != "driver":
            self.cruise_speed = self.fixed_acceleration = None
        self.controller = controller
        self.model.set_controller(controller)

    def set_spacing(self, spacing: float | None, headway: float | None) -> None:
        own_spacing, own_headway = self.laws.get("custom", (None, 0.0))
        if spacing is not None:
            self.model.set_spacing(own_spacing := spacing)
            self._aim({"path": spacing, "flatbed": spacing})
        if headway is not None:
            for controller in DEFAULT_HEADWAY:
                self.model.set_headway(headway, controller)
            self._aim(dict.fromkeys(DEFAULT_HEADWAY, headway))
        if own_spacing is not None:
            # A controller in Python that keeps a constant spacing has no use for a headway.
            self.laws["custom"] = own_spacing, headway if own_headway and headway else own_headway

    def limit_braking(self, most: float | None) -> None:
        self.most_braking = most
        self.model.limit_braking(most)

    def feed_leader(self, data: Sequence[float]) -> None:
        self.model.feed_leader(data)
        self.leader_data, self.leader_fed = data, data[5]

    def feed_front(self, data: Sequence[float]) -> None:
        self.model.feed_front(data)
        self.front_data, self.front_fed = data, data[5]

    def note_key(self, key: str, value: str) -> None:
        """Follows a key of Plexe's model that a script has set itself."""
        self.model.note(key, value)
        if key == "ccfa":
            fixed, _, acceleration = value.partition(":")
            self._held = fixed == "1"
            self.fixed_acceleration = number_of(acceleration) if self._held else None
        elif key == "ccds":
            self.cruise_speed = number_of(value)
        elif key in _CONTROLLER_OF:
            self._aim({_CONTROLLER_OF[key]: number_of(value)})

    def read_controller(self) -> None:
        """Asks SUMO for the controller, which a script may have changed."""
        if self.plexe and self.controller != "custom":
            self.controller = self.model.controller()

    def _aim(self, targets: Mapping[str, float]) -> None:
        """Takes each controller's spacing in metres, or its headway in seconds."""
        self.laws |= {name: spacing_law(name, target, target) for name, target in targets.items()}

    def _free(self) -> None:
        self.fixed_acceleration = None
        if self.plexe:
            self.model.fix_acceleration(None)

    def _set_type(self, kind: str) -> None:
        self._vehicle.setType(self._name, kind)
        self._vehicle.setSpeedFactor(self._name, self.speed_factor)
        self.read_min_gap()
