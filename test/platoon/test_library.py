"""The pieces of cacc that a subclass replaces. The first three tests run the manual's own files."""

import ast
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest

import colossumo_ros as cs
from benchmarks.maneuver_study import faults
from colossumo_ros import platooning
from colossumo_ros.platooning import ASK, Cacc, Fallback, Join, Law, Maneuver, Phase
from colossumo_ros.vehicle.vehicle import Vehicle
from manual import blocks
from support import ROOT, Results, colossumo, thorough, write

COARSE = {"sumo.step": 0.05}
# All that the library imports beyond the public names: constants, types and pure functions.
PLAIN_VALUES = {
    "LAWS",
    *("CLOCK_ERROR", "CRUISE_MARGIN", "DEFAULT_HEADWAY", "DRIVER_BRAKING", "HARDEST_FOR_RED"),
    *("IN_SUMO", "LANE_WIDTH", "STANDSTILL_GAP", "Id", "Number", "is_listable", "spacing_law"),
}


def from_the_manual(name):
    page = (ROOT / "docs/platoons.md").read_text(encoding="utf-8")
    (text,) = [text for _, text in blocks(page) if text.startswith(f"# {name}\n")]
    return {"platoons.p.application": str(write(Path(name).resolve(), text))}


@pytest.fixture
def run_class(folders):
    def run_class(scenario, application, changes, key="platoons.p.application"):
        folder = next(folders)
        cs.run(scenario, set=COARSE | {key: application} | changes, out=folder)
        return Results(folder)

    return run_class


def test_a_graded_fallback_keeps_shorter_gaps_and_counts_as_ours(simulate):
    changes = COARSE | {"v2x.message_loss_rate": 0.4, "time": 40}
    plain = simulate("freeway", changes)
    graded = simulate("freeway", changes | from_the_manual("graded.py"))
    used = Counter(row["controller"] for row in graded.rows("vehicles", vehicle="p.1"))
    assert used["ploeg"] > used["acc"] > 0
    assert graded.column("p.1", "gap")[-1] == pytest.approx(2 + 0.6 * 27.78, abs=2)
    assert fmean(graded.column("p.1", "gap")) < 0.8 * fmean(plain.column("p.1", "gap"))
    assert graded.summary["fallbacks"] == len(graded.events("fallback")) >= 3
    assert "fallback" in graded.summary["limits"]
    assert graded.incidents == {}


@pytest.mark.parametrize("key", ["platoons.p.application", "platoons.p.cars.2.application"])
def test_a_new_manoeuvre_is_scheduled_and_reported(simulate, key):
    (file,) = from_the_manual("courteous.py").values()
    order = {"time": 1, "kind": "make_room", "vehicle": "p.2", "parameters": {"seconds": 5}}
    results = simulate("freeway", COARSE | {key: file, "maneuvers": [order]})
    (completed,) = results.events("maneuver_completed", vehicle="p.2")
    rows = results.rows("vehicles", vehicle="p.2")
    opened = next(float(row["time"]) for row in rows if float(row["gap"]) > 0.75 * 35)
    assert (completed["kind"], completed["time"]) == ("make_room", pytest.approx(opened + 5, abs=1))
    assert max(results.column("p.1", "gap")) < 5.1
    assert results.column("p.2", "gap")[-1] == pytest.approx(5, abs=0.5)
    assert faults(results) == []


@pytest.mark.parametrize(("size", "platoon"), [(4, "p"), (4, None), (3, "p")])
def test_a_leader_refuses_a_join(simulate, size, platoon):
    changes = {"platoons.p.size": size, "maneuvers.0.platoon": platoon, "traffic": {}, "time": 25}
    results = simulate("join", COARSE | changes | from_the_manual("picky.py"))
    assert len(results.summary["formations"]["p.0"]) == 4
    aborts = [(event["reason"], event["time"]) for event in results.events("maneuver_aborted")]
    at = pytest.approx(2.2 if platoon else 4.3, abs=0.15)  # offers are collected for 2 s
    assert aborts == ([("the leader refused", at)] if size == 4 else [])


