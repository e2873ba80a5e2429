"""The CPM's rules and the awareness ratio, against values worked out by hand."""

import json
from itertools import pairwise

import pytest

from colossumo_ros import Detection, load_run
from colossumo_ros.its import sizes
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.figures import awareness
from colossumo_ros.sensing.sensor import fuse
from support import write

STEADY = """
    from colossumo_ros import Application

    class App(Application):
        def on_start(self):
            self.vehicle.set_acceleration(0)
            if self.vehicle.id in self.parameters["sharers"]:
                self.v2x.start_sharing()
                self.every(0.1, self.look)

        def look(self):
            known = {car.id: [car.time, car.measured, car.x] for car in self.v2x.fuse_detections()}
            self.record("known", **known)
"""


@pytest.fixture
def share(simulate, tmp_path):
    """Runs four cars in one lane, 42 m apart, of which each sees only those next to it."""

    def share(sharers, speed=20, **changes):
        cars = {"size": 4, "speed": speed, "position": 500, "spacing": 38}
        cars["application"] = str(write(tmp_path / "app.py", STEADY))
        usual = {"sumo.step": 0.1, "time": 7, "platoons.p": cars, "packet_log": "content"}
        return simulate("freeway", usual | {"parameters": {"sharers": sharers}} | changes)

    return share


def shared(results, sender, receiver):
    rows = results.rows("packets", type="detections", sender=sender, receiver=receiver)
    return [
        (float(row["sent"]), int(row["size"]), [d["id"] for d in objects["detections"]])
        for row in rows
        for objects in [json.loads(row["content"])]
    ]


def intervals(messages, name):
    times = [sent for sent, _, names in messages if name in names]
    return {round(later - earlier, 3) for earlier, later in pairwise(times)}


@pytest.mark.parametrize("step", [0.1, 1])
@pytest.mark.parametrize(("km_h", "interval"), [(0, 1), (50, 0.3), (100, 0.2)])
def test_an_object_goes_once_it_has_moved_4_m_or_waited_1_s(share, km_h, interval, step):
    messages = shared(share(["p.1", "p.3"], km_h / 3.6, **{"sumo.step": step}), "p.1", "p.3")
    assert intervals(messages, "p.0") == intervals(messages, "p.2") == {interval}
    # With 44 bytes of headers, a CPM takes 81 with no object and 137 with two.
    assert {(len(names), size) for _, size, names in messages} <= {(0, 81), (2, 137)}


def test_people_go_together_twice_a_second(simulate):
    walkers = {"per_hour": 1800, "route": [{"x": -30, "y": -4}, {"x": 4, "y": 30}]}
    stations = {
        n: {"position": {"x": -20, "y": y}, "application": "sharing"}
        for n, y in [("a", 4), ("b", 400)]
    }
    changes = {"traffic": {}, "pedestrians.walkers": walkers, "roadside": stations, "v2x": {}}
    results = simulate("sharing", changes | {"time": 12, "warm_up": 0, "packet_log": "content"})
    messages = [each for each in shared(results, "a", "b") if each[2]]
    for (before, _, old), (sent, _, new) in pairwise(messages):
        assert round(sent - before, 3) == 0.5 or (sent - before < 0.5 and set(new) - set(old))
    assert len(messages[-1][2]) > 2
    # A station that sees nobody still sends once a second.
    assert [(round(t, 3), size) for t, size, _ in shared(results, "b", "a")[:2]] == [
        (0.1, 81),
        (1.1, 81),
    ]


def test_an_object_is_kept_between_messages_with_its_time_of_measurement(share):
    looks = share(["p.1", "p.3"]).events("known", vehicle="p.3")[1:]
    for look in looks:
        time, _, x = look["p.0"]
        assert (time, x) == pytest.approx((look["time"], 500 + 20 * (look["time"] - 0.1)))
        assert look["p.2"][1] == look["time"]
    assert {round(look["time"] - look["p.0"][1], 3) for look in looks} == {0.1, 0.2, 0.3}


def test_a_fused_object_does_not_outrank_a_newer_measurement():
    old, new = Detection("a", 1, 0, 0, 0, 10, 4, 2), Detection("a", 2, 5, 0, 0, 0, 4, 2)
    (predicted,) = fuse([old], 3)
    assert (predicted.x, predicted.time, predicted.measured) == (20, 3, 1)
    assert [(car.x, car.measured) for car in fuse([predicted, new], 3)] == [(5, 2)]


