"""run, sweep and load_sweep, against the commands."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

import colossumo_ros as cs
from support import FREEWAY, colossumo, write

LOSSY = {"v2x.message_loss_rate": 0.4}
TABLES = ("vehicles.csv", "packets.csv", "events.csv", "delivery.csv")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder, to see what stays in it."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def cruising_at(speed):
    class Cruise(cs.Application):
        def on_start(self):
            self.vehicle.set_cruise_speed(speed)
            self.metric("wanted", speed)

    return Cruise


def test_run_gives_the_commands_bytes(run):
    theirs = run("braking", "--set", "v2x.message_loss_rate=0.4", "--seed", 2, "--time", 7)
    ours = cs.run("braking", set=LOSSY, seed=2, time=7, out="mine")
    for name in TABLES:
        assert (ours.folder / name).read_bytes() == (theirs.folder / name).read_bytes()


def test_with_no_folder_nothing_stays_on_disk(tmp_path, scratch):
    results = cs.run("freeway", time=np.float64(1))
    study = cs.sweep("freeway", vary={"platoons.p.size": np.arange(1, 3)}, time=1)
    assert [path for path in tmp_path.rglob("*") if path != scratch] == []
    assert len(results.vehicles["time"]) == 40
    assert study.runs["vehicles"].tolist() == [1, 2]


def test_a_scenario_may_be_a_dict_with_classes_in_it():
    class Coast(cs.Controller):
        def acceleration(self, state, radar, leader, front):
            return -1.0

    class Deaf(cs.Channel):
        def transmit(self, links):
            return np.where(links.receiver == "p.2", np.inf, 0)

    platoon = {"size": 3, "speed": 20, "cars": {2: {"application": cruising_at(20)}}}
    scenario = {"sumo": {"network": FREEWAY}, "time": 2, "platoons": {"p": platoon}}
    results = cs.run(scenario, set={"platoons.p.cars.1.controller": Coast, "v2x.model": Deaf})
    assert results.vehicles["acceleration"][results.vehicles["vehicle"] == "p.1"][-1] < -0.9
    assert results.summary["metrics"] == {"wanted": 20}
    assert list(platoon["cars"]) == [2]  # the caller's dict is as it was


def test_a_class_that_is_defined_again_is_the_new_one():
    first, second = cruising_at(10), cruising_at(12)
    study = cs.sweep("freeway", vary={"platoons.p.application": [first, second]}, time=1)
    assert study.runs["metrics.wanted"].tolist() == [10, 12]


@pytest.mark.parametrize("edited", ["mine.py", "knob.py"])
def test_a_file_that_is_edited_between_runs_is_read_again(tmp_path, edited):
    texts = {
        "knob.py": "TURN = 10\n",
        "mine.py": """
            import knob
            from colossumo_ros import Application

            class Mine(Application):
                def on_start(self):
                    self.metric("sum", knob.TURN + 10)
            """,
    }
    for name, text in texts.items():
        write(tmp_path / name, text)
    given = {"set": {"platoons.p.application": "mine.py"}, "time": 0.1}
    assert cs.run("freeway", **given).summary["metrics"] == {"sum": 20}
    write(tmp_path / edited, texts[edited].replace("10", "11"))
    assert cs.sweep("freeway", **given).runs["metrics.sum"].tolist() == [21]
    assert cs.run("freeway", **given).summary["metrics"] == {"sum": 21}


def test_what_rests_on_a_given_class_is_not_taken_up_again(run):
    changes = {"platoons.p.application": cruising_at(10)}
    record = cs.run("freeway", set=changes, time=1, out="one").folder / "run.json"
    assert "was given as a class in Python" in run(record, status=2).stderr
    cs.sweep("freeway", set=changes, time=1, out="many")
    with pytest.raises(cs.InputError, match="may have changed since"):
        cs.sweep("freeway", set=changes, time=1, seeds=2, out="many")


def test_failures_are_exceptions_with_the_commands_messages(run):
    said = run("freeway", "--set", "platoons.p.sise=3", status=2).stderr
    with pytest.raises(ValueError, match="did you mean 'size'") as caught:
        cs.run("freeway", set={"platoons.p.sise": 3})
    assert said == f"colossumo: {caught.value}\n"
    with pytest.raises(cs.RunError, match=r"(?s)of p\.0 failed at 0\.01 s.*set_cruise_speed"):
        cs.run("freeway", set={"platoons.p.application": cruising_at(-1)})
    with pytest.raises(cs.InputError, match="dict is not a subclass of Application"):
        cs.run("freeway", set={"platoons.p.application": dict})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vary": {"platoons.p.size": 3}}, "a list of values"),
        ({"vary": {"platoons.p.controller": "acc"}}, "a list of values"),
        ({"vary": {"platoons.p.size": []}}, "has no values"),
        ({"seeds": [1, 2]}, "seeds is a count"),
        ({"set": "time=1"}, "set is a dict"),
        ({"set": {"platoons.p.application": cs.Application()}}, "numbers, texts and classes"),
    ],
)
def test_a_slip_in_the_arguments_is_named(arguments, message):
    with pytest.raises(cs.InputError, match=message):
        cs.sweep("freeway", **arguments)


def test_a_folder_may_begin_with_a_tilde_that_names_no_user(tmp_path):
    cs.run("freeway", time=0.1, out="~old results")
    assert (tmp_path / "~old results/summary.json").is_file()
    assert cs.load_run("~old results").summary["status"] == "completed"


def test_a_runs_warnings_are_pythons():
    with pytest.warns(UserWarning, match="ran into") as caught:
        cs.run("braking", set={"v2x.message_loss_rate": 1}, time=9)
    assert caught[0].filename == __file__


def test_sweep_gives_the_commands_tables():
    flags = ["--vary", "platoons.p.spacing=5,10", "--set", "v2x.message_loss_rate=0.4"]
    done = colossumo("sweep", "braking", *flags, "--seeds=2", "--time=7", "--no-report", "--out=a")
    assert done.returncode == 0, done.stderr
    vary = {"platoons.p.spacing": [5, 10]}
    study = cs.sweep("braking", vary=vary, set=LOSSY, seeds=2, time=7, out="b")
    for name in "sweep.csv", "means.csv":
        assert Path("b", name).read_bytes() == Path("a", name).read_bytes()
    runs, means = cs.load_sweep("a").runs, study.means
    assert (runs["platoons.p.spacing"].tolist(), runs["seed"].tolist()) == (
        [5, 5, 10, 10],
        [1, 2] * 2,
    )
    gaps = [
        json.loads(Path(f"a/runs/{run}/summary.json").read_text())["min_gap"] for run in runs["run"]
    ]
    assert runs["min_gap"].tolist() == gaps
    row = (means["quantity"] == "min_gap") & (means["platoons.p.spacing"] == 10)
    assert means["mean"][row] == pytest.approx([(gaps[2] + gaps[3]) / 2])


def test_a_failed_run_of_a_sweep_is_a_warning():
    with pytest.warns(UserWarning, match="1 of 2 runs failed"):
        vary = {"platoons.p.application": [cruising_at(10), cruising_at(-1)]}
        study = cs.sweep("freeway", vary=vary, time=1)
    assert study.runs["status"].tolist() == ["completed", "failed"]
