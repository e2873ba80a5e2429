"""One vehicle, platoon or folder does not affect another that has nothing to do with it."""

import json
from pathlib import Path

import pytest

from support import FREEWAY, write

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
    early = {"platoons.a": {"size": 2, "speed": 25, "position": 5000}}
    recorded = simulate("freeway", changes | early | {"v2x.message_loss_rate": 0.3})

    def arrivals(results):
        rows = [row for row in platoon_rows(results)[1] if float(row["sent"]) < 3]
        return sorted(tuple((row | {"fate": ""}).values()) for row in rows)

    replayed = simulate("freeway", changes | {"v2x.trace": str(recorded.folder)})
    assert arrivals(replayed) == arrivals(recorded) != []
