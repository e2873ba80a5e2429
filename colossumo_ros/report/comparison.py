"""Several runs side by side: what differed in their settings, and their figures."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.events import INCIDENTS
from colossumo_ros.report.drawing import COLOURS
from colossumo_ros.report.figures import counted_links
from colossumo_ros.results.quantities import LABELS, METRIC
from colossumo_ros.results.reading import RunResults, caveats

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
        """The settings that differ. A file counts by its name and content, not by its folder."""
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
        """The summaries' figures, with None where one does not apply to a run."""
        rows = {key: [run.summary.get(key) for run in self.runs] for key in LABELS}
        for kind in INCIDENTS[1:]:  # a row of zeros would hide the figures that say something
            if not any(rows[kind.COUNTER]):
                del rows[kind.COUNTER]
        metrics = [run.summary.get("metrics") or {} for run in self.runs]
        for name in sorted({name for each in metrics for name in each}):
            rows[METRIC + name] = [each.get(name) for each in metrics]
        return {key: cells for key, cells in rows.items() if any(c is not None for c in cells)}

    def caveats(self) -> Iterator[str]:
        for name, run in zip(self.names, self.runs, strict=True):
            yield from (f"{name}: {text}" for text in caveats(run))

    def notes(self) -> Iterator[str]:
        """Why two figures may not mean the same."""
        if len({run.summary.get("simulated_time") for run in self.runs} - {None}) > 1:
            yield "The runs differ in length, so their counts and extremes cover different spans."
        if len({counted_links(run) for run in self.runs}) > 1:
            yield (
                "Delivery by distance counts every equipped pair in a simulation, but on nodes "
                "only the links that were listened for."
            )


def place_of(run: RunResults) -> str:
    nodes = run.summary.get("colosseum") or {}
    if run.status == "running":
        return "unknown"
    if not nodes or run.summary.get("repeatable"):
        return "simulation"
    return {True: "rehearsal", False: "testbed", None: "nodes"}[nodes.get("rehearsal")]


def _names(folders: list[Path]) -> list[str]:
    """The folders' own names or, where those are alike, the parts of their paths that are not."""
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
    for path, sha in run.run.get("inputs", {}).items():
        hashes.setdefault(PurePosixPath(path).name, []).append(sha[:8])
    return {f"content of {name}": ", ".join(sorted(hashes[name])) for name in sorted(hashes)}
