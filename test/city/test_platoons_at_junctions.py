"""Two signals in a row, a short block apart, with programs that each test writes."""

import pytest

from random_roads.networks import Plan
from support import thorough, write

CROSS_STREET = 300, 303.2  # from and to which x its lane lies
EAST, NONE = "rG", "rr"  # the first letter is the cross street's


def street(folder, first, second, block, kind="traffic_light", limit=13.9):
    """Each program is its seconds of green for the street, and of red, in turn."""
    plan = Plan(limit)
    for name, x, y in [("a", 0, 0), ("d", 900, 0), ("s", 300, -200), ("n", 300, 200)]:
        plan.node(name, x, y)
    plan.node("t", 300 + block, -200)
    plan.node("u", 300 + block, 200)
    plan.node("b", 300, 0, type=kind)
    plan.node("c", 300 + block, 0, type="traffic_light")
    for start, end in "ab", "bc", "cd", "sb", "bn", "tc", "cu":
        plan.edge(start, end, priority=9 if start == "s" or end == "n" else 1)
    ways = [("ab", "bc"), ("bc", "cd"), ("sb", "bn"), ("tc", "cu")]
    plan.connections = [{"from": start, "to": end} for start, end in ways]
    programs = ""
    for signal, (green, red) in {"b": first, "c": second}.items():
        phases = [(green, EAST), (3, "ry"), (red, NONE), (500, EAST)][0 if green else 2 :]
        rows = "".join(f'<phase duration="{time}" state="{state}"/>' for time, state in phases)
        if signal == "c" or kind == "traffic_light":
            programs += f'<tlLogic id="{signal}" type="static" programID="own">{rows}</tlLogic>'
    write(folder / "lights.add.xml", f"<additional>{programs}</additional>")
    plan.build(folder)
    return write(
        folder / "street.yaml",
        """
        sumo: {network: net.xml, step: 0.1, options: [--additional-files, lights.add.xml]}
        time: 90
        platoons:
          p: {size: 6, speed: 13, position: 100, route: [ab, cd]}
        """,
    )


def views(results, car):
    return [event["members"] for event in results.events("formation", vehicle=car)]


@pytest.mark.parametrize("loss", [0, thorough(0.3)])
def test_a_light_splits_the_platoon_and_it_merges_at_the_next(simulate, tmp_path, loss):
    scenario = street(tmp_path, (15.5, 20), (0, 75), block=300)
    results = simulate(scenario, {"v2x.message_loss_rate": loss})
    (split,) = results.events("junction_split")
    cars = [f"p.{place}" for place in range(6)]
    place = cars.index(split["vehicle"])
    stopped = results.rows("vehicles", vehicle=split["vehicle"], time="30.0")[0]
    ahead = results.rows("vehicles", vehicle=cars[place - 1], time="30.0")[0]
    assert (stopped["edge"], float(stopped["speed"]), ahead["edge"]) == ("ab", 0, "bc")
    assert views(results, "p.0") == [cars, cars[:place], cars]
    assert views(results, "p.5") == [cars, cars[place:], cars]
    assert results.rows("vehicles", vehicle="p.5")[-1]["edge"] == "cd"
    assert results.summary["junction_splits"] == 1
    assert results.incidents.keys() <= {"separation"}


@pytest.mark.parametrize("green", [13.1, *map(thorough, (11.5, 11.9, 12.3, 12.7, 13.5))])
def test_nobody_is_caught_between_stopping_and_going(simulate, tmp_path, green):
    """Those who go on at yellow are slowed by a red light just beyond, and reach the line late."""
    scenario = street(tmp_path, (green, 30), (0, 60), block=25, limit=17)
    results = simulate(scenario, {"time": 22, "platoons.p.speed": 17, "platoons.p.position": 80})
    assert results.incidents == {}
    assert {float(row["speed"]) < 1.5 for row in results.rows("vehicles", time="22.0")} == {True}


def test_a_leader_stops_for_a_yellow_that_a_gentle_stop_would_overshoot(simulate, tmp_path):
    """At 17 m/s and 37 m from the line it needs 3.9 m/s^2, and its driver plans for 3."""
    scenario = street(tmp_path, (7, 30), (500, 1), block=300, limit=17)
    results = simulate(scenario, {"time": 15, "platoons.p.speed": 17, "platoons.p.position": 142})
    assert {row["edge"] for row in results.rows("vehicles")} == {"ab"}
    assert -4.6 < min(results.column("p.0", "acceleration")) < -3.7
    assert results.incidents == {}


def test_a_follower_gives_way_and_leads_the_rest(simulate, tmp_path):
    scenario = street(tmp_path, (0, 0), (500, 1), block=300, kind="priority")
    crossing = {"cross": {"route": ["sb", "bn"], "per_hour": 700}}
    results = simulate(scenario, {"traffic": crossing})
    splits = results.events("junction_split")
    assert {event["edge"] for event in splits} == {"ab"}
    assert all(views(results, e["vehicle"])[-1][0] <= e["vehicle"] for e in splits)
    assert results.summary["min_post_encroachment_time"] > 0.5
    assert results.incidents.keys() <= {"separation"}


@pytest.mark.parametrize("block", [35, *map(thorough, (20, 30, 40, 45))])
def test_a_queue_leaves_the_junction_behind_it_clear(simulate, tmp_path, block):
    """Six cars do not fit between the two junctions, and the second signal is red."""
    scenario = street(tmp_path, (500, 1), (0, 45), block)
    results = simulate(scenario, {"time": 70})
    waiting = results.rows("vehicles", time="44.0")
    inside = [
        row["vehicle"] for row in waiting if CROSS_STREET[0] < float(row["x"]) < CROSS_STREET[1] + 4
    ]
    assert (inside, {row["edge"] for row in waiting}) == ([], {"ab", "bc"})
    assert {row["edge"] for row in results.rows("vehicles", time="70.0")} == {"cd"}
    assert results.incidents == {}
