import json
import queue
import sys
from pathlib import Path

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from colossumo_ros.cli.main import main
from colossumo_ros.colosseum.rehearsal.mosquitto import (
    find_mosquitto,
    free_port,
    is_listening,
    local_broker,
)
from support import Results, colossumo, write

FLAGS = ["--config=road.sumo.cfg", "--scenario=stage.Convoy", "--params=params.json", "--no-ros"]
needs_mosquitto = pytest.mark.skipif(not find_mosquitto(), reason="needs mosquitto")


@pytest.fixture
def command(folders, monkeypatch, capsys):
    """Runs ColosSUMO's command line in this process, and draws no report."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("colossumo_ros.cli.main.interrupt_on_signals", lambda: None)

    def command(*flags, status=0):
        folder = next(folders)
        ours = ["--no-report", f"--out={folder}"]
        ended = main([*FLAGS, "--test", f"--port={free_port()}", *ours, *flags])
        results = Results(folder, ended, *capsys.readouterr())
        assert ended == status, results.stderr
        return results

    yield command
    sys.modules.pop("threaded", None)


def test_cacc_runs_for_a_minute_between_the_two_speeds(command):
    results = command("--application=cacc")
    summary, speeds = results.summary, results.column("p.0", "speed")
    assert (summary["simulated_time"], summary["repeatable"]) == (60, True)
    assert speeds[98::100] == pytest.approx([25, 15] * 3, abs=0.2)
    assert 0.02 < summary["max_gap_error"] < 0.5
    assert summary["packets_sent"] == 3 * 600  # and none from the car outside the formation
    assert summary["formations"]["p.2"] == ["p.0", "p.1", "p.2"]


def test_set_changes_the_time_as_it_does_for_run(command):
    assert command("--application=cacc", "--set=time=2").summary["simulated_time"] == 2


def test_loss_lasts_as_long_as_asked_and_follows_the_seed(command, parameters):
    def packets(seed):
        parameters(loss_rate=0.3, disable_loss_rate_after=4, beacon_interval="0.05", seed=seed)
        return command("--application=cacc", "--time=6").rows("packets")

    first = packets(0)
    lost = [float(row["sent"]) for row in first if row["fate"] == "loss"]
    assert len(lost) == pytest.approx(0.3 * 3 * 80, rel=0.3)
    assert 3.7 < max(lost) < 4
    assert len(first) == 3 * 120
    assert packets(0) == first != packets(1)


def test_followers_close_up_after_the_loss_ends(command, parameters):
    parameters(loss_rate=1, disable_loss_rate_after=6)
    results = command("--application=cacc", "--time=45")
    gaps = results.column("p.1", "gap")
    assert (results.summary["fallbacks"], results.summary["collisions"]) == (2, 0)
    assert max(gaps) > 15
    assert gaps[-1] == pytest.approx(7, abs=1)


def test_a_users_own_application_runs_in_every_vehicle(command, parameters):
    source = """
        from colossumo_ros import Application

        class Mine(Application):
            def on_start(self):
                self.record("told", value=self.parameters["mine"])
    """
    write(Path("mine.py"), source)
    parameters(mine=7)
    told = command("--application=mine.py:Mine", "--time=1").events("told")
    assert {row["vehicle"]: row["value"] for row in told} == dict.fromkeys(
        ["p.0", "p.1", "p.2", "stranger"], 7
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"ncars": 3,}', f"line 1 column {12 if sys.version_info >= (3, 13) else 13}"),
        ("[1]", "must hold a JSON object"),
        ('{"seed": 1, "seed": 2}', "'seed' is given twice"),
        ('{"speed": NaN}', "NaN is not a number"),
        ('{"loss_rate": 30}', "loss_rate"),
    ],
)
def test_bad_parameters_are_refused(command, text, message):
    Path("params.json").write_text(text)
    results = command("--application=cacc", status=2)
    assert message in results.stderr
    assert not results.folder.exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--application=threaded.Quite"], "did you mean 'Quiet'"),
        (["--application=threaded.Quiet", "--pace=0"], "--pace must be 1"),
        (["--application=threaded.Quiet", "--set=v2x.time_delay=1"], "v2x has no effect"),
        (["--application=cacc", "--scenario=scenario.Scenario"], "cacc needs a --scenario"),
        ([], "No module named 'application'"),
    ],
)
def test_bad_flags_are_refused(command, flags, message):
    assert message in command(*flags, status=2).stderr


@needs_mosquitto
def test_their_applications_get_a_broker_and_feed_the_platoon(parameters):
    port, given = free_port(), parameters()
    flags = ["--application=threaded.Beaconing", "--test", "--port", port, "--time", 2]
    done = colossumo(*FLAGS[:3], *flags, "--out", "out", "--no-report")
    assert done.returncode == 0, done.stderr
    assert "starts its own" in done.stderr
    assert not is_listening(port)
    story = json.loads(Path("logs/p.1.json").read_text())
    assert story["life"] == ["constructed", "started", "stopped"]
    assert json.loads(story["arguments"].pop(5)).items() >= given.items()
    assert story["arguments"] == ["p.1", "127.0.0.1", port, "p.1", 1, True, None]
    results = Results(Path("out"))
    assert results.column("p.2", "front_age")
    assert results.column("p.2", "leader_age")
    assert results.summary["repeatable"] is False
    assert results.summary["real_time_factor"] < 1.1


@needs_mosquitto
def test_a_failing_thread_fails_the_run_on_the_users_broker(command):
    with local_broker() as broker:
        results = command("--application=threaded.Failing", f"--port={broker.port}", status=1)
    assert "starts its own" not in results.stderr
    assert results.summary["status"] == "failed"
    assert "an application failed" in results.summary["error"]


@needs_mosquitto
def test_too_few_nodes_are_refused(command):
    assert "too few" in command("--application=threaded.Quiet", "--nodes=2", status=2).stderr


@needs_mosquitto
def test_without_test_the_testbed_is_told_in_colossumos_dialect(start):
    updates = queue.Queue()
    with local_broker() as broker:
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, message: updates.put(message.payload)
        client.connect(broker.host, broker.port)
        client.subscribe("sumo/update")
        client.loop_start()
        process = start(*FLAGS, "--application=on_nodes.Only", "--port", broker.port)
        first = json.loads(updates.get(timeout=100))
        client.publish("colosseum/update", '{"type": "stop_simulation", "content": {}}')
        assert process.wait(100) == 0
        client.disconnect()
    assert first["type"] == "MQTTUpdate"
    new = [each["content"] for each in first["messages"] if each["type"] == "new_vehicle"]
    assert [each["application"] for each in new] == ["on_nodes.Only"] * 4
    assert json.loads(new[0]["parameters"])["ncars"] == 3
