"""The V2X manager, used as its three usage patterns use it, in real runs."""

import statistics
import textwrap

import pytest

from support import write

HEADER = """\
from colossumo_ros import Application

class App(Application):
    def on_message(self, message):
        self.record(message.message_type, sender=message.sender_id, content=message.content,
                    sent=message.timestamp, received=message.received_time)
"""


@pytest.fixture
def drive(simulate, tmp_path):
    """Runs these methods in three cars that are 9 m apart, at 20 m/s on lane 0 (y = -8)."""

    def drive(methods, changes=None, **options):
        file = write(
            tmp_path / "app.py", HEADER + textwrap.indent(textwrap.dedent(methods), " " * 4)
        )
        platoon = {"size": 3, "speed": 20, "position": 100, "application": f"{file}:App"}
        return simulate("freeway", {"time": 2, "platoons.p": platoon} | (changes or {}), **options)

    return drive


NEIGHBORS = """
def on_start(self):
    self.v2x.listen("position")
    self.every(0.1, self.step)

def step(self):
    self.v2x.update_info()
    self.record("neighbors", found=self.v2x.search())
"""


def test_neighbors_are_found_within_range_and_forgotten_when_silent(drive):
    radio = {"model": "range", "communication_range": 12, "outages": [{"start": 1}]}
    results = drive(NEIGHBORS, {"v2x": radio, "time": 3})
    found = {event["time"]: event["found"] for event in results.events("neighbors", vehicle="p.0")}
    assert found[0.01] == found[2.51] == {}
    assert list(found[1.51]) == ["p.1"]
    assert found[0.51] == {
        "p.1": {
            "distance": pytest.approx(11),  # 9 m, and 0.1 s of delay
            "position": {"x": pytest.approx(99), "y": -8},
            "velocity": {"x": pytest.approx(20), "y": 0},
            "heading": 0,
            "acceleration": 0,
            "last_update": 0.41,
            "shared_detections": [],
        }
    }
    message = results.events("position", vehicle="p.0")[0]
    assert (message["sender"], message["sent"], message["received"]) == ("p.1", 0.01, 0.11)
    assert set(message["content"]) == {"position", "velocity", "heading", "acceleration"}


def test_search_explains_that_it_needs_listening(drive):
    results = drive(NEIGHBORS.replace('"position"', '"other"'), status="failed")
    assert 'call self.v2x.listen("position")' in results.summary["error"]


def test_a_position_message_of_another_form_still_arrives(drive):
    results = drive(NEIGHBORS.replace("update_info()", 'broadcast("position", [1, 2])'))
    assert results.events("position")[0]["content"] == [1, 2]
    assert results.events("neighbors")[-1]["found"] == {}


@pytest.mark.parametrize(("extra", "speed_noise"), [({}, 0.2), ({"speed_noise": 1}, 1)])
def test_noise_has_the_size_that_is_set(drive, extra, speed_noise):
    radio = {"loc_noise": 2, "yaw_noise": 0.01, **extra}
    results = drive(NEIGHBORS.replace("0.1", "0.01"), {"v2x": radio, "time": 5})
    said = [event["content"] for event in results.events("position", vehicle="p.0")]
    spread = pytest.approx
    assert statistics.stdev(c["position"]["y"] for c in said) == spread(2, rel=0.1)
    assert statistics.stdev(c["velocity"]["x"] for c in said) == spread(speed_noise, rel=0.1)
    assert statistics.stdev(c["heading"] for c in said) == spread(0.01, rel=0.1)
    assert set(results.column("p.0", "y")) == {-8}


def test_noise_reaches_the_controller_through_beacons(simulate):
    error = [
        simulate("freeway", {"time": 5, "v2x.speed_noise": noise}).summary["max_gap_error"]
        for noise in (0, 1)
    ]
    assert error[0] < 0.001 < 0.02 < error[1]


def test_unicast_intentions_and_emergencies(drive):
    results = drive("""
    def on_start(self):
        if self.vehicle.id == "p.0":
            self.v2x.send("p.2", "note", {"list": [1, None, "ü"]})
            self.v2x.broadcast_intention("lane_change_left")
            self.v2x.broadcast_intention("merging", (5, 6), confidence=0.4)
            self.v2x.broadcast_emergency("debris", lane=2)
    """)
    assert [(e["vehicle"], e["content"]) for e in results.events("note")] == [
        ("p.2", {"list": [1, None, "ü"]})
    ]
    target = {"x": pytest.approx(160), "y": pytest.approx(-4.8)}
    assert [event["content"] for event in results.events("intention", vehicle="p.1")] == [
        {"intention": "lane_change_left", "target_location": target, "confidence": 0.9},
        {"intention": "merging", "target_location": {"x": 5, "y": 6}, "confidence": 0.4},
    ]
    emergency = results.events("emergency", vehicle="p.1")[0]["content"]
    assert (emergency["emergency"], emergency["lane"]) == ("debris", 2)
    assert emergency["position"] == {"x": 100, "y": -8}


