"""Gives the doctor faults to find, each in a folder at the front of PYTHONPATH."""

import os
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from colossumo_ros.cli import doctor_install
from colossumo_ros.cli.doctor_install import SUMO_PACKAGES, SUMO_VERSION
from colossumo_ros.traffic.sumo.installation import sumo_home
from support import ROOT, colossumo, needs_ros


@pytest.fixture
def front(tmp_path):
    return tmp_path / "lib/python3/site-packages"


@pytest.fixture
def doctor(front):
    def doctor(files, problems, **variables):
        for name, text in files.items():
            (front / name).parent.mkdir(parents=True, exist_ok=True)
            (front / name).write_text(text)
        path = os.pathsep.join([str(front), *filter(None, [os.environ.get("PYTHONPATH")])])
        done = colossumo("doctor", env={**os.environ, "PYTHONPATH": path, **variables})
        assert (done.returncode, done.stderr) == (int(bool(problems)), "")
        found = done.stdout.split("problem: ")
        assert len(found) - 1 == len(problems), done.stdout
        for problem, pattern in zip(found[1:], problems, strict=True):
            assert re.search(pattern, problem, re.S), problem
        return found[0]

    return doctor


def copy_of_the_built_messages(front):
    """Copies the built colossumo_msgs into `front`, and returns the copy's share folder."""
    built = Path(find_spec("colossumo_msgs").origin).parent
    shutil.copytree(built, front / "colossumo_msgs")
    share = "share/colossumo_msgs"
    return shutil.copytree(built.parents[3] / share, front.parents[2] / share)


def test_it_expects_the_sumo_that_is_pinned():
    pins = re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements/run.in").read_text(), re.M)
    assert dict.fromkeys(SUMO_PACKAGES, SUMO_VERSION).items() <= dict(pins).items()


@needs_ros
def test_a_sound_installation_has_no_problem(doctor):
    found = doctor({}, [], SUMO_HOME=str(sumo_home()))
    assert f"SUMO {SUMO_VERSION} loads.\nROS 2 loads, and colossumo_msgs is up to date." in found
    assert "SUMO_HOME" not in found
    assert found.endswith("No problem was found.\n")


def test_another_sumo_and_the_wrong_plexe(doctor, front):
    files = {
        "libsumo-1.18.0.dist-info/METADATA": "Name: libsumo\nVersion: 1.18.0\n",
        "traci/__init__.py": "",  # as in $SUMO_HOME/tools
        "plexe/__init__.py": "raise SystemExit('must not be imported')",
    }
    pip = f"{re.escape(sys.executable)}'? -m pip"
    problems = [
        f"libsumo is 1.18.0; run:.*{pip} install libsumo=={SUMO_VERSION}\n",
        f"hides pip's traci; take {re.escape(str(front))} out of PYTHONPATH",
        f"another of the same name; run:.*{pip} uninstall --yes plexe && .*plexe-pyapi",
    ]
    doctor(files, problems)


def test_a_stray_sumo_home_is_a_note_with_its_mend(doctor):
    found = doctor({}, [], SUMO_HOME="/usr/share/sumo")
    assert re.search("note: SUMO_HOME is /usr/share/sumo,.*\n  unset SUMO_HOME", found)


@needs_ros
def test_a_missing_system_library_and_unbuilt_messages(doctor):
    # What importing it raises with no libgl1; and PYTHONPATH then has our code but no messages.
    files = {
        "sitecustomize.py": "import sys\n"
        "sys.path[:] = [p for p in sys.path if 'colossumo_msgs' not in p]\n"
        "class Broken:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'libsumo._libsumo':\n"
        "            raise ImportError('libGL.so.1: cannot open shared object file')\n"
        "sys.meta_path.insert(0, Broken)\n"
    }
    doctor(files, ["libGL.so.1.*apt-get install libgl1", "msgs is not built.*colcon build"])


@needs_ros
def test_messages_that_are_out_of_date(doctor, front):
    share = copy_of_the_built_messages(front)
    (share / "srv/Step.srv").unlink()
    for name, line in (("Fleet", "float64 old"), ("States", "# only a comment")):
        with (share / f"msg/{name}.msg").open("a") as file:
            file.write(f"\n{line}\n")
    doctor({}, ["is out of date in Fleet.msg, Step.srv; .*colcon build"])


@needs_ros
def test_messages_whose_library_does_not_load(doctor, front):
    copy_of_the_built_messages(front)
    for library in front.glob("colossumo_msgs/*.so"):
        library.unlink()
    doctor({}, ["colossumo_msgs does not load .*colcon build"])


def test_a_missing_mosquitto_is_a_note_with_its_mend(monkeypatch, capsys):
    monkeypatch.setattr(doctor_install, "find_mosquitto", lambda: None)
    monkeypatch.setattr(doctor_install, "_error_of", lambda _: None)
    assert list(doctor_install.check_install()) == []
    assert capsys.readouterr().out.endswith("run:\n  sudo apt-get install mosquitto\n")
