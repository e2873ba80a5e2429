"""Says what a command does to a car as it drives now, for someone who commands it by hand."""

from typing import NamedTuple

from colossumo_ros.core.commands import Command
from colossumo_ros.core.spacing import DEFAULT_HEADWAY
from colossumo_ros.core.state import Snapshot
from colossumo_ros.traffic.road_users.control import Control

_SPEED_COMMANDS = ("set_cruise_speed", "set_acceleration")
# The controllers that read each setting.
_READERS = {
    "set_spacing": ("path", "flatbed"),
    "feed_leader": ("path", "flatbed", "consensus"),
    "feed_front": ("path", "ploeg", "flatbed", "consensus"),
}


class Effect(NamedTuple):
    acts: bool
    text: str = "it acts from the next step"


def effect_of(command: Command, control: Control, now: Snapshot) -> Effect:
    """Says whether a command would act, and how. Call it before the command is carried out."""
    name, arguments = command.name, command.arguments
    if control.wanted_speed is not None and name in (*_SPEED_COMMANDS, *_READERS, "set_controller"):
        return Effect(False, f"cmd_vel is driving {command.vehicle}, until it times out")
    if name in _SPEED_COMMANDS and control.controller == "custom":
        return Effect(False, "its controller in Python sets the acceleration; use cmd_vel")
    if name == "set_cruise_speed":
        return _of_cruise_speed(arguments[0], control, now)
    if name in _READERS:
        readers = _READERS[name]
        if name == "set_spacing":
            spacing, headway = arguments
            readers = (*(readers if spacing else ()), *(DEFAULT_HEADWAY if headway else ()))
        if control.controller not in readers:
            return Effect(False, f"its controller, {control.controller}, does not read that value")
    if name == "try_lane_change":
        if arguments[0] not in (now.road.left_lane, now.road.right_lane):
            return Effect(False, f"lane {arguments[0]} is not beside {command.vehicle}")
        return Effect(True, "it moves in the next step if there is room, and otherwise not at all")
    return Effect(True)


def _of_cruise_speed(speed: float, control: Control, now: Snapshot) -> Effect:
    controller, radar, limit = control.controller, now.radar, now.road.speed_limit
    if controller == "driver":
        if limit and speed > (most := limit * control.speed_factor):
            return Effect(True, f"its driver keeps to {most:.1f} m/s under this speed limit")
        return Effect(True)
    if controller == "acc":
        behind = "it is only an upper limit, behind the vehicle ahead"
        return Effect(True, behind) if radar else Effect(True)
    follows = f"its controller, {controller}, follows the car in front and not a cruise speed"
    if control.fixed_acceleration is not None:
        return Effect(True, f"it ends the fixed acceleration, but {follows}")
    return Effect(False, f"{follows}; command the leader, or use cmd_vel")
