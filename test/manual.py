"""Follows a page of the manual as a reader would.

A block whose first line is a comment with a file's name is saved. A Python block that imports us,
and each line of an `sh` block, is run. What needs a person or another machine is marked `console`.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from colossumo_ros.ros.availability import missing_for_graph
from support import ROOT, colossumo

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(text):
    """Each one's language and text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)


def follow(page_text, in_full=False):
    """Unless `in_full`, runs go without the graph and the report, which take most of their time."""
    for language, text in blocks(page_text):
        if named := re.match(r"# (\w+\.(py|yaml))\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "python" and re.match("(from|import) colossumo_ros", text):
            subprocess.run([sys.executable, "-c", text], check=True, timeout=200)
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                _run_line(line, in_full)


def _run_line(line, in_full):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "./colossumo"
    if arguments[0] == "test" or ("--record" in arguments and missing_for_graph()):
        return
    if arguments[0] in ("run", "sweep", "testbed"):
        arguments += ["--time", "3"] * ("run.json" not in arguments[1])
        arguments += ["--no-report"] * (not in_full)
        if arguments[0] != "sweep" and "--record" not in arguments:
            arguments += ["--no-ros"] * (not in_full)
    done = colossumo(*arguments)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
