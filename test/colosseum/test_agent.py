"""`colossumo node`, against the relay. With --thorough, the agents run on Python 3.10."""

import json
import re
import socket
import subprocess
import sys
import time

import pytest

from colossumo_ros.colosseum.relay.agents import SILENT_AFTER
from plain_mqtt import message
from support import FREEWAY, ROOT, colossumo, write

pytestmark = pytest.mark.xdist_group("python310")

CHAT = """
    import statistics
    from colossumo_ros import Application

    class Chat(Application):
        def on_start(self):
            self.heard = 0
            self.record("began", at=self.now, noise=self.noise())
            self.every(0.01, lambda: self.v2x.broadcast("chat", {"said": [self.vehicle.id]}))

        def noise(self):
            return statistics.stdev(self.v2x.reported_state().x for _ in range(400))

        def on_message(self, message):
            self.heard += 1
            if self.heard == 1:
                self.record("heard", content=message.content, age=self.now - message.timestamp)

        def on_stop(self):
            self.metric("heard", self.heard)
"""


@pytest.fixture
def chat(tmp_path):
    write(tmp_path / "chat.py", CHAT)
    return {"platoons.p.size": 2, "platoons.p.application": "chat.py:Chat"}


def with_prelude(folder, code):
    """A folder that has Python run this first, if it is on its path."""
    folder.mkdir()
    write(folder / "sitecustomize.py", code)
    return folder


