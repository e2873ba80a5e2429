"""colossumo run DIR/run.json"""

import json
import shutil
import sqlite3

import msgspec
import pytest

from colossumo_ros.cli.repeat import Repeat
from colossumo_ros.code.file_watch import WRITTEN
from colossumo_ros.code.plugins import bundled
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import build_scenario, load_scenario
from colossumo_ros.scenario.provenance import changed_inputs, input_hashes
from support import FREEWAY, ROOT, write


@pytest.fixture
def study(tmp_path):
    """A scenario that reads a file in each way that we know of."""
    home = tmp_path / "study"
    (home / "parts").mkdir(parents=True)
    write(home / "parts/__init__.py", "")
    write(home / "parts/pace.py", "from .limits import LIMIT")
    write(home / "parts/limits.py", "LIMIT = 20")
    write(home / "unused.py", "")
    write(home / "table.txt", "1")
    write(home / "extra.rou.xml", "<routes/>")
    write(
        home / f"app_{tmp_path.name}.py",
        """
        from colossumo_ros import Application

        class App(Application):
            def never_called(self):
                from parts import pace
        """,
    )
    return write(
        home / "study.yaml",
        f"""
        sumo: {{network: {FREEWAY}, options: [--route-files, {home}/extra.rou.xml]}}
        time: 0.5
        platoons: {{p: {{size: 1, application: app_{tmp_path.name}.py}}}}
        parameters: {{table: {home}/table.txt}}
        """,
    )


def test_a_run_is_repeated_byte_for_byte(simulate, run):
    first = simulate("braking", {"time": 7, "seed": 5, "v2x.message_loss_rate": 0.4})
    again = run(first.folder / "run.json", "--no-ros")
    assert "the same as the earlier run's" in again.stderr
    for name in ("vehicles.csv", "packets.csv", "events.csv", "delivery.csv", "run.json"):
        assert (again.folder / name).read_bytes() == (first.folder / name).read_bytes()


@pytest.mark.parametrize("name", bundled("scenarios", ".yaml"))
def test_a_recorded_scenario_loads_as_itself(name, tmp_path):
    scenario = load_scenario(name)
    recorded = msgspec.json.decode(msgspec.json.encode(scenario))
    assert build_scenario(recorded, tmp_path, {}) == scenario


@pytest.mark.parametrize("name", ["parts/limits.py", "table.txt", "extra.rou.xml"])
def test_a_changed_input_is_refused(simulate, study, name):
    record = simulate(study).folder / "run.json"
    write(study.parent / "unused.py", "# no run reads this")
    Repeat(record, {})
    file = study.parent / name
    file.write_text(file.read_text() + "\n")
    with pytest.raises(InputError, match=f"have changed or are missing: {file.name}\n"):
        Repeat(record, {})


def test_a_file_that_an_earlier_release_did_not_record_is_no_change(simulate, study):
    record = simulate(study).folder / "run.json"
    data = json.loads(record.read_text())
    del data["inputs"][str(study.parent / "table.txt")]
    data["versions"]["source"] = "earlier"
    record.write_text(json.dumps(data))
    assert Repeat(record, {}).scenario.time == 0.5
    write(study.parent / "extra.rou.xml", "<routes></routes>")
    with pytest.raises(InputError, match=r"missing: extra\.rou\.xml\n"):
        Repeat(record, {})


def test_a_file_that_the_application_writes_is_no_input(simulate, run, tmp_path):
    """SQLite opens its file in compiled code, and nothing in the source says that it writes."""
    code = """
        import sqlite3
        from colossumo_ros import load_application

        class Db(load_application("cacc")):
            def on_stop(self):
                with sqlite3.connect("log.db") as log:
                    log.execute("create table if not exists t(x)")
                    log.execute("insert into t values (1)")
                sqlite3.connect("limits.db").execute("select * from sqlite_master")
                with open(self.parameters["notes"], "w") as notes:
                    notes.write("the same every time")
    """
    sqlite3.connect("limits.db").execute("create table limits(x)")
    changes = {"time": 0.2, "platoons.p.application": str(write(tmp_path / "db.py", code))}
    changes["parameters"] = {"notes": str(tmp_path / "notes.txt")}
    first, second = (simulate("freeway", changes).folder / "run.json" for _ in range(2))
    assert "the same as the earlier run's" in run(second, "--no-ros").stderr
    write(tmp_path / "notes.txt", "from another run")
    for record in (first, second):
        Repeat(record, {})
    sqlite3.connect("limits.db").execute("create table more(x)")
    with pytest.raises(InputError, match=r"missing: limits\.db\n"):
        Repeat(second, {})


def test_an_output_does_not_hide_an_input_of_the_same_name():
    then = {"/in/a.csv": "1", "/out/a.csv": WRITTEN}
    assert changed_inputs(then, {"/in/a.csv": "1", "/out/a.csv": "3"}) == []
    assert changed_inputs(then, {"/in/a.csv": "2", "/out/a.csv": "3"}) == ["a.csv"]


def test_a_class_named_by_its_package_is_an_input(study, monkeypatch):
    monkeypatch.chdir(study.parent)
    scenario = load_scenario("freeway", {"platoons.p.application": "parts.pace.App"})
    names = {name.rpartition("/")[2] for name in input_hashes(scenario)}
    assert names == {"freeway.net.xml", "__init__.py", "pace.py", "limits.py"}


def test_a_run_from_another_machine_and_version(tmp_path, capsys):
    record = shutil.copytree(ROOT / "test/releases/1/results", tmp_path / "old") / "run.json"
    data = json.loads(record.read_text())
    data["versions"]["sumo"] = "1.20.0"
    record.write_text(json.dumps(data))
    assert Repeat(record, {}).scenario.sumo.network.endswith("scenarios/freeway.net.xml")
    assert "not 1.20.0" in capsys.readouterr().err
