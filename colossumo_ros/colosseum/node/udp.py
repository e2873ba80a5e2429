"""A node's radio, as its operating system shows it: a UDP socket."""

import ipaddress
import socket
from collections.abc import Callable, Iterator

from colossumo_ros.colosseum.protocol.addresses import Address
from colossumo_ros.core.errors import InputError

_BUFFER = 4_000_000  # bytes that may wait while the application is busy; the system may give less
_LONGEST_BATCH = 200


class UdpRadio:
    def __init__(
        self, address: Address, warn: Callable[[str], None], flag: str = "--listen"
    ) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._warn = warn
        self._unreachable: set[Address] = set()
        try:
            if ipaddress.IPv4Address(address[0]).is_multicast:
                group = socket.inet_aton(address[0]) + bytes(4)  # on the interface of its route
                self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
            self.socket.bind(address)
        except OSError as error:
            self.socket.close()
            raise InputError(
                f"cannot listen on {address[0]}:{address[1]}: {error.strerror}; see {flag}"
            ) from None
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER)
        self.address = "{}:{}".format(*self.socket.getsockname())

    def send(self, datagram: bytes, to: Address) -> None:
        """Sends a datagram. One that the system refuses is lost, as on the air."""
        try:
            self.socket.sendto(datagram, to)
        except OSError as error:
            if to not in self._unreachable and len(self._unreachable) < 100:
                self._unreachable.add(to)
                self._warn(f"cannot send to {to[0]}:{to[1]}: {error.strerror}")

    def waiting(self) -> Iterator[bytes]:
        for _ in range(_LONGEST_BATCH):
            try:
                yield self.socket.recv(65536)
            except BlockingIOError:
                return

    def close(self) -> None:
        self.socket.close()
