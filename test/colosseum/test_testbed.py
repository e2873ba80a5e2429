"""`colossumo testbed`, as a user runs it."""

import re
import signal
import socket
from collections import Counter

import psutil
import pytest

from colossumo_ros.colosseum.rehearsal.mosquitto import free_port
from colossumo_ros.report.comparison import Comparison
from plain_mqtt import PlainClient
from support import FREEWAY, Results, colossumo, wait_until, write


@pytest.fixture
def rehearse(folders):
    def rehearse(*arguments):
        folder = next(folders)
        done = colossumo("testbed", *arguments, "--no-ros", "--no-report", "--out", folder)
        assert done.returncode == 0, done.stderr
        assert re.search(r"checked \d{3,} messages against the protocol: 0 broke", done.stderr)
        return Results(folder)

    return rehearse


def test_cacc_holds_the_sine_platoon(rehearse):
    results = rehearse("sine", "--time", 7, "--set", "platoons.p.leader.start=0")
    summary = results.summary
    assert summary["max_gap_error"] < 1
    assert max(results.column("p.7", "speed")) - min(results.column("p.7", "speed")) > 2
    assert (summary["delivery_ratio"], summary["repeatable"]) == (1, False)
    assert len(results.events("node_started")) == 8


@pytest.mark.thorough
def test_trucks_agree_on_their_brakes_over_real_packets(rehearse):
    stop = "platoons.p.leader={profile: brake, start: 2}"
    results = rehearse("trucks", "--time", 6, "--set", stop, "--set", "platoons.p.spacing=10")
    assert min(results.column("p.0", "acceleration")) == pytest.approx(-0.9 * 4, abs=0.05)
    assert results.summary["min_gap"] > 7
    assert float(results.rows("trips", vehicle="lone.0")[0]["fuel"]) == pytest.approx(
        0.04, rel=0.03
    )


@pytest.mark.thorough
def test_a_replay_gives_the_rehearsals_delivery_and_delay(rehearse, simulate):
    changes = {"time": 6, "v2x.message_loss_rate": 0.2, "v2x.time_delay": 0.05}
    first = rehearse("freeway", *[f"--set={key}={value}" for key, value in changes.items()])
    again = simulate("freeway", changes | {"v2x.model": "trace", "v2x.trace": str(first.folder)})
    ratio, delay = first.summary["delivery_ratio"], first.summary["delay_p50"]
    assert ratio == pytest.approx(0.8, abs=0.07)
    assert again.summary["delivery_ratio"] == pytest.approx(ratio, abs=0.01)
    assert again.summary["delay_p50"] == pytest.approx(delay, abs=0.0101)  # a step
    assert sum("not added again" in text for text in again.summary["warnings"]) == 2
    settings = Comparison([first.folder, again.folder]).settings()
    assert settings["ran in"] == ["rehearsal", "simulation"]


@pytest.mark.thorough
def test_cars_that_enter_later_start_on_time_and_fill_delivery_csv(rehearse, tmp_path):
    code = """
        import time
        from colossumo_ros import Application

        time.sleep(2)  # as a large library takes to load

        class Hello(Application):
            def on_start(self):
                self.record("began", at=self.now)
                self.every(0.1, lambda: self.v2x.broadcast("hello", None))

            def on_message(self, message):
                pass
    """
    write(tmp_path / "hello.py", code)
    cars = [
        f'<vehicle id="{name}" depart="{depart}" departPos="{place}" departSpeed="0">'
        f'<route edges="freeway"/><stop lane="freeway_0" endPos="{place}" duration="99"/></vehicle>'
        for name, depart, place in [("a", 0, 10), ("b", 1, 110), ("c", 1, 360)]
    ]
    write(tmp_path / "r.rou.xml", f"<routes>{''.join(cars)}</routes>")
    files = f'<net-file value="{FREEWAY}"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = "{sumo: {config: c.sumocfg, step: 0.05}, equipped: {application: hello.py}}"
    write(tmp_path / "s.yaml", scenario)
    results = rehearse("s.yaml", "--time", 3, "--set", "v2x.message_loss_rate=0.3")

    entered = {event["vehicle"]: event["time"] for event in results.events("node")}
    late = [event["at"] - entered[event["vehicle"]] for event in results.events("began")]
    assert len(late) == 3 and max(late) < 2  # the least that loading it would have taken
    distances = {"ab": "100", "bc": "250", "ac": "350"}
    attempted, received = Counter(), Counter()
    for row in results.rows("packets"):
        distance = distances["".join(sorted(row["sender"] + row["receiver"]))]
        attempted[distance] += 1
        received[distance] += row["fate"] == "delivered"
    table = {
        r["distance"]: (int(r["attempted"]), int(r["received"])) for r in results.rows("delivery")
    }
    assert table == {key: (attempted[key], received[key]) for key in distances.values()}
    assert 0 < received.total() < attempted.total()


