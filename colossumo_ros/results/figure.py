"""A figure's declaration, from which the summary, the tables and the reports all follow."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

METRIC = "metrics."  # This goes before the name of a user's metric, so it cannot clash with ours.


class Figure(NamedTuple):
    """One number that a run reports. monitors/catalogue.py finds each that a module declares."""

    name: str
    title: str
    unit: str
    # How the values that are booked to road users make the figure of a group, or of the run.
    # One that is `given` is worked out in some other way.
    total: Literal["count", "sum", "mean", "least", "most", "given"]
    # A sweep cuts its intervals off where the figure's possible values end.
    values: Literal["any", "not negative", "share"]
    in_groups: bool = True
    hide_zero: bool = False  # In a report, rows of zeros would hide those that say something.
    in_terminal: bool = False  # The few lines that a run prints as it ends have it too.

    @classmethod
    def counting(cls, name: str, title: str, hide_zero: bool = False) -> "Figure":
        return cls(name, title, "", "count", "not negative", hide_zero=hide_zero)

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def ordered(names: Iterable[str], first: Sequence[str]) -> list[str]:
    """Sorts names into the order of `first`, and any others after those, by the alphabet."""
    places = {name: place for place, name in enumerate(first)}
    return sorted(names, key=lambda name: (places.get(name, len(places)), name))
