"""What an application reads in a step, and what a host lets go of."""

import subprocess
import sys

from support import ROOT, write

SWINGING = {"platoons.p.size": 3, "platoons.p.leader.start": 0, "time": 2}
READER = """
    from colossumo_ros import load_application

    class Reader(load_application("cacc")):
        def on_message(self, message):
            super().on_message(message)
            state, told = self.vehicle.state, self.v2x.reported_state()
            command, lags = state.controller_acceleration, state.acceleration
            self.record("read", command=command, told=told.controller_acceleration, lags=lags)

    class Timed(Reader):
        def on_start(self):
            super().on_start()
            self.every(0.01, lambda: None)
"""
COUNTER = """
    import weakref
    from colossumo_ros import Application

    alive = weakref.WeakSet()

    class Counter(Application):
        def on_start(self):
            alive.add(self)
            self.every(1, self.on_stop)
            self.record("alive", count=len(alive))
"""


def test_a_command_that_is_read_with_a_packet_is_the_one_that_a_timer_would_have_found(
    simulate, tmp_path
):
    file = write(tmp_path / "reader.py", READER)
    asked, given = (
        simulate("sine", SWINGING | {"platoons.p.application": f"{file}:{name}"}).events("read")
        for name in ("Reader", "Timed")
    )
    assert asked == given and len(asked) == 60
    assert all(row["command"] == row["told"] for row in asked)
    assert max(abs(row["command"] - row["lags"]) for row in asked) > 0.1


def test_a_host_frees_the_applications_of_cars_that_have_left(simulate, tmp_path):
    flow = {"per_hour": 900, "application": f"{write(tmp_path / 'counter.py', COUNTER)}:Counter"}
    road = {"network": str(ROOT / "scenarios/country_road.net.xml"), "step": 0.5}
    results = simulate(
        "freeway", {"sumo": road, "platoons": {}, "traffic.cars": flow, "time": 1000}
    )
    counts = [event["count"] for event in results.events("alive")]
    assert len(counts) > 200 and max(counts) < 100


def test_a_plain_run_loads_no_library_of_a_feature_that_it_does_not_use(tmp_path):
    code = "import sys; from colossumo_ros.cli.main import main; main(); print(*sys.modules)"
    words = ["run", "freeway", "--time", "1", "--no-ros", "--no-report", "--out", tmp_path / "out"]
    said = subprocess.check_output([sys.executable, "-c", code, *words], text=True, timeout=120)
    unused = {"numba", "scipy", "matplotlib", "pandas", "paho", "pycrate_core", "rclpy", "pooch"}
    assert "libsumo" in said.split() and unused.isdisjoint(said.split())


def test_a_read_outside_a_cars_own_callbacks_gives_its_latest_step(simulate, tmp_path):
    code = """
        from colossumo_ros import Application, load_application

        cars = {}

        class Seen(load_application("cacc")):
            def on_start(self):
                super().on_start()
                cars[self.vehicle.id] = self.vehicle

            def on_message(self, message):
                super().on_message(message)
                state = self.vehicle.state
                self.record("own", at=self.now, command=state.controller_acceleration)

        class Oracle(Application):
            def on_start(self):
                self.every(0.1, self.look, offset=0.05)

            def look(self):
                state, seen = cars["p.2"].state, len(cars["p.2"].detections)
                self.record("seen", at=state.time, command=state.controller_acceleration, seen=seen)
    """
    file = write(tmp_path / "oracle.py", code)
    station = {"position": {"x": 0, "y": 9}, "application": f"{file}:Oracle"}
    changes = {"platoons.p.application": f"{file}:Seen", "roadside.oracle": station}
    results = simulate("sine", SWINGING | changes)
    own = {(r["at"], r["command"]) for r in results.events("own") if r["vehicle"] == "p.2"}
    seen = results.events("seen")
    assert [(row["at"], row["command"]) for row in seen] == sorted(own) and len(own) == 20
    assert {row["seen"] for row in seen} == {1}


def test_a_platoon_car_sees_a_variable_speed_sign_change(simulate, tmp_path):
    sign = """
        <additional><variableSpeedSign id="sign" lanes="freeway_0">
            <step time="0" speed="30"/><step time="1" speed="20"/>
        </variableSpeedSign></additional>
    """
    code = """
        from colossumo_ros import Application

        class Looker(Application):
            def on_start(self):
                self.every(1, lambda: self.record("limit", v=self.vehicle.road.speed_limit), 0.5)
    """
    changes = {"platoons.p.size": 1, "platoons.p.speed": 15, "time": 2}
    changes["platoons.p.application"] = str(write(tmp_path / "looker.py", code))
    changes["sumo.options"] = ["--additional-files", str(write(tmp_path / "sign.add.xml", sign))]
    assert [row["v"] for row in simulate("freeway", changes).events("limit")] == [30, 20]
