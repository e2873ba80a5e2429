"""The README and docs/: their examples work, their links lead somewhere, and they miss no key."""

import re

import pytest
import yaml

from colossumo_ros.code.plugins import bundled
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.settings import (
    CarSettings,
    FlowSettings,
    LeaderSettings,
    PlatoonSettings,
)
from manual import PAGES, blocks, follow
from support import ROOT

FIRST_STEPS = ("README", "first-application", "results")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


@each_page
@pytest.mark.thorough
def test_its_commands_and_examples_work(page, pytestconfig):
    in_full = pytestconfig.getoption("thorough") and page.stem in FIRST_STEPS
    follow(page.read_text(encoding="utf-8"), in_full)


@each_page
def test_its_yaml_is_a_scenarios_or_a_list(page):
    for language, text in blocks(page.read_text(encoding="utf-8")):
        if language == "yaml" and isinstance(keys := yaml.safe_load(text), dict):
            assert keys.keys() <= set(Scenario.__struct_fields__)


@each_page
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(file).lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in prose(PAGES[0])] == []


def test_every_scenario_and_key_is_described():
    words = set(re.findall(r"\w+", prose(ROOT / "docs/scenarios.md")))
    sections = Scenario, PlatoonSettings, CarSettings, LeaderSettings, FlowSettings
    keys = {key for section in sections for key in section.__struct_fields__}
    assert {*keys, *bundled("scenarios", ".yaml")} - words == set()
