"""A warning hops among buildings on 802.11p, with and without a server: warning_study.py [SEEDS]

Each car passes the warning on once. If the first hears nobody do so, or in any case, it also tells
a server, which tells everyone. Results are kept in results/warning-study.
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
from town import grid

import colossumo_ros
from colossumo_ros import Application

SIDE, BLOCK, SETBACK = 6, 150, 12  # junctions along a side; m between them; m from road to wall
RAISED, PATIENCE, DEADLINE = 3.0, 0.1, 1.0  # s


class Car(Application):
    warned = echoed = False

    def on_start(self):
        if self.vehicle.id == "crashed":
            self.after(RAISED - self.now, self.warn)

    def warn(self):
        self.warned = True
        self.v2x.broadcast_emergency("crash")
        if self.parameters["server"] == "always":
            self.tell_server()
        elif self.parameters["server"] == "fallback":
            self.after(PATIENCE, self.tell_server)

    def tell_server(self):
        if not self.echoed:
            self.v2x.send("edge", "report", {"emergency": "crash"})

    def on_message(self, message):
        self.echoed = True
        if message.message_type == "emergency" and not self.warned:
            self.warned = True
            self.record("warned", via=message.via, after=self.now - RAISED)
            self.after(self.random.uniform(0, 0.02), lambda: self.v2x.broadcast_emergency("crash"))


class Server(Application):
    def on_message(self, message):
        self.v2x.broadcast("emergency", message.content)


def buildings(file):
    near, far = SETBACK, BLOCK - SETBACK
    corners = (near, near), (far, near), (far, far), (near, far)
    shapes = [
        " ".join(f"{BLOCK * column + x},{BLOCK * row + y}" for x, y in corners)
        for column, row in product(range(SIDE - 1), repeat=2)
    ]
    polygons = "".join(f'<poly id="{n}" shape="{shape}"/>' for n, shape in enumerate(shapes))
    file.write_text(f"<additional>{polygons}</additional>")
    return file


def main(seeds=5):
    folder = Path("results/warning-study").absolute()
    folder.mkdir(parents=True)
    car, server = (f"{Path(__file__).absolute()}:{name}" for name in ("Car", "Server"))
    scenario = {
        "sumo": {"config": str(grid(folder, SIDE, 120)), "step": 0.1},
        "time": RAISED + DEADLINE,
        "buildings": str(buildings(folder / "blocks.poly.xml")),
        "equipped": {"application": car},
        "roadside": {"crashed": {"position": {"x": 375, "y": 300}, "application": car}},
        "servers": {"edge": {"application": server}},
        "v2x": {"model": "80211p", "level": "packet", "propagation": "urban"},
        "parameters": {"server": "never"},
    }
    (file := folder / "town.yaml").write_text(json.dumps(scenario))
    for share, server in product((0.1, 0.5), ("never", "fallback", "always")):
        others, heard = 0, []
        for seed in range(1, seeds + 1):
            changes = {"equipped.share": share, "parameters.server": server, "seed": seed}
            run = colossumo_ros.run(str(file), set=changes, out=folder / f"{share}-{server}-{seed}")
            others += len(set(run.radios["vehicle"])) - 1
            heard += run.events["details"][run.events["event"] == "warned"].tolist()
        delays = [1000 * each["after"] for each in heard]
        cellular = sum(each["via"] == "cellular" for each in heard)
        print(
            f"share {share}, server {server}: {len(heard)} of {others} warned, {cellular} by the "
            f"server; median and most {np.percentile(delays or [np.nan], [50, 100]).round()} ms"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
