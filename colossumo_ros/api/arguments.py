"""Turns a Python caller's arguments into what a scenario file and the command line would give."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

from colossumo_ros.code.plugins import name_for, reload_edited_code
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.scenario.loading import load_scenario, title_of
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.system.folders import expanded

Source = str | os.PathLike[str] | Mapping[str, Any]  # a bundled name, a file, or a file's contents
Folder = str | os.PathLike[str] | None


class Request:
    """A caller's scenario and changes, and the warnings that are to go back to it.

    Keep it until the run is over: it holds the classes that were given in place of names.
    """

    def __init__(self, scenario: Source, changes: Mapping[str, Any] | None, **keys: Any) -> None:
        """`keys` are further changes, where they are not None."""
        reload_edited_code()
        self.classes: list[type] = []
        self._warnings: list[str] = []
        self.source = self.plain(scenario)
        if not isinstance(self.source, str | dict):
            raise InputError(f"a scenario is a name, a path or a dict, not {scenario!r:.100}")
        if not isinstance(changes, Mapping | None):
            raise InputError("set is a dict of keys and values, such as {'platoons.p.size': 3}")
        given = {key: value for key, value in keys.items() if value is not None}
        self.changes: dict[str, Any] = self.plain({**(changes or {}), **given})

    def plain(self, value: Any) -> Any:
        """Copies a value into the types that YAML gives. A class becomes its name."""
        if isinstance(value, type):
            self.classes.append(value)
            return name_for(value)
        if isinstance(value, Mapping):
            return {str(key): self.plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self.plain(item) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):  # numpy's arrays and scalars
            return value.tolist()
        if not isinstance(value, str | int | float | None):
            raise InputError(f"a scenario holds numbers, texts and classes, not {value!r:.100}")
        return value

    def scenario(self) -> Scenario:
        return load_scenario(self.source, self.changes)

    def options(self, out: Folder) -> Options:
        """Makes the run's options. With no folder, nothing is recorded."""
        return Options(
            title_of(self.source),
            None if out is None else expanded(out),
            on_warning=self.warn,
            recorded=out is not None,
        )

    def warn(self, text: str) -> None:
        """Holds a warning back, since a filter could raise it in the middle of a step."""
        self._warnings.append(text)

    def drop_warnings(self) -> None:
        self._warnings.clear()

    def pass_on_warnings(self) -> None:
        """Issues the held warnings.

        Call it from the public function, so that they name its caller.
        """
        while self._warnings:
            warnings.warn(self._warnings.pop(0), stacklevel=3)


def check_has_signal(scenario: Scenario, station: str) -> None:
    known = [name for name, each in scenario.roadside.items() if each.signal is not None]
    if station not in known:
        raise InputError(
            f"no station named {station!r} has a signal, which roadside.NAME.signal gives; "
            f"{suggestion(str(station), known)}"
        )
