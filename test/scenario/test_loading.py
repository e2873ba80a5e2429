"""Scenario files as people write and save them."""

import msgspec
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from colossumo_ros.code.plugins import bundled
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import build_scenario, load_scenario, parse_setting
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.scenario.yaml_text import parse_yaml
from support import FREEWAY, ROOT

CLEAN = """\
sumo:
  network: maps/road.net.xml
  step: 0.01
platoons:
  p:
    loop: true
    route: ["010", "1_2"]
"""
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.fixture
def load(tmp_path):
    def load(saved, changes=None):
        (tmp_path / "s.yaml").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return load_scenario("s.yaml", changes)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.01", "1e-2"),
        CLEAN.replace("true", "Yes"),
        CLEAN.replace("maps/", "maps\\"),
        CLEAN.replace('"', ""),
        f"---\n# Mein Szenario für später\n{CLEAN}\nv2x:\n\n",
    ],
)
def test_a_file_as_people_save_it_is_the_same_scenario(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN + "    loop: false\n", "line 8: the key 'loop' is given twice"),
        (CLEAN.replace("0.01", "0,01"), "sumo.step: write 0,01 with a decimal point"),
        (CLEAN.replace("loop", "lop"), "unknown key 'platoons.p.lop'; did you mean 'loop'"),
        (CLEAN.replace("platoons", "platoon"), "did you mean 'platoons'"),
        (CLEAN.replace("  step", "\tstep"), "line 3: .*tab"),
        (CLEAN.replace("step: ", "step:"), "line 3: a key needs a colon and then a space"),
        (CLEAN.replace("loop: ", "loop:\xa0"), "line 6: it has a no-break space"),
        (CLEAN + "time: 60 s", "time: expected a number, got text"),
        (CLEAN + "    controller: PATH", "did you mean 'path'"),
        (CLEAN + "parameters: {fallback: 'no'}", "parameters.fallback: expected true or false"),
        (f"{CLEAN}# für".encode("cp1252"), "is not UTF-8 text"),
        (CLEAN + "parameters: &me {again: *me}", "more than 200000 values"),
        ("", "is not a scenario"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_doubtful_file_is_refused_with_the_cause(load, saved, message):
    with pytest.raises(InputError, match=message):
        load(saved)


def test_paths_start_at_the_file_but_in_a_change_at_the_working_folder(tmp_path):
    assert load_scenario("sine").sumo.network == str(FREEWAY)
    changed = load_scenario("sine", {"sumo.network": "mine.net.xml"})
    assert changed.sumo.network == str(tmp_path / "mine.net.xml")


@pytest.mark.parametrize(
    ("name", "path"), [("~/a.net.xml", "home/a.net.xml"), ("~old.net.xml", "~old.net.xml")]
)
def test_a_tilde_is_a_home_folder_or_else_part_of_the_name(tmp_path, monkeypatch, name, path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert load_scenario("sine", {"sumo.network": name}).sumo.network == str(tmp_path / path)


@pytest.mark.parametrize(
    ("key", "hint"),
    [("parameters.beacon_intervall", "beacon_interval"), ("platoons.q.size", "known: p")],
)
def test_a_change_to_a_name_that_is_not_declared_is_refused(load, key, hint):
    with pytest.raises(InputError, match=hint):
        load(CLEAN, {key: 1})


def test_a_change_to_an_alias_stays_in_one_place(load):
    text = "sumo: {network: a}\nplatoons: {p: &usual {size: 3}, q: *usual}"
    platoons = load(text, dict([parse_setting("platoons.p.size=5")])).platoons
    assert (platoons["p"].size, platoons["q"].size) == (5, 3)


def test_a_beacon_interval_may_be_shorter_than_the_step(simulate):
    changes = {"time": 1.1, "sumo.step": 0.1, "parameters.beacon_interval": 0.01}
    results = simulate("freeway", changes | {"platoons.p.application": "awareness"})
    assert results.summary["packets_sent"] == 4 * 101


def keys(data, above=()):
    for key, value in enumerate(data) if isinstance(data, list) else data.items():
        yield ".".join(map(str, [*above, key]))
        if isinstance(value, dict | list):
            yield from keys(value, (*above, key))


def plain(scenario):
    return msgspec.json.decode(msgspec.json.encode(scenario))


BUNDLED = {name: plain(load_scenario(name)) for name in bundled("scenarios", ".yaml")}
KEYS = [(name, key) for name, data in BUNDLED.items() for key in keys(data)]
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 2**70) | st.floats() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)


@seeded
@given(st.sampled_from(KEYS), values)
def test_any_value_at_any_key_is_refused_or_survives_being_recorded(place, value):
    name, key = place
    try:
        change = parse_setting(f"{key}={yaml.safe_dump(value)}")
        scenario = build_scenario(plain(BUNDLED[name]), ROOT, dict([change]))
    except InputError as error:
        assert str(error)
    else:
        assert plain(build_scenario(plain(scenario), ROOT, {})) == plain(scenario)


@seeded
@given(st.integers(0, len(CLEAN)), st.text("\n\t :-,[]{}&*!|>'\"%@`#?<=~.0e\\\0é", max_size=6))
def test_any_slip_of_the_keyboard_gives_a_scenario_or_a_message(place, slip):
    try:
        data = parse_yaml(CLEAN[:place] + slip + CLEAN[place:], "s.yaml")
        assert not isinstance(data, dict) or isinstance(build_scenario(data, ROOT, {}), Scenario)
    except InputError as error:
        assert str(error)


@seeded
@given(st.floats(1e-90, 1e90), st.sampled_from(["{!r}", "{:e}", "{:.0E}", "{:+g}", "{:.3f}"]))
def test_a_number_in_any_notation_is_that_number(number, notation):
    text = notation.format(number)
    assert parse_setting(f"time={text}") == ("time", float(text))
