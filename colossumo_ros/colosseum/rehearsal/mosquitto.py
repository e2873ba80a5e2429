"""Starts a private mosquitto that only this machine can reach."""

import base64
import contextlib
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from colossumo_ros.colosseum.protocol.connection import Broker
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.system.processes import Child, children, start_child
from colossumo_ros.system.scratch import Scratch

LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _START_SECONDS = 3, 20
_OPEN = "allow_anonymous true"
_NO_CONFIG = (
    "colossumo: mosquitto may not read a configuration in the temporary folder, as under AppArmor; "
    "it runs with its defaults, which can hold a message back for 40 ms"
)


def find_mosquitto() -> str | None:
    return shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    """Whether anything accepts connections on this port."""
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS):
            return True
    except OSError:
        return False


def write_config(file: Path, broker: Broker, settings: str = _OPEN) -> None:
    """Writes a configuration with which mosquitto listens at the broker's address alone."""
    # As root it would change user, and the kernel would then no longer end it with us.
    lines = ["user root", "set_tcp_nodelay true", f"listener {broker.port} {broker.host}"]
    file.write_text("\n".join([*lines, settings, ""]))


def write_login(file: Path, broker: Broker) -> str:
    """Writes mosquitto's password file, and returns the settings that admit only this login."""
    salt = os.urandom(12)
    digest = hashlib.sha512(str(broker.password).encode() + salt).digest()
    coded = "$".join(base64.b64encode(part).decode() for part in (salt, digest))
    file.touch(0o600)
    file.write_text(f"{broker.username}:$6${coded}\n")
    return f"allow_anonymous false\npassword_file {file}"


@contextlib.contextmanager
def local_broker(port: int = 0, settings: str = _OPEN) -> Iterator[Broker]:
    """Runs mosquitto on the loopback address for as long as the block lasts.

    Port 0 picks a free one. `settings` are more lines for its configuration.
    """
    program = find_mosquitto()
    if not program:
        raise InputError("mosquitto is not installed; run: sudo apt-get install mosquitto")
    if port and is_listening(port):
        raise InputError(f"port {port} is in use; choose another with --port")
    port = port or free_port()
    with Scratch() as folder, children() as started:
        config, log = Path(folder, "mosquitto.conf"), Path(folder, "log")
        write_config(config, Broker(LOOPBACK, port), settings)
        failure = _start([program, "-c", str(config)], port, log, started)
        if "Unable to open config file" in failure and settings == _OPEN:
            # Ubuntu's AppArmor profile does this. With no file, mosquitto serves only the loopback.
            print(_NO_CONFIG, file=sys.stderr)
            failure = _start([program, "-p", str(port)], port, log, started)
        if failure:
            raise RunError(f"mosquitto did not start: {failure}")
        yield Broker(LOOPBACK, port)


def _start(command: list[str], port: int, log: Path, started: list[Child]) -> str:
    """Starts mosquitto, and returns why it is not listening, or an empty text if it is."""
    with log.open("wb") as output:
        started.append(start_child(command, stdout=output, stderr=subprocess.STDOUT))
    deadline = time.monotonic() + _START_SECONDS
    while not is_listening(port):
        if started[-1].poll() is not None or time.monotonic() > deadline:
            return log.read_text().strip()[-300:] or "it gave no reason"
        time.sleep(0.01)
    return ""
