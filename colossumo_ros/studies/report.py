"""Draws a sweep's report.html, figures and means.csv from its sweep.json and sweep.csv."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from colossumo_ros.core.events import INCIDENTS, Collision
from colossumo_ros.results.quantities import LABELS, METRIC, counted, label
from colossumo_ros.results.report.drawing import Picture, save, styled
from colossumo_ros.results.report.page import write_page
from colossumo_ros.results.tables import Table, numbers
from colossumo_ros.studies.figures import ABOUT_COLLISIONS, against_varied, axis_key
from colossumo_ros.studies.folder import read_plan
from colossumo_ros.studies.plan import Plan, as_text, describe
from colossumo_ros.studies.statistics import PROBABILITY, Point, write_means
from colossumo_ros.studies.table import PENDING, VALID, read_table

_MOST_LISTED = 20
_MOST_SPELT_OUT = 6  # lines of the figure, and values along each, that the verdict lists
_MOST_ROWS = 1000
_MOST_FIGURES = 60


def draw_sweep(folder: Path) -> Path:
    plan, table = read_plan(folder), read_table(folder)
    found = write_means(folder, plan, table)
    quantities = _quantities(found)
    failed = [
        (run, error)
        for run, status, error in zip(table["run"], table["status"], table["error"], strict=True)
        if status not in (*VALID, PENDING)
    ]
    return write_page(
        folder,
        "sweep.html",
        plan=plan,
        as_text=as_text,
        caveats=list(_caveats(table, len(failed))),
        verdict=[*_verdict(plan, found), *_incidents(table)],
        notes=list(_notes(plan, table, found))[:_MOST_LISTED],
        pictures=list(_pictures(folder, plan, found, quantities[:_MOST_FIGURES])),
        quantities=quantities,
        points=found[:_MOST_ROWS],
        failed=failed[:_MOST_LISTED],
        scenario=msgspec.yaml.encode(plan.combinations[0].scenario).decode(),
    )


def _quantities(found: Sequence[Point]) -> list[str]:
    """Chooses what to draw: collisions, the user's metrics, and whatever differed between runs."""
    values: defaultdict[str, set[float | None]] = defaultdict(set)
    for point in found:
        for name, estimate in point.estimates.items():
            values[name] |= {estimate.mean, estimate.low} - {None}
    metrics = sorted(name for name in values if name.startswith(METRIC))
    ours = [name for name in LABELS if len(values[name]) > 1 and name != PROBABILITY]
    return [PROBABILITY, *metrics, *ours] if values[PROBABILITY] else []


def _pictures(
    folder: Path, plan: Plan, found: Sequence[Point], quantities: Sequence[str]
) -> Iterator[Picture]:
    names: Counter[str] = Counter()
    for quantity in quantities:
        name = re.sub(r"[^\w.-]+", "_", quantity, flags=re.ASCII)[:80]
        names[name.lower()] += 1
        name += f"+{names[name.lower()]}" if names[name.lower()] > 1 else ""
        how = "the share of runs with a collision" if quantity == PROBABILITY else "the mean"
        counts = [point.estimates[quantity].runs for point in found if quantity in point.estimates]
        runs = f"{min(counts)} to " * (min(counts) < max(counts)) + counted(max(counts), "run")
        interval = ", and its 95% interval" * (quantity == PROBABILITY or max(counts) > 1)
        caption = f"{label(quantity)}: {how}, over {runs} a point{interval}."
        crashed = any(point.collided and quantity in point.estimates for point in found)
        if crashed and quantity not in ABOUT_COLLISIONS:
            caption += " A cross marks a point with a collision, after which a run is not physical."
        with styled():
            picture = save(against_varied(plan, found, quantity), folder, name, caption)
        yield picture


def _caveats(table: Table, failed: int) -> Iterator[str]:
    total = counted(len(table["run"]), "run")
    if pending := int((table["status"] == PENDING).sum()):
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
        # A sweep from an earlier release lacks some of these columns.
        if kind is not Collision and kind.COUNTER in table:
            counts = numbers(table[kind.COUNTER])
            if runs := int((counts > 0).sum()):
                yield f"{counted(runs, 'run')} had at least one {kind.NOUN}."


def _where_collided(ran: Sequence[Point], key: str) -> list[str]:
    """Writes a sentence for each line of the figure or, if there are many, for the worst point."""
    lines: defaultdict[str, list[Point]] = defaultdict(list)
    for point in ran:
        lines[_all_but(key, point)].append(point)
    if max(len(lines), *map(len, lines.values())) > _MOST_SPELT_OUT:
        worst = max(ran, key=lambda point: point.collided / point.runs)
        return [
            f"Collisions came in {sum(point.collided > 0 for point in ran)} of the {len(ran)} "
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
    if alike := sum(len(set(point.trajectories.values())) == 1 for point in repeated):
        yield (
            f"In {alike} of {counted(len(found), 'combination')} every seed gave the same "
            "trajectories, so more seeds add no evidence there."
        )
    if stopped := int((table["status"] == "stopped").sum()):
        yield f"{counted(stopped, 'run')} ended early, by the scenario's own script."
    warnings = Counter(line for cell in table["warnings"] for line in cell.splitlines())
    for warning, count in warnings.most_common():
        yield f"{counted(count, 'run')} warned: {warning}"
