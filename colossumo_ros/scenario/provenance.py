"""The files and versions that a run's results depend on, and how two records of them differ."""

import contextlib
import importlib.metadata
import importlib.util
import os
import platform
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.code.named_files import texts_in
from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.code.sources import Sources
from colossumo_ros.core.version import VERSION
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.results.reading import read_json
from colossumo_ros.results.recorder import write_json
from colossumo_ros.scenario.loading import CLASS_KEYS, FILE_KEYS, values_at
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.system.folders import working_in
from colossumo_ros.system.hashing import sha256_of, sha256_of_code
from colossumo_ros.traffic.sumo.inputs import SumoInputs

WRITTEN = "written"  # in place of the hash of a file that the run changed, so an output


@cache
def versions() -> dict[str, str]:
    """Returns the versions of what shapes a result. `source` tells two checkouts apart."""
    package = Path(__file__).parent.parent
    applications = sorted(bundled_folder("applications").rglob("*.py"))
    modules = sorted({*package.glob("*/**/*.py")} - {*applications})
    return {
        "colossumo_ros": VERSION,
        "source": sha256_of_code([*modules, *applications])[:12],
        "sumo": importlib.metadata.version("libsumo"),
        "numpy": importlib.metadata.version("numpy"),
        "python": platform.python_version(),
    }


def input_hashes(scenario: Scenario, sumo: SumoInputs | None = None) -> dict[str, str]:
    """Returns the SHA-256 of every file that the scenario is known to read, by absolute path."""
    data = msgspec.to_builtins(scenario)
    files = list((sumo or SumoInputs(scenario.sumo)).files)
    files += [Path(name) for key in FILE_KEYS for name in values_at(data, key)]
    files += technology_of(scenario.v2x).files()
    files += [file for sources in _sources(data) for file in sources.code.values()]
    files += _named_files(scenario)
    return {str(file.absolute()): sha256_of(file) for file in files if file.is_file()}


class OutputWatch:
    """Tells which of the files that the code and the parameters name are really outputs.

    A name does not show that, and a compiled library opens files unseen, but a change shows it.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._home = scenario, Path.cwd()
        self._before = self._states()

    def mark(self, record: Path) -> None:
        """Marks, among the inputs in a run.json, those that were made or changed since."""
        before, now = self._before, self._states()
        if written := sorted(name for name in before | now if before.get(name) != now.get(name)):
            run = read_json(record)
            write_json(record, run | {"inputs": run["inputs"] | dict.fromkeys(written, WRITTEN)})

    def _states(self) -> dict[str, tuple[int, int]]:
        states = {}
        with working_in(self._home):
            for file in _named_files(self._scenario):
                with contextlib.suppress(FileNotFoundError):  # another run's journal, say
                    status = file.stat()
                    states[str(file.absolute())] = status.st_mtime_ns, status.st_size
        return states


def _sources(data: dict[str, Any]) -> list[Sources]:
    return [Sources(name) for key in CLASS_KEYS for name in values_at(data, key)]


def _named_files(scenario: Scenario) -> list[Path]:
    """Returns the data files that the code or a parameter names, to read or to write."""
    files = [
        f for sources in _sources(msgspec.to_builtins(scenario)) for f in sources.data.values()
    ]
    # os.path's test, because a parameter may be any text, and Path's raises on a long one.
    texts = filter(os.path.isfile, texts_in(scenario.all_parameters))
    return [*files, *map(Path, texts)]


def changed_inputs(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Returns the names of the files that differ, leaving out those that either run wrote.

    A file that has only moved is the same file.
    """
    return sorted(_unmatched(then, now) | _unmatched(now, then))


def _unmatched(these: Mapping[str, str], others: Mapping[str, str]) -> set[str]:
    known = {(Path(file).name, sha) for file, sha in others.items()}
    named = [(Path(file).name, sha) for file, sha in these.items() if sha != WRITTEN]
    return {name for name, sha in named if known.isdisjoint([(name, sha), (name, WRITTEN)])}


def changed_versions(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{key} {now[key]}, not {then[key]}" for key in now if then.get(key, now[key]) != now[key]
    ]
