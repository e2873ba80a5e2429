"""Follows a page of the manual as a reader would.

A block whose first line is a comment with a file's name is saved. A Python block that imports us,
and each line of an `sh` block, is run. What needs a person or another machine is marked `console`.
A `text` block that follows an `sh` block quotes lines which its last command must print.
"""

import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from colossumo_ros.ros.availability import missing_for_graph
from support import ROOT, colossumo

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(text):
    """Each one's language and text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)


def follow(page_text, in_full=False):
    """Unless `in_full`, runs go without the graph and the report, which take most of their time."""
    for (language, text), (next_language, next_text) in pairwise([*blocks(page_text), ("", "")]):
        if named := re.match(r"# (\w+\.(py|yaml))\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "python" and re.match("(from|import) colossumo_ros", text):
            subprocess.run([sys.executable, "-c", text], check=True, timeout=200)
        elif language == "sh":
            *lines, last = text.replace("\\\n", "").splitlines()
            for line in lines:
                _run_line(line, in_full)
            _run_line(last, in_full, next_text.splitlines() if next_language == "text" else [])


def _run_line(line, in_full, quoted=()):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "./colossumo"
    if arguments[0] == "test" or ("--record" in arguments and missing_for_graph()):
        return
    if arguments[0] in ("run", "sweep", "testbed"):
        if "run.json" not in arguments[1] and not quoted:
            arguments += ["--time", "3", "--set", "warm_up=0"]
        arguments += ["--no-report"] * (not in_full)
        if arguments[0] != "sweep" and "--record" not in arguments:
            arguments += ["--no-ros"] * (not in_full)
    done = colossumo(*arguments)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    printed = [row.split() for row in done.stdout.splitlines()]
    assert [row for row in quoted if row.split() not in printed] == [], f"{line}\n{done.stdout}"
