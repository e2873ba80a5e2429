"""The floor: libsumo alone driving `sine`, with four getters a car and beacons fed directly.

It takes from the product only where the cars stand and their type, before the clock starts.
"""

import math
import time
from itertools import pairwise

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.traffic.sumo.session import Session
from colossumo_ros.traffic.world import World


def floor(cars, seconds):
    """CPU seconds a step."""
    scenario = load_scenario("sine", {"platoons.p.copies": cars // 8})
    session = Session(scenario.sumo, scenario.seed, fine_steps=True, gui=False)
    world = World(session, scenario.platoons, {}, {}, {}, seconds, scenario.seed, print)
    world.advance(1)
    platoons = [platoon.cars for platoon in world.platoons]
    names = [car for platoon in platoons for car in platoon]
    vehicle, advance = session.library.vehicle, session.library.simulation.step
    steps = round(seconds * 100)
    start = time.process_time()
    for step in range(1, steps):
        if step % 10 == 1:
            _feed(vehicle, platoons)
        if step % 10 == 0 and step >= 500:
            speed = 27.78 + 2.78 * math.sin(2 * math.pi * 0.2 * (step / 100 - 5))
            for platoon in platoons:
                vehicle.setParameter(platoon[0], "carFollowModel.ccds", str(speed))
        advance()
        for name in names:
            vehicle.getPosition(name)
            vehicle.getSpeed(name)
            vehicle.getAcceleration(name)
            vehicle.getAngle(name)
    spent = time.process_time() - start
    assert not session.sumo.simulation.getCollisions()
    session.close()
    return spent / (steps - 1)


def _feed(vehicle, platoons):
    for platoon in platoons:
        beacons = {}
        for car in platoon:
            v, a, u, x, y, t, rest = vehicle.getParameter(car, "carFollowModel.ccsa").split(":", 6)
            beacons[car] = f"{v}:{a}:{x}:{y}:{t}:{u}:{rest}"
        for front, car in pairwise(platoon):
            vehicle.setParameter(car, "carFollowModel.cclsa", beacons[platoon[0]])
            vehicle.setParameter(car, "carFollowModel.ccpsa", beacons[front])
