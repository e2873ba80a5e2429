"""Runs SUMO or sumo-gui as a process of its own, which nobody else can connect to.

SUMO listens for its TraCI client on every interface, and has no option for an address. So it gets
a ready connection as its standard input, and a seccomp filter makes `bind` and `listen` do nothing
and `accept` return 0, which is that input's descriptor.
"""

import contextlib
import ctypes
import platform
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from colossumo_ros.system.interrupts import uninterrupted
from colossumo_ros.system.processes import Child, end_children, end_with_parent

_LOOPBACK = "127.0.0.1"
_START_SECONDS, _LONGEST_ANSWER = 300, 900
_WINDOWS_GOODBYE = 5  # s to wait for sumo-gui to close, which never answers while it is paused
_BIND_LISTEN_ACCEPT = {"x86_64": (49, 50, 43), "aarch64": (200, 201, 202)}  # system call numbers
# From linux/prctl.h, linux/seccomp.h and linux/bpf_common.h.
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _SKIP_AND_GIVE_ZERO = 0x7FFF0000, 0x00050000
_LISTENED = (
    "SUMO listened on every interface until the run had connected to it, "
    "because this system has no seccomp filters"
)


class SumoProcess:
    """Starts SUMO's program in `connect`, and ends it in `close`."""

    def __init__(self, command: list[str], gui: bool, warnings: list[str]) -> None:
        self._command, self._gui, self._warnings = command, gui, warnings
        self._process: Child | None = None
        self._connection: Any = None

    def connect(self, traci: Any, errors: Path) -> Any:
        """Returns a traci connection once SUMO has loaded. Its standard error goes to `errors`."""
        port = traci.getFreeSocketPort()  # It is used only where there is no filter.
        connection, sumos_end = _connected_pair(traci)
        try:
            with sumos_end:
                self._start(port, errors, sumos_end)
        except subprocess.SubprocessError:  # as on macOS, or on an emulated processor
            connection._socket.close()
            self._warnings.append(_LISTENED)
            connection = _call(traci, port, self._start(port, errors, None))
        try:
            if not self._gui:  # a window may be paused for any time
                connection._socket.settimeout(_LONGEST_ANSWER)
            connection.simulation.getTime()  # SUMO answers once it has loaded.
        except ConnectionError:
            connection._socket.close()
            raise traci.connection.FatalTraCIError("SUMO ended as it started") from None
        self._connection = connection
        return connection

    def close(self) -> None:
        """Lets SUMO finish its outputs if it answers, and then ends it."""
        if not self._process:
            return
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(self._say_goodbye() if self._connection else 0)
        finally:
            end_children([self._process])

    def _say_goodbye(self) -> float:
        """Closes the connection, and returns the seconds that SUMO gets to finish its outputs."""
        try:
            with self._connection._socket as line:
                if self._gui:
                    line.settimeout(_WINDOWS_GOODBYE)
                self._connection.close()
        except Exception:  # Ctrl-C may leave a reply unread, and traci then fails in any way on it
            return _WINDOWS_GOODBYE if self._gui else _START_SECONDS
        return _START_SECONDS

    def _start(self, port: int, errors: Path, sumos_end: socket.socket | None) -> Child:
        def prepare() -> None:
            # Only sumo-gui is tied to the thread that starts it. Plain SUMO ends when its
            # connection closes, and may have to outlive that thread.
            if self._gui:
                end_with_parent()
            if sumos_end:
                _answer_on_standard_input()

        # Python drops a Ctrl-C that comes in the hooks of a fork.
        with errors.open("wb") as stream, uninterrupted:
            self._process = subprocess.Popen(
                [*self._command, f"--remote-port={port}"],
                stdin=sumos_end.fileno() if sumos_end else subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stream,
                start_new_session=True,  # Only we get Ctrl-C, and then end SUMO in good order.
                preexec_fn=prepare,
            )
        return self._process


def _connected_pair(traci: Any) -> tuple[Any, socket.socket]:
    """Returns a traci connection, and the socket at its other end."""
    with socket.create_server((_LOOPBACK, 0)) as server:
        server.settimeout(_START_SECONDS)
        connection = traci.connection.Connection(*server.getsockname(), None, None, False)
        while True:
            other_end, caller = server.accept()
            if caller == connection._socket.getsockname():
                return connection, other_end
            other_end.close()


def _call(traci: Any, port: int, process: Child) -> Any:
    """Connects to a SUMO that listens. traci's own function prints every retry."""
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionRefusedError):
            return traci.connection.Connection(_LOOPBACK, port, None, None, False)
        time.sleep(0.02)
    raise traci.connection.FatalTraCIError("SUMO did not start")


def _answer_on_standard_input() -> None:
    """Installs the filter, between fork and exec. It needs no privilege."""
    if sys.platform != "linux":
        raise OSError("only Linux has seccomp")
    bind, listen, accept = _BIND_LISTEN_ACCEPT[platform.machine()]
    # Each has an operation, how many to skip if its test is true and if it is false, and a value.
    instructions = [
        (_LOAD, 0, 0, 0),  # the call's number
        (_JUMP_IF_EQUAL, 3, 0, bind),
        (_JUMP_IF_EQUAL, 2, 0, listen),
        (_JUMP_IF_EQUAL, 1, 0, accept),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _SKIP_AND_GIVE_ZERO),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
    if prctl(_PR_SET_SECCOMP, word(_MODE_FILTER), program):
        raise OSError("the kernel has refused the filter")
