"""A cheaper form of the step exchange, for a host on the bridge's own machine.

rclpy converts a message field by field and DDS wakes several threads to deliver it, which for a few
cars costs more than SUMO's step. This form is MessagePack on a Unix socket.
"""

import contextlib
import os
import select
import socket
import struct
from typing import Any

from msgspec import Struct, msgpack

from colossumo_ros.core.exchange import StepInput, StepOutput
from colossumo_ros.core.version import VERSION

_LENGTH = struct.Struct("<I")
_CREDENTIALS = struct.Struct("iII")  # a process, its user and its group
_CHUNK = 1 << 16
_LONGEST_SEND = 3600.0  # s. A host's answer waits while the bridge collects from a slower host.


class Step(Struct, tag=True, array_like=True):
    """A step for the host, with what the typed form adds to each arrival."""

    given: StepInput
    tokens: list[str]  # for the names of the vehicles' nodes
    digests: list[str]  # of their applications' code
    same_fleet: bool = False  # The fleet is left out, since it is that of the frame before.


class Reset(Struct, tag=True, array_like=True):
    """Tells the host that the run is over, and that another will follow."""


class Answer(Struct, tag=True, array_like=True):
    """The host's output of a step."""

    output: StepOutput


Frame = Step | Reset | Answer


def _plain(value: Any) -> Any:
    """Converts numpy's values, since a platoon's formation may name its cars by numpy's str."""
    return str.__str__(value) if isinstance(value, str) else value.tolist()


pack = msgpack.Encoder(enc_hook=_plain).encode
unpack = msgpack.Decoder(Frame).decode


class Pipe:
    """One end of the connection. It raises OSError once the other end has gone."""

    def __init__(self, connection: socket.socket, patience: float = _LONGEST_SEND) -> None:
        connection.settimeout(patience)
        self._socket = connection
        self._received = bytearray()
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self.close = connection.close

    def send(self, frame: Frame) -> None:
        data = pack(frame)
        self._socket.sendall(_LENGTH.pack(len(data)) + data)

    def receive(self, seconds: float) -> Frame | None:
        """Returns the next frame, or None if nothing arrives for so long."""
        received = self._received
        while (end := _frame_end(received)) is None:
            if not self._poll.poll(seconds * 1000):
                return None
            if not (chunk := self._socket.recv(_CHUNK)):
                raise ConnectionResetError
            received += chunk
        frame: Frame = unpack(received[_LENGTH.size : end])
        del received[:end]
        return frame


def _frame_end(received: bytearray) -> int | None:
    """Returns where the first frame ends, if all of it has come."""
    if len(received) < _LENGTH.size:
        return None
    end: int = _LENGTH.size + _LENGTH.unpack_from(received)[0]
    return end if end <= len(received) else None


def listen(run: int, host: str) -> socket.socket:
    """Opens the bridge's socket for one host in one run. It does not block."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(_address(run, host))
    listener.listen()
    listener.setblocking(False)
    return listener


def accept(listener: socket.socket, patience: float) -> Pipe | None:
    """Returns the first waiting caller that is of this user, and hangs up on those before it."""
    with contextlib.suppress(BlockingIOError):
        for _ in range(socket.SOMAXCONN):
            connection = listener.accept()[0]
            if _is_own_user(connection):
                return Pipe(connection, patience)
            connection.close()
    return None


def connect(run: int, host: str) -> Pipe | None:
    """Returns None if the bridge is on another machine, another user's or another release."""
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(False)
    if connection.connect_ex(_address(run, host)) or not _is_own_user(connection):
        connection.close()
        return None
    return Pipe(connection)


def _is_own_user(connection: socket.socket) -> bool:
    """Asks the kernel who is at the other end, since a socket with no file has no permissions."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    user: int = _CREDENTIALS.unpack(peer)[1]
    return user == os.geteuid()


def _address(run: int, host: str) -> str:
    """Begins with a NUL, which on Linux names a socket that has no file."""
    return f"\0colossumo/{VERSION}/{run}/{host}"
