"""What a sweep refuses, before it has run anything."""

import importlib.util
import socket

import pytest

from colossumo_ros.cli.main import main
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.studies import cluster
from colossumo_ros.studies.folder import check_resumable, make_folder
from colossumo_ros.studies.plan import make_plan, parse_varied
from support import colossumo, write

LOSS = "v2x.message_loss_rate"


def plan(*varied, seeds=2, **changes):
    return make_plan("braking", changes, parse_varied(varied), seeds)


@pytest.mark.parametrize(
    ("varied", "words"),
    [
        ([f"{LOSS}=0,2"], f"with {LOSS}=2: .*<= 1"),
        ([f"{LOSS}=0,0.0"], "two combinations are the same scenario"),
        ([f"{LOSS}=0;0.2"], "expected a number"),
        ([f"{LOSS}=0", f"{LOSS}=1"], "varied twice"),
        ([f"{LOSS}="], "is not KEY=VALUE,VALUE"),
        (["v2x.message_los_rate=0,1"], "did you mean 'message_loss_rate'"),
        (["parameters.beacon_intervl=1,2"], "not declared"),
        (["seed=1,2"], "use --seeds"),
        ([f"{key}={','.join(map(str, range(99)))}" for key in "abc"], "1,940,598 runs"),
    ],
)
def test_bad_values(varied, words):
    with pytest.raises(InputError, match=words):
        plan(*varied)


def test_values_may_be_lists_and_runs_get_folders_of_their_own():
    made = plan("v2x.outages=[],[{start: 1, end: 2}]", "time=1, 2")
    assert [len(each.scenario["v2x"]["outages"]) for each in made.combinations] == [0, 0, 1, 1]
    assert len({job.name for job in made.jobs if "/" not in job.name}) == 8


def test_a_combination_that_only_sumo_can_fault_stops_it_before_any_run(tmp_path):
    done = colossumo("sweep", "braking", "--vary", "platoons.p.lane=0,7", "--out", "out")
    assert done.returncode == 2
    assert "with platoons.p.lane=7" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_sweep_may_gain_values_and_seeds_but_not_change(tmp_path):
    application = write(tmp_path / "app.py", "")
    own = {"platoons.p.application": "app.py"}
    folder = make_folder(plan(f"{LOSS}=0,0.5", **own), tmp_path / "out")
    check_resumable(folder, plan(f"{LOSS}=0,0.2,0.5", seeds=5, **own))
    for words, other in {
        "time was 20.0, and is now 9.0": plan(f"{LOSS}=0,0.5", time=9, **own),
        f"it also has {LOSS}=0.5": plan(f"{LOSS}=0", **own),
        "it has the seeds 1 to 2": plan(f"{LOSS}=0,0.5", seeds=1, **own),
        f"it varies {LOSS}": plan("time=1,2", **own),
    }.items():
        with pytest.raises(InputError, match=words):
            check_resumable(folder, other)
    write(application, "# edited")
    with pytest.raises(InputError, match=r"app\.py changed"):
        check_resumable(folder, plan(f"{LOSS}=0,0.5", **own))


def test_without_dask_it_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    assert main(["sweep", "braking", "--scheduler", "tcp://127.0.0.1:1"]) == 2
    assert "./colossumo exec pip install distributed" in capsys.readouterr().err


def test_a_scheduler_that_is_not_there(monkeypatch, tmp_path):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:  # bound, so that nobody else has the port, and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(RunError, match="cannot reach a Dask scheduler"):
            next(cluster.run_on_cluster(plan().jobs, tmp_path, address, print))
