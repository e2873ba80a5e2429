"""Past a limit comes a refusal, and not the end of the machine's memory or disk."""

import resource
import shlex
import subprocess

import pytest

from colossumo_ros.compat.translation import read_parameters
from colossumo_ros.core.errors import InputError
from support import COMMAND, FREEWAY, Results, colossumo, write

ROAD = f"sumo: {{network: '{FREEWAY}'}}\n"
ALIASES = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
MERGES = "".join(f"  a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(20))


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# filler\n" * 200_000, "larger than the limit of 1000000 bytes"),
        ("parameters: " + "[" * 50_000, "nested more than 30 deep"),
        (f"parameters:\n  a0: &a0 [1]\n{ALIASES}", "more than 200000 values"),
        (f"parameters:\n  a0: &a0 {{x: 1}}\n{MERGES}", "more than 200000 values"),
        ("platoons: {p: {size: 20000, copies: 20000}}", "20000 platoon cars at most"),
    ],
    ids=["size", "nesting", "aliases", "merges", "fleet"],
)
def test_a_scenario_past_a_limit_is_refused(tmp_path, text, message):
    done = colossumo("run", write(tmp_path / "s.yaml", ROAD + text), preexec_fn=cap)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [("0" * 2_000_000, "larger than the limit"), ('{"a":' * 99 + "1" + "}" * 99, "30 deep")],
    ids=["size", "nesting"],
)
def test_parameters_past_a_limit_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_parameters(write(tmp_path / "p.json", text))


def test_a_fleet_in_which_everyone_hears_everything_is_stopped_in_time(run, tmp_path):
    write(
        tmp_path / "chatter.py",
        """
        from colossumo_ros import Application

        class Chatter(Application):
            def on_start(self):
                for number in range(900):
                    self.v2x.broadcast("chat", number)

            def on_message(self, message):
                pass
        """,
    )
    changes = ["--set", "platoons.p.copies=25", "--set", "platoons.p.application=chatter.py"]
    results = run("sine", "--no-ros", *changes, status=1, preexec_fn=cap)
    assert "set v2x.communication_range" in results.summary["error"]


@pytest.mark.thorough
def test_a_full_disk_fails_the_run_and_leaves_whole_rows(tmp_path):
    (tmp_path / "disk").mkdir()
    alone = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=1m tmpfs disk"  # room for each table's largest first write
    if subprocess.run([*alone, mount], capture_output=True, timeout=60).returncode:
        pytest.skip("needs the right to make a mount namespace")
    run = shlex.join([*COMMAND, "run", "sine", "--no-ros", "--time=600", "--out", "disk/out"])
    script = f"{mount} && {run}; status=$?; cp -r disk/out .; exit $status"
    done = subprocess.run([*alone, script], capture_output=True, text=True, timeout=200)
    assert done.returncode == 1
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    results = Results(tmp_path / "out")
    assert results.summary["status"] in ("failed", "running")
    for table in ("vehicles", "packets"):
        assert results.rows(table)
        assert (results.folder / f"{table}.csv").read_text().endswith("\n")
