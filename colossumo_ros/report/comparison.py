"""Sets several runs side by side: what differed in their settings, and their figures."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from colossumo_ros.core.errors import InputError
from colossumo_ros.monitors.catalogue import FIGURES, INCIDENTS
from colossumo_ros.report.comparison_figures import COMPARISON_FIGURES
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import COLOURS, save_all, styled
from colossumo_ros.report.figures import counted_links
from colossumo_ros.report.page import figure_rows, write_page
from colossumo_ros.report.verdict import verdict
from colossumo_ros.results.reading import RunResults, caveats
from colossumo_ros.results.recorder import new_folder
from colossumo_ros.results.text import csv_line
from colossumo_ros.system.whole_files import write_whole

MOST_RUNS = len(COLOURS)
_ABSENT = "not set"
_PATH = re.compile(r"(/|sumo://|bundled://|https?://).*", re.DOTALL)

Rows = dict[str, list[Any]]  # for each row's heading, a cell for each run


class Comparison:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.runs = [RunResults(folder) for folder in folders]
        whole = [folder.resolve() for folder in folders]
        if len(set(whole)) < len(whole):
            raise InputError("a run is named twice")
        self.names = _names(whole)

    def settings(self) -> Rows:
        """Finds the settings that differ. A file counts by its name and content, not its folder."""
        each = [
            {
                "ran in": place_of(run),
                **dict(_flattened(run.run["scenario"])),
                **_files(run),
                **{f"version of {name}": text for name, text in run.run["versions"].items()},
            }
            for run in self.runs
        ]
        keys = dict.fromkeys(key for settings in each for key in settings)
        rows = {key: [settings.get(key, _ABSENT) for settings in each] for key in keys}
        return {key: cells for key, cells in rows.items() if len(set(cells)) > 1}

    def figures(self) -> Rows:
        """Returns the summaries' figures, with None where one does not apply to a run."""
        return figure_rows(
            self.runs, [k.COUNTER for k in INCIDENTS if FIGURES[k.COUNTER].hide_zero]
        )

    def caveats(self) -> Iterator[str]:
        for name, run in zip(self.names, self.runs, strict=True):
            yield from (f"{name}: {text}" for text in caveats(run))

    def notes(self) -> Iterator[str]:
        """Says why a figure may not mean the same in every run."""
        if len({run.summary["simulated_time"] for run in self.runs} - {None}) > 1:
            yield "The runs differ in length, so their counts and extremes cover different spans."
        if len({counted_links(run) for run in self.runs}) > 1:
            yield (
                "Delivery by distance counts every equipped pair in a simulation, but on nodes "
                "only the links that were listened for."
            )

    def draw(self, out: Path | None) -> Path:
        """Writes report.html, comparison.csv and the figures, in a folder of their own."""
        digests = dict(zip(self.names, map(Digest, self.runs), strict=True))
        folder = new_folder(out, "comparison")
        (folder / "summary.json").unlink(missing_ok=True)  # It would pass for a run's.
        rows = [[key, *cells] for key, cells in ({"figure": self.names} | self.figures()).items()]
        write_whole(folder / "comparison.csv", "".join(map(csv_line, rows)))
        with styled():
            drawn = {draw.__name__: each for draw in COMPARISON_FIGURES if (each := draw(digests))}
            pictures = save_all(drawn, folder)
        runs = [
            {"name": name, "colour": colour, "results": each.results, "verdict": verdict(each)}
            for (name, each), colour in zip(digests.items(), COLOURS, strict=False)
        ]
        return write_page(
            folder,
            "comparison.html",
            runs=runs,
            place_of=place_of,
            caveats=list(self.caveats()),
            notes=list(self.notes()),
            settings=self.settings(),
            figures=self.figures(),
            pictures=pictures,
        )


def place_of(run: RunResults) -> str:
    nodes = run.summary["colosseum"]
    if run.status == "running":
        return "unknown"
    if not nodes or run.summary["repeatable"]:
        return "simulation"
    return {True: "rehearsal", False: "testbed", None: "nodes"}[nodes["rehearsal"]]


def _names(folders: list[Path]) -> list[str]:
    """Names the runs by their folders or, if two are alike, by where their paths differ."""
    if len({folder.name for folder in folders}) == len(folders):
        return [folder.name for folder in folders]
    return [str(folder.relative_to(os.path.commonpath(folders))) for folder in folders]


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flattened(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list) and any(isinstance(item, dict | str) for item in value):
        for index, item in enumerate(value):
            yield from _flattened(item, f"{key}.{index}")
    elif isinstance(value, str):
        yield key, PurePosixPath(value).name if _PATH.fullmatch(value) else value
    elif value is not None and value != []:
        whole = isinstance(value, float) and value.is_integer()
        yield key, json.dumps(int(value) if whole else value)


def _files(run: RunResults) -> dict[str, str]:
    hashes: dict[str, list[str]] = {}
    for path, sha in run.run["inputs"].items():
        hashes.setdefault(PurePosixPath(path).name, []).append(sha[:8])
    return {f"content of {name}": ", ".join(sorted(hashes[name])) for name in sorted(hashes)}
