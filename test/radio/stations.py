"""Roadside stations at known places: the cheapest way to a great many packets."""

import json
from collections import defaultdict

from support import FREEWAY, write

_APPLICATION = """
    from colossumo_ros import Application

    class Chat(Application):
        def on_start(self):
            self.v2x.listen("beacon")
            self.every(self.parameters["beacon_interval"], lambda: self.v2x.broadcast("beacon", 0))
"""


def stations(folder, **places):
    """A scenario in which each station broadcasts at 10 Hz, and listens to anyone."""
    write(folder / "chat.py", _APPLICATION)
    roadside = {
        name: {"position": {"x": x, "y": 0}, "application": "chat.py:Chat"}
        for name, x in places.items()
    }
    scenario = {"sumo": {"network": str(FREEWAY)}, "time": 5, "platoons": {}, "roadside": roadside}
    return write(folder / "stations.yaml", json.dumps(scenario))


def fates(results, **equal):
    """Each link's fates, in order of sending."""
    links = defaultdict(list)
    for row in sorted(results.rows("packets", **equal), key=lambda row: float(row["sent"])):
        links[row["sender"], row["receiver"]].append(row["fate"])
    return links


def delays(results, **equal):
    rows = results.rows("packets", fate="delivered", **equal)
    return [round(float(row["received"]) - float(row["sent"]), 6) for row in rows]
