"""Equipped cars of a flow or of a config form platoons as they drive."""

import pytest

from random_roads import networks
from support import ROOT, thorough, write

ROAD = ROOT / "scenarios/country_road.net.xml"


def column_of(simulate, tmp_path, routes, network=ROAD, kind="", status="completed", **changes):
    """A config's cars a, b, c and so on, 2 s apart, each on its route."""
    cars = [
        f'<vehicle id="{name}" type="own" depart="{2 * place}" departSpeed="max">{route}</vehicle>'
        for place, (name, route) in enumerate(zip("abcdefgh", routes, strict=False))
    ]
    own = f'<vType id="own" maxSpeed="18" speedDev="0" sigma="0" {kind}/>'
    write(tmp_path / "r.xml", f"<routes>{own}{''.join(cars)}</routes>")
    files = f'<net-file value="{network}"/><route-files value="r.xml"/><step-length value="0.1"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    file = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\nequipped: {application: cacc}")
    return simulate(file, {"time": 60, **changes}, status)


def platoons(results):
    return sorted({"".join(cars) for cars in results.summary["formations"].values()})


STRAIGHT = '<route edges="road"/>'


@pytest.mark.parametrize(
    ("changes", "formed", "gap"),
    [
        ({}, ["abcde"], 2 + 0.5 * 18),
        ({"equipped.platooning": {"controller": "path", "spacing": 6}}, ["abcde"], 6),
        thorough({"v2x.message_loss_rate": 0.1}, ["abcde"], 2 + 0.5 * 18),
    ],
)
def test_neighbours_join_and_close_up(simulate, tmp_path, changes, formed, gap):
    results = column_of(simulate, tmp_path, [STRAIGHT] * 5, **changes)
    assert (platoons(results), results.incidents) == (formed, {})
    assert [results.column(car, "gap")[-1] for car in "bcde"] == pytest.approx([gap] * 4, abs=0.3)
    assert min(float(row["acceleration"]) for row in results.rows("vehicles")) > -2.5


def test_a_platoon_keeps_to_its_size_limit(simulate, tmp_path):
    limit = {"equipped.platooning": {"max_size": 3}}
    results = column_of(simulate, tmp_path, [STRAIGHT] * 7, **limit)
    assert max(len(event["members"]) for event in results.events("formation")) == 3
    assert "".join(platoons(results)) == "abcdefg"


def test_without_packets_nobody_joins_and_everyone_drives_as_before(simulate, tmp_path):
    deaf = column_of(simulate, tmp_path, [STRAIGHT] * 3, **{"v2x.message_loss_rate": 1})
    plain = column_of(simulate, tmp_path, [STRAIGHT] * 3, **{"equipped.share": 0})
    assert platoons(deaf) == ["a", "b", "c"]
    assert deaf.summary["trajectory_sha256"] == plain.summary["trajectory_sha256"]


def test_after_a_lasting_silence_each_is_back_with_its_own_driver(simulate, tmp_path):
    silence = {"v2x.outages": [{"start": 25, "end": 999}], "time": 70}
    results = column_of(simulate, tmp_path, [STRAIGHT] * 3, kind='tau="1.6"', **silence)
    assert ["a", "b", "c"] in [event["members"] for event in results.events("formation")]
    assert (platoons(results), results.incidents) == (["a", "b", "c"], {})
    last = results.rows("vehicles")[-3:]
    assert [row["controller"] for row in last] == ["driver"] * 3
    assert [float(row["gap"]) for row in last[1:]] == pytest.approx([2.5 + 1.6 * 18] * 2, abs=0.5)


@pytest.mark.parametrize("lanes", [1, thorough(2)])
def test_a_car_leaves_for_its_exit_and_the_rest_close_up(simulate, tmp_path, lanes):
    plan = networks.Plan(20)
    for name, x, y in ("a", 0, 0), ("b", 700, 0), ("c", 2500, 0), ("x", 1000, -80):
        plan.node(name, x, y)
    plan.edge("a", "b", lanes), plan.edge("b", "c", lanes), plan.edge("b", "x", speed=14)
    on, off = '<route edges="ab bc"/>', '<route edges="ab bx"/>'
    results = column_of(simulate, tmp_path, [on, on, off, on], plan.build(tmp_path), time=100)
    assert results.incidents == {}
    assert results.rows("vehicles", vehicle="c")[-1]["edge"] == "bx"
    assert platoons(results) == ["abd"]
    with_c = [e["time"] for e in results.events("formation") if {"c"} < set(e["members"])]
    on_ab = [float(row["time"]) for row in results.rows("vehicles", vehicle="c", edge="ab")]
    assert max(with_c) < max(on_ab) - 5


