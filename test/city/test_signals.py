"""The bundled crossroads has a cycle of 25, 5, 3 and 2 s for each street, north to south first."""

import re
from itertools import pairwise

import pytest

import colossumo_ros as cs
from colossumo_ros import Application, InputError, RunError
from support import FREEWAY, ROOT, thorough, write

CROSSROADS = ROOT / "scenarios/crossroads.net.xml"
EASTBOUND = 10  # the link from the west, straight on
CLEARANCE = "is a yellow or a clearance"


def with_station(plan, time=75, network=CROSSROADS, step=0.1, signal="nearest"):
    """Runs a station that, at each time of the plan, calls that function with its signal."""

    class Station(Application):
        def on_start(self):
            for when, action in plan.items():
                self.after(when - self.now, lambda action=action: action(self.signal))

    station = {"position": {"x": 9, "y": 9}, "signal": signal, "application": Station}
    scenario = {"sumo": {"network": str(network), "step": step}, "time": time, "traffic": {}}
    return cs.run(scenario | {"platoons": {}, "roadside": {"rsu": station}})


def durations(run):
    return [round(later - time, 1) for time, later in pairwise(run.signals["time"])]


@pytest.fixture
def actuated(tmp_path):
    """With no traffic, each green ends at its 7 s."""
    text = CROSSROADS.read_text().replace('type="static"', 'type="actuated"')
    text = text.replace('duration="25"', 'duration="25" minDur="7" maxDur="40"')
    return write(tmp_path / "actuated.net.xml", text)


def test_a_station_reads_its_signal():
    seen = {}

    def read(signal):
        seen["timing"] = signal.id, signal.phase, signal.elapsed, signal.remaining
        seen["phases"] = [(phase.duration, phase.min_duration) for phase in signal.phases]
        seen["way"] = next(way for way in signal.approaches if way.link == EASTBOUND)
        seen["east"] = signal.color(EASTBOUND), signal.greens(EASTBOUND, 110)
        seen["south"] = signal.color(1), signal.greens(1, 70)

    with_station({10: read}, time=11)
    assert seen["timing"] == ("centre", 0, 10, 15)
    assert seen["phases"] == [(25, 5), (5, 5), (3, 3), (2, 2)] * 2
    way = seen["way"]
    assert (way.edge, way.lane, way.to_edge) == ("from_west", 1, "to_east")
    assert (way.x, way.y, way.yaw) == pytest.approx((-7.2, -1.6, 0))
    assert seen["east"] == ("red", [(35, 65), (105, 120)])
    assert seen["south"] == ("green", [(10, 30), (70, 80)])


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({10: lambda s: s.extend(4.5)}, [29.5, 5, 3, 2, 25]),
        ({10: lambda s: s.shorten(4), 12: lambda s: s.shorten(1)}, [20, 5, 3, 2, 25]),
        ({1: lambda s: s.shorten(100)}, [5, 5, 3, 2, 25]),
        ({9: lambda s: s.request(4)}, [9, 5, 3, 2, 25]),
        ({26: lambda s: s.request(0)}, [25, 5, 3, 2, 5, 5, 3, 2]),
        thorough({1: lambda s: s.request(4), 2: lambda s: s.request(None)}, [25, 5, 3]),
        thorough({1: lambda s: s.request(0)}, [25, 5, 3]),
        thorough({27: lambda s: s.extend(2)}, [25, 7, 3, 2]),
    ],
)
def test_a_station_changes_how_long_greens_last(plan, expected):
    assert durations(with_station(plan))[: len(expected)] == expected


@pytest.mark.parametrize("step", [0.1, thorough(1)])
def test_the_forecast_allows_for_a_request(step):
    told = []
    plan = {26: lambda s: s.request(0), 28: lambda s: told.extend(s.greens(1, 60))}
    run = with_station(plan, step=step)
    assert told == [(28, 30), (50, 80)]
    assert run.signals["time"][8] == 50 + step  # the first step that is driven under it


@pytest.mark.filterwarnings("ignore:.*was rejected")
def test_yellow_and_clearance_times_hold():
    plan = {26: lambda s: s.shorten(3), 31: lambda s: s.shorten(1), 32: lambda s: s.extend(1)}
    run = with_station(plan | {34: lambda s: s.extend(9)})
    assert durations(run)[:5] == [25, 5, 3, 2, 25]
    assert [CLEARANCE in details["reason"] for details in run.events["details"]] == [True] * 4


def test_an_actuated_signal_obeys_too(actuated):
    kinds = []
    plan = {1: lambda s: s.extend(10), 2: lambda s: kinds.append(s.fixed_time)}
    run = with_station(plan | {28: lambda s: s.request(0)}, network=actuated)
    assert (kinds, durations(run)[:12]) == ([False], [17, 5, 3, 2, *[7, 5, 3, 2] * 2])


def test_an_actuated_signal_gives_bounds_and_guesses_from_the_last_cycle(actuated):
    told = []

    def read(signal):
        lights = signal.forecast(EASTBOUND)[:2]
        told.append([(x.color, x.earliest_end, x.latest_end, x.likely_end) for x in lights])
        told.append(signal.greens(EASTBOUND))

    with_station({36: read, 46: read}, network=actuated, time=47)
    # The second cycle begins at 34 s. A green has 7 to 40 s, and 5 s more for cars alone.
    assert told[:2] == [[("red", 51, 84, 51), ("green", 63, 129, 63)], []]
    assert told[2:] == [[("red", 51, 51, 51), ("green", 63, 96, 63)], [(51, 63)]]