@pytest.mark.thorough
def test_a_leader_refuses_a_join_on_testbed_nodes(tmp_path):
    (file,) = from_the_manual("picky.py").values()
    flags = ["--set", f"platoons.p.application={file}", "--set", "maneuvers.0.time=0.5"]
    done = colossumo("testbed", "join", *flags, "--time=3", "--no-ros", "--no-report", "--out=out")
    assert done.returncode == 0, done.stderr
    (event,) = Results(tmp_path / "out").events("maneuver_aborted")
    assert (event["vehicle"], event["reason"]) == ("joiner.0", "the leader refused")


class Closed(Cacc):
    def accept_request(self, sender, kind):
        self.record("asked", sender=sender, kind=kind)
        return False


def test_a_refusal_keeps_out_cars_that_form_platoons_as_they_drive(run_class):
    changes = {"traffic.cars.share": 1, "time": 15, "warm_up": 0, "sumo.step": 0.1}
    results = run_class("mixed_traffic", Closed, changes, "traffic.cars.application")
    assert {event["kind"] for event in results.events("asked")} == {"join"}
    assert {len(event["members"]) for event in results.events("formation")} == {1}


def test_a_refusal_keeps_out_a_car_that_asks_through_the_v2x_manager(run_class):
    class Asker(cs.Application):
        def on_start(self):
            self.v2x.join_platoon("p")

    changes = {"platoons.joiner.application": Asker, "maneuvers": [], "time": 1}
    assert len(run_class("join", Cacc, changes).summary["formations"]["p.0"]) == 5
    assert len(run_class("join", Closed, changes).summary["formations"]["p.0"]) == 4


def test_a_beacon_that_is_not_believed_is_not_fed_and_counts_as_silence(run_class):
    class Sceptic(Cacc):
        def make_beacon(self):
            lies = self.vehicle.id == "p.2" and self.now > 2
            return super().make_beacon() | ({"speed": 60, "signed": False} if lies else {})

        def accept_beacon(self, sender, beacon):
            return beacon.get("signed", True)

    results = run_class("freeway", Sceptic, {"time": 5})
    (event,) = results.events("fallback")
    assert (event["vehicle"], event["reason"]) == ("p.3", "silence")
    assert event["time"] == pytest.approx(2.45, abs=0.11)
    assert max(results.column("p.3", "speed")) < 27.8


@pytest.mark.parametrize(
    ("law", "gaps"),
    [
        (Law("path", spacing=9), (8.5, 9.5)),
        thorough(Law("acc", 1.5), (31, 33)),
        thorough(Law("driver"), (22.5, 100)),  # it keeps at least 2.5 m and 1 s
    ],
)
def test_a_fallback_chooses_its_fault_its_law_and_its_proof(run_class, law, gaps):
    class Timed(Fallback):
        def fault(self):
            return "tunnel" if 1 < self.application.now < 50 else None

        def law(self):
            return law

        def proof(self):
            return 1

    changes = {"platoons.p.size": 2, "platoons.p.speed": 20, "time": 90, "sumo.step": 0.1}
    results = run_class("freeway", type("Own", (Cacc,), {"fallback": Timed}), changes)
    assert [event["reason"] for event in results.events("fallback")] == ["tunnel"]
    assert results.events("recovered")[0]["time"] == pytest.approx(51, abs=0.2)
    (during,) = results.rows("vehicles", vehicle="p.1", time="50.0")
    assert during["controller"] == law.controller
    assert gaps[0] < float(during["gap"]) < gaps[1]
    assert results.column("p.1", "gap")[-1] == pytest.approx(5, abs=0.5)


