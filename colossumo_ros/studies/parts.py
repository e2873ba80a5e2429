"""Chooses the groups and the types of message that a sweep's report sets side by side."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from colossumo_ros.report.drawing import COLOURS
from colossumo_ros.results.tables import Table
from colossumo_ros.studies.points import Point
from colossumo_ros.studies.quantities import GROUPS, KIND, MESSAGES, is_of_a_part, split_part

_MOST_PANELS = 6
# Totals, such as fuel, would mostly show how large each part is.
_WORTH_COMPARING = {
    GROUPS: "collisions travel_time time_loss entry_delay min_gap max_gap_error string_gain "
    "delivery_ratio stops fuel_per_100km mean_age",
    MESSAGES: "delivery_ratio delay_p99 mean_age",
}
_SIZES = ("vehicles", "pedestrians", "sent")
_TITLES = {
    "groups": "Platoons, flows and other groups",
    "radio": "Vehicles with and without a radio",
    "types": "Vehicle types",
    "messages": "Types of message",
}
_FAMILY_OF_KIND = {"radio": "radio", "type": "types"}


class Family(Struct, frozen=True):
    """Parts that divide a run in one way, and the figures in which they differ."""

    name: str
    title: str
    parts: dict[str, str]  # the prefix of each one's quantities, by its name
    figures: list[str]
    left_out: int  # smaller parts

    @property
    def quantities(self) -> list[str]:
        return [prefix + figure for figure in self.figures for prefix in self.parts.values()]


def families(table: Table, points: Sequence[Point]) -> Iterator[Family]:
    """Yields each family whose parts differ, unless it would show again what another does."""
    shown: list[set[tuple[float | None, ...]]] = []
    for name, members in _members(table).items():
        sizes = Counter({part: _size(points, prefix) for part, prefix in members.items()})
        largest = dict(sizes.most_common(len(COLOURS)))
        parts = {part: prefix for part, prefix in members.items() if part in largest}
        worth = _WORTH_COMPARING[MESSAGES if name == MESSAGES else GROUPS].split()
        differing = [figure for figure in worth if len(_lines(points, parts, figure)) > 1]
        figures = differing[:_MOST_PANELS]
        parts = {p: prefix for p, prefix in parts.items() if _has_any(points, prefix, figures)}
        lines = {line for figure in figures for line in _lines(points, parts, figure)}
        if figures and not any(lines <= earlier for earlier in shown):
            shown.append(lines)
            yield Family(name, _TITLES[name], parts, figures, len(members) - len(largest))


def _members(table: Table) -> dict[str, dict[str, str]]:
    members: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column in filter(is_of_a_part, table):
        source, name, figure = split_part(column)
        if source == MESSAGES:
            members[MESSAGES][name] = f"{source}.{name}."
        elif figure == KIND:
            kind = next(filter(None, table[column]), "")
            members[_FAMILY_OF_KIND.get(kind, GROUPS)][name] = f"{source}.{name}."
    return {name: members[name] for name in _TITLES if name in members}


def _has_any(points: Sequence[Point], prefix: str, figures: Sequence[str]) -> bool:
    return any(prefix + figure in point.estimates for point in points for figure in figures)


def _size(points: Sequence[Point], prefix: str) -> float:
    return sum(filter(None, (_mean(point, prefix + size) for point in points for size in _SIZES)))


def _lines(
    points: Sequence[Point], parts: dict[str, str], figure: str
) -> set[tuple[float | None, ...]]:
    """Returns the different lines that the parts would draw for a figure."""
    lines = {tuple(_mean(point, prefix + figure) for point in points) for prefix in parts.values()}
    lines.discard((None,) * len(points))
    # Lines that are equal wherever they have a value show no difference.
    agree = all(len(set(means) - {None}) < 2 for means in zip(*lines, strict=True))
    return set() if agree else lines


def _mean(point: Point, quantity: str) -> float | None:
    return point.estimates[quantity].mean if quantity in point.estimates else None