# p.0 and p.1 share. Of their six pairs, they see three, and p.1 tells p.0 of p.2.
@pytest.mark.parametrize(
    ("changes", "ratio"),
    [
        ({}, 4 / 6),
        ({"v2x.message_loss_rate": 1}, 3 / 6),
        ({"awareness.range": 100}, 4 / 5),
        ({"awareness.max_age": 0.05}, 3 / 6),
        ({"awareness.max_age": 0.15}, (3 + 1 / 3) / 6),  # p.2 is reported at every third check
        ({"sensor.range": 10}, 2 / 6),  # They know only each other, from their messages.
    ],
)
def test_the_awareness_ratio(share, changes, ratio):
    results = share(["p.0", "p.1"], warm_up=0.7, **changes)
    assert results.summary["awareness_ratio"] == pytest.approx(ratio, abs=1e-6)
    if not changes:  # Nine reports of each car, at distances of 42, 84 and 126 m.
        rows = (results.folder / "awareness.csv").read_text().split()[1:]
        assert rows == ["45.0,27,27,27", "85.0,18,9,0", "125.0,9,0,0"]


def test_a_place_that_is_too_far_off_is_not_known(share):
    # With an error of 2 m on each axis, one of under 2 m has the chance 1 - exp(-1/2).
    changes = {"sensor.position_noise": 2, "awareness.range": 50, "time": 150}
    results = share(["p.1"], packet_log="none", **changes)
    assert results.summary["awareness_ratio"] == pytest.approx(0.393, abs=0.06)


def test_a_sharers_own_error_moves_what_it_shares(share):
    results = share(["p.0", "p.1"], warm_up=0.7, **{"v2x.loc_noise": 500})
    assert results.summary["awareness_ratio"] == 0.5  # as with no radio


@pytest.mark.parametrize("step", [0.1, 0.5, 1, 2])
def test_the_step_does_not_lower_awareness(simulate, step):
    """Every car shares, on a channel that loses nothing, so all but a newcomer are known."""
    cars = {"per_hour": 900, "application": "sharing"}
    changes = {"traffic.cars": cars, "pedestrians": {}, "v2x": {}, "sumo.step": step}
    results = simulate("sharing", changes | {"time": 50, "warm_up": 20, "packet_log": "none"})
    assert results.summary["awareness_ratio"] > 0.97


def test_a_ghost_is_one_more_neighbour(share, tmp_path):
    looker = """
        from colossumo_ros import Application

        class App(Application):
            def on_start(self):
                self.vehicle.set_acceleration(0)
                self.its.start_cams()
                self.its.listen("cam")

            def on_stop(self):
                cars = self.v2x.search()
                self.record("heard", **{name: cars[name]["position"]["x"] for name in cars})
    """
    changes = {"platoons.p.application": str(write(tmp_path / "look.py", looker))}
    changes |= {
        "platoons.p.size": 2,
        "attacks.g": {"kind": "ghosts", "size": 1, "vehicles": ["p.0"]},
    }
    (heard,) = share([], speed=0, **changes).events("heard", vehicle="p.1")
    places = [x for name, x in heard.items() if name.startswith("p.0")]
    assert places == pytest.approx([500, 506], abs=0.02)


def test_congestion_control_and_signatures(share):
    slow = {"loads": [0.5], "intervals": [0.5, 0.5], "short_airtime": 0}
    radio = {"model": "80211p", "level": "packet", "signature_overhead": True}
    radio |= {"congestion_control": "reactive", "reactive": slow}
    messages = shared(share(["p.1", "p.2"], v2x=radio), "p.1", "p.2")
    assert intervals(messages[1:], "p.0") == {0.5}
    assert [size - 137 for _, size, _ in messages[-4:]].count(sizes.WITH_CERTIFICATE) == 2
    assert {size - 137 for _, size, _ in messages} == {sizes.WITH_CERTIFICATE, sizes.WITH_DIGEST}


def test_the_report_plots_awareness_against_distance(share):
    figure, _ = awareness(Digest(load_run(share(["p.0", "p.1"], warm_up=0.7).folder)))
    known, seen = (line.get_xydata().tolist() for line in figure.axes[0].lines)
    assert (known, seen) == ([[45, 1], [85, 0.5], [125, 0]], [[45, 1], [85, 0], [125, 0]])
