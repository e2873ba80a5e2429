"""The quantities of a sweep: what their columns are called, and what values they can have."""

import math
from collections.abc import Collection

from colossumo_ros.monitors import catalogue
from colossumo_ros.monitors.catalogue import ANY_FIGURE, FIGURES
from colossumo_ros.results.figure import METRIC
from colossumo_ros.studies.statistics import UNBOUNDED, Bounds

PROBABILITY = "collision_probability"
GAINS = ("string_gain", "amplitude_ratio")  # above 1, swings grow along a platoon
# A part of a run is a row of one of these tables, and has the columns TABLE.NAME.FIGURE.
GROUPS, MESSAGES = "groups", "messages"
KIND = "kind"  # a group's one column that is no figure
_BOUNDS = {"any": UNBOUNDED, "not negative": (0.0, math.inf), "share": (0.0, 1.0)}


def is_of_a_part(column: str) -> bool:
    return column.startswith((f"{GROUPS}.", f"{MESSAGES}."))


def split_part(column: str) -> tuple[str, str, str]:
    """Splits a part's column into its table, its name, which may hold dots, and its figure."""
    table, _, rest = column.partition(".")
    name, _, figure = rest.rpartition(".")
    return table, name, figure


def is_quantity(column: str) -> bool:
    if is_of_a_part(column):
        return split_part(column)[2] != KIND
    return column in FIGURES or column.startswith(METRIC)


def in_order(names: Collection[str]) -> list[str]:
    """Puts collisions first, then the user's metrics, the summary's figures and those of parts."""
    ours = [name for name in FIGURES if name in names]
    metrics = sorted(name for name in names if name.startswith(METRIC))
    first = [PROBABILITY] if PROBABILITY in names else []
    return [*first, *metrics, *ours, *filter(is_of_a_part, names)]


def label(quantity: str) -> str:
    if not is_of_a_part(quantity):
        return "Collision probability" if quantity == PROBABILITY else catalogue.label(quantity)
    _, name, figure = split_part(quantity)
    return f"{catalogue.label(figure)} of {name}"


def bounds(quantity: str) -> Bounds:
    """Returns the least and the most that a quantity can be. A user's metric can be anything."""
    figure = ANY_FIGURE.get(split_part(quantity)[2] if is_of_a_part(quantity) else quantity)
    return _BOUNDS[figure.values] if figure else UNBOUNDED
