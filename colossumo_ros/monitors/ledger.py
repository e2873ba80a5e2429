"""Keeps a monitor's numbers for each vehicle, in columns that line up with a survey's."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from colossumo_ros.traffic.road_users.survey import Roster


class Ledger:
    """Has a column for each keyword, whose value is the blank with which a vehicle starts."""

    def __init__(self, **blanks: float | bool) -> None:
        self._blanks = blanks
        self._roster: Roster | None = None
        self._rows: dict[str, int] = {}
        # Each column has a row more than the roster, which stays blank, for newcomers to copy.
        self._padded = {field: np.array([blank]) for field, blank in blanks.items()}
        self._columns = SimpleNamespace()
        self._aside: dict[str, dict[str, Any]] = {}  # the values of vehicles that no row holds

    def columns(self, roster: Roster) -> SimpleNamespace:
        """Returns the columns by name, to change in place."""
        if roster is not self._roster:
            for name in self._rows.keys() - roster.rows.keys():
                self._aside[name] = self.pop(name)
            source = np.array([self._rows.get(name, -1) for name in roster.names] + [-1])
            self._padded = {field: column[source] for field, column in self._padded.items()}
            for name in self._aside.keys() & roster.rows.keys():
                for field, value in self._aside.pop(name).items():
                    self._padded[field][roster.rows[name]] = value
            self._roster, self._rows = roster, dict(roster.rows)
            self._columns = SimpleNamespace(**{f: each[:-1] for f, each in self._padded.items()})
        return self._columns

    def add(self, name: str, **values: float | bool) -> None:
        """Gives a vehicle that has just entered these values in place of the blanks."""
        self._aside[name] = self._blanks | values

    def pop(self, name: str) -> dict[str, Any]:
        """Returns a vehicle's values, and forgets them."""
        if (row := self._rows.pop(name, None)) is None:
            return self._aside.pop(name, self._blanks)
        self._roster = None
        return {field: column[row].item() for field, column in self._padded.items()}

    def clear(self, *fields: str) -> None:
        """Makes these columns blank for everyone."""
        for field in fields:
            self._padded[field][:] = self._blanks[field]
            for values in self._aside.values():
                values[field] = self._blanks[field]
