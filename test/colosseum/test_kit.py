"""`colossumo kit`, and its jobs in a stand-in for a reservation."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from scipy.io import loadmat

from colosseum.reservation import KIT, reservation
from colosseum.study import PRODUCT, SCENARIO, write_study
from colossumo_ros.cli.main import main
from colossumo_ros.colosseum.kit.writing import KitWriter
from colossumo_ros.scenario.provenance import versions
from support import ROOT, Results, colossumo, wait_until, write

pytestmark = pytest.mark.xdist_group("python310")

NODES = """
    - {id: 11, address: 10.9.0.1}
    - {id: 5, agent: false}
    - {id: 12, vehicle: p.0}
"""
# Node 12 learns its address only as its radio starts. A line in radio.conf can replace it.
RADIO = """
    echo "$1 $NODE_ID" >>"$LOGS/calls"
    [ "$1" = start ] || exit 0
    ip address replace "10.9.0.$RF_NODE_ID/24" dev tr0 && ip link set tr0 up
    [ -n "$RADIO_ADDRESS" ] || echo "${MINE:-10.9.0.$RF_NODE_ID}" >"$ADDRESS_FILE"
"""


@pytest.fixture(scope="module")
def kit(tmp_path_factory, found_python310):
    """Its study is gone by the time that it runs."""
    if not found_python310:
        pytest.skip("needs python3.10 on x86-64")
    folder = tmp_path_factory.mktemp("laptop")
    study = write_study(folder / "my project")
    write(study / "nodes.yaml", NODES)
    (study / "radio.sh").write_bytes(RADIO.replace("\n", "\r\n").encode())
    flags = ["--nodes", "nodes.yaml", "--radio", "radio.sh", "--out", folder / "kit"]
    cache = {"XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "cache")}
    done = colossumo("kit", SCENARIO, *flags, cwd=study, env=os.environ | cache)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    shutil.rmtree(study)
    yield folder / "kit"
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def nodes(kit, found_python310):
    """From one image, each with the radio.conf that the batch file gives it."""
    (batch,) = (json.loads(file.read_text()) for file in kit.glob("batch/*"))
    with reservation(kit.parent, kit, found_python310, len(batch["NodeData"])) as nodes:
        assert "is installed" in nodes[0].must("sh", f"{KIT}/install.sh")
        for node in nodes[1:]:
            shutil.copytree(nodes[0].root / "root/radio_api", node.root / "root/radio_api")
        for node, entry in zip(nodes, batch["NodeData"], strict=True):
            config = kit / "config" / entry["ModemConfig"]
            shutil.copy(config, node.root / "root/radio_api/radio.conf")
        yield nodes


@pytest.mark.thorough
def test_the_batch_file_has_colosseums_keys(kit):
    assert json.loads((kit / "batch/my-run.json").read_text()) == {
        "BatchName": "my-run",
        "Duration": 180 + 3 + 15,
        "RFScenario": 52006,
        "TrafficScenario": 10090,
        "NodeData": [
            {
                "RFNode_ID": place,
                "ImageName": "colossumo-my-run",
                "ModemConfig": f"my-run-node-{node}.conf",
                "isGateway": True,
                "TrafficNode_ID": place,
                "node_type": "competitor",
            }
            for place, node in enumerate([11, 5, 12], 1)
        ],
    }
    assert json.loads((kit / "radio-map.json").read_text()) == {
        "Node 1": {"SRN": 11, "RadioA": 1, "RadioB": 2},
        "Node 2": {"SRN": 5, "RadioA": 1, "RadioB": 2},
        "Node 3": {"SRN": 12, "RadioA": 1, "RadioB": 2},
        **{f"Node {unused}": "None" for unused in range(4, 21)},
    }
    copied = {file.name for file in (kit / "project").rglob("*")}
    assert "units.py" in copied and copied.isdisjoint(["unused.py", "p.0.csv"])


@pytest.mark.thorough
def test_a_batch_job_completes_through_the_control_scripts_alone(nodes):
    bridge, station, leader = nodes
    for missing in (ROOT, sys.prefix + "/bin/pip"):
        assert bridge.call("test", "-e", missing).returncode == 1
    assert bridge.call("mosquitto", "-h").returncode > 125
    for node in nodes:
        node.await_status("READY")
    assert [node.script("start")["STATUS"] for node in reversed(nodes)] == ["ACTIVE"] * 3
    for node in nodes:
        assert node.await_status("FINISHED")["INFO"].startswith("completed after 3 simulated")
        assert node.script("stop")["STATUS"] == "FINISHED"

    results = bridge.results
    summary = results.summary
    assert (summary["status"], summary["vehicles"]) == ("completed", 3)
    assert (summary["metrics"]["product"], summary["delivery_ratio"]) == (PRODUCT, 1)
    assert summary["colosseum"]["rehearsal"] is False
    given = results.run["scenario"]["parameters"]
    assert (given["label"], given["tiny"]) == ("1e3", 1e-7)
    assert results.run["versions"]["source"] == versions()["source"]
    assert results.run["versions"]["python"].startswith("3.10.")
    assert {e["vehicle"]: e["node"] for e in results.events("node")} == {"p.0": 12, "p.1": 11}
    assert 'nVehEntered="2"' in (results.folder / "sumo/loop.xml").read_text()
    heard = len(results.rows("packets", sender="p.0", fate="delivered"))
    assert 10 <= heard <= leader.packets_sent("tr0")
    assert (leader.logs / "files/notes/p.0.csv").read_text() == "p.0"
    assert (station.logs / "calls").read_text() == "boot 5\nstart 5\nstop 5\n"
    assert not (station.logs / "agent.log").exists()


@contextlib.contextmanager
def edited(node, name, old, new):
    file = node.root / KIT[1:] / name
    text = file.read_text()
    assert old in text
    file.unlink()  # it is a link to the other nodes' copies
    file.write_text(text.replace(old, new))
    try:
        yield
    finally:
        file.write_text(text)


@pytest.mark.thorough
def test_a_job_that_loops_is_ready_again_and_its_drive_begins_with_the_rf_scenarios(nodes):
    """The kit's 180 s before an exported drive are made 20 here."""
    bridge = nodes[0]
    for node in nodes:
        node.script("stop")
        node.await_status("FINISHED")
    with edited(bridge, "runtime/job.json", '"lead_in": 0', '"lead_in": 20'):
        for node in nodes:
            wait_until(lambda node=node: node.script("status")["STATUS"] == "READY")
        before = time.time()
        bridge.script("start")
        after = time.time()
        for node in nodes:
            node.script("start")
        log = bridge.logs / "run.log"
        wait_until(lambda: log.exists() and "started" in log.read_text())
        assert before + 20 < time.time() < after + 22
        for node in nodes:
            assert node.await_status("FINISHED")["INFO"].startswith("completed")
        # The radio map would give SRN 12 the channel of another node than 11.
        renamed = ["unshare", "--uts", "sh", "-ec", 'hostname team-srn-012; sh "$0" 11']
        assert "this is SRN 12" in bridge.call(*renamed, f"{KIT}/install.sh").stderr


