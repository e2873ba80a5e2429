"""Writes the SUMO vehicle types of the cars that a run adds.

Each type sets every attribute that a config could otherwise set for it, since a config's defaults
and devices are meant for its own traffic.
"""

from collections.abc import Collection, Sequence
from typing import Literal, get_args
from xml.etree import ElementTree

from colossumo_ros.core.state import DRIVER_BRAKING
from colossumo_ros.traffic.drivers import LONGEST_CAR, DriverSettings
from colossumo_ros.traffic.sumo import api
from colossumo_ros.traffic.vehicle_types import CAR, VehicleType, VehicleTypes

# A vehicle type has a SUMO type for each way in which it can be driven. In a platoon: `car` under a
# controller, `gentle` under one behind a driver, and `driver`. In a flow: `traffic`, and its
# `steered` twin for a car that has been given a command. A flow has those two for its own driver.
Role = Literal["car", "gentle", "driver", "traffic", "steered"]
Attributes = dict[str, object]
_PREFIX = "colossumo."
_DRAFT = "draft."
# A driver holds each draw of its dawdling for this long, or short steps would average it away.
_DAWDLING_STEP = 1.0  # s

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


def sumo_type(role: Role, kind: VehicleType, driver: int = 0) -> str:
    """Names a SUMO type. `driver` is the number of a flow's driver among those of the run."""
    name = f"{_PREFIX}{role}-{driver}" if driver else f"{_PREFIX}{role}"
    return name if kind.name == CAR.name else f"{name}.{kind.name}"


def driver_number(name: str) -> int:
    """Reads the driver's number from the name of one of our SUMO types."""
    return int(name.split(".")[1].partition("-")[2] or 0)


def parts_of(name: str) -> tuple[str, str] | None:
    """Splits the name of one of our SUMO types into its role and its vehicle type."""
    role, _, kind = name.partition("@")[0].removeprefix(_PREFIX).partition(".")
    role = role.partition("-")[0]
    return (role, kind or CAR.name) if name.startswith(_PREFIX) and role in get_args(Role) else None


def steered_type(name: str) -> str | None:
    """Returns the twin type that SUMO never teleports, for a car that may be told to stop."""
    role, _ = parts_of(name) or ("", "")
    if role != "traffic" or "@" in name:
        return None
    return name.replace(_PREFIX + role, _PREFIX + "steered", 1)


def is_for_flows(role: str) -> bool:
    return role in ("traffic", "steered")


def type_file(
    types: VehicleTypes, drivers: Sequence[DriverSettings], asked: Collection[str]
) -> str:
    """Returns an additional file of types. Flows obey the options `asked` for in `sumo.options`."""
    unasked = [d for d in _DEVICES if not any(name.startswith(f"device.{d}.") for name in asked)]
    root = ElementTree.Element("additional")
    for kind in types.values():
        roles = [(0, *role) for role in _platoon_roles(kind).items()]
        for number, driver in enumerate(drivers):
            roles += [(number, *role) for role in _flow_roles(kind, driver, asked).items()]
        for number, role, attributes in roles:
            texts = {key: str(value) for key, value in (_body(kind) | attributes).items()}
            name = (_DRAFT if role == "driver" else "") + sumo_type(role, kind, number)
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
        body |= {"vClass": "bicycle", "desiredMaxSpeed": kind.max_speed}
    return body | ({"guiShape": "truck/semitrailer"} if kind.length > LONGEST_CAR else {})


def _hardest_braking(kind: VehicleType) -> float:
    """Returns a type's emergency braking, which for a car's brakes is SUMO's usual 9 m/s^2."""
    return 9.0 if kind.deceleration == CAR.deceleration else kind.deceleration


def _drivers_limits(kind: VehicleType) -> Attributes:
    return {"maxSpeed": kind.max_speed} if kind.max_speed else {}


def _platoon_roles(kind: VehicleType) -> dict[Role, Attributes]:
    gentle = min(_GENTLE, kind.acceleration)
    plexe = _PLATOON_CAR | {"ccAccel": gentle, "emergencyDecel": _hardest_braking(kind)}
    controlled = plexe | {"minGap": 0, "accel": kind.acceleration, "decel": kind.deceleration}
    controlled |= {"speedFactor": 2, "color": "0,110,220"}
    # A driver is gentle, so that the engine's lag leaves the cars behind it a margin.
    driven = plexe | {"minGap": 2.5, "accel": gentle, "decel": DRIVER_BRAKING, "speedFactor": 1}
    driven["tau"] = DriverSettings().habits(kind).plexe_headway
    return {
        "car": controlled,
        # A car that follows a driver seldom brakes harder than the driver does, so the cars
        # behind it may expect gentle braking.
        "gentle": controlled | {"apparentDecel": DRIVER_BRAKING},
        "driver": driven | _drivers_limits(kind) | {"color": "230,60,30"},
    }


def _flow_roles(
    kind: VehicleType, driver: DriverSettings, asked: Collection[str]
) -> dict[Role, Attributes]:
    usual: Attributes = dict(
        default for option, default in _TRAFFIC_DEFAULTS.items() if option not in asked
    )
    if "default.emergencydecel" not in asked or kind.deceleration != CAR.deceleration:
        usual["emergencyDecel"] = _hardest_braking(kind)
    habits = driver.habits(kind)
    usual |= {"tau": habits.headway, "minGap": habits.min_gap, "sigma": driver.imperfection}
    usual |= {"accel": habits.acceleration, "decel": habits.deceleration}
    usual |= _drivers_limits(kind) | {"color": "200,200,200"}
    if driver.speed_spread is not None:
        usual["speedDev"] = driver.speed_spread
    if driver.model == "idm":
        usual["carFollowModel"] = "IDM"
    elif driver.imperfection and "default.action-step-length" not in asked:
        usual["sigmaStep"] = _DAWDLING_STEP
    return {"traffic": usual, "steered": usual | {"timeToTeleport": -1}}
