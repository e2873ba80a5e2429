"""Gives each run a ROS graph to itself. It imports no ROS, so hosts can be started first."""

import contextlib
import os
import socket
from collections.abc import Iterator

from colossumo_ros.core.errors import InputError

_DOMAINS = 102  # above these, DDS's ports fall among Linux's ephemeral ones


def hold(domain: int, namespace: str) -> socket.socket | None:
    """A claim that lasts until the socket or the process ends, or None if another run has it."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        # An abstract name needs no file, and is private to a network namespace, as DDS's ports are.
        claim.bind(f"\0colossumo/{domain}/{namespace.strip('/')}")
    except OSError:
        claim.close()
        return None
    return claim


def chosen_domain() -> int | None:
    text = os.environ.get("ROS_DOMAIN_ID", "")
    if text and not (text.isdecimal() and int(text) <= 232):
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not '{text}'")
    return int(text) if text else None


@contextlib.contextmanager
def claimed() -> Iterator[tuple[int, str]]:
    """The lowest free domain or, in a domain that the user chose, the first free namespace."""
    chosen = chosen_domain()
    if chosen is None:
        places = [(domain, "") for domain in range(_DOMAINS)]
    else:
        places = [(chosen, ""), *[(chosen, f"/run_{number}") for number in range(2, _DOMAINS)]]
    for domain, namespace in places:
        if claim := hold(domain, namespace):
            os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
            with claim:
                yield domain, namespace
            return
    raise InputError("too many runs are on the ROS graph at once; use --no-ros")
