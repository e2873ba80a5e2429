"""Draws a sweep's report.html, its figures and its estimates from its sweep.json and sweep.csv."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from colossumo_ros.core.events import Collision
from colossumo_ros.monitors.catalogue import INCIDENTS
from colossumo_ros.report.page import write_page
from colossumo_ros.results.figure import METRIC
from colossumo_ros.results.tables import Table, numbers
from colossumo_ros.results.text import counted
from colossumo_ros.studies import comparison
from colossumo_ros.studies.axis import axis_key, frequency_key
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.gallery import family_picture, quantity_pictures
from colossumo_ros.studies.parts import families
from colossumo_ros.studies.plan import Plan, as_text, describe
from colossumo_ros.studies.points import Point, estimates_of, write_estimates
from colossumo_ros.studies.quantities import GAINS, PROBABILITY, in_order, is_of_a_part, label
from colossumo_ros.studies.table import PENDING, failures, read_table

_MOST_LISTED = 20
_MOST_SPELT_OUT = 6  # lines of the figure, and values along each, that the verdict lists
_MOST_ROWS = 1000


def draw_sweep(folder: Path) -> Path:
    plan, table = read_plan(folder), read_table(folder)
    found, differences = write_estimates(folder, plan, table)
    quantities = _quantities(plan, found)
    compared = list(families(table, found))
    of_parts = [quantity for family in compared for quantity in family.quantities]
    failed = failures(table)
    notes = [*_missing_values(plan, found, quantities + of_parts), *_notes(plan, table, found)]
    return write_page(
        folder,
        "sweep.html",
        plan=plan,
        as_text=as_text,
        figure_label=label,
        signed=comparison.signed,
        caveats=list(_caveats(table, len(failed))),
        verdict=[*_verdict(plan, found), *_incidents(table)],
        limits=list(_limits(table, found)),
        notes=notes[:_MOST_LISTED],
        baseline=describe(plan.baseline),
        supported=list(comparison.supported(plan, differences, quantities)),
        supported_in_parts=list(comparison.supported(plan, differences, of_parts)),
        unsupported=comparison.unsupported(differences, quantities),
        unjudged=comparison.unjudged(differences, quantities),
        pictures=list(quantity_pictures(folder, plan, found, differences, quantities)),
        families=[(each, family_picture(folder, plan, found, each)) for each in compared],
        quantities=quantities,
        points=found[:_MOST_ROWS],
        differences=differences[:_MOST_ROWS],
        failed=failed[:_MOST_LISTED],
        scenario=msgspec.yaml.encode(plan.combinations[0].scenario).decode(),
    )


def _quantities(plan: Plan, found: Sequence[Point]) -> list[str]:
    """Chooses what to draw: collisions, the user's metrics, and whatever differed between runs.

    A sweep over a leader's frequency begins with the gains.
    """
    names = {name for point in found for name in point.estimates if not is_of_a_part(name)}
    gains = [name for name in GAINS if name in names and frequency_key(plan)]
    rest = [
        name
        for name in in_order(names)
        if name == PROBABILITY or name.startswith(METRIC) or _differed(found, name)
    ]
    return list(dict.fromkeys(gains + rest))


def _differed(found: Sequence[Point], quantity: str) -> bool:
    """Says whether a quantity had two values, or a value in only some of the valid runs."""
    values = {value for e in estimates_of(found, quantity) for value in (e.mean, e.low, e.high)}
    return len(values - {None}) > 1 or any(p.runs_with(quantity) < p.runs for p in found)


def _absent_somewhere(found: Sequence[Point], quantity: str) -> bool:
    """Says whether a combination lacks a figure of the summary. It may well lack a group."""
    return not is_of_a_part(quantity) and any(p.runs and not p.runs_with(quantity) for p in found)


def _missing_values(plan: Plan, found: Sequence[Point], quantities: Sequence[str]) -> Iterator[str]:
    """Says which quantities were null in some runs, since the others are seldom a fair sample."""
    partial = [q for q in quantities if any(0 < p.runs_with(q) < p.runs for p in found)]
    if partial:
        yield (
            "Some means cover only the runs that had a value, which may bias them, and are marked: "
            f"{'; '.join(map(label, partial))}."
        )
    if absent := [q for q in quantities if _absent_somewhere(found, q)]:
        yield f"In some combinations no run had a value: {'; '.join(map(label, absent))}."
    if frequency_key(plan) and quantities and not set(GAINS) & set(quantities):
        yield "No run could tell a gain, which takes a steady swing of the leader for two periods."


def _limits(table: Table, found: Sequence[Point]) -> Iterator[tuple[str, str, str, str]]:
    """Yields each limit that runs met, in how many, and the name and the words of the first."""
    met: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for run, cell in zip(table["run"], table["limits"], strict=True):
        for line in cell.splitlines():
            limit, _, sentence = line.partition(": ")
            met[limit].append((run, sentence))
    total = counted(sum(point.runs for point in found), "run")
    for limit, runs in met.items():
        yield limit, f"{len(runs):,} of {total}", *runs[0]


def _caveats(table: Table, failed: int) -> Iterator[str]:
    total = counted(len(table["run"]), "run")
    if pending := list(table["status"]).count(PENDING):
        yield f"This sweep is not finished: it lacks {pending:,} of its {total}."
    if failed:
        yield f"{failed:,} of {total} failed. The figures leave them out, which may bias them."


def _verdict(plan: Plan, found: Sequence[Point]) -> list[str]:
    """Says how many runs collided, and where. The first sentence is the headline."""
    ran = [point for point in found if point.runs]
    if not ran:
        return ["No run has a result."]
    collided = sum(point.collided for point in ran)
    total = counted(sum(point.runs for point in ran), "run")
    if not collided:
        return [f"No collision in {total}."]
    key = axis_key(plan)
    where = _where_collided(ran, key) if key and len(ran) > 1 else []
    return [f"{collided:,} of {total} had a collision.", *where]


def _incidents(table: Table) -> Iterator[str]:
    for kind in INCIDENTS:
        runs = int(np.count_nonzero(numbers(table[kind.COUNTER]) > 0))
        if runs and kind is not Collision:
            yield f"{counted(runs, 'run')} had at least one {kind.NOUN}."


def _where_collided(ran: Sequence[Point], key: str) -> list[str]:
    """Writes a sentence for each line of the figure or, if there are many, for the worst point."""
    lines: defaultdict[str, list[Point]] = defaultdict(list)
    for point in ran:
        lines[_all_but(key, point)].append(point)
    if max(len(lines), *map(len, lines.values())) > _MOST_SPELT_OUT:
        worst = max(ran, key=lambda point: point.collided / point.runs)
        return [
            f"Collisions came in {len([p for p in ran if p.collided])} of the {len(ran)} "
            f"combinations. The highest share of runs, {worst.collided / worst.runs:.0%}, was at "
            f"{describe(worst.values)}."
        ]
    sentences = []
    for rest, line in lines.items():
        places = [
            f"{as_text(point.values[key])} ({point.collided} of {counted(point.runs, 'run')})"
            for point in line
            if point.collided
        ]
        found = f"collisions at {key}={' and '.join(places)}" if places else "no collisions"
        sentences.append(f"With {rest}, there were {found}." if rest else f"There were {found}.")
    return sentences


def _all_but(key: str, point: Point) -> str:
    return describe({other: value for other, value in point.values.items() if other != key})


def _notes(plan: Plan, table: Table, found: Sequence[Point]) -> Iterator[str]:
    """Yields what else a reader should know, such as a key that made no difference."""
    for key in plan.varied:
        # The runs that differ in this key alone.
        groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for point in found:
            for seed, trajectory in point.trajectories.items():
                groups[_all_but(key, point), seed].append(trajectory)
        compared = [group for group in groups.values() if len(group) > 1]
        if compared and all(len(set(group)) == 1 for group in compared):
            yield f"{key} made no difference to how any vehicle drove."
    repeated = [point for point in found if point.runs > 1]
    if alike := len([point for point in repeated if len(set(point.trajectories.values())) == 1]):
        yield (
            f"In {alike} of {counted(len(found), 'combination')} every seed gave the same "
            "trajectories, so more seeds add no evidence there."
        )
    if stopped := list(table["status"]).count("stopped"):
        yield f"{counted(stopped, 'run')} ended early, by the scenario's own script."
    # Warnings that differ only in their numbers are of one kind.
    kinds: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for run, cell in zip(table["run"], table["warnings"], strict=True):
        for line in cell.splitlines():
            kinds[re.sub(r"\d[\d.,]*", "0", line)].setdefault(run, line)
    for by_run in sorted(kinds.values(), key=len, reverse=True):
        run, line = next(iter(by_run.items()))
        example = f", as runs/{run} did" if len(set(by_run.values())) > 1 else ""
        yield f"{counted(len(by_run), 'run')} warned{example}: {line}"
