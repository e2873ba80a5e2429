"""Signals and people, as another node sees them."""

import json

from colossumo_msgs.msg import Fleet, Signals
from visualization_msgs.msg import Marker, MarkerArray


def test_a_node_sees_the_signal_and_the_people_and_asks_for_a_phase(probe, paused):
    signals, fleets = probe.collect(Signals, "signals"), probe.collect(Fleet, "fleet")
    pictures = probe.collect(MarkerArray, "markers")
    paused({"pedestrians.walkers.per_hour": 7200, "traffic": {}}, scenario="priority")
    probe.step_until(lambda: signals and fleets and "walkers.0" in fleets[-1].id, steps=2)
    first = signals[0]
    assert (first.id, first.state, list(first.phase)) == (["centre"], ["gGgrrrgGgrrrrGrG"], [0])
    assert first.remaining[0] == round(25 - first.time, 3)
    assert json.loads(probe.api("walkers.0", "state").result)["edge"] == "from_west"

    def drawn():
        return {each.ns for each in pictures[-1].markers if each.action == Marker.ADD}

    probe.until(lambda: pictures and {"people", "heads", "signals"} <= drawn())
    assert "not a roadside station" in probe.api("walkers.0", "extend_phase", 1).error
    assert probe.api("station", "request_phase", 4).success
    assert json.loads(probe.api("station", "signal").result)["requested"] == 4
    probe.step_until(lambda: signals[-1].phase[0] == 4)
    assert signals[-1].time < 30
