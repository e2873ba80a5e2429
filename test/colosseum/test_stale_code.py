"""No node runs other code, or reads other data, than the run's machine has."""

import shutil
import subprocess
import sys

import pytest

from colosseum.study import CODE_FLAGS, PRODUCT, SCENARIO, write_study
from colossumo_ros.code.fingerprints import _IN_A_VEHICLE
from colossumo_ros.colosseum.relay import starter
from colossumo_ros.colosseum.relay.expected_code import ExpectedCode
from colossumo_ros.colosseum.relay.preflight import code_for_nodes
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Arrival, Setup
from colossumo_ros.scenario.loading import load_scenario
from support import colossumo, thorough, write

pytestmark = pytest.mark.xdist_group("python310")

SHORT = {"time": 0.5}


@pytest.fixture
def copy(tmp_path, tmp_path_factory):
    """A node's copy of the study, in another folder than this machine's."""
    return shutil.copytree(write_study(tmp_path), tmp_path_factory.mktemp("node") / "a copy")


def edit(file):
    file.write_text(file.read_text().replace("2", "3").replace("5", "6").replace("0.3", "0.4"))


@pytest.mark.parametrize(
    ("file", "told"),
    [
        ("apps/helpers/units.py", "teller.py than the run's machine: helpers/units.py differs"),
        ("apps/helpers/tables/factor one.txt", "another version of helpers/tables/factor one.txt"),
        ("data/limits.json", "../data/limits.json, which a parameter names, differs"),
        thorough("apps/spring.py", ": spring.py differs"),
    ],
)
def test_a_run_refuses_a_stale_file_before_it_starts(relayed, node, copy, tmp_path, file, told):
    edit(copy / file)
    run = relayed(SCENARIO, SHORT, start_when_ready=True)
    (tmp_path / "data/limits.json").unlink()  # a real node could not read this machine's
    node("--colosseumid", 1, *CODE_FLAGS, cwd=copy)
    summary = run.finish("failed").summary
    assert summary["error"].startswith("node 1: ") and told in summary["error"]
    assert summary["packets_sent"] == 0


def test_true_copies_run_and_an_edit_after_loading_is_noticed(relayed, node, copy, flags, tmp_path):
    helper = copy / "apps/helpers/units.py"
    helper.write_bytes(helper.read_bytes().replace(b"\n", b"\r\n"))
    (copy / "apps/unused.py").write_text("# it is not imported")
    (copy / "notes/p.0.csv").write_text("an output")
    run = relayed(SCENARIO, SHORT, start_when_ready=True)
    limits = (tmp_path / "data/limits.json").rename(tmp_path / "away")
    node("--colosseumid", 0, *CODE_FLAGS, cwd=copy)
    node("--colosseumid", 1, "--application", "apps/teller.py:Teller", *CODE_FLAGS[2:], cwd=copy)
    results = run.finish()
    assert results.summary["metrics"]["product"] == PRODUCT
    assert not [text for text in results.summary["warnings"] if "read" in text]
    assert len({e["versions"]["teller.py"] for e in results.events("node_started")}) == 1
    limits.rename(tmp_path / "data/limits.json")

    # Every disk has the new helper, and the agents have the old one in memory.
    edit(helper)
    edit(tmp_path / "apps/helpers/units.py")
    edit(tmp_path / "apps/helpers/tables/factor one.txt")
    doctor = colossumo("doctor", *flags, *CODE_FLAGS)
    assert doctor.returncode == 1
    for number in "01":
        found = f"node {number} has another version of teller.Teller than this machine: helpers/"
        assert found + "tables/factor one.txt differs, helpers/units.py differs" in doctor.stdout
    error = relayed(SCENARIO, SHORT, start_when_ready=True).finish("failed").summary["error"]
    assert "helpers/units.py differs; copy the files to the node, and start its agent" in error


READER = """
    from pathlib import Path
    from colossumo_ros import Application

    class Reader(Application):
        def on_start(self):
            self.every(0.2, self.read)

        def read(self):
            Path("own").write_text(str(Path.cwd()))
            for name in ("own", f"tables/{self.vehicle.id}", ".secret") if self.now > 0.15 else ():
                Path(name).read_text()
"""


@pytest.mark.parametrize(
    ("nodes_table", "include", "told"),
    [
        ("1", [], ""),
        ("2", [], "node 0: reader.py has read another version of tables/p.0 than"),
        ("2", ["tables"], "node 0: tables/p.0, which `include` names, differs"),
    ],
)
def test_a_file_that_is_first_read_late(
    relayed, node, tmp_path, tmp_path_factory, nodes_table, include, told
):
    there = tmp_path_factory.mktemp("node")
    for folder, table in [(tmp_path, "1"), (there, nodes_table)]:
        (folder / "tables").mkdir()
        files = {"reader.py": READER, "tables/p.0": table, ".secret": table, "own": "old"}
        for name, text in files.items():
            write(folder / name, text)
    changes = {"platoons.p.size": 1, "platoons.p.application": "reader.py", "include": include}
    run = relayed("freeway", changes | {"time": 0.8}, start_when_ready=True)
    node("--colosseumid", 0, "--application", "reader.py", cwd=there)
    results = run.finish("failed" if told else "completed")
    if told:
        assert results.summary["error"].startswith(told)
        assert ((there / "own").read_text() == "old") == bool(include)
        return
    assert str(tmp_path / "tables/p.0") in results.run["inputs"]
    warned = [text.partition(",")[0] for text in results.summary["warnings"] if " read " in text]
    assert warned == [f"node 0 read {there / '.secret'}"]


def test_nodes_are_compared_with_each_other_in_a_class_that_the_run_lacks(tmp_path):
    write_study(tmp_path)
    warnings = []
    expected = ExpectedCode(load_scenario(SCENARIO), warnings.append)
    expected.compare_nodes("node 3", {"theirs.App": "0123abcd"})
    with pytest.raises(RunError, match=r"node 4 has another version of theirs\.App than node 3"):
        expected.compare_nodes("node 4", {"theirs.App": "abcd0123"})
    assert len(warnings) == 1


def test_the_controller_of_cars_that_form_platoons_is_handed_on_and_compared(tmp_path):
    write_study(tmp_path)
    changes = {"traffic.cars.platooning.controller": "apps/spring.py"}
    scenario = load_scenario("mixed_traffic", changes)
    assert code_for_nodes(scenario) == ([], [str(tmp_path / "apps/spring.py")])
    parameters = '{"platoon": {"controller": "apps/spring.py"}}'
    arrival = Arrival("cars.0", "platoon", "cacc", parameters, Setup(Clock(step_ms=10)))
    assert "spring.py" in ExpectedCode(scenario, print).for_vehicle(arrival)["code"]["spring.py"]


def test_a_run_that_starts_itself_names_the_agents_that_never_came(relayed, monkeypatch):
    monkeypatch.setattr(starter, "READY_SECONDS", 0.3)
    run = relayed("freeway", {"platoons.p.size": 2}, start_when_ready=True)
    assert "no agent was ready on node 0, 1" in run.finish("failed").summary["error"]


def test_our_fingerprint_covers_every_package_of_ours_that_an_agent_imports():
    code = "import sys, colossumo_ros.colosseum.node.agent; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).split()
    paths = ["/".join(name.split(".")[1:]) for name in names if name.startswith("colossumo_ros.")]
    modules = {path for path in paths if "/" in path}
    assert "its/records" in modules
    assert {path for path in modules if not path.startswith(tuple(_IN_A_VEHICLE))} == set()
