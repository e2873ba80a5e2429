"""Writes the SUMO vehicle types of the cars that a run adds.

Each type sets every attribute that a config could otherwise set for it, since a config's defaults
and devices are meant for its own traffic.
"""

from collections.abc import Collection
from typing import Literal, get_args
from xml.etree import ElementTree

from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.sumo import api
from colossumo_ros.traffic.vehicle_types import CAR, VehicleType, VehicleTypes

# A vehicle type has a SUMO type for each way in which it can be driven. In a platoon: `car` under a
# controller, `gentle` under one behind a driver, and `driver`. In a flow: `traffic` (Krauss) and
# `idm`, each with a `steered` twin for a car that has been given a command.
Role = Literal["car", "gentle", "driver", "traffic", "steered", "idm", "steered_idm"]
Attributes = dict[str, object]
FLOW_ROLES: dict[str, Role] = {"krauss": "traffic", "idm": "idm"}  # by the flow's `driver`
_STEERED: dict[str, Role] = {"traffic": "steered", "idm": "steered_idm"}
_PREFIX = "colossumo."
_DRAFT = "draft."
_LONGEST_CAR = 7.0  # m

_PLATOON_CAR: Attributes = {
    "speedDev": 0,
    "maxSpeed": 150,
    "carFollowModel": "CC",
    "ccDecel": 1.5,
    "lanesCount": 64,
    "collisionMinGapFactor": 0,
    "timeToTeleport": -1,
    "timeToTeleportBidi": -1,
    "jmAdvance": 0,  # Otherwise a driver creeps into a junction while another car is crossing it.
}
_GENTLE = 1.5  # m/s^2: cruise control's acceleration, and a platoon driver's
# The intelligent driver model's usual values. A long vehicle keeps a longer headway.
_IDM: Attributes = {"carFollowModel": "IDM", "minGap": 2, "decel": 2}
_IDM_ACCELERATION, _IDM_HEADWAY, _IDM_LONG_HEADWAY = 1.4, 1.5, 2.0
# SUMO's own defaults, by the option that would replace each.
_TRAFFIC_DEFAULTS = {
    "default.carfollowmodel": ("carFollowModel", "Krauss"),
    "default.speeddev": ("speedDev", 0.1),
    "time-to-teleport": ("timeToTeleport", 300),
    "time-to-teleport.bidi": ("timeToTeleportBidi", -1),
}
# The devices that change how a vehicle drives. Those that only write output are left on.
_DEVICES = (
    "rerouting",
    "driverstate",
    "toc",
    "glosa",
    "friction",
    "bluelight",
    "stationfinder",
    "elechybrid",
    "taxi",
    "fcd-replay",
)


def sumo_type(role: Role, kind: VehicleType) -> str:
    return f"{_PREFIX}{role}" if kind.name == CAR.name else f"{_PREFIX}{role}.{kind.name}"


def parts_of(name: str) -> tuple[str, str] | None:
    """Splits the name of one of our SUMO types into its role and its vehicle type."""
    role, _, kind = name.partition("@")[0].removeprefix(_PREFIX).partition(".")
    return (role, kind or CAR.name) if name.startswith(_PREFIX) and role in get_args(Role) else None


def steered_type(name: str) -> str | None:
    """Returns the twin type that SUMO never teleports, for a car that may be told to stop."""
    role, _ = parts_of(name) or ("", "")
    if role not in _STEERED or "@" in name:
        return None
    return name.replace(_PREFIX + role, _PREFIX + _STEERED[role], 1)


def is_for_flows(role: str) -> bool:
    return role in (*_STEERED, *_STEERED.values())


def type_file(types: VehicleTypes, asked: Collection[str]) -> str:
    """Returns an additional file of types. Flows obey the options `asked` for in `sumo.options`."""
    unasked = [d for d in _DEVICES if not any(name.startswith(f"device.{d}.") for name in asked)]
    root = ElementTree.Element("additional")
    for kind in types.values():
        for role, attributes in (_platoon_roles(kind) | _flow_roles(kind, asked)).items():
            texts = {key: str(value) for key, value in (_body(kind) | attributes).items()}
            name = (_DRAFT if role == "driver" else "") + sumo_type(role, kind)
            element = ElementTree.SubElement(root, "vType", texts, id=name)
            for device in unasked if is_for_flows(role) else _DEVICES:
                ElementTree.SubElement(element, "param", key=f"has.{device}.device", value="false")
    return ElementTree.tostring(root, encoding="unicode")


