"""An MQTT client that knows only ColosSUMO's protocol, and nothing of this package."""

import itertools
import json
import socket
import threading

from paho.mqtt.client import CallbackAPIVersion, Client

from support import wait_until


def message(kind, **content):
    return {"type": kind, "content": content}


class PlainClient:
    """Keeps everything that is published on these topics."""

    def __init__(self, port, topics=("sumo/update", "colosseum/update", "apiresponse/#")):
        self.received = []
        self._transactions = itertools.count()
        self._answers = {}
        self.subscribed = threading.Event()
        self.mqtt = client = Client(CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(0.1, 0.1)
        client.on_socket_open = lambda _c, _d, opened: opened.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )
        client.on_connect = lambda *_: client.subscribe([(topic, 0) for topic in topics])
        client.on_subscribe = lambda *_: self.subscribed.set()
        client.on_disconnect = lambda *_: self.subscribed.clear()
        client.on_message = self._keep
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert self.subscribed.wait(30)

    def close(self):
        self.mqtt.disconnect()
        self.mqtt.loop_stop()

    def publish(self, topic, value, **options):
        self.mqtt.publish(
            topic, value if isinstance(value, bytes) else json.dumps(value), **options
        )

    def signal(self, word):
        self.publish("colosseum/update", message(f"{word}_simulation"))

    def call(self, vehicle, code, parameters="", level=None):
        """The content of the answer."""
        number, topic = next(self._transactions), level or vehicle
        call = {"sumo_id": vehicle, "api_code": code, "parameters": parameters}
        arrived = self._answers[f"apiresponse/{topic}", number] = threading.Event()
        self.publish(f"apicall/{topic}", message("api_call", transaction_id=number, **call))
        assert arrived.wait(30), f"{code} was not answered"
        return arrived.content

    def on(self, topic):
        return [json.loads(payload) for name, payload in list(self.received) if name == topic]

    @property
    def updates(self):
        return self.on("sumo/update")

    def contents(self, kind):
        """Of the updates' messages of one type, in the array dialect."""
        return [
            each["content"] for update in self.updates for each in update if each["type"] == kind
        ]

    def wait_for_time(self, time):
        def reached():
            last = next((p for t, p in reversed(self.received) if t == "sumo/update"), b"[]")
            update = json.loads(last)
            messages = update["messages"] if isinstance(update, dict) else update
            return any(each["content"].get("time", -1) >= time for each in messages[:1])

        wait_until(reached)

    def _keep(self, _client, _data, received):
        self.received.append((received.topic, received.payload))
        if received.topic.startswith("apiresponse/"):
            content = json.loads(received.payload)["content"]
            if arrived := self._answers.pop((received.topic, content["transaction_id"]), None):
                arrived.content = content
                arrived.set()
