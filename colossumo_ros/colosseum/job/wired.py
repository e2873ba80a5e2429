"""The wired network. Its addresses are new in each reservation, so the bridge announces its own."""

import contextlib
import fcntl
import socket
import struct
import threading
import time
from ipaddress import IPv4Address, IPv4Interface

import msgspec
from msgspec import Struct

from colossumo_ros.colosseum.job.layout import WIRED
from colossumo_ros.colosseum.protocol.addresses import RADIO_PORT
from colossumo_ros.core.errors import RunError

_PORT = 12346
_INTERVAL = 0.2  # s between announcements
_GET_ADDRESS, _GET_NETMASK = 0x8915, 0x891B  # Linux's SIOCGIFADDR and SIOCGIFNETMASK


class Announcement(Struct, frozen=True):
    kit: str
    ending: tuple[str, str] | None = None  # the bridge's status and its text, once the run is over


def wired_interface() -> IPv4Interface:
    request = struct.pack("256s", WIRED.encode())
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as asker:
            answers = [fcntl.ioctl(asker, code, request) for code in (_GET_ADDRESS, _GET_NETMASK)]
    except OSError:
        raise RunError(f"{WIRED} has no address; in a batch file, isGateway must be true") from None
    return IPv4Interface("/".join(socket.inet_ntoa(answer[20:24]) for answer in answers))


def check_off_the_wire(host: str, wired: IPv4Interface) -> None:
    """Raises RunError if packets to `host` would pass the radio by, and so all arrive."""
    source = None
    with socket.socket(type=socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
        probe.connect((host, RADIO_PORT))  # it sends nothing, but picks the route
        source = IPv4Address(probe.getsockname()[0])
    if IPv4Address(host) in wired.network or source == wired.ip:
        raise RunError(f"packets to {host} would go over the wired {WIRED}, and not the radio")


class Announcer:
    """Broadcasts the bridge's address, from a thread since the supervisor blocks on checkups."""

    def __init__(self, kit: str, wired: IPv4Interface) -> None:
        self._news = Announcement(kit)
        self._to = str(wired.network.broadcast_address), _PORT
        threading.Thread(target=self._repeat, daemon=True).start()

    def end(self, status: str, info: str) -> None:
        self._news = Announcement(self._news.kit, (status, info[:500]))
        time.sleep(5 * _INTERVAL)

    def _repeat(self) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            while True:
                with contextlib.suppress(OSError):  # the other nodes will report the silence
                    sender.sendto(msgspec.json.encode(self._news), self._to)
                time.sleep(_INTERVAL)


class Listener:
    """Hears the bridge's announcements, on every other node."""

    def __init__(self, kit: str, wired: IPv4Interface) -> None:
        self.bridge: str | None = None  # its address
        self.ending: tuple[str, str] | None = None
        self.heard = time.monotonic()
        self._kit = kit
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((str(wired.network.broadcast_address), _PORT))
        self._socket.setblocking(False)

    def poll(self) -> None:
        with contextlib.suppress(BlockingIOError, msgspec.MsgspecError):
            for _ in range(1000):
                datagram, (host, _port) = self._socket.recvfrom(4096)
                news = msgspec.json.decode(datagram, type=Announcement)
                if news.kit != self._kit:
                    raise RunError(f"the bridge has kit {news.kit}, and this node {self._kit}")
                # An ending that comes before any other announcement is the last job's.
                if self.bridge or not news.ending:
                    self.bridge, self.ending, self.heard = host, news.ending, time.monotonic()
