"""Attacks and their scores, in real runs of cars whose true motion is known by hand."""

import json
import math

import pytest

from colossumo_ros import InputError, load_run
from support import colossumo, thorough, write

APPLICATION = """
    from colossumo_ros import Application

    class App(Application):
        def on_start(self):
            self.vehicle.set_acceleration(0)
            self.its.start_cams()
            self.every(0.1, self.speak)

        def speak(self):
            names = "time x y speed acceleration controller_acceleration".split()
            beacon = {name: getattr(self.vehicle.state, name) for name in names}
            self.v2x.broadcast("beacon", beacon | {"mine": 7})
            self.v2x.update_info()
            self.v2x.broadcast("other", beacon)

        def on_message(self, message):
            if self.vehicle.id == "p.1":
                said = {"sender": message.sender_id, "sent": message.timestamp}
                self.record(message.message_type, content=message.content, **said)
"""
TYPES = ("beacon", "position", "cam")
START = 1.05  # so the last true state is that of 1.0 s


def true_x(time, car=0):
    return 100 - 30 * car + 20 * (time - 0.1)


@pytest.fixture
def attacked(simulate, tmp_path):
    """Runs three cars 30 m apart at 20 m/s, on y = -8. The first attacks; the second records."""

    def attacked(attack, changes=None, application=APPLICATION, **options):
        cars = {"size": 3, "speed": 20, "position": 100, "spacing": 26}
        cars["application"] = str(write(tmp_path / "app.py", application))
        usual = {"sumo.step": 0.1, "time": 3.05, "platoons.p": cars}
        usual["attacks.a"] = {"vehicles": ["p.0"], "start": START} | attack
        return simulate("freeway", usual | (changes or {}), **options)

    return attacked


def heard(results, kind, sender="p.0"):
    """Returns each message's time of sending, with its fields under a beacon's names."""
    rows = []
    for event in results.events(kind):
        said = event["content"]
        if kind == "position":
            said |= said["position"] | {"speed": said["velocity"]["x"]}
        if event["sender"] == sender:
            rows.append((event["sent"], said))
    return rows


def labelled(results, kind):
    return [
        float(row["sent"]) for row in results.rows("lies", type=kind) if float(row["sent"]) < 3.1
    ]


# What each should claim when it is sent at time t: x, speed, acceleration and the claim's time.
@pytest.mark.parametrize(
    ("attack", "expected"),
    [
        ({"kind": "speed_offset", "size": 3}, lambda t: (true_x(t), 23, 0, t)),
        ({"kind": "speed_offset", "size": -50}, lambda t: (true_x(t), 0, 0, t)),
        ({"kind": "feigned_braking"}, lambda t: (true_x(t), 20, -4, t)),
        ({"kind": "frozen"}, lambda t: (true_x(1.1), 20, 0, t)),
        (
            {"kind": "delay", "size": 0.5},
            lambda t: (true_x(max(t - 0.5, 1.1)), 20, 0, max(t - 0.5, 1.1)),
        ),
    ],
)
def test_what_is_claimed_and_labelled(attacked, attack, expected):
    results = attacked(attack)
    for kind in TYPES:
        false = []
        for sent, said in heard(results, kind):
            true = true_x(sent), 20, 0, sent
            x, speed, acceleration, time = expected(sent) if sent > START else true
            claimed = said["x"], said["y"], said["speed"], said["acceleration"]
            assert claimed == pytest.approx((x, -8, speed, acceleration), abs=0.03)
            assert said.get("time", time) == pytest.approx(time)
            if kind == "beacon":
                assert (said["controller_acceleration"], said["mine"]) == (acceleration, 7)
            if (x, speed, acceleration) != pytest.approx(true[:3]):
                false.append(sent)
        assert labelled(results, kind) == false and len(false) > 5
    assert all(said["x"] == pytest.approx(true_x(t)) for t, said in heard(results, "other"))
    assert {said["speed"] for _, said in heard(results, "beacon", "p.2")} == {20}


@pytest.mark.parametrize("kind", ["position_offset", "random_position_offset"])
def test_position_offsets(attacked, kind):
    results = attacked({"kind": kind, "size": 40, "end": 2.55})
    said = [row for name in TYPES for row in heard(results, name)]
    offsets = [(t, (each["x"] - true_x(t), each["y"] + 8)) for t, each in said]
    for time, offset in offsets:
        assert math.hypot(*offset) == pytest.approx(40 if START < time < 2.55 else 0, abs=0.03)
    during = [offset for time, offset in offsets if START < time < 2.55]
    spread = max(math.dist(during[0], offset) for offset in during)
    assert spread > 70 if kind.startswith("random") else spread < 0.05


def test_random_speed_offsets(attacked):
    results = attacked({"kind": "random_speed_offset", "size": 2})
    speeds = [said["speed"] for name in TYPES for t, said in heard(results, name) if t > START]
    assert 18 <= min(speeds) < 18.5 and 21.5 < max(speeds) <= 22


