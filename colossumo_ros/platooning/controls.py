"""Gives the car its commands, each only when it changes, and keeps what a subclass has set."""

from colossumo_ros import Controller, Vehicle
from colossumo_ros.controllers.catalogue import LAWS
from colossumo_ros.core.spacing import DEFAULT_HEADWAY, spacing_law
from colossumo_ros.platooning.guard import SAFE_HEADWAY
from colossumo_ros.platooning.settings import Settings

OFF_TARGET = 0.5  # m, from which a gap counts as differing from its target


class Controls:
    """Holds `controller`, `headway` and `spacing`: the scenario's, until a subclass sets others."""

    def __init__(self, vehicle: Vehicle, settings: Settings, follows: bool, cruise: float) -> None:
        self._vehicle = vehicle
        self.controller, self.spacing = settings.controller, settings.spacing
        self._headway = settings.headway
        self._headway_is_for = self.controller  # empty: for any controller
        self.cruise_speed: float | None = None  # these three are set only by a subclass
        self.lane: int | None = None
        self._acceleration: float | None = None
        # What the car was last told. A leader is left to its profile until it must be steered.
        self._mode = (self.controller, self._headway) if follows else None
        self._told_spacing = self.spacing
        self.seeks_new_gap = False  # from when a subclass sets a spacing until the car has it
        # The fixed acceleration, if there is one, and the cruise speed.
        self._told_speed: tuple[float | None, float] | None = (None, cruise) if follows else None
        self.driven = not follows and settings.obeys_the_road  # by SUMO's driver
        self.holding = 0.0  # the braking that it has laid over its driver's

    @property
    def headway(self) -> float | None:
        own = self._headway_is_for in (self.controller, "")
        return self._headway if own else DEFAULT_HEADWAY.get(self.controller)

    @property
    def law(self) -> Controller | type[Controller]:
        """The bundled law's class, or the car's controller in Python. Either says what it needs."""
        return LAWS.get(self.controller) or getattr(self._vehicle, "controller", Controller)

    @property
    def lags(self) -> bool:
        """Whether the car keeps a headway, or has its speed set by a subclass or from outside."""
        overridden = self._acceleration is not None or self._vehicle.overridden
        return self.controller in DEFAULT_HEADWAY or overridden or not self.law.needs_beacons

    @property
    def commanded(self) -> bool:
        """Whether a subclass or someone outside has set the car's lane, speed or driver."""
        told = any(each is not None for each in (self.lane, self.cruise_speed, self._acceleration))
        return told or self._vehicle.overridden or self.controller == "driver"

    @property
    def safe_headway(self) -> float:
        return max(SAFE_HEADWAY, self.headway or 0)

    def target_gap(self, speed: float) -> float:
        standstill, headway = spacing_law(self.controller, self.spacing, self.headway)
        return standstill + headway * speed

    def adopt(self) -> None:
        """Takes on what anyone else has told the car since the last call."""
        for name, arguments in self._vehicle.take_commands().items():
            if name in ("change_lane", "try_lane_change", "release"):
                self.lane = arguments[0] if name == "change_lane" else None
            if name == "set_controller":
                self.controller, self._mode = arguments[0], None
                self.driven = self.controller == "driver"
            elif name == "set_spacing":
                if arguments[0] and abs(arguments[0] - self.spacing) > OFF_TARGET:
                    self.seeks_new_gap = True
                self.spacing = self._told_spacing = arguments[0] or self.spacing
                if arguments[1]:
                    self._headway, self._headway_is_for, self._mode = arguments[1], "", None
            elif name in ("set_cruise_speed", "set_acceleration", "release"):
                self._told_speed, self.holding = None, 0.0
                self._acceleration = arguments[0] if name == "set_acceleration" else None
                if name == "set_cruise_speed":
                    self.cruise_speed = arguments[0]

    def use(
        self, controller: str, headway: float | None, cruise: float, braking: float | None = None
    ) -> None:
        """Drives with this controller or, if `braking` is given, with that acceleration."""
        vehicle = self._vehicle
        if (controller, headway) != self._mode:
            self._mode = controller, headway
            vehicle.set_spacing(headway=headway)
            vehicle.set_controller(controller)
        if self.driven:
            self.driven, self._told_speed, self.holding = False, None, 0.0
            # With them, SUMO stops a controller dead at a red light.
            vehicle.set_safety_checks(False)
        if self._acceleration is not None:
            braking = self._acceleration if braking is None else min(braking, self._acceleration)
        cruise = min(cruise, 150 if self.cruise_speed is None else self.cruise_speed)
        told = self._told_speed
        if braking is not None and not (told and told[0] == braking):
            self._told_speed = braking, cruise
            vehicle.set_acceleration(braking)
        elif braking is None and not (told and told[0] is None and abs(told[1] - cruise) < 0.01):
            self._told_speed = None, cruise
            vehicle.set_cruise_speed(cruise)

    def cooperate(
        self, controller: str, headway: float | None, spacing: float | None, cruise: float
    ) -> None:
        """Drives with a cooperative controller, and does not restart it for a new target."""
        spacing = spacing or self.spacing
        if spacing != self._told_spacing:
            self._told_spacing = spacing
            self._vehicle.set_spacing(spacing)
        if self._mode and self._mode[0] == controller and self._mode[1] != headway:
            self._mode = controller, headway
            self._vehicle.set_spacing(headway=headway)
        self.use(controller, headway, cruise)

    def hand_to_driver(self) -> None:
        if self.driven:
            return
        vehicle, self.driven, self._mode = self._vehicle, True, None
        vehicle.set_controller("driver")
        vehicle.set_safety_checks(True)
        self._release()

    def hold(self, braking: float) -> None:
        """Makes the driver brake at least so hard. 0 ends it."""
        if braking == self.holding:
            return
        self.holding = braking
        if braking:
            self._vehicle.set_acceleration(min(-braking, self._acceleration or 0))
        else:
            self._release()

    def _release(self) -> None:
        vehicle = self._vehicle
        vehicle.release()
        if self.lane is not None:
            vehicle.change_lane(self.lane)
        if self.cruise_speed is not None:
            vehicle.set_cruise_speed(self.cruise_speed)
        if self._acceleration is not None:
            vehicle.set_acceleration(self._acceleration)
