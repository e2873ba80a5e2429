"""Forecasts and commands on signals that do not run a fixed cycle."""

from itertools import pairwise
from pathlib import Path

import pytest

import colossumo_ros as cs
from colossumo_ros.learning import SignalEnv
from random_roads.networks import Plan
from support import thorough, write

CASES = Path(__file__).parent / "cases"
WEST = "rrrgGgrrrgGgrrrr"


def spans(results, state):
    """Lists the start and the length of each time for which the signal showed this state."""
    rows = [(float(row["time"]) - 0.1, row["state"]) for row in results.rows("signals")]
    return [(round(a, 1), round(b - a, 1)) for (a, each), (b, _) in pairwise(rows) if each == state]


def test_an_actuated_signal_promises_only_what_comes_and_the_advice_does_no_harm(case):
    on, off = (case("spatem-actuated", {"v2x.message_loss_rate": rate}) for rate in (0, 1))
    came = spans(on, "rrGG")
    promised = {tuple(green) for event in on.events("promised") for green in event["greens"]}
    assert len(promised) > 10
    for start, end in promised:
        if end < sum(came[-1]):
            assert any(began <= start + 0.1 and end <= began + length for began, length in came)
    assert on.summary["time_loss"] == off.summary["time_loss"]


@pytest.mark.parametrize("kind", ["actuated", thorough("delay_based")])
def test_an_extension_adds_to_the_green_that_traffic_would_have_had(case, tmp_path, kind):
    program = (CASES / "extend-shortens/act.add.xml").read_text().replace("actuated", kind)
    changes = {"sumo.options": ["-a", str(write(tmp_path / "own.xml", program))], "time": 130}
    without = spans(case("extend-shortens", changes | {"parameters.after": 999}), WEST)
    start, length = max(without, key=lambda span: span[1])
    assert length > 10  # Its minDur is 5 s.
    with_it = spans(case("extend-shortens", changes | {"parameters.after": start}), WEST)
    assert dict(with_it)[start] == pytest.approx(length + 1)


def test_a_nema_signal_tells_its_lights_and_promises_nothing(case):
    results = case("nema-greens", {"time": 30})
    changed = max(float(row["time"]) for row in results.rows("signals")) - 0.1
    state = results.rows("signals")[-1]["state"]
    for told in results.events("link"):
        assert told["color"] == {"G": "green", "y": "yellow", "r": "red"}[state[told["link"]]]
        assert told["greens"] == ([[29.1, 29.1]] if told["color"] == "green" else [])
        assert told["elapsed"] == pytest.approx(told["time"] - changed)


def test_priority_on_a_nema_signal_is_refused_with_the_reason(case):
    changes = {"roadside.station.application": "priority_rsu", "time": 30}
    changes |= {"traffic.cars.application": "priority_car", "traffic.cars.per_hour": 2000}
    reasons = {event["reason"] for event in case("nema-greens", changes).events("command_rejected")}
    assert reasons and all(reason.endswith("that of c is NEMA") for reason in reasons)


def test_a_policy_on_a_nema_signal_is_refused_with_the_reason():
    scenario = CASES / "nema-greens/s.yaml"
    with pytest.raises(cs.RunError, match="is NEMA"), SignalEnv(scenario, "station") as env:
        env.reset()


def test_a_level_crossing_is_refused_with_the_reason(tmp_path):
    plan = Plan(13.9)
    plan.node("m", 0, 0, type="rail_crossing")
    for name, x, y in ("w", -99, 0), ("e", 99, 0), ("s", 0, -99), ("n", 0, 99):
        plan.node(name, x, y)
    for edge, allowed in ("wm", "passenger"), ("me", "passenger"), ("sm", "rail"), ("mn", "rail"):
        plan.edge(*edge, allow=allowed)
    station = {"position": {"x": 99, "y": 99}, "signal": "m"}
    with pytest.raises(cs.InputError, match="'m' is a railway's signal or crossing"):
        cs.run({"sumo": {"network": str(plan.build(tmp_path))}, "roadside": {"rsu": station}})
