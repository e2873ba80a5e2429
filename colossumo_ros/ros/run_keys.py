"""Ties hosts to their bridge. It imports no ROS.

A bridge has a key, and numbers its runs `key << 16 | count`. A host that was started with a key
answers only those. One that was started by hand answers only a bridge that starts no hosts.
"""

import contextlib
import os
import secrets
import socket
import time
from collections.abc import Iterator

VARIABLE = "COLOSSUMO_RUN_KEY"  # launch/scenario.launch.py sets it too
_OWNS_HOSTS = 1 << 47
_COUNT_BITS = 16
_LONGEST_WAIT = 60.0  # s


def new_key(owns_hosts: bool) -> int:
    return secrets.randbits(47) | 1 | (_OWNS_HOSTS if owns_hosts else 0)


def given_key() -> int | None:
    text = os.environ.get(VARIABLE)
    return int(text) if text else None


def run_number(key: int, count: int) -> int:
    return key << _COUNT_BITS | count % (1 << _COUNT_BITS)


def key_of(run: int) -> int:
    return run >> _COUNT_BITS


def by_hand(key: int | None) -> bool:
    """Whether a node with this key was started alone, and not by a run or a launch."""
    return not (key and key & _OWNS_HOSTS)


def may_serve(key: int | None, run: int) -> bool:
    return by_hand(key_of(run)) if key is None else key_of(run) == key


@contextlib.contextmanager
def announced(key: int) -> Iterator[None]:
    """Tells the bridge's own hosts that it has joined the graph."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sign:
        sign.bind(_address(key))
        yield


def wait_for_bridge(key: int | None) -> None:
    """Call before joining the graph.

    Local discovery calls on only the first 32 processes that join a domain. With the bridge among
    those, any number of hosts find it.
    """
    if key is None or by_hand(key):
        return
    deadline = time.monotonic() + _LONGEST_WAIT
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as caller:
        while caller.connect_ex(_address(key)) and time.monotonic() <= deadline:
            time.sleep(0.01)


def _address(key: int) -> str:
    return f"\0colossumo/bridge/{key}"
