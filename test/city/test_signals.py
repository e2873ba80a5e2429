"""The bundled crossroads has a cycle of 25, 5, 3 and 2 s for each street, north to south first."""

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