@pytest.mark.thorough
def test_impairments_apply_and_delays_allow_for_a_wrong_clock(
    client, relayed, node, chat, flags, tmp_path
):
    ahead = with_prelude(
        tmp_path / "site", "import time; now = time.time; time.time = lambda: now() + 40"
    )
    node("--colosseumid", 0, "--application", "chat.py")  # before the run
    radio = {"message_loss_rate": 0.3, "time_delay": 0.3, "outages": [{"start": 1, "end": 1.5}]}
    run = relayed("freeway", chat | {"time": 3, "v2x": radio | {"loc_noise": 2}})
    node(
        "--colosseumid", 1, "--application", "chat.py:Chat", path=[ahead]
    )  # after its announcement
    run.wait_for_agents(2)

    doctor = colossumo("doctor", *flags, "--nodes", 3)
    offsets = re.findall(
        r"^\d +in a run +127\S+ +(\S+) ms .* 1 of 1 .*cacc \w{8}, chat", doctor.stdout, re.M
    )
    assert [float(offset) for offset in offsets] == pytest.approx([0, 40_000], abs=100), (
        doctor.stdout
    )
    assert (doctor.returncode, re.findall("problem: (.*);", doctor.stdout)) == (
        1,
        ["no agent was heard on node 2"],
    )

    client.signal("start")
    results = run.finish()
    summary = results.summary
    assert summary["colosseum"]["clock_offsets"] == pytest.approx({"0": 0, "1": 40}, abs=0.1)
    assert [event["at"] for event in results.events("began")] == [0.01, 0.01]
    assert [event["noise"] for event in results.events("began")] == pytest.approx([2, 2], rel=0.15)
    first = results.events("heard", vehicle="p.1")[0]
    assert first["content"] == {"said": ["p.0"]} and first["age"] > 0.2
    assert summary["metrics"]["heard"] > 10  # from on_stop
    for receiver in ("p.0", "p.1"):
        rows = results.rows("packets", receiver=receiver, fate="delivered")
        delays = sorted(float(row["received"]) - float(row["sent"]) for row in rows)
        assert 0.2999 < delays[len(delays) // 2] < 0.5
    rows = results.rows("packets")
    assert {row["fate"] == "outage" for row in rows if 1 <= float(row["sent"]) < 1.5} == {True}
    fates = [row["fate"] for row in rows if not 1 <= float(row["sent"]) < 1.5]
    assert fates.count("loss") / len(fates) == pytest.approx(0.3, abs=0.15)


def test_a_late_agent_runs_and_a_dead_one_is_named(client, relayed, node, chat):
    run = relayed("freeway", chat)
    first = node("--colosseumid", 0, "--application", "chat.py")
    run.wait_for_agents(1)
    client.signal("start")
    client.wait_for_time(0.6)
    node("--colosseumid", 1, "--application", "chat.py")
    run.wait_until(lambda: any("late" in text for text in run.run.simulation.log.summary.warnings))
    client.wait_for_time(run.run.simulation.time + 0.2)
    first.kill()
    killed_at = run.run.simulation.time
    run.wait_until(lambda: run.relay.agents.silent)
    client.signal("stop")
    results = run.finish("stopped")
    assert "p.0" in results.summary["colosseum"]["silent"]
    text = f"node 0, which runs p.0, has been silent for {SILENT_AFTER:g} s"
    assert any(text in warning for warning in results.summary["warnings"])
    (began,) = results.events("began", vehicle="p.1")
    assert began["at"] >= 0.6
    # What p.1 did not hear while it had no application is not loss; what nobody heard since is.
    assert (
        min(float(row["sent"]) for row in results.rows("packets", fate="loss")) >= began["at"] - 0.2
    )
    assert {
        row["fate"] for row in results.rows("packets") if float(row["sent"]) > killed_at + 1
    } == {"loss"}


def test_a_node_is_reused_for_the_next_vehicle(client, relayed, node, chat, tmp_path):
    flow = {"per_hour": 3600, "application": "chat.py:Chat", "route": ["short"]}
    net = FREEWAY.read_text().replace("50000", "30").replace("freeway", "short")
    write(tmp_path / "short.net.xml", net)
    scenario = write(
        tmp_path / "s.yaml",
        json.dumps({"sumo": {"network": "short.net.xml", "step": 0.1}, "traffic": {"f": flow}}),
    )
    agent = node("--colosseumid", 0, "--application", "chat.py")
    run = relayed(scenario, {"time": 1000}, pace=4, nodes=1)
    run.wait_until(lambda: run.relay.agents.remotes)
    client.signal("start")
    left = (line for line in agent.stderr if "has left" in line)
    assert len({next(left), next(left), next(left)}) == 3
    client.signal("stop")
    results = run.finish("stopped")
    assert len({event["vehicle"] for event in results.events("began")}) >= 2
    assert {event["node"] for event in results.events("node")} == {0}


@pytest.mark.parametrize("key", ["application", "controller"])
def test_a_name_off_the_wire_is_not_loaded(relayed, node, tmp_path, key):
    code = """
        import sys
        from colossumo_ros import Application, Controller
        if "node" in sys.argv:
            open("loaded", "w").close()
        class A(Application): pass
        class C(Controller):
            def acceleration(self, *_): return 0
    """
    write(tmp_path / "mine.py", code)
    run = relayed("freeway", {f"platoons.p.{key}": f"mine.{key[0].upper()}"})
    node("--colosseumid", 1)
    error = run.finish("failed").summary["error"]
    assert re.fullmatch(rf"node 1: it may not load 'mine\.\w', .* --{key}", error)
    assert not (tmp_path / "loaded").exists()


def test_an_applications_error_fails_the_run(client, relayed, node, chat, tmp_path):
    write(tmp_path / "chat.py", CHAT.replace("self.heard = 0", "self.after(0.3, lambda: 1 / 0)"))
    run = relayed("freeway", chat)
    node("--colosseumid", 0, "--application", "chat.py")
    run.wait_for_agents(1)
    client.signal("start")
    summary = run.finish("failed").summary
    assert re.match(
        r"node 0: the application of p.0 failed(.|\n)*ZeroDivisionError", summary["error"]
    )


def test_launcher_flags_and_beacons_both_ways(client, relayed, node):
    """The test is ColosSUMO's application in p.0 and p.2, with our cacc between them."""
    with socket.socket(type=socket.SOCK_DGRAM) as theirs:
        theirs.bind(("127.0.0.1", 0))
        theirs.settimeout(60)
        run = relayed(
            "freeway", {"platoons.p": {"size": 3, "speed": 20, "application": "their.App"}}
        )
        address = f"127.0.0.1:{theirs.getsockname()[1]}"
        launcher = [
            "--sumoid",
            "p.1",
            "--application",
            "cacc",
            "--params",
            '{"beacon_interval": 0.05}',
        ]
        agent = node(*launcher, "--addresses", address)
        run.wait_for_agents(1)
        client.signal("start")
        copies = []
        while len(copies) < 2:
            datagram, ours = theirs.recvfrom(2014)
            beacon = json.loads(datagram)
            if beacon["type"] == "vehicle_data" and beacon["content"]["recipient"] == "p.2":
                copies.append(beacon["content"])
        assert (copies[0]["sender"], copies[0]["speed"]) == ("p.1", pytest.approx(20))
        assert copies[0]["ts"] == pytest.approx(time.time(), abs=60)
        assert copies[1]["seqn"] == copies[0]["seqn"] + 1
        for noise in (b"{", b"\xff" * 60_000, b'{"type": "packet", "content": {}}'):
            theirs.sendto(noise, ours)
        client.publish("state/@p.1", b'{"type": "state", "content": {"step": -1}}')
        data = json.loads(client.call("p.0", "ccvd")["response"])["content"] | {"sender": "p.0"}
        for recipient, number in (("p.2", 1), ("p.1", 2)):
            sent = data | {"recipient": recipient, "seqn": number, "ts": time.time()}
            theirs.sendto(json.dumps(message("vehicle_data", **sent)).encode(), ours)
        for wrong in ({"sender": "stranger"}, {"time": 1000}):
            theirs.sendto(json.dumps(message("vehicle_data", **sent | wrong)).encode(), ours)
        fed = run.run.simulation.view.cars["p.1"].control
        run.wait_until(lambda: fed.leader_fed == data["time"])
        run.wait_until(lambda: run.relay.agents.remotes["@p.1"].dropped == 6)
    client.signal("stop")
    results = run.finish("stopped")
    assert agent.wait(30) == 0  # it ends with its vehicle
    assert len(results.rows("packets", sender="p.0", receiver="p.1")) == 1
    assert results.summary["colosseum"]["dropped"] == {"at nodes": 6}


def test_an_agent_needs_only_the_node_requirements(client, relayed, flags, tmp_path):
    """In a Python that has those packages and no others: no ROS, no SUMO, no YAML."""
    import msgspec
    import numpy as np
    import paho

    import colossumo_ros

    listed = re.findall(r"^([a-z]+)", (ROOT / "requirements/node.in").read_text(), re.M)
    assert listed == ["msgspec", "paho", "numpy"]
    site = tmp_path / "site"
    site.mkdir()
    for package in (msgspec, np, paho, colossumo_ros):
        (site / package.__name__).symlink_to(package.__path__[0])
    run = relayed("freeway", {"time": 0.5, "platoons.p.size": 1})
    command = [sys.executable, "-S", "-P", "-m", "colossumo_ros", "node", *map(str, flags)]
    command += ["--sumoid", "p.0", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env={"PYTHONPATH": str(site)}) as agent:
        try:
            run.wait_for_agents(1)
            client.signal("start")
            assert run.finish().summary["packets_sent"] >= 1
            assert agent.wait(30) == 0
        finally:
            agent.kill()
