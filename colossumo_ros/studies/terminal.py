"""What a sweep prints when it has ended."""

from collections import Counter
from collections.abc import Iterator, Sequence

from colossumo_ros.results.figure import METRIC
from colossumo_ros.results.summary import VALID
from colossumo_ros.results.text import counted, shown
from colossumo_ros.studies.comparison import change, share_of_runs, unjudged
from colossumo_ros.studies.plan import describe
from colossumo_ros.studies.points import Point
from colossumo_ros.studies.quantities import in_order, is_of_a_part, label
from colossumo_ros.studies.sweep import Findings

_MOST_LINES = 30
_MOST_METRICS = 3
_MOST_CHANGES = 4  # for each combination


def outline(findings: Findings) -> Iterator[str]:
    yield from _means(findings.means)
    valid = [summary for summary in findings.summaries.values() if summary["status"] in VALID]
    for limit, runs in sorted(Counter(name for each in valid for name in each["limits"]).items()):
        yield f"{runs:,} of {counted(len(valid), 'run')} met the limit '{limit}'; see sweep.csv"
    if findings.differences:
        against = describe(findings.plan.baseline)
        yield f"Against {against}, seed by seed, the 95% intervals support:"
        for point in findings.differences[:_MOST_LINES]:
            yield f"  {describe(point.values)}"
            yield from (f"    {line}" for line in _changes(point))
        yield from _the_rest(findings.differences, "differences.csv")


def _means(points: Sequence[Point]) -> Iterator[str]:
    names = [describe(point.values) or "all runs" for point in points[:_MOST_LINES]]
    for name, point in zip(names, points, strict=False):
        parts = [f"{point.collided} of {point.runs} collided" if point.runs else "no result"]
        for key in [key for key in point.estimates if key.startswith(METRIC)][:_MOST_METRICS]:
            mean = shown(point.estimates[key].mean)
            parts.append(f"{label(key)} {mean}{share_of_runs(point, key)}")
        yield f"{name:<{max(map(len, names))}}  {', '.join(parts)}"
    yield from _the_rest(points, "means.csv")


def _changes(point: Point) -> Iterator[str]:
    if point.runs < 2:
        yield "nothing, since fewer than two seeds have a result on both sides"
        return
    whole = [key for key in in_order(point.estimates) if not is_of_a_part(key)]
    supported = [key for key in whole if point.estimates[key].excludes_zero]
    for key in supported[:_MOST_CHANGES]:
        yield f"{label(key)} {change(point.estimates[key])}{share_of_runs(point, key, 'pairs')}"
    if len(supported) > _MOST_CHANGES:
        yield f"and {len(supported) - _MOST_CHANGES} more, in differences.csv"
    if names := unjudged([point], whole):
        yield f"with too few seeds to judge: {'; '.join(names)}"
    elif not supported:
        yield "no difference in the summary's figures"


def _the_rest(points: Sequence[Point], file: str) -> Iterator[str]:
    if len(points) > _MOST_LINES:
        yield f"and {len(points) - _MOST_LINES} more combinations, in {file}"
