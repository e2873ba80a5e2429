"""The platoon protocol with no SUMO: real managers and state machines, on a toy road and radio."""

import json
import random
from collections import defaultdict

from colossumo_ros import Application
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.exchange import Arrival, Setup, StepInput
from colossumo_ros.core.packets import Link
from colossumo_ros.core.state import Fleet, Radar, Road, Snapshot, State
from colossumo_ros.platooning import Cacc, GetBehind, PullOut, Settings
from colossumo_ros.platooning.arbiter import Arbiter
from colossumo_ros.platooning.maneuvers import Maneuvers
from colossumo_ros.radio.audience import Audience
from colossumo_ros.vehicle.host import Host

CLOCK = Clock(100)
PLATOONS = {"p": ["p.0", "p.1", "p.2", "p.3"], "q": ["q.0", "q.1"], "j": ["j.0"], "k": ["k.0"]}


class ToyDriver:
    """Reaches any goal after a few seconds, by a jump."""

    def __init__(self, car, world):
        self.car, self.world, self.goal, self.reached = car, world, None, False

    def pursue(self, goal):
        if goal != self.goal:
            self.goal, self.reached = goal, False
            self.due = self.car.now + self.car.random.uniform(0.2, 3)

    def drive_off(self):
        pass

    def steer(self):
        name, formation = self.car.vehicle.id, self.car.v2x.formation
        order, lanes = self.world.order, self.world.lanes
        if self.goal and not self.reached and self.car.now >= self.due:
            self.reached = True
            if isinstance(self.goal, GetBehind):
                order[:] = [car for car in order if car not in formation]
                place = order.index(self.goal.car) + 1
                order[place:place] = formation
                lanes[name] = lanes[self.goal.car]
            elif isinstance(self.goal, PullOut):
                lanes[name] += 10
        elif not self.goal and not self.car.v2x.next_maneuver and name != formation[0]:
            front = formation[formation.index(name) - 1]
            if abs(lanes[front] - lanes[name]) < 5:  # as a real car, not after one that has left
                lanes[name] = lanes[front]


class ToyCar(Application):
    def on_start(self):
        platoon = self.vehicle.id[0]
        role = "leader" if self.vehicle.id.endswith(".0") else "follower"
        self.v2x.join_platoon(platoon, role, PLATOONS[platoon])
        self.driver = ToyDriver(self, self.world)
        self.arbiter = Arbiter(self, Settings(), lambda sender, kind: True)
        self.maneuvers = Maneuvers(self, Settings(), self.driver, Cacc.maneuvers)
        self.world.cars[self.vehicle.id] = self
        self.every(0.1, self.arbiter.tick)
        self.every(0.1, self.maneuvers.tick)
        self.every(0.1, self.driver.steer)

    def on_message(self, message):
        if message.message_type == "maneuver_request":
            self.arbiter.hear_request(message)
        elif message.message_type == "maneuver_reply":
            self.maneuvers.hear_reply(message)


class World:
    """Packets are lost in bursts, and those that get through are delayed, copied and reordered."""

    def __init__(self, seed, loss=0.3, delay=0.8, copies=0.2):
        self.random = random.Random(seed)
        self.loss, self.delay, self.copies = loss, delay, copies
        self.deaf = lambda sender, receiver: False
        self.order = [car for cars in PLATOONS.values() for car in cars]
        self.lanes = {car: 1 if car[0] in "pq" else 2 for car in self.order}
        self.cars, self.events, self.step = {}, [], 0
        self._host = Host(lambda _: type("Car", (ToyCar,), {"world": self}))
        self._audience, self._in_flight, self._in_burst = Audience(), defaultdict(list), set()
        self._advance([Arrival(car, "platoon", "", "{}", Setup(CLOCK, seed)) for car in self.order])

    def start(self, car, kind, platoon=None, position=None, direction=None):
        self.cars[car].maneuvers.start(kind, platoon, position, direction)

    def run(self, seconds, until=lambda: False):
        for _ in range(CLOCK.steps(seconds)):
            self._advance([])
            if until():
                return True
        return False

    def named(self, *names):
        return [event for event in self.events if event["event"] in names]

    @property
    def endings(self):
        return self.named("maneuver_completed", "maneuver_aborted")

    @property
    def formations(self):
        return {name: car.v2x.formation for name, car in self.cars.items()}

    def check_agreement(self):
        formations = self.formations
        for members in formations.values():
            assert {formations[member] for member in members} == {members}, formations
            assert list(members) == sorted(members, key=self.order.index), (members, self.order)

    def _advance(self, arrivals):
        self.step += 1
        time = CLOCK.time(self.step)
        states = {
            car: Snapshot(
                State(time, -100.0 * self.order.index(car), 0, lane=lane),
                Radar(5, 0),
                Road(left_lane=lane + 1, right_lane=lane - 1),
            )
            for car, lane in self.lanes.items()
        }
        links = self._in_flight.pop(self.step, [])
        output = self._host.advance(
            StepInput(self.step, time, arrivals, [], states, links, Fleet())
        )
        assert not output.error, output.error
        for listen in output.listens:
            self._audience.listen(listen)
        for command in output.commands:
            if command.name == "try_lane_change":
                self.lanes[command.vehicle], _ = command.arguments
        self.events += [
            {"event": record.name, "vehicle": record.vehicle, **json.loads(record.details)}
            for record in output.records
        ]
        for packet in output.packets:
            for receiver in [packet.recipient] if packet.recipient else self.lanes:
                if self._audience.hears(receiver, packet.sender, packet.type):
                    self._carry(packet, receiver)

    def _carry(self, packet, receiver):
        stream, draw = (packet.sender, receiver, packet.type), self.random.random
        chance = 0.8 if stream in self._in_burst else 0.2 * self.loss / (1 - self.loss)
        if self.deaf(packet.sender, receiver) or (self.loss and draw() < chance):
            self._in_burst.add(stream)
            return
        self._in_burst.discard(stream)
        for _ in range(1 + (draw() < self.copies)):
            step = self.step + max(CLOCK.steps(draw() ** 3 * self.delay), 1)
            self._in_flight[step].append(Link(packet, receiver, CLOCK.time(step)))
