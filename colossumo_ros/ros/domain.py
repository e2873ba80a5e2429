"""Gives each run a ROS graph to itself. It imports no ROS, so hosts can be started first."""

import contextlib
import os
import socket
from collections.abc import Iterator

from msgspec import Struct

from colossumo_ros.core.errors import InputError

_DOMAINS = 102  # above these, DDS's ports fall among Linux's ephemeral ones


def hold(domain: int, namespace: str) -> socket.socket | None:
    """Claims a namespace until the socket or the process ends. None if another run has it."""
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


class Site(Struct, frozen=True):
    """A run's place on the graph."""

    domain: int
    namespace: str = ""  # empty for the first run in its domain

    @property
    def ros_arguments(self) -> list[str]:
        # A second /clock would make time jump for the first run's listeners.
        moved = ["-r", "/clock:=clock", "-r", "/tf:=tf"] if self.namespace else []
        return ["--ros-args", "-r", f"__ns:={self.namespace or '/'}", *moved]

    def __str__(self) -> str:
        under = f", under {self.namespace}" if self.namespace else ""
        return f"ROS_DOMAIN_ID={self.domain}{under}"


@contextlib.contextmanager
def claimed() -> Iterator[Site]:
    """Claims the lowest free domain or, in a domain that the user chose, the first free namespace.

    launch/scenario.launch.py makes the same claims.
    """
    chosen = chosen_domain()
    if chosen is None:
        sites = [Site(domain) for domain in range(_DOMAINS)]
    else:
        sites = [Site(chosen), *[Site(chosen, f"/run_{n}") for n in range(2, _DOMAINS)]]
    for site in sites:
        with contextlib.ExitStack() as stack:
            names = [site.namespace] if site.namespace else ["", ":clock"]
            claims = [hold(site.domain, name) for name in names]
            for claim in filter(None, claims):
                stack.enter_context(claim)
            if all(claims):
                yield site
                return
    raise InputError("too many runs are on the ROS graph at once; use --no-ros")
