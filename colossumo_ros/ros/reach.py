"""Keeps a node's sockets on its machine, unless the user asked for more. It imports no ROS.

ROS's discovery range limits whom a node looks for, and not who can reach it. So a Fast DDS profile
binds every socket to the loopback address.
"""

import os
from pathlib import Path

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_OTHER_MACHINES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
_PROFILE = str(Path(__file__).resolve().with_name("loopback.xml"))
_FAST_DDS = {
    _RANGE: "SYSTEM_DEFAULT",  # LOCALHOST would add a transport on every interface
    "FASTRTPS_DEFAULT_PROFILES_FILE": _PROFILE,
    "FASTDDS_DEFAULT_PROFILES_FILE": _PROFILE,  # its name from Fast DDS 3 on
    "SKIP_DEFAULT_XML_FILE": "1",  # a profile in the working folder would replace ours
}


def limit_reach(by_hand: bool) -> str | None:
    """Sets the environment for this process's nodes and its children. Call it before joining.

    `by_hand` is for a node that was started alone, and so may have partners on other machines.
    Returns a sentence for the user if other machines can reach the nodes.
    """
    if _network_is_wanted(by_hand):
        return "other machines on the network can reach this run, and command its vehicles"
    # ROS_LOCALHOST_ONLY would put the range back to LOCALHOST.
    for name in (*_OTHER_MACHINES, "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    middleware = os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if middleware.startswith("rmw_fastrtps"):
        os.environ.update(_FAST_DDS)
        return None
    os.environ[_RANGE] = "LOCALHOST"
    return f"{middleware} may let other machines reach this run; Fast DDS, ROS's default, does not"


def _network_is_wanted(by_hand: bool) -> bool:
    variable = os.environ.get
    if variable("FASTRTPS_DEFAULT_PROFILES_FILE") == _PROFILE:
        return False  # the range is one that we set, here or in a parent
    # With no domain of the user's, strangers on the network would take the same one.
    if not variable("ROS_DOMAIN_ID") or variable("ROS_LOCALHOST_ONLY") == "1":
        return False
    if variable(_RANGE) == "SYSTEM_DEFAULT" or any(map(variable, _OTHER_MACHINES)):
        return True
    # Sourcing ROS sets SUBNET, so a run that has its own hosts does not take that for a wish.
    return by_hand and variable(_RANGE) == "SUBNET"