def test_a_bus_with_a_stop_is_left_to_its_driver(simulate, tmp_path):
    bus = STRAIGHT + '<stop lane="road_0" endPos="600" duration="5"/>'
    results = column_of(simulate, tmp_path, [STRAIGHT, bus], time=50)
    assert min(results.column("b", "speed")) == 0
    assert {row["controller"] for row in results.rows("vehicles", vehicle="b")} == {"driver"}
    assert [text[:22] for text in results.summary["warnings"]] == ["b will join no platoon"]


@pytest.mark.thorough
def test_platoons_get_more_cars_through_roadworks(simulate):
    changes = {"v2x.message_loss_rate": 0.1, "time": 100, "packet_log": "none"}
    none, every = (simulate("mixed_traffic", changes | {"traffic.cars.share": s}) for s in (0, 1))
    # An IDM driver at 5.56 m/s keeps at least 2 m and 1 s, and Ploeg 2 m and 0.5 s.
    assert 900 < none.summary["throughput"] < 3600 * 5.56 / (4 + 2 + 1 * 5.56)
    assert 1700 < every.summary["throughput"] < 3600 * 5.56 / (4 + 2 + 0.5 * 5.56)
    assert none.incidents == every.incidents == {}


def test_a_follower_that_cannot_keep_up_has_all_of_its_gap_error(simulate, tmp_path):
    kinds = '<vType id="quick" accel="2.5" {0}/><vType id="weak" accel="0.4" {0}/>'
    cars = (
        '<vehicle id="a" type="quick" depart="0" departPos="40" departSpeed="max">{0}</vehicle>'
        '<vehicle id="b" type="weak" depart="0" departPos="20" departSpeed="max">{0}</vehicle>'
    )
    routes = kinds.format('maxSpeed="18" speedDev="0" sigma="0"') + cars.format(STRAIGHT)
    write(tmp_path / "r.xml", f"<routes>{routes}</routes>")
    steps = '<step time="0" speed="8"/><step time="25" speed="18"/>'
    sign = f'<variableSpeedSign id="limit" lanes="road_0">{steps}</variableSpeedSign>'
    write(tmp_path / "a.xml", f"<additional>{sign}</additional>")
    files = f'<net-file value="{ROAD}"/><route-files value="r.xml"/><step-length value="0.1"/>'
    files += '<additional-files value="a.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    file = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\nequipped: {application: cacc}")
    results = simulate(file, {"time": 60})
    rows = results.rows("vehicles", vehicle="b", controller="ploeg")
    behind = max(
        float(row["gap"]) - 2 - 0.5 * float(row["speed"]) for row in rows if float(row["time"]) > 25
    )
    assert behind > 20
    assert results.summary["max_gap_error"] == pytest.approx(behind, abs=0.5)


def test_a_follower_that_parts_above_its_top_speed_eases_down_to_it(simulate, tmp_path):
    plan = networks.Plan(30)
    for name, x, y in ("a", 0, 0), ("b", 900, 0), ("c", 1500, 0), ("d", 1500, -100):
        plan.node(name, x, y)
    plan.edge("a", "b"), plan.edge("b", "c"), plan.edge("b", "d")
    cars = [
        f'<vType id="{name}" maxSpeed="{top}" speedDev="0" sigma="0"/>'
        f'<vehicle id="{name}" type="{name}" depart="0" departPos="{at}" departSpeed="max">'
        f'<route edges="ab {onto}"/></vehicle>'
        for name, top, at, onto in [("a", 18, 50, "bc"), ("b", 16, 20, "bd")]
    ]
    write(tmp_path / "r.xml", f"<routes>{''.join(cars)}</routes>")
    files = f'<net-file value="{plan.build(tmp_path)}"/><route-files value="r.xml"/>'
    files += '<step-length value="0.1"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    file = write(tmp_path / "s.yaml", "sumo: {config: c.sumocfg}\nequipped: {application: cacc}")
    results = simulate(file, {"time": 70})
    speeds = results.column("b", "speed")
    assert (max(speeds) > 17.9, speeds[-1]) == (True, 16)
    assert results.summary["hard_brakings"] == 0
