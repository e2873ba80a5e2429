"""Small road networks of each ordinary kind, drawn at random and built with netconvert."""

import math
import subprocess
from dataclasses import dataclass, field
from xml.etree import ElementTree

from colossumo_ros.traffic.sumo.installation import sumo_environment, sumo_home


@dataclass
class Plan:
    """A network before it is built, with the routes across it."""

    speed: float
    nodes: dict = field(default_factory=dict)
    edges: dict = field(default_factory=dict)
    connections: list = field(default_factory=list)
    routes: list = field(default_factory=list)
    flags: list = field(default_factory=list)

    def node(self, name, x, y, **more):
        self.nodes[name] = (x, y, more)

    def edge(self, start, end, lanes=1, **more):
        self.edges[start + end] = {"from": start, "to": end, "numLanes": lanes, "speed": self.speed}
        self.edges[start + end] |= more

    def lanes_of(self, edge):
        return self.edges[edge]["numLanes"]

    def build(self, folder, left_hand=False, turn=0.0):
        """With `left_hand` it is the mirror image. `turn` is in radians, about the origin."""
        cos, sin, flip = math.cos(turn), math.sin(turn), -1 if left_hand else 1
        nodes = [
            {"id": name, "x": x * cos - flip * y * sin, "y": x * sin + flip * y * cos, **more}
            for name, (x, y, more) in self.nodes.items()
        ]
        edges = [{"id": name, **edge} for name, edge in self.edges.items()]
        command = [sumo_home() / "bin/netconvert", "--no-turnarounds", "-o", "net.xml", *self.flags]
        for tag, rows in ("node", nodes), ("edge", edges), ("connection", self.connections):
            (folder / f"{tag}s.xml").write_text(xml(f"{tag}s", [(tag, row) for row in rows]))
            command += [f"--{tag}-files", f"{tag}s.xml"]
        command += ["--lefthand"] * left_hand
        options = {"cwd": folder, "env": sumo_environment(), "capture_output": True, "timeout": 60}
        subprocess.run(command, check=True, **options)
        self.file = folder / "net.xml"
        return self.file

    def place_of(self, node):
        """Once it is built."""
        found = ElementTree.parse(self.file).find(f"junction[@id='{node}']")
        return float(found.get("x")), float(found.get("y"))


def xml(root, elements):
    """Each element is a tag, its attributes, and perhaps a list of its children."""

    def build(tag, attributes, children=()):
        element = ElementTree.Element(tag, {key: str(value) for key, value in attributes.items()})
        element.extend(build(*child) for child in children)
        return element

    ElementTree.indent(tree := build(root, {}, elements))
    return ElementTree.tostring(tree, encoding="unicode") + "\n"


def open_road(random):
    """Two or three edges with a bend between them, and no junction."""
    plan, lanes = Plan(random.choice([13.9, 25, 33])), random.randint(1, 3)
    bend = random.choice([0, 100, 300])
    for name, x, y in ("a", 0, 0), ("b", 600, 0), ("c", 1200, bend), ("d", 2000, bend):
        plan.node(name, x, y)
    for start, end in "ab", "bc", "cd":
        plan.edge(start, end, lanes)
    plan.routes = [["ab", "cd"]]
    return plan


def lane_drop(random):
    plan, lanes = Plan(random.choice([13.9, 22, 30])), random.randint(2, 3)
    zipper = {"type": "zipper"} if random.random() < 0.25 else {}
    plan.node("a", 0, 0)
    plan.node("b", random.uniform(400, 700), 0, **zipper)
    plan.node("c", 1500, 0)
    plan.edge("a", "b", lanes)
    plan.edge("b", "c", lanes - 1, speed=plan.speed * random.choice([1, 0.7]))
    if not zipper and random.random() < 0.5:  # else the outermost lane ends
        plan.connections = [
            {"from": "ab", "to": "bc", "fromLane": lane, "toLane": lane}
            for lane in range(lanes - 1)
        ]
    plan.routes = [["ab", "bc"]]
    return plan


def ramp(random):
    """A way on, with or without a lane to speed up in, and a way off."""
    plan, lanes = Plan(random.choice([20, 28])), random.randint(1, 2)
    length = random.uniform(80, 250)
    for name, x, y in ("a", 0, 0), ("r", 50, -90), ("b", 450, 0), ("c", 450 + length, 0):
        plan.node(name, x, y)
    for name, x, y in ("d", 1000, 0), ("e", 1500, 0), ("x", 1300, -80):
        plan.node(name, x, y)
    plan.edge("r", "b", priority=1, speed=plan.speed * random.choice([1, 0.7]))
    plan.edge("d", "x", priority=1, speed=plan.speed * 0.7)
    for start, end in "ab", "cd", "de":
        plan.edge(start, end, lanes, priority=9)
    plan.edge("b", "c", lanes + (random.random() < 0.5), priority=9)
    plan.routes = [["rb", "de"], ["ab", "de"], ["ab", "dx"], ["rb", "dx"]]
    return plan


def junction(random):
    plan, lanes = Plan(random.choice([8.3, 13.9, 19.4])), random.randint(1, 2)
    kind = random.choice(
        ["priority", "priority", "traffic_light", "right_before_left", "allway_stop"]
    )
    plan.node("m", 0, 0, type=kind)
    arms = "wens"[: random.randint(3, 4)]
    for arm, angle in zip(arms, (180, 0, random.uniform(60, 120), 270), strict=False):
        major = arm in "we"
        plan.node(arm, 300 * math.cos(math.radians(angle)), 300 * math.sin(math.radians(angle)))
        for ends in (arm, "m"), ("m", arm):
            plan.edge(*ends, lanes if major else 1, priority=9 if major else 1)
    plan.flags = ["--tls.cycle.time", str(random.choice([30, 60]))]
    plan.routes = [[f"{start}m", f"m{end}"] for start in arms for end in arms if start != end]
    return plan


def roundabout(random):
    plan, radius = Plan(13.9), random.uniform(15, 35)
    lanes, ring, arms = random.choice([1, 1, 2]), "ijkl", "enws"
    for place, (inner, arm) in enumerate(zip(ring, arms, strict=True)):
        cos, sin = math.cos(place * math.pi / 2), math.sin(place * math.pi / 2)
        plan.node(inner, radius * cos, radius * sin)
        plan.node(arm, 300 * cos, 300 * sin)
        plan.edge(arm, inner, priority=1)
        plan.edge(inner, arm, priority=1)
        plan.edge(inner, ring[(place + 1) % 4], lanes, priority=9, speed=8.3)
    ends = list(zip(arms, ring, strict=True))
    plan.routes = [[a + i, j + b] for a, i in ends for b, j in ends if a != b]
    return plan


KINDS = (open_road, lane_drop, lane_drop, ramp, ramp, junction, junction, junction, roundabout)