PLATOON = """
def on_start(self):
    self.leads = self.vehicle.id == "p.0"
    self.v2x.join_platoon("platoon_001", role="leader" if self.leads else "follower")
    self.every(0.1, self.step)
    self.begin()

def step(self):
    if self.v2x.in_platoon():
        self.v2x.update_platoon_coordination()
    if self.v2x.has_platoon_command():
        self.record("command", **self.v2x.get_latest_platoon_command())

def begin(self):
"""


def test_platoon_messages_carry_real_values(drive):
    results = drive(
        PLATOON
        + """
    if self.leads:
        self.vehicle.set_cruise_speed(20.5)
        self.after(1, lambda: self.v2x.broadcast_to_platoon("order", 1))
        self.after(1, lambda: self.record("statuses", **self.v2x.get_platoon_status()))
    else:
        self.after(1, lambda: self.v2x.send_to_platoon_leader("report", 2))
    """,
        {"v2x.model": "range", "sensor.range": 70},
    )
    joins = {e["sender"]: e["content"] for e in results.events("platoon_join", vehicle="p.1")}
    assert (joins["p.0"]["platoon_id"], joins["p.0"]["role"]) == ("platoon_001", "leader")
    capabilities = {"cooperative_control": True, "length": 4, "sensor_range": 70}
    assert joins["p.0"]["capabilities"] == capabilities | {"communication_range": 50}
    assert joins["p.2"]["capabilities"] == capabilities | {"communication_range": 35}
    command = results.events("command", vehicle="p.2")[-1]
    assert (command["target_speed"], command["next_maneuver"]) == (20.5, None)
    assert command["formation"] == results.summary["formations"]["p.1"] == ["p.0", "p.1", "p.2"]
    status = results.events("statuses")[0]["p.1"]
    assert status["following_distance"] == pytest.approx(results.column("p.1", "gap")[8], abs=0.02)
    assert 5.02 < status["following_distance"] < 5.5
    assert (status["readiness"], status["health_status"]) == (True, "ok")
    assert [event["vehicle"] for event in results.events("order")] == ["p.1", "p.2"]
    assert [event["vehicle"] for event in results.events("report")] == ["p.0", "p.0"]


@pytest.mark.parametrize(("frequency", "count"), [(2, 4), (10, 20), (50, 100), (0, 20)])
def test_commands_go_out_at_the_update_frequency(drive, frequency, count):
    results = drive(PLATOON + "    pass", {"v2x.platoon.update_frequency": frequency})
    assert len(results.events("platoon_command", vehicle="p.1")) == count


def test_a_leader_is_heard_farther(drive):
    radio = {"model": "range", "communication_range": 10, "platoon": {"leader_range": 20}}
    results = drive(PLATOON + "    pass", {"v2x": radio})
    assert results.events("command", vehicle="p.2")
    assert {event["sender"] for event in results.events("platoon_status")} == {"p.1"}


def test_followers_report_a_silent_leader_and_go_on_without_one_that_has_left(drive):
    quiet = "    if self.leads: self.after(0.5, self.v2x.leave_platoon)"
    results = drive(PLATOON + quiet, {"v2x.outages": [{"start": 0.4, "end": 2}], "time": 3})
    status = results.events("platoon_status", vehicle="p.0")[-1]["content"]
    assert (status["readiness"], status["health_status"]) == (False, "leader_silent")
    assert results.summary["formations"]["p.2"] == ["p.1", "p.2"]


@pytest.mark.parametrize(
    ("command", "health"), [("set_acceleration(-3)", "ok"), ("change_lane(1)", "nothing_ahead")]
)
def test_a_follower_that_drops_back_or_pulls_out_is_not_ready(drive, command, health):
    results = drive(PLATOON + f'    if self.vehicle.id == "p.2": self.vehicle.{command}')
    status = {e["sender"]: e["content"] for e in results.events("platoon_status")}["p.2"]
    assert (status["readiness"], status["health_status"]) == (False, health)
    assert (status["following_distance"] is None) == (health == "nothing_ahead")


