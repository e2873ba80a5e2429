"""Puts a sweep's differences from its baseline into words, and says which the intervals support."""

from collections.abc import Iterator, Sequence

from colossumo_ros.results.text import counted, shown
from colossumo_ros.studies.plan import Plan, describe_briefly
from colossumo_ros.studies.points import Point, estimates_of
from colossumo_ros.studies.quantities import label
from colossumo_ros.studies.statistics import Estimate

_MOST_SPELT_OUT = 4  # combinations in one sentence


def signed(value: float) -> str:
    return f"+{shown(value)}" if value > 0 else shown(value)


def change(estimate: Estimate) -> str:
    """Writes a difference as "+0.18 (0.06 to 0.3)"."""
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return signed(estimate.mean)
    return f"{signed(estimate.mean)} ({shown(estimate.low)} to {shown(estimate.high)})"


def share_of_runs(point: Point, quantity: str, noun: str = "runs") -> str:
    """Returns such words as " in 3 of 5 runs" if only some had the quantity, or else none."""
    runs = point.estimates[quantity].runs
    return f" in {runs} of {point.runs} {noun}" if runs < point.runs else ""


def supported(plan: Plan, differences: Sequence[Point], quantities: Sequence[str]) -> Iterator[str]:
    """Yields a sentence for each quantity that has a difference whose interval leaves out 0."""
    for quantity in quantities:
        compared = [point for point in differences if quantity in point.estimates]
        found = [point for point in compared if point.estimates[quantity].excludes_zero]
        if len(found) > _MOST_SPELT_OUT:
            higher = len([each for each in estimates_of(found, quantity) if each.mean > 0])
            yield (
                f"{label(quantity)} is higher in {higher} and lower in {len(found) - higher} "
                f"of {counted(len(compared), 'combination')}."
            )
        elif found:
            yield f"{label(quantity)}: {'; '.join(_at(plan, each, quantity) for each in found)}."


def unsupported(differences: Sequence[Point], quantities: Sequence[str]) -> list[str]:
    """Names the quantities that have intervals, all of which hold 0."""
    names = []
    for quantity in quantities:
        judged = [each for each in estimates_of(differences, quantity) if each.low is not None]
        if judged and not any(each.excludes_zero for each in judged):
            names.append(label(quantity))
    return names


def unjudged(differences: Sequence[Point], quantities: Sequence[str]) -> list[str]:
    """Names the quantities in which some combination differs, with too few seeds to judge it."""
    return [
        label(quantity)
        for quantity in quantities
        if any(each.mean and each.low is None for each in estimates_of(differences, quantity))
    ]


def _at(plan: Plan, point: Point, quantity: str) -> str:
    values = {key: value for key, value in point.values.items() if len(plan.varied[key]) > 1}
    pairs = share_of_runs(point, quantity, "pairs")
    return f"{change(point.estimates[quantity])}{pairs} at {describe_briefly(plan, values)}"
