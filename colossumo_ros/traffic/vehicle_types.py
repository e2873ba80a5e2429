"""The SUMO vehicle types of the cars that a run adds.

Each states all that a config could otherwise set for it, since a config's defaults and devices are
meant for its own traffic.
"""

from collections.abc import Collection
from xml.etree import ElementTree

from colossumo_ros.core.state import DRIVER_BRAKING

CAR_LENGTH = 4.0
CAR_TYPE, GENTLE_TYPE, DRIVER_TYPE = "colossumo.car", "colossumo.gentle", "colossumo.driver"
TRAFFIC_TYPE, STEERED_TYPE = "colossumo.traffic", "colossumo.steered"
TYPES = (CAR_TYPE, GENTLE_TYPE, DRIVER_TYPE, TRAFFIC_TYPE, STEERED_TYPE)

_PLATOON_CAR: dict[str, object] = {
    "length": CAR_LENGTH,
    "sigma": 0,
    "speedDev": 0,
    "emergencyDecel": 9,
    "maxSpeed": 150,
    "carFollowModel": "CC",
    "ccAccel": 1.5,
    "ccDecel": 1.5,
    "lanesCount": 64,
    "collisionMinGapFactor": 0,
    "timeToTeleport": -1,
    "timeToTeleportBidi": -1,
    "jmAdvance": 0,  # or its driver creeps into a junction while another is crossing it
}
_UNDER_A_CONTROLLER = {"minGap": 0, "accel": 2.5, "decel": 8, "speedFactor": 2}
# Behind a driver a car seldom brakes harder than one, and the cars behind it may count on that.
_BEHIND_A_DRIVER = _UNDER_A_CONTROLLER | {"apparentDecel": DRIVER_BRAKING}
# A driver is gentle, so that the engine's lag leaves the cars behind it a margin.
_UNDER_A_DRIVER = {"minGap": 2.5, "accel": 1.5, "decel": DRIVER_BRAKING, "speedFactor": 1}
# SUMO's own defaults, by the option that would replace each.
_TRAFFIC_DEFAULTS = {
    "default.carfollowmodel": ("carFollowModel", "Krauss"),
    "default.speeddev": ("speedDev", 0.1),
    "default.emergencydecel": ("emergencyDecel", 9),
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


def vehicle_types(asked: Collection[str]) -> str:
    """An additional file. Flows do obey the options that are `asked` for in `sumo.options`."""
    traffic: dict[str, object] = dict(
        default for option, default in _TRAFFIC_DEFAULTS.items() if option not in asked
    )
    traffic["color"] = "200,200,200"
    unasked = [d for d in _DEVICES if not any(name.startswith(f"device.{d}.") for name in asked)]
    root = ElementTree.Element("additional")
    for name, attributes, devices in (
        (CAR_TYPE, _PLATOON_CAR | _UNDER_A_CONTROLLER | {"color": "0,110,220"}, _DEVICES),
        (GENTLE_TYPE, _PLATOON_CAR | _BEHIND_A_DRIVER | {"color": "0,110,220"}, _DEVICES),
        (DRIVER_TYPE, _PLATOON_CAR | _UNDER_A_DRIVER | {"color": "230,60,30"}, _DEVICES),
        (TRAFFIC_TYPE, traffic, unasked),
        # SUMO would take a car that was told to stop for one that is stuck in a jam.
        (STEERED_TYPE, traffic | {"timeToTeleport": -1}, unasked),
    ):
        texts = {key: str(value) for key, value in attributes.items()}
        element = ElementTree.SubElement(root, "vType", texts, id=name)
        for device in devices:
            ElementTree.SubElement(element, "param", key=f"has.{device}.device", value="false")
    return ElementTree.tostring(root, encoding="unicode")