@pytest.mark.thorough
def test_a_copy_that_the_logs_have_no_room_for_fails_the_job(nodes):
    leader = nodes[2]
    leader.must("mount", "-t", "tmpfs", "-o", "size=200k", "tmpfs", "/logs")
    try:
        leader.script("start")
        wait_until(lambda: leader.script("status")["INFO"] == "waiting for the bridge")
        (leader.root / KIT[1:] / "project/notes/large.bin").write_bytes(bytes(300_000))
        leader.script("stop")
        assert "No space left on device" in leader.await_status("ERROR")["INFO"]
        assert "large" not in leader.must("find", "/logs")
        assert "stop 12" in leader.must("sh", "-c", "cat /logs/*/calls")
    finally:
        leader.must("umount", "-l", "/logs")


@pytest.mark.thorough
def test_a_kit_for_an_export_has_its_rows_and_its_times(python310, simulate, tmp_path):
    write(tmp_path / "nodes.yaml", "[{id: 13, vehicle: p.1}, {id: 1, agent: false}, {id: 2}]")
    flags = ["--set", "platoons.p.size=2", "--time", "2.5", "--rf-scenario", "99001"]
    assert main(["kit", "freeway", "--nodes", "nodes.yaml", *flags, "--out", "kit"]) == 0
    folder = simulate("freeway", {"platoons.p.size": 2, "time": 2.5}).folder
    assert main(["export", str(folder), "--nodes", "nodes.yaml"]) == 0
    names = "kit/radio-map.json", "kit/runtime/job.json", "kit/batch/freeway.json"
    radio_map, job, batch, told = (
        json.loads((tmp_path / name).read_text()) for name in (*names, folder / "rf_scenario.json")
    )
    assert [entry["SRN"] for entry in radio_map.values()] == [13, 1, 2]
    assert told["nodes"] == ["p.1", None, "p.0"]
    times = loadmat(folder / "rf_scenario.mat")["time"][0]
    assert (times[1], times[-1]) == (job["lead_in"] * 1000, batch["Duration"] * 1000)
    shutil.rmtree(tmp_path / "kit")


