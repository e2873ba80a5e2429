"""Lists the network sockets of a process and of all that it has started, in any namespace."""

import contextlib
import ipaddress
import struct
from collections import namedtuple
from pathlib import Path

import psutil

Socket = namedtuple("Socket", "program descriptor address listens")
LISTEN = "0A"  # a TCP state, as /proc/net has it


def sockets_of(pid):
    found, root = [], psutil.Process(pid)
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.Error, OSError):  # it has just ended
            found += _held_by(process)
    return found


def addresses_of(pid):
    """Returns the addresses at which they can be reached. Every interface is 0.0.0.0 or `::`."""
    return {each.address for each in sockets_of(pid)}


def _held_by(process):
    folder, descriptors = Path(f"/proc/{process.pid}"), {}
    for link in folder.glob("fd/*"):
        with contextlib.suppress(FileNotFoundError):
            descriptors[str(link.readlink())] = int(link.name)
    for table in [*folder.glob("net/tcp*"), *folder.glob("net/udp*")]:
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if (descriptor := descriptors.get(f"socket:[{row[9]}]")) is not None:
                words = struct.iter_unpack("=I", bytes.fromhex(row[1].partition(":")[0]))
                address = ipaddress.ip_address(b"".join(struct.pack(">I", *w) for w in words))
                listens = table.name.startswith("udp") or row[3] == LISTEN
                yield Socket(process.name(), descriptor, str(address), listens)
