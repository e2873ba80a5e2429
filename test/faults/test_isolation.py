"""One vehicle, platoon or folder does not affect another that has nothing to do with it."""

import json
import re
from pathlib import Path

import pytest

from support import FREEWAY, needs_ros, write

CASES = Path(__file__).parent / "cases"
CHANNELS = {
    "loss": {"message_loss_rate": 0.4},
    "bursts": {"message_loss_rate": 0.4, "burst_length": 4},
    "80211p": {"model": "80211p", "tx_power": 3},
    "cv2x": {"model": "cv2x", "tx_power": 0},
    "trace": {"model": "trace"},
    "own": {"model": "coin.py"},
}
COIN = """
    import numpy as np
    from colossumo_ros import Channel

    class Coin(Channel):
        def transmit(self, links):
            return np.where(links.draw < 0.4, np.inf, 0)
"""
CHAT = """
    from colossumo_ros import Application

    class Chat(Application):
        def on_start(self):
            self.v2x.listen("chat")
            self.every(0.02, self.speak)

        def speak(self):
            for _ in range(self.parameters["others"]):
                self.v2x.broadcast("other", 0)
                self.v2x.send("nobody", "chat", 0)
            self.v2x.broadcast("chat", 0)
"""


def platoon_rows(results):
    """The rows of platoon p in vehicles.csv and packets.csv."""
    return (
        [row for row in results.rows("vehicles") if row["vehicle"].startswith("p.")],
        [row for row in results.rows("packets") if row["receiver"].startswith("p.")],
    )


def test_a_silent_station_changes_nothing(simulate):
    scenario = CASES / "bystander/s.yaml"
    watched, alone = simulate(scenario), simulate(scenario, {"roadside": {}})
    assert watched.rows("delivery") != alone.rows("delivery")  # the station has a radio
    assert watched.summary["delivery_ratio"] == pytest.approx(0.6, abs=0.04)
    assert watched.summary["min_gap"] == alone.summary["min_gap"]
    assert watched.rows("vehicles") == alone.rows("vehicles")
    assert platoon_rows(watched) == platoon_rows(alone)


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_distant_platoon_changes_nothing(simulate, tmp_path, channel):
    """The other platoon sends first, and at other steps."""
    write(tmp_path / "coin.py", COIN)
    own = {"size": 8, "speed": 25, "spacing": 15, "position": 200, "depart": 0.25}
    other = {"size": 3, "speed": 25, "position": 5000}

    def run(**platoons):
        scenario = {"sumo": {"network": str(FREEWAY)}, "time": 4, "platoons": platoons}
        file = write(tmp_path / "s.yaml", json.dumps(scenario | {"v2x": CHANNELS[channel]}))
        return simulate(file)

    vehicles, packets = alone = platoon_rows(run(p=own))
    outcomes = {
        row["received"] and round(float(row["received"]) - float(row["sent"]), 2) for row in packets
    }
    assert vehicles and len(outcomes) > 1
    for name in "az":
        results = run(p=own, **{name: other})
        assert results.rows("packets", sender=f"{name}.0")
        assert platoon_rows(results) == alone


@pytest.mark.parametrize("model", ["80211p", "cv2x"])
def test_a_distant_sender_does_not_move_the_reckoning_of_load(simulate, tmp_path, model):
    code = """
        from colossumo_ros import Application

        class Crescendo(Application):
            def on_start(self):
                self.v2x.listen("chat")
                self.every(0.03 if self.vehicle.id == "far" else 0.17, self.speak)

            def speak(self):
                for _ in range(1 if self.vehicle.id == "far" else int(self.now * 15) + 1):
                    self.v2x.broadcast("chat", "x" * 500)
    """
    write(tmp_path / "crescendo.py", code)

    def packets(**places):
        roadside = {
            name: {"position": {"x": x, "y": 0}, "application": "crescendo.py"}
            for name, x in places.items()
        }
        scenario = {"sumo": {"network": str(FREEWAY), "step": 0.01}, "roadside": roadside}
        file = write(tmp_path / "s.yaml", json.dumps(scenario))
        return simulate(file, {"time": 3, "v2x.model": model}).rows("packets")

    near = {"a": 0, "b": 100, "c": 200, "d": 300}
    alone = packets(**near)
    assert sum(row["fate"] == "interference" for row in alone) > 50
    assert packets(**near, far=9000) == alone


@pytest.mark.parametrize("channel", ["loss", "bursts", "trace", "own"])
def test_other_types_and_recipients_change_nothing(simulate, tmp_path, channel):
    write(tmp_path / "coin.py", COIN)
    write(tmp_path / "chat.py", CHAT)
    scenario = {
        "sumo": {"network": str(FREEWAY)},
        "time": 2,
        "platoons": {"p": {"size": 3, "speed": 20, "application": "chat.py"}},
        "parameters": {"others": 0},
        "v2x": CHANNELS[channel],
    }
    file = write(tmp_path / "s.yaml", json.dumps(scenario))
    quiet, busy = (simulate(file, {"parameters.others": count}) for count in (0, 2))
    assert busy.summary["packets_sent"] == 5 * quiet.summary["packets_sent"] > 0
    assert busy.rows("packets") == quiet.rows("packets") != []