@pytest.mark.thorough
def test_stop_ends_a_job_in_good_order_and_a_stranger_cannot(nodes):
    with edited(nodes[0], "runtime/my-run.yaml", '"time": 3.0', '"time": 500'):
        for node in nodes:
            node.script("start")
        log = nodes[0].logs / "run.log"
        nodes[0].await_status("ACTIVE")
        wait_until(lambda: log.exists() and "started" in log.read_text(), 100)
        stranger = nodes[1].call(f"{KIT}/colossumo", "doctor", "--broker", "172.30.77.150")
        assert "check the user name and password" in stranger.stdout + stranger.stderr
        assert {node.script("stop")["STATUS"] for node in nodes} <= {"STOPPING", "FINISHED"}
        for node in nodes:
            node.await_status("FINISHED")
    assert nodes[0].results.summary["status"] == "stopped"
    assert nodes[0].results.summary["colosseum"]["silent"] == []


@pytest.mark.thorough
def test_a_node_refuses_the_wire_for_a_radio_and_another_kits_config(nodes):
    bridge = nodes[0]
    config = bridge.root / "root/radio_api/radio.conf"
    text = config.read_text()
    try:
        config.write_text(text + "RADIO_ADDRESS=\r\nMINE=172.30.77.150 # its col0\r\n")
        bridge.script("start")
        assert "would go over the wired col0" in bridge.await_status("ERROR")["INFO"]
        config.write_text(text.replace("KIT=", "KIT=0"))
        refusal = bridge.call("/root/radio_api/start.sh")
        assert refusal.returncode == 1 and "from one kit" in json.loads(refusal.stdout)["INFO"]
        assert "from one kit" in (bridge.logs / "job.log").read_text()
    finally:
        config.write_text(text)


@pytest.mark.thorough
def test_python_3_10_gives_this_pythons_bytes(nodes, simulate):
    """A join with loss takes the bundled application through much of its code."""
    flags = ["--time", 15, "--set", "v2x.message_loss_rate=0.2", "--no-ros", "--no-report"]
    nodes[1].must(f"{KIT}/colossumo", "run", "join", *flags, "--out", "/tmp/out")
    there = Results(nodes[1].root / "tmp/out")
    here = simulate("join", {"time": 15, "v2x.message_loss_rate": 0.2})
    assert there.summary["trajectory_sha256"] == here.summary["trajectory_sha256"]


