"""`self.vehicle` in a platoon whose controller is a Python class."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from colossumo_ros.controllers.catalogue import checked_gains
from colossumo_ros.controllers.controller import Beacon, Controller, is_fed
from colossumo_ros.controllers.laws import Acc
from colossumo_ros.core.spacing import CRUISE_MARGIN
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.timers import Timer
from colossumo_ros.vehicle.vehicle import Vehicle

_STRONGEST = 100.0  # m/s^2; the car's own limits lie well inside this


class ControlledVehicle(Vehicle):
    """Keeps what is fed, and while the controller is in use sends its acceleration."""

    def __init__(self, context: Context, cls: type[Controller]) -> None:
        super().__init__(context)
        self._platoon = context.parameters["platoon"]
        self._mates: set[str] = set()
        # The controller holds these two as well, so they are changed in place.
        self._ahead: list[str] = []
        self._beacons: dict[str, Beacon] = {}
        self._note_formation(context.parameters["platoon_formation"])
        self._controller = self._make_controller(cls)
        self._leader_data: Mapping[str, Any] | None = None
        self._front_data: Mapping[str, Any] | None = None
        self._overridden = False
        self._timer: Timer | None = None
        self._use_controller(context.id != context.parameters["platoon_formation"][0])

    @property
    def controller(self) -> Controller:
        return self._controller

    @property
    def leader_data(self) -> Mapping[str, Any] | None:
        return self._leader_data

    @property
    def front_data(self) -> Mapping[str, Any] | None:
        return self._front_data

    @property
    def is_fed(self) -> bool:
        return is_fed(self.controller, self.leader_data, self.front_data)

    @property
    def reads_mates(self) -> bool:
        return self.controller.reads_mates

    @property
    def in_control(self) -> bool:
        """Whether what the controller returns now drives the car."""
        return self._timer is not None and not self._overridden and self.is_fed

    def set_controller(self, controller: str) -> None:
        own = controller in (self._platoon["controller"], "custom")
        super().set_controller("custom" if own else controller)
        if self._timer and not own and self._overridden:
            super().set_acceleration(self._held)  # leaving `custom` would drop it
        self._use_controller(own)

    def set_spacing(self, spacing: float | None = None, headway: float | None = None) -> None:
        super().set_spacing(spacing, headway)
        self.controller.spacing = spacing or self.controller.spacing
        if self._platoon["headway"]:  # else this is meant for ACC alone
            self.controller.headway = headway or self.controller.headway

    def set_acceleration(self, acceleration: float) -> None:
        super().set_acceleration(acceleration)
        self._overridden, self._held = True, acceleration

    def set_cruise_speed(self, speed: float) -> None:
        super().set_cruise_speed(speed)
        if isinstance(self.controller, Acc):
            self.controller.cruise_speed = speed
        self._overridden = False

    def release(self) -> None:
        super().release()
        self._overridden = False

    def feed_leader(self, data: Mapping[str, Any]) -> None:
        super().feed_leader(data)
        self._leader_data = data

    def feed_front(self, data: Mapping[str, Any]) -> None:
        super().feed_front(data)
        self._front_data = data

    def feed_mate(self, sender: str, data: Mapping[str, Any]) -> None:
        if sender in self._mates:
            self._beacons[sender] = data

    def _note_formation(self, members: Sequence[str]) -> None:
        self._mates = set(members) - {self.id}
        self._ahead[:] = takewhile(lambda car: car != self.id, members)
        for car in self._beacons.keys() - self._mates:
            del self._beacons[car]

    def _make_controller(self, cls: type[Controller]) -> Controller:
        """Fills in a controller's attributes before its __init__ runs, so that it may use them."""
        controller, context, platoon = cls.__new__(cls), self._context, self._platoon
        clock = context.setup.clock
        for name in "spacing", "headway":
            if hasattr(cls, name):  # It would be overwritten, and the gap errors would not know it.
                raise TypeError(f"{cls.__name__} cannot have its own {name}; set the platoon's")
        controller.gains = checked_gains(cls, platoon["gains"])
        controller.spacing, controller.headway = platoon["spacing"], platoon["headway"] or 0.0
        controller.step = max(clock.steps(cls.decision_interval or 0), 1) * clock.step_length
        given = {"id": self.id, "ahead": self._ahead, "parameters": context.parameters}
        for name, value in (given | {"random": context.random("controller")}).items():
            if not hasattr(cls, name):  # the class may have its own use for the name
                setattr(controller, name, value)
        if cls.reads_mates:
            controller.beacons = self._beacons
        if isinstance(controller, Acc):
            controller.cruise_speed = platoon["speed"] + CRUISE_MARGIN
        cls.__init__(controller)
        return controller

    def _use_controller(self, use: bool) -> None:
        if self._timer:
            self._timer.cancel()
        timers = self._context.timers
        self._timer = timers.in_step(self.controller.step, self._control) if use else None

    def _control(self) -> None:
        if self._overridden:
            return
        wanted = 0.0  # as SUMO's controllers do until they are fed
        if self.is_fed:
            wanted = self.controller.acceleration(
                self.state, self.radar, self.leader_data or {}, self.front_data or {}
            )
        if wanted is None or wanted != wanted:
            raise ValueError(f"{type(self.controller).__name__}.acceleration returned {wanted}")
        super().set_acceleration(min(max(wanted, -_STRONGEST), _STRONGEST))
        del self._context.asked["set_acceleration"]  # the application did not ask for it
