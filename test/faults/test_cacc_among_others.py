"""What applications see and set, and cacc beside other people's code."""

import pytest

from colossumo_ros.core.errors import InputError
from support import FREEWAY, Results, colossumo, needs_ros, write

TRANSPORTS = ["--no-ros", pytest.param("--hosts=1", marks=needs_ros)]


def test_on_stop_sees_the_last_state(case):
    results = case("state-at-stop")
    xs = results.column("p.0", "x")
    assert results.summary["metrics"]["distance"] == pytest.approx(xs[-1] - xs[0])
    assert results.summary["metrics"]["distance"] == pytest.approx(500, abs=2.5)  # less one step


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_on_stop_sees_where_a_car_left_the_road(run, request, transport):
    cases = request.path.parent / "cases"
    changes = ["--set", f"platoons.p.application={cases}/state-at-stop/app.py"]
    results = run(cases / "route-end/s.yaml", *changes, "--set", "platoons.p.size=1", transport)
    driven = 200 - results.column("p.0", "x")[0] + 0.9  # its first row is 0.09 s after its entry
    assert results.summary["metrics"]["distance"] == pytest.approx(driven, abs=0.2)


def test_cacc_keeps_what_a_subclass_has_set(case):
    results = case("subclass")
    assert results.events("fallback", vehicle="p.2")
    assert results.rows("vehicles", vehicle="p.2")[-1]["controller"] == "ploeg"
    assert results.summary["metrics"]["heard"] == 3


def test_cacc_ignores_a_packet_of_another_form(case):
    heard, alone = case("foreign-packet"), case("foreign-packet", {"roadside": {}})
    assert heard.rows("packets", sender="r", fate="delivered")
    assert heard.summary["trajectory_sha256"] == alone.summary["trajectory_sha256"]


@pytest.mark.parametrize("scenario", ["join", "hazard", "on_ramp", "perception"])
def test_no_bundled_application_is_upset_by_a_stranger(simulate, tmp_path, scenario):
    write(
        tmp_path / "stranger.py",
        """
        from colossumo_ros import Application

        TYPES = '''beacon maneuver_request maneuver_reply platoon_missing platoon_command
            platoon_status coordinated_maneuver emergency merge_slot merge_request position
            platoon_open detections'''.split()
        CONTENTS = [{}, {"hello": 1}, {"kind": "join", "id": 3}, {"time": "soon", "position": 4}]

        class Stranger(Application):
            def on_start(self):
                self.every(1, self.babble)

            def babble(self):
                for name in TYPES:
                    for content in CONTENTS:
                        self.v2x.broadcast(name, content)
        """,
    )
    plain = simulate(scenario, {"time": 15})
    first = plain.rows("vehicles")[0]
    station = {"position": {key: float(first[key]) for key in "xy"}, "application": "stranger.py"}
    stations = plain.run["scenario"]["roadside"] | {"stranger": station}
    heard = simulate(scenario, {"time": 15, "roadside": stations})
    assert heard.rows("packets", sender="stranger", fate="delivered")
    assert heard.summary["trajectory_sha256"] == plain.summary["trajectory_sha256"]


def test_cacc_in_a_configs_cars_is_refused_with_the_way_to_a_platoon(case):
    with pytest.raises(InputError, match="To make a platoon, add one under `platoons`"):
        case("config-platoon")


def test_a_subclass_of_cacc_forms_platoons_in_a_flow_too(simulate, tmp_path):
    write(
        tmp_path / "mine.py",
        """
        from colossumo_ros import load_application

        class Mine(load_application("cacc")):
            pass
        """,
    )
    file = write(tmp_path / "s.yaml", f"sumo: {{network: {FREEWAY}}}\ntraffic: {{t: {{}}}}")
    flow = {"application": "mine.py", "per_hour": 1800, "route": ["freeway"], "lane": 0}
    results = simulate(file, {"traffic.t": flow, "sumo.step": 0.1, "time": 20})
    assert max(len(event["members"]) for event in results.events("formation")) > 1


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("when", ["os.chdir('/')", "pass"])
@pytest.mark.thorough
def test_an_application_may_change_the_working_folder(tmp_path, transport, when):
    write(
        tmp_path / "wanderer.py",
        f"""
        import os
        from colossumo_ros import Application

        {when}

        class Wanderer(Application):
            def on_start(self):
                os.chdir("/")
        """,
    )
    flags = ["--set", "platoons.p.application=wanderer.py", "--time", 1, "--out", "here"]
    done = colossumo("run", "freeway", *flags, transport)
    assert done.returncode == 0, done.stderr
    assert Results(tmp_path / "here").summary["status"] == "completed"
    assert (tmp_path / "here/report.html").exists()