@pytest.mark.thorough
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="its numpy's types are not for 3.10")
def test_a_nodes_code_calls_nothing_that_3_10_lacks(tmp_path):
    """Also on paths that no test takes."""
    pytest.importorskip("mypy")
    names = "colosseum core vehicle radio simulation scenario traffic monitors"
    folders = [f"colossumo_ros/{name}" for name in names.split()]
    flags = ["--python-version=3.10", f"--cache-dir={tmp_path}", "--no-warn-return-any"]
    command = [
        sys.executable,
        "-m",
        "mypy",
        *flags,
        "--follow-imports=silent",
        *folders,
        "applications",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout


@pytest.mark.thorough
def test_a_library_that_the_kit_would_lack_is_named(python310, tmp_path, capsys):
    write_study(tmp_path)
    write(tmp_path / "nodes.yaml", NODES)
    write(tmp_path / "apps/helpers/units.py", "import yaml, scipy.special")
    assert main(["kit", SCENARIO, "--nodes", "nodes.yaml"]) == 2
    assert "imports scipy, which the kit lacks" in capsys.readouterr().err
    assert not list(tmp_path.glob("*kit*"))


@pytest.mark.parametrize(
    ("file", "change", "flags", "message"),
    [
        ("nodes.yaml", ("{id: 12, vehicle: p.0}", "{id: 6, agent: false}"), [], "need 2 nodes"),
        (
            "apps/helpers/units.py",
            ("DOZEN", "try: 1\nexcept* OSError: 2\nDOZEN"),
            [],
            "not Python 3.10",
        ),
        ("road works/extras.add.xml", ("more/", "/more/"), [], "which no node has"),
        ("road works/more/loop.add.xml", ("counts/", "/tmp/"), [], "give it a relative name"),
        (SCENARIO, ("time: 3", ""), [], "give --time"),
        (SCENARIO, ("", ""), ["--set", "v2x.model=80211p"], "the radio is real"),
        (SCENARIO, ("", ""), ["--image", "my_image"], "letters, digits and hyphens"),
        (SCENARIO, ("", ""), ["--out", "apps"], "apps is not empty"),
        (SCENARIO, ("", ""), ["--include", "gone"], "there is no gone"),
    ],
)
def test_what_would_fail_on_a_node_is_refused_here(tmp_path, capsys, file, change, flags, message):
    write_study(tmp_path)
    write(tmp_path / "nodes.yaml", NODES)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(*change))
    assert main(["kit", SCENARIO, "--nodes", "nodes.yaml", *flags]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("*kit*"))


LATE = """
    import importlib, sqlite3, subprocess
    from pathlib import Path
    from colossumo_ros import Application

    HERE = Path(__file__).parent

    class Late(Application):
        def on_stop(self):
            importlib.import_module("kind_" + self.vehicle.id[0])
            (HERE / "tables" / self.vehicle.id).read_text()
            subprocess.run(["cat", HERE / "unseen"], check=True)
            Path("count").write_text(Path("count").read_text() + "1")
            Path("logs/old.csv").write_text("new")
            Path("logs/new.csv").write_text("new")
            with sqlite3.connect("log.db") as log:
                log.execute("create table if not exists t(x)")
                log.execute("insert into t values (1)")
"""


def test_a_kit_has_what_a_trial_run_opens_and_the_trial_changes_nothing(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(KitWriter, "_write_runtime", lambda *_: None)  # it would download
    needed = ["app/late.py", "app/kind_p.py", "app/tables/p.0", "app/unseen", "count"]
    for name in [*needed, "app/tables/q.0", "logs/old.csv", "log.db"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / name, LATE if name == needed[0] else "")
    write(tmp_path / "nodes.yaml", "[{id: 1}]")

    def files(folder):
        found = filter(Path.is_file, folder.rglob("*"))
        return {str(file.relative_to(folder)): file.read_bytes() for file in found}

    before = files(tmp_path)
    command = ["kit", "freeway", "--nodes", "nodes.yaml", "--time", "1", "--out", "kit"]
    command += ["--set", "platoons.p={size: 1, application: app/late.py}"]
    assert main(command) == 2
    assert "not from the kit, so the kit lacks a file" in capsys.readouterr().err
    assert files(tmp_path) == before
    assert main([*command, "--set", "include=[app/unseen]"]) == 0
    assert files(tmp_path / "kit/project") == {name: before[name] for name in needed}
    assert f"did not open {tmp_path / 'app/tables/q.0'};" in capsys.readouterr().err
    assert (tmp_path / "kit/project/logs").is_dir()
    assert "project/count" in json.loads((tmp_path / "kit/runtime/job.json").read_text())["outputs"]
