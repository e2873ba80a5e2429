"""The files that a SUMO config, or `sumo.options`, reads and writes."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo.inputs import SumoInputs
from colossumo_ros.traffic.sumo.installation import sumo_home
from colossumo_ros.traffic.sumo.options import is_input, is_output, read_flags
from colossumo_ros.traffic.sumo.session import Session
from support import colossumo, write

SPACES = Path(__file__).parent / "cases/spaces"
CARS = '<routes><flow id="f" from="road" to="road" end="9" number="3" departSpeed="max"/></routes>'
LOOP = '<inductionLoop id="{0}" lane="road_0" pos="100" period="100" file="{0}"/>'


def project(folder, extras="", **options):
    """A scenario whose config sends three cars down a road."""
    folder.mkdir(exist_ok=True)
    shutil.copy(SPACES / "net.net.xml", folder)
    write(folder / "my cars.rou.xml", CARS)
    write(folder / "my é.add.xml", f"<additional>{extras}</additional>")
    files = {"n": "net.net.xml", "r": "my%20cars.rou.xml", "a": "my%20%C3%A9.add.xml"}
    items = [f'<{k.replace("_", "-")} value="{v}"/>' for k, v in (files | options).items()]
    write(folder / "c.sumocfg", f"<configuration>{''.join(items)}</configuration>")
    return write(folder / "s.yaml", "sumo: {config: c.sumocfg}\ntime: 50")


def inputs(results):
    return {
        Path(name).name for name in json.loads((results.folder / "run.json").read_text())["inputs"]
    }


def count(file, tag):
    return len(ElementTree.parse(file).findall(tag))


def cars_over(loop):
    return int(ElementTree.parse(loop).find("interval").get("nVehContrib"))


def test_a_space_that_sumo_saved_as_an_escape_is_read(simulate):
    results = simulate(SPACES / "s.yaml")
    assert results.summary["vehicles"] == 2
    assert "my extras.add.xml" in inputs(results)


@pytest.mark.parametrize("options", [{}, {"osg_view": "true"}])
@pytest.mark.parametrize("name", ["my study", "Rome, Italy", "100%", "a%20b"])
def test_a_config_runs_in_a_folder_of_any_name(simulate, tmp_path, name, options):
    results = simulate(project(tmp_path / name, LOOP.format("loop.xml"), **options))
    assert cars_over(results.folder / "sumo/loop.xml") == 3
    assert inputs(results) == {"c.sumocfg", "net.net.xml", "my cars.rou.xml", "my é.add.xml"}


@pytest.mark.parametrize("name", ["a, b/n.net.xml", "a%20b/n%20.net.xml", "x/a, b.net.xml"])
def test_a_network_runs_under_any_path(simulate, name):
    Path(name).parent.mkdir()
    shutil.copy(SPACES / "net.net.xml", name)
    assert simulate(SPACES / "s.yaml", {"sumo.network": name}).summary["vehicles"] == 2


@pytest.mark.parametrize(
    "options",
    [{"output_prefix": "a_"}, {"output_prefix": "out/TIME"}, {"output_suffix": "_b"}],
    ids=str,
)
def test_the_log_is_kept_whatever_the_outputs_are_called(simulate, tmp_path, options):
    warns = '<vType id="hasty" tau="0.1"/>'
    results = simulate(project(tmp_path / "own", warns, **options))
    assert "hasty" in (results.folder / "sumo.log").read_text()
    assert not (results.folder / "sumo").exists()


def test_a_run_is_not_repeated_from_a_changed_state(simulate, run, tmp_path):
    saved = simulate(project(tmp_path / "own"), {"sumo.options": ["--save-state.times", 8]})
    state = shutil.copy(saved.folder / "sumo/state_8.00.xml.gz", tmp_path / "own/state.xml.gz")
    results = simulate(project(tmp_path / "own", load_state="state.xml.gz", begin=8))
    assert "state.xml.gz" in inputs(results)
    state.write_bytes(b"")
    refused = run(results.folder / "run.json", "--no-ros", status=2)
    assert "changed or are missing: state.xml.gz" in refused.stderr


def test_a_state_that_is_saved_on_request_is_there_at_once(tmp_path):
    project(tmp_path / "own")
    session = Session(SumoSettings(config="own/c.sumocfg"), 1, False, False)
    try:
        session.sumo.simulation.step(8)
        session.save_state("now.xml")
        assert count("now.xml", "vehicle") == 3
    finally:
        session.close()


def test_every_file_option_of_sumo_is_known_as_an_input_or_an_output():
    command = [sumo_home() / "bin/sumo", "--save-template", "all.xml"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    unknown = set()
    for option in ElementTree.parse("all.xml").iterfind("*/*[@type='FILE']"):
        spellings = [option.tag, *option.get("synonymes", "").split()]
        names = read_flags(f"--{spelling}" for spelling in spellings)
        if not (all(map(is_input, names)) or all(map(is_output, names))):
            unknown.add(option.tag)
    no_run = {"configuration-file", "save-configuration", "save-template", "save-schema"}
    assert unknown - no_run == {"phemlight-path", "alternative-net-file", "edgedata-files"}


@pytest.mark.parametrize(("options", "flags"), [({"mesosim": "1"}, []), ({}, ["--mesosim"])])
def test_a_mesoscopic_run_is_refused_with_a_way_out(simulate, tmp_path, options, flags):
    scenario = project(tmp_path / "own", **options)
    with pytest.raises(InputError, match=r"share one position.*\[--mesosim, false\]"):
        simulate(scenario, {"sumo.options": flags})
    assert simulate(scenario, {"sumo.options": ["--mesosim", False]}).summary["vehicles"] == 3
    assert simulate("blind_corner", {"time": 1}).summary["status"] == "completed"  # a cycle path


def test_outputs_go_to_the_results_and_replace_none_of_ours(simulate, tmp_path):
    scenario = project(tmp_path / "own", LOOP.format("loop.xml"), tripinfo="summary.json")
    before = set(tmp_path.rglob("*"))
    results = simulate(scenario, {"sumo.options": ["--vehroute-output=run.json"]})
    assert results.summary["vehicles"] == 3
    assert count(results.folder / "sumo/summary.json", "tripinfo") == 3
    assert count(results.folder / "sumo/run.json", "vehicle") == 3
    assert cars_over(results.folder / "sumo/loop.xml") == 3
    assert set(tmp_path.rglob("*")) - before == {results.folder, *results.folder.rglob("*")}


def test_each_run_of_a_sweep_keeps_its_own_output(tmp_path):
    scenario = project(tmp_path / "own")
    flags = ["--set", "sumo.options=[--tripinfo-output, trips.xml]", "--vary", "time=5,50"]
    done = colossumo("sweep", scenario, *flags, "--seeds", 1, "--out", "sweep", "--no-report")
    assert done.returncode == 0, done.stderr
    assert sorted(count(file, "tripinfo") for file in tmp_path.rglob("trips.xml")) == [0, 3]


@pytest.mark.parametrize(
    ("flags", "named"),
    [([], "{}.xml"), (["--output-prefix", "a_", "--output-suffix=_b"], "a_{}_b.xml")],
)
def test_an_absolute_output_is_at_its_path_too(simulate, tmp_path, flags, named):
    scenario = project(tmp_path / "own", LOOP.format(tmp_path / "loop.xml"), summary="trips2.xml")
    flags = [*flags, "--tripinfo-output", str(tmp_path / "trips.xml")]
    flags += ["--save-state.times=8", f"--save-state.prefix={tmp_path}/at"]
    results = simulate(scenario, {"sumo.options": flags})
    for folder in (tmp_path, results.folder / "sumo"):
        assert count(folder / named.format("trips"), "tripinfo") == 3
        assert cars_over(folder / named.format("loop")) == 3
        assert len(list(folder.glob("*at_8*.xml.gz"))) == 1
    assert not (tmp_path / named.format("trips2")).exists()


def test_an_absolute_output_does_not_replace_a_result(simulate, tmp_path):
    (tmp_path / "out0").mkdir()
    results = simulate(project(tmp_path / "own", tripinfo=tmp_path / "out0/vehicles.csv"))
    assert results.folder == tmp_path / "out0"
    assert results.column("f.0", "speed")


def test_outputs_of_one_name_stay_apart_with_a_warning(simulate, tmp_path):
    scenario = project(tmp_path / "own", LOOP.format("out.xml"))
    results = simulate(scenario, {"sumo.options": ["--tripinfo-output", "out.xml"]})
    assert "have the same name" in results.summary["warnings"][0]
    assert (count("out.xml", "tripinfo"), cars_over("own/out.xml")) == (3, 3)


def test_an_output_to_a_pipe_reaches_its_reader(simulate, tmp_path):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        results = simulate(project(tmp_path / "own"), {"sumo.options": ["--tripinfo", "pipe"]})
        assert count(reader, "tripinfo") == 3
    assert "is a pipe" in results.summary["warnings"][0]


@pytest.mark.parametrize("name", ["absent/trips.xml", "{}/absent/trips.xml"])
def test_an_output_in_a_missing_folder_is_refused_and_leaves_no_results(simulate, tmp_path, name):
    with pytest.raises(InputError, match=r"absent/trips\.xml"):
        simulate(project(tmp_path / "own", tripinfo=name.format(tmp_path)))
    assert not (tmp_path / "out0").exists()


@pytest.mark.parametrize(("text", "seconds"), [("0.5", 0.5), ("00:00:02", 2), ("00:01:00", 60)])
def test_a_configs_step_may_be_written_as_a_time_of_day(tmp_path, text, seconds):
    options = f'<configuration><step-length value="{text}"/></configuration>'
    config = write(tmp_path / "c.sumocfg", options)
    assert SumoInputs(SumoSettings(config=str(config))).configs_step == seconds