def finish_types(sumo_types: api.VehicleType, types: VehicleTypes) -> None:
    """Makes the drivers' types, once SUMO has started.

    Plexe's driver ignores the imperfection that a file gives it, and dawdles. A copy of its type
    does take the value, so the file has only a draft, which is copied here.
    """
    for kind in types.values():
        name = sumo_type("driver", kind)
        if name not in sumo_types.getIDList():  # A loaded state may have it already.
            sumo_types.setImperfection(_DRAFT + name, 0)
            sumo_types.copy(_DRAFT + name, name)


def _body(kind: VehicleType) -> Attributes:
    body: Attributes = {"length": kind.length, "width": kind.width, "height": kind.height}
    if kind.vehicle_class == "truck":
        body |= {"vClass": "truck", "mass": kind.mass}
    if kind.vehicle_class == "bicycle":
        body |= {"vClass": "bicycle", "desiredMaxSpeed": kind.max_speed, "minGap": 0.5}
    return body | ({"guiShape": "truck/semitrailer"} if kind.length > _LONGEST_CAR else {})


def _hardest_braking(kind: VehicleType) -> float:
    """Returns a type's emergency braking, which for a car's brakes is SUMO's usual 9 m/s^2."""
    return 9.0 if kind.deceleration == CAR.deceleration else kind.deceleration


def _drivers_limits(kind: VehicleType) -> Attributes:
    limits: Attributes = {"maxSpeed": kind.max_speed} if kind.max_speed else {}
    if kind.vehicle_class == "truck":
        # SUMO's dawdling is a share of the acceleration from rest, which would have a truck brake.
        # Its driver only eases off, so here it is a share of what coasting loses.
        coasting = kind.resistance(kind.max_speed or 0) / kind.mass
        limits["sigma"] = 0.5 * min(coasting / kind.acceleration, 1)
    return limits


def _platoon_roles(kind: VehicleType) -> dict[Role, Attributes]:
    gentle = min(_GENTLE, kind.acceleration)
    plexe = _PLATOON_CAR | {"ccAccel": gentle, "emergencyDecel": _hardest_braking(kind)}
    controlled = plexe | {"minGap": 0, "accel": kind.acceleration, "decel": kind.deceleration}
    controlled |= {"speedFactor": 2, "color": "0,110,220"}
    # A driver is gentle, so that the engine's lag leaves the cars behind it a margin.
    driven = plexe | {"minGap": 2.5, "accel": gentle, "decel": DRIVER_BRAKING, "speedFactor": 1}
    return {
        "car": controlled,
        # A car that follows a driver seldom brakes harder than the driver does, so the cars
        # behind it may expect gentle braking.
        "gentle": controlled | {"apparentDecel": DRIVER_BRAKING},
        "driver": driven | _drivers_limits(kind) | {"color": "230,60,30"},
    }


def _flow_roles(kind: VehicleType, asked: Collection[str]) -> dict[Role, Attributes]:
    usual: Attributes = dict(
        default for option, default in _TRAFFIC_DEFAULTS.items() if option not in asked
    )
    if "default.emergencydecel" not in asked or kind.deceleration != CAR.deceleration:
        usual["emergencyDecel"] = _hardest_braking(kind)
    # A car usually brakes at SUMO's 4.5 m/s^2, and other types in proportion to their brakes.
    usual |= {"accel": kind.acceleration, "decel": 4.5 * kind.deceleration / CAR.deceleration}
    usual |= _drivers_limits(kind) | {"color": "200,200,200"}
    headway = _IDM_LONG_HEADWAY if kind.length > _LONGEST_CAR else _IDM_HEADWAY
    idm = usual | _IDM | {"accel": min(_IDM_ACCELERATION, kind.acceleration), "tau": headway}
    stays: Attributes = {"timeToTeleport": -1}
    return {"traffic": usual, "steered": usual | stays, "idm": idm, "steered_idm": idm | stays}