@pytest.mark.thorough
def test_a_join_completes(rehearse):
    results = rehearse("join", "--time", 7, "--set", "maneuvers.0.time=0.5")
    assert results.events("maneuver_completed", vehicle="joiner.0")
    members = ["p.0", "p.1", "p.2", "p.3", "joiner.0"]
    assert results.summary["formations"] == dict.fromkeys(members, members)


@pytest.mark.thorough
def test_a_station_has_a_node_and_sensors_work_there(rehearse, simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Look(Application):
            def on_start(self):
                seen = [(car.id, round(car.x, 1)) for car in self.vehicle.detections]
                self.record("saw", cars=seen)
                self.v2x.listen("hello")
                self.v2x.send("rsu" if self.vehicle.id == "p.0" else "p.0", "hello", None)

            def on_message(self, message):
                self.record("greeted", by=message.sender_id)
    """
    write(tmp_path / "look.py", code)
    # Its addresses are the reservation's, and a rehearsal must do without them.
    write(tmp_path / "n.yaml", "[{id: 7, address: 127.0.0.9, vehicle: rsu}, {id: 8}, {id: 9}]")
    changes = {
        "time": 1,
        "platoons.p": {"size": 2, "speed": 20, "application": "look.py:Look"},
        "roadside": {"rsu": {"position": {"x": 10, "y": 10}, "application": "look.py:Look"}},
    }
    sets = [f"--set={key}={value}" for key, value in changes.items()]
    results, lock_step = (
        rehearse("freeway", "--nodes", "n.yaml", *sets),
        simulate("freeway", changes),
    )

    def told(results, event, key):
        return sorted((each["vehicle"], each[key]) for each in results.events(event))

    assert told(results, "node", "node") == [("p.0", 8), ("p.1", 9), ("rsu", 7)]
    assert [len(cars) for _, cars in told(results, "saw", "cars")] == [1, 1, 2]
    assert told(results, "saw", "cars") == told(lock_step, "saw", "cars")
    assert told(results, "greeted", "by") == [("p.0", "p.1"), ("p.0", "rsu"), ("rsu", "p.0")]


@pytest.mark.thorough
def test_with_no_scenario_it_serves_runs_and_reports_a_bad_message(start, run):
    port = free_port()
    testbed = start("testbed", "--port", port)
    assert f"--broker 127.0.0.1 --port {port}" in testbed.stdout.readline()
    flags = ["--broker", "127.0.0.1", "--port", port]
    small = [
        "--time",
        0.5,
        "--set",
        "platoons.p.size=2",
        "--set",
        "platoons.p.controller=python_path",
    ]
    assert run("freeway", "--no-ros", *flags, *small).summary["colosseum"]["calls"] > 10
    doctor = colossumo("doctor", *flags)
    assert (doctor.returncode, doctor.stdout.count(" ready ")) == (0, 2), doctor.stdout
    client = PlainClient(port)
    client.publish("apicall/p.0", b"{")
    assert "found a fault in a message on 'apicall/p.0'" in testbed.stderr.readline()
    client.close()
    family = psutil.Process(testbed.pid).children()
    testbed.send_signal(signal.SIGINT)
    # They are the broker, the shell that would remove its folder, two agents and two spares.
    assert (testbed.wait(30), len(family)) == (1, 6)
    assert not any(child.is_running() for child in family)


def test_killing_a_rehearsal_leaves_no_process(start):
    testbed = start("testbed", "freeway", "--no-ros", "--set", "platoons.p.size=1")
    next(line for line in testbed.stderr if "started" in line)
    family = psutil.Process(testbed.pid).children(recursive=True)
    assert "mosquitto" in [child.name() for child in family]
    testbed.kill()

    def alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(alive, family)), 20)


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = colossumo("testbed", "freeway", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is in use; choose another with --port" in done.stderr
