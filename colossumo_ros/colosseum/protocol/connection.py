"""A connection to the MQTT broker that mends itself. Its owner's thread does all the reading."""

import contextlib
import select
import socket
import ssl
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.system.interrupts import uninterrupted

DEFAULT_PORT = 12345
_KEEPALIVE = 5  # s; a broker that hangs is noticed after two of these
_CONNECT_SECONDS = 5.0
_RETRY = 0.2  # s between attempts to connect
_LONGEST_BATCH = 0.005  # s of reading, so that a flood cannot hold up the owner's other work
_LONGEST_TOPIC = 16_000  # characters; an answer's is longer, and paho raises past 65,535 bytes
_MOST_UNSENT = 20_000  # messages since the socket was last drained


class Broker(Struct, frozen=True):
    host: str
    port: int = DEFAULT_PORT
    username: str | None = None
    password: str | None = None
    tls: bool = False
    ca_file: Path | None = None

    def __repr__(self) -> str:  # never the password
        return f"{self.host}:{self.port}"


class Connection:
    """Publishes and subscribes, and connects again whenever the broker is lost.

    `poll` calls `handle(topic, payload)`, which may raise Malformed to drop a message.

    paho's own thread is not used, since handing each message between threads would add to every
    round trip. Only connecting, which blocks, has a thread, and meanwhile the client is left alone.
    Ctrl-C is held back inside paho and `threading`, which would lose it, or keep a lock that
    `close` needs.
    """

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        handle: Callable[[str, bytes], None],
        drops: Drops,
    ) -> None:
        self.broker = broker
        self.up = False  # connected and subscribed
        self.problem = ""  # why it is not
        self._topics = topics
        self._handle = handle
        self._drops = drops
        self._inbox: deque[MQTTMessage] = deque()
        self._dialling: threading.Thread | None = None
        self._next_dial = self._next_upkeep = 0.0
        self._unsent = 0
        self._refused = self._has_been_up = False
        self._client = self._new_client()

    def open(self) -> None:
        """Makes the first connection, or says why it cannot. Later ones are made by `poll`."""
        self._dial()
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not (self.up or self.problem) and time.monotonic() < deadline:
            with uninterrupted:
                self._exchange(0.05, ())
        if not self.up:
            self.close()
            problem = self.problem or "it does not answer as an MQTT broker does"
            raise InputError(f"cannot use the broker at {self.broker}: {problem}")

    def publish(self, topic: str, payload: bytes) -> None:
        """Sends a message at most once: nothing is kept for a broker that is away."""
        if not self.up:
            return
        with uninterrupted:
            self._client.publish(topic, payload)
            # paho's queue has no bound at QoS 0.
            self._unsent = self._unsent + 1 if self._client.want_write() else 0
            if self._unsent > _MOST_UNSENT:
                self.up, self.problem, self._unsent = False, "it has stopped reading", 0
                self._start_dialling()

    def poll(self, seconds: float, others: Sequence[socket.socket] = ()) -> None:
        """Handles the waiting messages, or else the first to come within `seconds`.

        The wait also ends when one of the sockets in `others` can be read.
        """
        with uninterrupted:
            if self._dialling and not self._dialling.is_alive():
                self._dialling = None
            if self._dialling or not self._client.socket():
                if not self._dialling and time.monotonic() >= self._next_dial:
                    self._start_dialling()
                select.select(others, [], [], min(seconds, 0.02))
                return
            self._exchange(0 if self._inbox else seconds, others)
        end = time.monotonic() + _LONGEST_BATCH
        while self._inbox:
            self._take(self._inbox.popleft())
            if not self._inbox and self.up and time.monotonic() < end:
                with uninterrupted:
                    self._client.loop_read()

    def poll_until(self, done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            self.poll(min(left, 0.02))
        return bool(done())

    def deliver(self, topic: str, payload: bytes) -> None:
        try:
            self._handle(topic, payload)
        except Malformed as problem:
            self._drops.add(topic, problem)

    def close(self) -> None:
        """Sends what is still queued, if the broker takes it within a second."""
        was_up, self.up = self.up, False
        connected: Any = None if self._dialling else self._client.socket()
        if not connected:
            return
        # Closing a socket that holds unread data resets it, and the broker may then lose our last
        # messages. So a second handle keeps it open until the broker has hung up.
        with socket.socket(fileno=socket.dup(connected.fileno())) as handle:
            self._client.disconnect()
            deadline = time.monotonic() + (1 if was_up else 0)
            with contextlib.suppress(OSError):
                while (left := deadline - time.monotonic()) > 0:
                    self._client.loop_write()
                    readable = select.select([handle], [], [], min(left, 0.02))[0]
                    if readable and not handle.recv(65536):
                        break
        connected.close()

    def _new_client(self) -> Client:
        broker = self.broker
        # MQTT 3.1.1 promises only ids of up to 23 letters and digits.
        name = f"colossumo{uuid.uuid4().hex[:14]}"
        client = Client(CallbackAPIVersion.VERSION2, name, reconnect_on_failure=False)
        client.connect_timeout = _CONNECT_SECONDS
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            with naming(f"cannot read certificates in {broker.ca_file}", OSError):
                client.tls_set_context(ssl.create_default_context(cafile=broker.ca_file))
        client.on_socket_open = _send_at_once
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_disconnect = self._on_disconnect
        client.on_message = lambda _client, _data, message: self._inbox.append(message)
        return client

    def _start_dialling(self) -> None:
        self._next_dial = time.monotonic() + _RETRY
        self._dialling = threading.Thread(target=self._dial, daemon=True)
        self._dialling.start()

    def _dial(self) -> None:
        self._refused = False
        try:
            self._client.connect(self.broker.host, self.broker.port, _KEEPALIVE)
        except (OSError, ValueError) as error:
            self.problem = getattr(error, "strerror", None) or str(error)

    def _exchange(self, seconds: float, others: Sequence[socket.socket]) -> None:
        client = self._client
        own: Any = client.socket()
        # TLS may hold bytes that it has already taken from the socket.
        held = self.broker.tls and own.pending()
        writers = [own] if client.want_write() else []
        readable, writable, _ = select.select([own, *others], writers, [], 0 if held else seconds)
        if held or own in readable:
            _acknowledge_at_once(own)
            client.loop_read()
        if writable:
            client.loop_write()
        if (now := time.monotonic()) >= self._next_upkeep:
            self._next_upkeep = now + 0.5
            client.loop_misc()

    def _take(self, message: MQTTMessage) -> None:
        if message.retain:  # such as a start signal that an earlier experiment left behind
            self._drops.add(message.topic, Malformed("the broker kept it from before", "retained"))
        elif len(message.topic) > _LONGEST_TOPIC:
            self._drops.add(message.topic, Malformed("its topic is too long", "oversized"))
        else:
            self.deliver(message.topic, bytes(message.payload))

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._refuse(f"it refused us ({reason}); check the user name and password")
        else:
            client.subscribe([(topic, 0) for topic in self._topics])

    def _on_subscribe(self, _client: Client, _data: Any, _id: int, reasons: Any, _: Any) -> None:
        refused = [t for t, reason in zip(self._topics, reasons, strict=False) if reason.is_failure]
        if refused:
            self._refuse(f"it does not let us subscribe to {', '.join(refused)}")
        else:
            self.up, self._has_been_up, self.problem = True, True, ""

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if not self._refused:
            hint = "" if self._has_been_up or self.broker.tls else "; does it need --tls?"
            timed_out = reason == "Keep alive timeout"
            self.problem = "it does not answer" if timed_out else f"it closed the connection{hint}"
        self.up = False

    def _refuse(self, problem: str) -> None:
        self._refused, self.problem = True, problem


def _send_at_once(_client: Client, _data: Any, opened: Any) -> None:
    # paho leaves Nagle's algorithm on, which holds a small message back for up to 40 ms.
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _acknowledge_at_once(connected: socket.socket) -> None:
    # mosquitto uses Nagle's algorithm by default, so it waits for our acknowledgement.
    if hasattr(socket, "TCP_QUICKACK"):
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