@pytest.mark.parametrize("yellows", [True, False])
def test_traffic_still_prolongs_a_green_that_was_requested(actuated, yellows):
    if not yellows:  # One green then follows the other directly.
        text = re.sub(r'<phase duration="[532]" .*', "", actuated.read_text())
        actuated.write_text(text)
    goal, flow = 4 if yellows else 1, {"route": ["from_west", "to_east"], "per_hour": 3000}
    station = {"position": {"x": 9, "y": 9}, "signal": "nearest"}
    scenario = {"sumo": {"network": str(actuated), "step": 0.5}, "traffic": {"cars": flow}}
    with cs.Simulation(scenario | {"roadside": {"rsu": station}}, time=100) as simulation:
        signal = simulation.signal("rsu")
        simulation.step(1)
        signal.extend(100)
        simulation.step(59)
        signal.request(goal)
        simulation.step(30)
        assert signal.phase == goal and signal.elapsed >= 20


@pytest.mark.filterwarnings("ignore:.*was rejected")
def test_a_command_between_two_steps_never_changes_the_next_phase():
    run = with_station({24.5: lambda s: s.extend(2), 27.5: lambda s: s.extend(9)}, step=1)
    assert durations(run)[:3] == [27, 5, 3]
    (details,) = run.events["details"]
    assert "phase 0 of centre ended before the command could act" in details["reason"]


def test_a_forecast_ends_where_a_timetable_changes_the_program(tmp_path):
    waut = '<WAUT id="w" startProg="0" refTime="10"><wautSwitch time="0:0:40" to="off"/></WAUT>'
    write(tmp_path / "waut.xml", f'<add>{waut}<wautJunction wautID="w" junctionID="centre"/></add>')
    outer = write(tmp_path / "outer.xml", '<add><include href="waut.xml"/></add>')
    with cs.Simulation("glosa", set={"sumo.options": ["-a", str(outer)], "traffic": {}}) as run:
        signal = run.signal("station")
        run.step(40)
        assert (signal.greens(EASTBOUND), signal.remaining) == ([(40, 50)], 10)
        assert signal.forecast(EASTBOUND)[-1].latest_end is None
        run.step(15)
        assert (signal.kind, signal.color(EASTBOUND), signal.elapsed) == ("off", "off", 5)
        assert signal.greens(EASTBOUND) == []
        with pytest.raises(ValueError, match="that of centre is off"):
            signal.request(4)


def test_a_station_follows_what_a_script_does_to_its_signal(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Script:
            def __init__(self, traci, *_):
                self.lights = traci.trafficlight

            def step(self, number):
                if number == 15:
                    (logic,) = self.lights.getAllProgramLogics("centre")
                    logic.phases[1].duration = 9
                    self.lights.setProgramLogic("centre", logic)
                if number == 25:
                    self.lights.setRedYellowGreenState("centre", "G" * 16)

        class Station(Application):
            def on_start(self):
                self.every(1, lambda: self.record("told", greens=self.signal.greens(1, 60)), 1)
    """
    mine = write(tmp_path / "mine.py", code)
    changes = {"script": f"{mine}:Script", "roadside.station.application": f"{mine}:Station"}
    told = simulate("glosa", changes | {"traffic": {}, "time": 3.5}).events("told")
    assert [event["greens"][0][1] for event in told] == [30, 34, told[2]["time"]]


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda s: s.request(8), "has the phases 0 to 7"),
        (lambda s: s.greens(-1), "has the links 0 to 15"),
        (lambda s: s.extend(float("nan")), "extend_phase"),
    ],
)
def test_a_bad_value_names_its_cause(action, words):
    with pytest.raises(RunError, match=words):
        with_station({1: action}, time=2)


def test_a_signal_that_is_not_there_is_refused():
    with pytest.raises(InputError, match=r"roadside\.rsu\.signal: no signal is named.*centre"):
        with_station({}, signal="center")
    with pytest.raises(InputError, match="the network has no traffic signal"):
        with_station({}, network=FREEWAY)
    with pytest.raises(RunError, match="rsu has no signal"):
        with_station({1: print}, signal=None)


def test_a_car_sees_the_light_and_knows_its_route():
    car = {"size": 1, "speed": 10, "position": 292.8, "route": ["from_west", "to_east"]}
    scenario = {"sumo": {"network": str(CROSSROADS), "step": 0.1}, "platoons": {"p": car}}
    with cs.Simulation(scenario) as simulation:
        simulation.step()
        vehicle, seen = simulation.vehicle("p.0"), []
        assert (vehicle.route, vehicle.road.speed_limit) == (("from_west", "to_east"), 13.89)
        while light := vehicle.signal:
            assert light.distance == pytest.approx(-7.2 - vehicle.state.x, abs=1e-3)
            assert (light.id, light.link) == ("centre", EASTBOUND)
            seen.append((light.color, simulation.time))
            simulation.step()
        firsts = dict(reversed(seen))
        assert firsts == {None: 0.1, "red": pytest.approx(10.1, abs=0.11), "green": 35.1}
        simulation.step(5)
        assert vehicle.route == ("to_east",)


def test_a_new_route_has_another_light_and_a_loop_shows_one_lap():
    car = {"size": 1, "speed": 10, "route": ["from_west", "to_east"]}
    with cs.Simulation({"sumo": {"network": str(CROSSROADS)}, "platoons": {"p": car}}) as run:
        run.step()
        vehicle = run.vehicle("p.0")
        assert vehicle.signal.link == EASTBOUND
        vehicle.set_route(["to_north"])
        assert (vehicle.route, vehicle.signal.link) == (("from_west", "to_north"), EASTBOUND + 1)
    with cs.Simulation(ROOT / "test/faults/cases/one-edge-loop/s.yaml") as run:
        run.step()
        lap = run.vehicle(run.vehicles[0]).route
        assert len(lap) == len(set(lap)) > 1