def test_a_phase_that_times_out_is_undone_before_the_abort(run_class):
    class Stuck(Maneuver):
        phases = (ASK, Phase("wait", 2, begin=lambda m: m.application.record("began")))

        def undo(self):
            return Phase("rest", until=lambda m: m.waited >= 1)

    own = type("Own", (Cacc,), {"maneuvers": {"stuck": Stuck}})
    orders = [{"time": 0, "kind": "stuck", "vehicle": car} for car in ("p.0", "p.1")]
    results = run_class("freeway", own, {"maneuvers": orders, "time": 8})
    began, aborted = results.events("began"), results.events("maneuver_aborted")
    assert [event["reason"] for event in aborted] == ["'wait' took too long"] * 2
    assert aborted[0]["time"] - began[0]["time"] == pytest.approx(3.1, abs=0.11)
    assert began[1]["time"] > aborted[0]["time"]  # one manoeuvre at a time


def test_a_bundled_manoeuvre_can_be_replaced(run_class):
    class Late(Join):
        phases = (Phase("dither", until=lambda m: m.waited > 10), *Join.phases)

    own = type("Own", (Cacc,), {"maneuvers": {"join": Late}})
    results = run_class("join", own, {"traffic": {}, "time": 40}, "platoons.joiner.application")
    assert results.events("maneuver_completed")[0]["duration"] > 10
    assert results.summary["formations"]["p.0"][-1] == "joiner.0"


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"fallback": False}, "must be a subclass of Fallback"),
        ({"maneuvers": {"swap": Maneuver}}, "must be a subclass of Maneuver, with phases"),
    ],
)
def test_a_piece_of_the_wrong_kind_is_named(run_class, members, complaint):
    with pytest.raises(cs.RunError, match=complaint):
        run_class("freeway", type("Own", (Cacc,), members), {"time": 1})


@pytest.mark.filterwarnings("ignore:.*was never fed any")
@pytest.mark.parametrize(("delay", "fallbacks"), [(0.5, 0), (2.5, 3)])
def test_a_fallbacks_own_limit_decides_which_beacons_are_too_old(run_class, delay, fallbacks):
    patient = type("Own", (Cacc,), {"fallback": type("Patient", (Fallback,), {"limit": 2.0})})
    results = run_class("freeway", patient, COARSE | {"time": 5, "v2x.time_delay": delay})
    assert results.summary["fallbacks"] == fallbacks


def test_the_cars_behind_follow_one_that_a_subclass_gives_a_wide_spacing(run_class):
    class Wide(Cacc):
        def on_start(self):
            super().on_start()
            if self.vehicle.id == "p.1":
                self.after(2, lambda: self.vehicle.set_spacing(45))

    results = run_class("freeway", Wide, COARSE | {"time": 50})
    assert results.summary["min_gap"] > 4
    assert results.column("p.1", "gap")[-1] == pytest.approx(45, abs=0.5)


def test_every_mate_is_heard_only_while_the_controller_reads_them(run_class, monkeypatch):
    fed = []
    reads = property(lambda car: car.id == "p.1" and car.state.time < 1)
    monkeypatch.setattr(Vehicle, "reads_mates", reads)
    monkeypatch.setattr(Vehicle, "feed_mate", lambda car, *data: fed.append((car.id, *data)))
    results = run_class("freeway", Cacc, {"time": 2})
    assert Counter((car, sender) for car, sender, _ in fed) == {
        ("p.1", sender): 10 for sender in ("p.0", "p.2", "p.3")
    }
    assert len(results.rows("packets", type="beacon", sender="p.3")) <= 11


def test_the_library_uses_only_what_any_application_can():
    assert cs.load_application("cacc") is Cacc
    for file in Path(platooning.__file__).parent.glob("*.py"):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        for node in attributes:
            if node.attr.startswith("_") and not node.attr.endswith("__"):
                # `d` is the driver itself, in its table of states.
                assert ast.unparse(node.value) in ("self", "d"), (file.name, node.lineno)
                assert node.attr != "_context", (file.name, node.lineno)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                assert not any("colossumo_ros" in alias.name for alias in node.names), file.name
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("colossumo_ros"):
                names = {alias.name for alias in node.names}
                own = node.module.startswith(platooning.__name__)
                assert own or names <= {*cs.__all__, *PLAIN_VALUES}, (file.name, names)
