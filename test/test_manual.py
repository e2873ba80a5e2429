"""The README and docs/, followed as a reader would follow them.

A block whose first line is a comment with a file's name is saved. A Python block that imports us,
and each line of an `sh` block, is run. What needs a person or another machine is marked `console`.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from colossumo_ros.core.plugins import bundled
from colossumo_ros.ros.availability import missing_for_graph
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.settings import (
    CarSettings,
    FlowSettings,
    LeaderSettings,
    PlatoonSettings,
)
from support import ROOT, colossumo

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def run_line(line, thorough):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "./colossumo"
    if arguments[0] == "test" or ("--record" in arguments and missing_for_graph()):
        return
    if arguments[0] in ("run", "sweep", "testbed"):
        arguments += ["--time", "3"] * ("run.json" not in arguments[1])
        # Drawing, and starting the graph, take most of a short run's time.
        arguments += ["--no-report"] * (not thorough)
        if not thorough and arguments[0] != "sweep" and "--record" not in arguments:
            arguments += ["--no-ros"]
    done = colossumo(*arguments)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


@each_page
def test_its_commands_and_examples_work(page, pytestconfig):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))
    for language, text in blocks:
        if named := re.match(r"# (\w+\.(py|yaml))\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "python" and re.match("(from|import) colossumo_ros", text):
            subprocess.run([sys.executable, "-c", text], check=True, timeout=200)
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                run_line(line, pytestconfig.getoption("thorough"))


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
