"""The files that an application opens are among its run's inputs."""

import builtins
import hashlib
import importlib
import json
import shutil
import sys
from pathlib import Path

import pytest

import colossumo_ros as cs
from colossumo_ros.cli.repeat import Repeat
from colossumo_ros.code.plugins import load_class
from colossumo_ros.core.errors import InputError
from support import colossumo, needs_ros, write

APP = """
    import sys, threading
    from pathlib import Path
    import numpy as np
    from colossumo_ros import Application, load_application

    HERE = Path(__file__).parent
    sys.path.append(str(HERE / "lib"))
    import far_helper
    AT_IMPORT = float((HERE / "tables/first").read_text())

    class App(load_application(f"{HERE}/base.py")):
        def on_stop(self):
            reader = threading.Thread(target=lambda: open(HERE / "tables/threaded").read())
            reader.start()
            reader.join()
            self.metric("sum", AT_IMPORT + float(np.loadtxt(HERE / "tables" / self.vehicle.id)))
            with open(HERE / "log.csv", "a") as log:
                log.write("a row")
"""
READ = ["base.py", "lib/far_helper.py", "tables/first", "tables/p.0", "tables/threaded"]
CHANGES = {"time": 0.2, "platoons.p": {"size": 1, "application": "study/app.py"}}
FLAGS = [f"--set={key}={json.dumps(value)}" for key, value in CHANGES.items()]


@pytest.fixture(autouse=True)
def study(tmp_path):
    home = tmp_path / "study"
    for name in [*READ, "tables/unread", "log.csv"]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        write(home / name, "1")
    write(home / "base.py", "import colossumo_ros as cs\nclass Base(cs.Application): pass")
    write(home / "app.py", APP)
    return home


def own_inputs(run, home):
    return {name: sha for name, sha in run["inputs"].items() if name.startswith(str(home))}


@pytest.mark.parametrize("flag", ["--no-ros", pytest.param("--hosts=2", marks=needs_ros)])
def test_what_is_read_is_an_input_and_what_is_written_is_not(run, study, flag):
    files = [study / name for name in ["app.py", *READ]]
    expected = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    results = run("freeway", *FLAGS, flag)
    assert own_inputs(results.run, study) == expected
    assert len(results.run["inputs"]) == len(expected) + 1  # the network
    assert results.summary["warnings"] == []


def test_a_repeat_finds_them_after_a_move_and_refuses_a_change(run, study, tmp_path, monkeypatch):
    record = run("freeway", *FLAGS, "--no-ros").folder / "run.json"
    monkeypatch.chdir(shutil.move(study, tmp_path / "moved"))
    Repeat(record, {})
    write(Path("tables/p.0"), "2")
    with pytest.raises(InputError, match=r"missing: p\.0\n"):
        Repeat(record, {})


def test_a_second_run_in_one_process_lists_them_too_and_takes_up_an_edit(study):
    first, second = (cs.run("freeway", set=CHANGES) for _ in range(2))
    assert str(study / "tables/first") in first.run["inputs"]
    assert first.run["inputs"] == second.run["inputs"]
    write(study / "tables/first", "40")
    assert cs.run("freeway", set=CHANGES).summary["metrics"]["sum"] == 41


def test_include_adds_files_and_folders_from_the_scenarios_folder(simulate, study):
    text = "{sumo: {network: 'bundled://freeway.net.xml'}, time: 0.1, include: [%s]}"
    inputs = own_inputs(simulate(write(study / "s.yaml", text % "lib/, log.csv")).run, study)
    assert set(inputs) == {str(study / "lib/far_helper.py"), str(study / "log.csv")}
    with pytest.raises(InputError, match=r"include: there is no .*study/gone"):
        simulate(write(study / "s.yaml", text % "gone"))


def test_a_sweep_is_not_resumed_after_one_has_changed(study):
    def sweep(seeds):
        flags = ["--seeds", seeds, "--no-report", "--out", "out"]
        return colossumo("sweep", "freeway", *FLAGS, *flags)

    assert sweep(1).returncode == 0
    write(study / "tables/p.0", "2")
    refused = sweep(2)
    assert refused.returncode == 2 and "p.0 changed" in refused.stderr
    write(study / "tables/p.0", "1")
    assert sweep(2).returncode == 0


def test_a_sweep_stops_if_one_changes_between_its_runs(study):
    """Another program makes the edit, so it is not the application's own output."""
    edit = "__import__('os').system('echo 2 > study/tables/p.0')"
    write(study / "app.py", APP.replace('log.write("a row")', edit))
    flags = ["--seeds", 3, "--jobs", 1, "--no-report", "--out", "out"]
    done = colossumo("sweep", "freeway", *FLAGS, *flags)
    assert done.returncode == 1 and "p.0 changed" in done.stderr
    assert [folder.name for folder in Path("out/runs").iterdir()] == ["seed1"]


@pytest.mark.thorough
def test_a_clusters_workers_get_them(study):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        flags = ["--seeds", 1, "--no-report", "--out", "out"]
        done = colossumo(
            "sweep", "freeway", *FLAGS, *flags, "--scheduler", cluster.scheduler_address
        )
    assert done.returncode == 0, done.stderr
    assert cs.load_run("out/runs/seed1").summary["metrics"]["sum"] == 2
    assert (study / "log.csv").read_text() == "1"


def test_loading_leaves_the_usual_importing_alone(study):
    load_class("study/app.py", cs.Application)
    assert builtins.__import__.__module__ == "builtins"
    assert importlib.import_module.__module__ == "importlib"
    assert sys.modules["importlib"] is importlib