def test_flooding_repeats_each_message(attacked):
    results = attacked({"kind": "flooding", "size": 2})
    burst = [(t, said) for t, said in heard(results, "beacon") if 2 <= t < 2.1]
    assert [t for t, _ in burst] == [2, 2.001, 2.002]
    assert burst[0][1] == burst[1][1] == burst[2][1]
    assert [t for t in labelled(results, "beacon") if 2 <= t < 2.1] == [2.001, 2.002]


def test_ghosts_drive_ahead_as_stations_of_their_own(attacked):
    results = attacked({"kind": "ghosts", "size": 3})
    cams = [(t, said) for t, said in heard(results, "cam") if t > START]
    places = [(said["x"] - true_x(cams[0][0]), said["y"] + 8) for _, said in cams[:4]]
    assert sum(places, ()) == pytest.approx((0, 0, 6, 0, 6, 3.2, 12, 0), abs=0.03)
    assert len({said["station"] for _, said in cams}) == 4 and cams[0][1]["station"] == 1001
    assert labelled(results, "cam")[:3] == [t for t, _ in cams[1:4]]


def test_replay_claims_what_a_neighbour_said(attacked):
    deaf = APPLICATION.replace(
        "self.its.start_cams()", 'self.vehicle.id == "p.0" and self.v2x.listen("beacon", [])'
    )
    results = attacked({"kind": "replay", "size": 4}, application=deaf)
    behind = [round(true_x(t) - said["x"]) for t, said in heard(results, "beacon") if t > 1.15]
    # What it has heard is a beacon old, in which a car goes 2 m.
    assert set(behind) == {32, 62}
    assert all(len(set(behind[i : i + 2])) == 1 for i in range(0, len(behind) - 1, 2))


OWN_ATTACK = """
    import numpy as np
    from colossumo_ros import Attack

    class Ahead(Attack):
        def lie(self, claim):
            return %s
"""


def test_a_users_own_attack(attacked, tmp_path):
    lie = 'claim.but(x=np.float64(claim.x + self.size * self.parameters["times"]))'
    file = write(tmp_path / "ahead.py", OWN_ATTACK % lie)
    results = attacked({"kind": str(file), "size": 2, "parameters": {"times": 3}})
    assert heard(results, "beacon")[-1][1]["x"] == pytest.approx(true_x(3) + 6)
    assert results.rows("detection")[0]["kind"] == "ahead.py" and str(file) in results.run["inputs"]


@pytest.mark.parametrize(
    ("lie", "complaint"),
    [
        ("None", "returns a Claim or several"),
        ("claim.but(x=np.nan)", "$.x"),
        ("iter(lambda: claim, None)", "each millisecond"),
    ],
)
def test_a_broken_attack_ends_the_run_with_its_cause(attacked, tmp_path, lie, complaint):
    file = write(tmp_path / "broken.py", OWN_ATTACK % lie)
    assert complaint in attacked({"kind": str(file)}, status="failed").summary["error"]


@pytest.mark.parametrize(
    ("attack", "complaint"),
    [
        ({"kind": "speed_ofset"}, "speed_offset"),
        ({"kind": "ghosts", "size": 2.5}, "whole number"),
        ({"kind": "frozen", "size": 1}, "takes no size"),
        ({"kind": "delay", "parameters": {"seconds": 1}}, "takes no parameters"),
        ({"kind": "delay", "share": 0.5}, "either `vehicles` or `share`"),
        ({"kind": "delay", "vehicles": ["p.0", "p.0"]}, "named twice"),
    ],
)
def test_an_attack_that_cannot_run_is_refused(attacked, attack, complaint):
    with pytest.raises(InputError, match=complaint):
        attacked(attack)


def test_an_attack_that_does_nothing_is_warned_of(attacked):
    (absent,) = attacked({"kind": "frozen", "vehicles": ["p.9"]}).summary["warnings"]
    assert "names 'p.9'" in absent
    (idle,) = attacked({"kind": "frozen"}, {"platoons.p.application": "perception"}).summary[
        "warnings"
    ]
    assert "made no message false" in idle


def test_a_lie_of_no_size_changes_no_byte(attacked):
    changes = {"packet_log": "content", "v2x.loc_noise": 1, "v2x.message_loss_rate": 0.2}
    honest = attacked({"kind": "frozen"}, changes | {"attacks": {}})
    null = attacked({"kind": "speed_offset", "size": 0}, changes)
    for table in ("packets", "vehicles", "messages", "groups"):
        assert honest.rows(table) == null.rows(table)
    assert not {"lies", "flags", "detection", "awareness"} & {
        f.stem for f in honest.folder.iterdir()
    }
    assert honest.summary["detection_recall"] is null.summary["detection_recall"] is None


