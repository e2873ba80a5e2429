"""32 remote cars make 960 calls a second for a minute. Flags are passed on to `colossumo run`.

Each car has its own MQTT connection, and at 10 Hz makes three calls, one after the other, as
ColosSUMO's application does. Drift is how late the last second's updates reach a subscriber,
against the first second's.
"""

import json
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client

from colossumo_ros.colosseum.rehearsal.mosquitto import local_broker

CARS, SECONDS, INTERVAL = 32, 60, 0.1
sockets = selectors.DefaultSelector()


def connect(port, topic, on_payload):
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: on_payload(message.payload)
    client.connect("127.0.0.1", port, keepalive=0)
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.subscribe(topic)
    sockets.register(client.socket(), selectors.EVENT_READ, client)
    return client


def serve(seconds):
    for key, _ in sockets.select(seconds):
        key.data.loop_read()
        key.data.loop_write()


class Car:
    def __init__(self, name, port, round_trips):
        self.name, self.round_trips = name, round_trips
        self.client = connect(port, f"apiresponse/{name}", self.hear)
        self.codes, self.data, self.number, self.asked = [], name, 0, None

    def begin_round(self):
        self.codes += ["ccvd", "cclsa", "ccpsa"]
        if self.asked is None:
            self.call()

    def call(self):
        self.number += 1
        call = {"sumo_id": self.name, "api_code": self.codes.pop(0), "parameters": self.data}
        message = {"type": "api_call", "content": call | {"transaction_id": self.number}}
        self.asked = time.perf_counter()
        self.client.publish(f"apicall/{self.name}", json.dumps(message))

    def hear(self, payload):
        self.round_trips.append(time.perf_counter() - self.asked)
        answer, self.asked = json.loads(payload)["content"], None
        assert answer["transaction_id"] == self.number and answer["response"], answer
        if answer["api_code"] == "ccvd":
            self.data = answer["response"]
        if self.codes:
            self.call()


def measure(port, run):
    round_trips, arrivals = [], []
    cars = [Car(f"p.{place}", port, round_trips) for place in range(CARS)]
    testbed = connect(port, "sumo/update", lambda _: arrivals.append(time.perf_counter()))
    while not arrivals:
        assert run.poll() is None, "the run ended before it began"
        serve(0.1)
    testbed.publish("colosseum/update", '{"type": "start_simulation", "content": {}}')
    begun = time.perf_counter()
    for turn in range(round(CARS * (SECONDS - 0.2) / INTERVAL)):
        while (left := begun + turn * INTERVAL / CARS - time.perf_counter()) > 0:
            serve(left)
        cars[turn % CARS].begin_round()
    while run.poll() is None:
        serve(0.1)
    return round_trips, [arrival - step / 100 for step, arrival in enumerate(arrivals[:-1])]


def main():
    with local_broker() as broker, tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "colossumo_ros", "run", "freeway", "--out", folder]
        command += ["--time", str(SECONDS), "--set", f"platoons.p.size={CARS}"]
        command += ["--broker", broker.host, "--port", str(broker.port), *sys.argv[1:]]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            try:
                round_trips, lateness = measure(broker.port, run)
            finally:
                run.terminate()
        summary = json.loads(Path(folder, "summary.json").read_text())
    shares = statistics.quantiles(round_trips, n=100)
    drift = statistics.median(lateness[-100:]) - statistics.median(lateness[1:101])
    print(f"{CARS} cars, {len(round_trips) / (SECONDS - 0.2):.0f} calls a second")
    print(f"real-time factor  {summary['real_time_factor']:.4f}")
    print(f"drift             {drift * 1e3:.1f} ms (target: under 20)")
    print(f"round trip, 50%   {shares[49] * 1e3:.2f} ms (target: under 5)")
    print(f"round trip, 99%   {shares[98] * 1e3:.2f} ms (target: under 20)")


if __name__ == "__main__":
    main()