def test_a_follower_that_leaves_is_taken_off_the_list(drive):
    leave = '    if self.vehicle.id == "p.1": self.after(1, self.v2x.leave_platoon)'
    formations = drive(PLATOON + leave).summary["formations"]
    assert formations == {"p.0": ["p.0", "p.2"], "p.1": ["p.1"], "p.2": ["p.0", "p.2"]}


def test_a_lane_change_is_announced_and_each_car_makes_its_own(drive):
    change = 'self.record("began", ok=self.v2x.execute_coordinated_lane_change("left"))'
    methods = PLATOON + f"    self.vehicle.set_acceleration(0); self.after(1, lambda: {change})"
    results = drive(methods, {"time": 5})
    assert [event["ok"] for event in results.events("began")] == [True, False, False]
    plan = results.events("coordinated_maneuver", vehicle="p.2")[0]["content"]
    assert plan == {
        "maneuver_type": "lane_change",
        "direction": "left",
        "execution_time": 4.01,
        "sequence": ["p.2", "p.1", "p.0"],
        "lane": 1,
    }
    assert results.events("command", vehicle="p.1")[20]["next_maneuver"] == plan
    moved = [results.column(car, "lane").index(1) for car in plan["sequence"]]
    assert 40 <= moved[0] < moved[1] < moved[2]
    assert len(results.events("maneuver_completed")) == 1
    deaf = drive(methods, {"time": 5, "v2x.outages": [{"start": 0.9, "vehicles": ["p.1"]}]})
    assert [deaf.column(car, "lane")[-1] for car in plan["sequence"]] == [1, 0, 0]


PERCEPTION = """
def on_start(self):
    self.v2x.listen("position")
    self.every(0.1, self.detect_with_cooperation)

def detect_with_cooperation(self):
    local = self.vehicle.detections
    shared = []
    for neighbor in self.v2x.get_neighbors().values():
        shared.extend(neighbor["shared_detections"])
    fused = self.v2x.fuse_detections(local, shared)
    self.v2x.broadcast_detections(local)
    self.record("objects", local=local, shared=shared, fused=fused)
"""


def test_cooperative_perception_counts_each_car_once(drive, tmp_path):
    station = {"position": {"x": 110, "y": 15}, "application": f"{tmp_path}/app.py:App"}
    results = drive(PERCEPTION, {"roadside": {"rsu": station}, "time": 1})
    last = results.events("objects", vehicle="p.2")[-1]
    ids = {name: sorted(car["id"] for car in last[name]) for name in ("local", "shared", "fused")}
    assert ids["local"] == ["p.1"]
    assert ids["shared"] == ["p.0", "p.0", "p.1", "p.1", "p.2", "p.2"]
    assert ids["fused"] == ["p.0", "p.1"]
    (hidden,) = (car for car in last["fused"] if car["id"] == "p.0")
    assert hidden["x"] == pytest.approx(100 + 20 * (last["time"] - 0.01))
    assert not results.events("detections")  # the manager heard them; the application did not ask


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ('join_platoon("a", "boss")', "a role is 'leader' or 'follower'"),
        ('join_platoon("a", "leader", ["x"])', "must be first"),
        ('broadcast_to_platoon("a", 1)', "call self.v2x.join_platoon first"),
        ('execute_coordinated_lane_change("up")', "a direction is 'left' or 'right'"),
        ('broadcast_intention("a", confidence=2)', "a confidence is from 0 to 1"),
        ('broadcast_detections([{"x": 1}])', "are Detection objects"),
    ],
)
def test_misuse_is_explained(drive, call, complaint):
    results = drive(f"def on_start(self): self.v2x.{call}", status="failed")
    assert complaint in results.summary["error"]


def test_a_hazard_warning_makes_for_gentler_braking(simulate):
    on, off = (simulate("hazard", {"time": 90, "v2x.message_loss_rate": loss}) for loss in (0, 1))
    assert on.events("warned") and not off.events("warned")
    braking = [results.summary["metrics"]["hardest_braking"] for results in (on, off)]
    assert braking[0] < 0.75 * braking[1]
    assert on.summary["collisions"] == 0


def test_a_car_stops_for_one_that_it_is_only_told_of(simulate):
    on, off = (simulate("perception", {"v2x.message_loss_rate": loss}) for loss in (0, 1))
    assert [results.events("obstacle")[0]["in_sight"] for results in (on, off)] == [False, True]
    assert (on.summary["collisions"], off.summary["collisions"]) == (0, 1)