def test_a_replay_does_not_wait_for_anyones_first_packet(simulate):
    late = {"size": 3, "speed": 25, "position": 100, "depart": 0.75}
    changes = {"time": 4, "v2x.model": "trace", "platoons": {"p": late}}
    early = {"platoons": {"p": late, "a": {"size": 2, "speed": 25, "position": 5000}}}
    recorded = simulate("freeway", changes | early | {"v2x.message_loss_rate": 0.3})

    def arrivals(results):
        rows = [row for row in platoon_rows(results)[1] if float(row["sent"]) < 3]
        return sorted(tuple((row | {"fate": ""}).values()) for row in rows)

    replayed = simulate("freeway", changes | {"v2x.trace": str(recorded.folder)})
    assert recorded.rows("packets", sender="a.0") and not replayed.rows("packets", sender="a.0")
    assert arrivals(replayed) == arrivals(recorded) != []


def test_each_application_imports_the_helper_beside_it(run):
    results = run(CASES / "two-helpers/s.yaml", "--no-ros")
    speeds = [results.column(car, "speed")[-1] for car in ("p.0", "q.0")]
    assert speeds == pytest.approx([10, 20], abs=0.1)


FOLDER = {
    "helper.py": """
        from __future__ import annotations
        from dataclasses import dataclass
        import inner

        @dataclass
        class Box:
            name: str = inner.NAME
    """,
    "inner.py": "NAME = '{name}'",
    "late.py": "NAME = '{name}'",
    "hazard.py": "NAME = '{name}'",  # as a bundled application is called
    "random.py": "raise SystemExit('this stood in for random')",
    "colorsys.py": "raise SystemExit('this stood in for a module that was not yet imported')",
    "kit/__init__.py": "from . import part",
    "kit/part.py": "from kit.deep import NAME",
    "kit/deep.py": "from inner import NAME",
    "loose/part.py": "from inner import NAME",
    "control.py": """
        import helper
        from colossumo_ros import Controller

        class Control(Controller):
            def acceleration(self, *_):
                import late
                assert late.NAME == helper.Box().name == "{name}"
                helper.SHARED = "{name}"
                return 0.0
    """,
    "channel.py": """
        from colossumo_ros import Channel

        class Own(Channel):
            def transmit(self, links):
                import helper
                assert helper.Box().name == "{name}"
                return 0.0
    """,
    "app.py": """
        import colorsys, importlib, pickle, random
        import helper, kit.part
        from colossumo_ros import load_application

        class App(load_application("cacc")):
            def on_stop(self):
                import hazard, late
                import loose.part as part
                box = pickle.loads(pickle.dumps(helper.Box()))
                assert box == helper.Box() and random.Random and colorsys.rgb_to_hsv
                names = [box.name, late.NAME, hazard.NAME, kit.part.NAME, part.NAME, helper.SHARED]
                self.record("names", names=[*names, importlib.import_module("inner").NAME])
    """,
}


@pytest.mark.parametrize("flag", ["--no-ros", pytest.param("--hosts=1", marks=needs_ros)])
def test_packages_and_late_imports_are_a_folders_own_too(run, tmp_path, flag):
    """The third platoon's classes are named as modules of the current folder."""
    platoons = {}
    for lane, (name, folder) in enumerate({"a": "a", "b": "b", "c": "."}.items()):
        for file, text in FOLDER.items():
            (tmp_path / folder / file).parent.mkdir(exist_ok=True)
            write(tmp_path / folder / file, text.replace("{name}", name))
        platoons[name] = {"size": 2, "speed": 20, "lane": lane}
        platoons[name] |= {"application": f"{name}/app.py", "controller": f"{name}/control.py"}
    platoons["c"] |= {"application": "app.App", "controller": "control.Control"}
    scenario = {"sumo": {"network": str(FREEWAY)}, "time": 1, "platoons": platoons}
    write(tmp_path / "s.yaml", json.dumps(scenario | {"v2x": {"model": "b/channel.py"}}))
    results = run("s.yaml", flag)
    found = {event["vehicle"]: set(event["names"]) for event in results.events("names")}
    assert found == {f"{name}.{place}": {name} for name in "abc" for place in (0, 1)}


def test_a_pickle_from_another_program_finds_its_helper(run, tmp_path):
    write(tmp_path / "model.py", "class Model:\n    speed = 12\n")
    code = """
        import pickle
        from colossumo_ros import Application

        class App(Application):
            def on_start(self):
                self.record("loaded", speed=pickle.loads(b"cmodel\\nModel\\n.").speed)
    """
    write(tmp_path / "app.py", code)
    results = run("freeway", "--no-ros", "--time", 0.1, "--set", "platoons.p.application=app.py")
    assert {event["speed"] for event in results.events("loaded")} == {12}


def test_a_helpers_traceback_shows_only_the_users_files(run, tmp_path):
    write(tmp_path / "helper.py", "1 / 0")
    write(tmp_path / "app.py", "import helper")
    results = run("freeway", "--no-ros", "--set", "platoons.p.application=app.py", status=2)
    files = re.findall(r'File "(.*)"', results.stderr)
    assert files == [str(tmp_path / "app.py"), str(tmp_path / "helper.py")]
