"""Draws a run's report.html and figures from its results folder alone."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from colossumo_ros.monitors.catalogue import ANY_FIGURE, FIGURES, INCIDENTS, label
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import save_all, styled
from colossumo_ros.report.figures import RUN_FIGURES
from colossumo_ros.report.page import figure_rows, write_page
from colossumo_ros.report.replay import replay
from colossumo_ros.report.verdict import verdict
from colossumo_ros.results.layout import BUILTIN
from colossumo_ros.results.reading import RunResults, caveats
from colossumo_ros.results.tables import Table, select

_MOST_EVENTS_OF_A_KIND = 40
_MOST_KINDS = 35
_MOST_PARTS = 12  # of one kind, side by side


def draw_run(folder: Path, may_fork: bool = False) -> Path:
    """Draws the report. A process with no threads `may_fork`, and so use a second core."""
    results = RunResults(folder)
    digest, summary = Digest(results), results.summary
    with styled():
        figures = {draw.__name__: drawn for draw in RUN_FIGURES if (drawn := draw(digest))}
        pictures = save_all(figures, folder, may_fork)
    sentences = verdict(digest)
    notes = [text for text in summary["warnings"] or [] if text not in " ".join(sentences)]
    if warm_up := results.run["scenario"]["warm_up"]:
        notes.append(
            f"All figures leave out a warm-up of {warm_up:g} s. Only incidents and the plots over "
            "time cover the whole run."
        )
    if summary["repeatable"] is False:
        notes.append("This run had input from outside, so the same seed may not give it again.")
    return write_page(
        folder,
        "run.html",
        run=results.run,
        caveats=caveats(results),
        error=summary["error"],
        notes=notes,
        verdict=sentences,
        collided=len(digest.happened("collision")["time"]) > 0,
        numbers=figure_rows([results], [name for name in FIGURES if FIGURES[name].hide_zero]),
        pictures=pictures,
        groups=_groups(results.groups),
        messages=_side_by_side(results.messages, "type"),
        replay=replay(digest),
        events=_first_events(digest),
        event_count=len(digest.events["time"]),
        scenario=msgspec.yaml.encode(results.run["scenario"]).decode(),
    )


def _groups(groups: Table) -> list[list[Any]]:
    """Leaves out a way of grouping that puts all vehicles in one group."""
    kinds = groups["kind"]
    ways = [~np.isin(kinds, ["radio", "type"]), kinds == "radio", kinds == "type"]
    rows = [row for way in map(np.flatnonzero, ways) if len(way) > 1 for row in way[:_MOST_PARTS]]
    return _side_by_side(select(groups, rows), "group")


def _side_by_side(table: Table, heading: str) -> list[list[Any]]:
    """Turns a table on its side: the names first, then a row for each figure that any part has."""
    table = select(table, slice(3 * _MOST_PARTS))
    rows = [
        [label(name), *(None if np.isnan(value) else value for value in values)]
        for name, values in table.items()
        if name in ANY_FIGURE and np.nan_to_num(values).any()
    ]
    return [["", *table[heading]], *rows] if rows else []


def _first_events(digest: Digest) -> list[tuple[Any, ...]]:
    """Lists the first of each kind, so that a chatty application cannot crowd out a collision."""
    seen = Counter({(kind.NAME, BUILTIN): 0 for kind in INCIDENTS})
    rows = []
    columns = [digest.events[name] for name in ("time", "vehicle", "event", "details", "source")]
    for time, vehicle, event, details, source in zip(*columns, strict=True):
        kind = event, source
        if seen[kind] < _MOST_EVENTS_OF_A_KIND and (kind in seen or len(seen) < _MOST_KINDS):
            seen[kind] += 1
            text = ", ".join(f"{name}: {value}" for name, value in details.items())
            rows.append((time, vehicle, event, text, source))
    return rows
