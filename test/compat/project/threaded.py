"""Classes with ColosSUMO's Application interface: their own MQTT client, on the wall clock."""

import itertools
import json
import threading
import time
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client


class Quiet:
    def __init__(self, *arguments):
        _, self.broker, self.port, self.name, _, parameters, *_ = self.arguments = arguments
        self.parameters = json.loads(parameters)
        self.life = ["constructed"]

    def start_application(self):
        self.life.append("started")

    def stop_application(self):
        story = {"arguments": self.arguments, "life": [*self.life, "stopped"]}
        Path(f"logs/{self.name}.json").write_text(json.dumps(story))


class Beaconing(Quiet):
    """Asks for its own state, and passes the answer to the cars behind it."""

    def start_application(self):
        super().start_application()
        self.formation = self.parameters["platoon_formation"]
        if self.name not in self.formation:
            return
        self.numbers = itertools.count()
        self.client = Client(CallbackAPIVersion.VERSION2, self.name)
        self.client.on_message = self.hear
        self.client.connect(self.broker, self.port)
        self.client.subscribe([(f"apiresponse/{self.name}", 0), (f"directcomm/{self.name}", 0)])
        self.client.loop_start()
        threading.Thread(target=self.ask).start()

    def ask(self):
        while True:  # as careless as a user's may be
            self.call("ccvd", self.name)
            time.sleep(self.parameters["beacon_interval"])

    def call(self, code, parameters):
        content = {"sumo_id": self.name, "api_code": code, "parameters": parameters}
        message = {"type": "api_call", "content": content | {"transaction_id": next(self.numbers)}}
        self.client.publish(f"apicall/{self.name}", json.dumps(message))

    def hear(self, _client, _data, message):
        content, place = json.loads(message.payload)["content"], self.formation.index(self.name)
        if content.get("api_code") == "ccvd" and content["response"]:
            for car in self.formation[place + 1 :]:
                self.client.publish(f"directcomm/{car}", content["response"])
        elif message.topic.startswith("directcomm/"):
            for code, car in ("cclsa", self.formation[0]), ("ccpsa", self.formation[place - 1]):
                if content["sumo_id"] == car:
                    self.call(code, message.payload.decode())


class Failing(Quiet):
    def start_application(self):
        threading.Timer(0.2, lambda: 1 / 0).start()
