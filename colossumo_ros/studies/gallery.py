"""Saves the figures of a sweep's report, each with a caption that says how to read it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from colossumo_ros.report.drawing import Picture, save_all, styled
from colossumo_ros.results.text import counted
from colossumo_ros.studies.figures import (
    ABOUT_COLLISIONS,
    against_varied,
    lines_left_out,
    side_by_side,
)
from colossumo_ros.studies.parts import Family
from colossumo_ros.studies.plan import Plan, describe
from colossumo_ros.studies.points import Point
from colossumo_ros.studies.quantities import GAINS, PROBABILITY, label

_DIFFERENCE = "difference."  # before the name of a quantity's figure
_MOST_FIGURES = 60


def quantity_pictures(
    folder: Path,
    plan: Plan,
    means: Sequence[Point],
    differences: Sequence[Point],
    quantities: Sequence[str],
) -> Iterator[Picture]:
    """Draws each quantity, and beside it its differences from the baseline unless all are 0."""
    for file in folder.glob(f"figures/{_DIFFERENCE}*"):
        if file.suffix in (".pdf", ".png"):
            file.unlink()  # it may be against an earlier baseline
    changed = {name for point in differences for name, e in point.estimates.items() if e.mean}
    names: Counter[str] = Counter()
    # The pairs come first, so that each fills one row of the page.
    for quantity in sorted(quantities[:_MOST_FIGURES], key=lambda name: name not in changed):
        name = re.sub(r"[^\w.-]+", "_", quantity, flags=re.ASCII)[:80]
        names[name.lower()] += 1
        name += f"+{names[name.lower()]}" if names[name.lower()] > 1 else ""
        how = "the share of runs with a collision" if quantity == PROBABILITY else "the mean"
        caption = f"{label(quantity)}: {how}{_how_to_read(means, [quantity], 'run')}"
        if quantity in GAINS:
            caption += " Above the line at 1, swings grow along the platoon."
        with styled():
            figures = {name: (against_varied(plan, means, quantity), caption)}
            if quantity in changed:
                figures[_DIFFERENCE + name] = (
                    against_varied(plan, differences, quantity, differences=True),
                    f"{label(quantity)}, less that with {describe(plan.baseline)} and the same "
                    f"seed: the mean{_how_to_read(differences, [quantity], 'pair')} "
                    "A marker is filled where the interval supports a difference.",
                )
            pictures = save_all(figures, folder)
        yield from pictures


def family_picture(folder: Path, plan: Plan, means: Sequence[Point], family: Family) -> Picture:
    caption = f"{family.title}: the mean{_how_to_read(means, family.quantities, 'run')}"
    if family.left_out:
        caption += f" It leaves out the {family.left_out:,} smallest, which means.csv has."
    if lines := lines_left_out(plan):
        caption += f" It leaves out {counted(lines, 'combination')} of the keys off the axis."
    with styled():
        figure = side_by_side(plan, means, family.parts, family.figures)
        return save_all({f"by_{family.name}": (figure, caption)}, folder)[0]


def _how_to_read(points: Sequence[Point], quantities: Sequence[str], noun: str) -> str:
    """Ends a caption's first sentence with the number of runs, and explains the marks."""
    drawn = [(point, name) for point in points for name in quantities if name in point.estimates]
    counts = [point.estimates[name].runs for point, name in drawn]
    runs = counted(max(counts), noun)
    if min(counts) < max(counts):
        runs = f"{min(counts)} to {runs}"
    words = f", over {runs} a point"
    if any(point.estimates[name].low is not None for point, name in drawn):
        words += ", and its 95% interval"
    words += "."
    if any(point.estimates[name].runs < point.runs for point, name in drawn):
        words += f" A fraction marks a point at which only so many of the {noun}s had a value."
    if any(p.collided and name.rpartition(".")[2] not in ABOUT_COLLISIONS for p, name in drawn):
        words += " A cross marks a point with a collision, after which a run is not physical."
    return words
