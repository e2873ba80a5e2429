"""Classes with ColosSUMO's Scenario interface."""

import json
import random
from pathlib import Path

import traci


def tell(car, **keys):
    """Through the global module, as Plexe's API does."""
    for key, value in keys.items():
        traci.vehicle.setParameter(car, f"carFollowModel.{key}", value)


class Convoy:
    """The parameters may change its cars' `type`, their `gap`, and their followers' `keys`."""

    def __init__(self, traci, plexe, gui, parameters):
        self.traci, self.plexe, self.gui = traci, plexe, gui
        self.parameters = given = json.loads(parameters)
        for place in range(given["ncars"]):
            car, position = f"p.{place}", 200 - place * (4 + given.get("gap", 7))
            kind, speed = given.get("type", "close"), given["speed"]
            traci.vehicle.add(car, "east", kind, departPos=position, departSpeed=speed)
            traci.vehicle.setColor(car, (random.uniform(0, 255), 0.5, 0.5, 255))
            traci.vehicle.setSpeedMode(car, 0)
            traci.vehicle.setLaneChangeMode(car, 0)
            tell(car, ccac=1, ccds=speed, ccxi=2, ccon=1)
            if place:
                tell(car, **given.get("keys", {"ccac": 2, "ccsp": 7}))

    def step(self, number):
        """Runs the parameters' line of Python, if there is one for this step."""
        exec(self.parameters.get("at", {}).get(str(number), ""))


class Diary(Convoy):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.steps, self.heard = [], []
        traci.addStepListener(Listener(self.heard))

    def step(self, number):
        self.steps.append([number, self.traci.simulation.getTime()])

    def finish(self):
        names = "steps", "heard", "gui", "parameters"
        diary = {name: getattr(self, name) for name in names} | {"draw": random.random()}
        Path("diary.json").write_text(json.dumps(diary))


class Listener(traci.StepListener):
    def __init__(self, heard):
        self.heard = heard

    def step(self, _):
        self.heard.append(traci.simulation.getTime())
        return True