def test_a_larger_share_keeps_its_attackers(attacked):
    def attackers(share):
        attack = {"kind": "frozen", "vehicles": [], "share": share}
        changes = {"time": 0.1, "platoons.p": {"size": 100, "application": "awareness"}}
        return {event["vehicle"] for event in attacked(attack, changes).events("attacker")}

    few, many = attackers(0.2), attackers(0.6)
    assert few < many and 10 <= len(few) <= 30 and 48 <= len(many) <= 72


JUDGE = """
    from colossumo_ros import Application

    class App(Application):
        def on_start(self):
            self.every(0.1, self.v2x.update_info)

        def on_message(self, message):
            if self.vehicle.id != "p.2" and 0.55 < message.timestamp < 1.55:
                self.v2x.flag(message)
                self.after(1, lambda: self.v2x.flag(message))
"""


def test_the_scores(attacked, tmp_path):
    # p.0 lies 20 times, from 1.1 to 3 s. p.1 flags ten messages of each car, and five are lies.
    results = attacked({"kind": "speed_offset"}, application=JUDGE)
    summary = results.summary
    assert (summary["detection_precision"], summary["detection_recall"]) == (5 / 20, 5 / 40)
    row = "a,speed_offset,app.py,40,5,15,0.25,0.125"
    assert (results.folder / "detection.csv").read_text().split()[1:] == [row]
    assert list(load_run(results.folder).flags["receiver"]).count("p.1") == 20
    # After a warm-up, only those sent from 1.3 s on count.
    warm = attacked({"kind": "speed_offset"}, {"warm_up": 1.2}, JUDGE).summary
    assert (warm["detection_precision"], warm["detection_recall"]) == (3 / 6, round(3 / 36, 6))
    # An application with no detector has its own row, and does not halve the recall.
    other = str(write(tmp_path / "other.py", JUDGE))
    mixed = attacked({"kind": "speed_offset"}, {"platoons.p.cars.2.application": other}, JUDGE)
    assert mixed.summary["detection_recall"] == 5 / 20
    assert [row["recall"] for row in mixed.rows("detection")] == ["0.25", "0.0"]


@pytest.mark.parametrize(
    ("changes", "time"),
    [
        ({"sumo.step": 1}, 40),
        thorough({"sumo.step": 1, "parameters.etsi": True}, 90),
        thorough({"v2x": {"loc_noise": 2, "yaw_noise": 0.05, "message_loss_rate": 0.3}}, 90),
    ],
)
def test_plausibility_believes_honest_traffic(simulate, changes, time):
    traffic = {"cars": {"per_hour": 1200, "application": "plausibility"}}
    usual = {"v2x": {}, "traffic": traffic, "pedestrians": {}, "warm_up": 0, "time": time}
    results = simulate("sharing", usual | changes)
    received = len(results.rows("packets", fate="delivered"))
    assert received > 5000 and len(load_run(results.folder).flags["sent"]) <= received / 1000


def test_a_wary_platoon_survives_the_lie_that_wrecks_another(simulate):
    wary = simulate("attack", {"time": 15})
    assert simulate("attack", {"time": 15, "platoons.p.application": "cacc"}).summary["collisions"]
    assert wary.summary["collisions"] == 0 and wary.summary["detection_precision"] == 1
    assert [event["vehicle"] for event in wary.events("fallback")] == ["p.3"]


def test_the_veremi_export(attacked):
    results = attacked({"kind": "position_offset", "size": 40}, {"packet_log": "content"})
    assert colossumo("export", results.folder, "--format=veremi").returncode == 0
    rows = json.loads((results.folder / "veremi/p.1.json").read_text())
    assert len(rows) == sum(len(results.events(kind)) for kind in TYPES)
    assert len({row["messageID"] for row in rows}) == len(rows)
    for row in rows:
        sent, sender, own = row["sendTime"] / 1e9, row["sender"], row["receiver"]
        x, y, _ = map(float, sender["pos"].split(","))
        assert row["attacker"] == (row["sender_id"] == "p.0" and sent > START)
        error = math.dist((x, y), (true_x(sent, int(row["sender_id"][-1])), -8))
        assert error == pytest.approx(40 if row["attacker"] else 0, abs=0.03)
        # The road lies between y = -9.6 and 0.
        edge = min(y + 9.6, -y)
        assert sender["distance_to_road_edge"] == pytest.approx(edge, abs=0.26)
        assert row["rcvTime"] - row["sendTime"] == 10_000_000
        assert own["pos"] == f"{true_x(sent + 0.01, 1):.3f},-8.000,0.0"
        assert (sender["spd"], sender["hed"], own["spd"], own["hed"]) == (20, 90, 20, 90)
    again = colossumo("export", results.folder, "--format=veremi")
    assert again.returncode == 2 and "never overwrites" in again.stderr


@pytest.mark.thorough
def test_the_veremi_export_says_what_it_needs(attacked):
    done = colossumo("export", attacked({"kind": "frozen"}).folder, "--format=veremi")
    assert done.returncode == 2 and "--set packet_log=content" in done.stderr
