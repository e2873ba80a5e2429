"""The files and versions that a run's results depend on, and how two records of them differ."""

import contextlib
import importlib.metadata
import platform
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

import msgspec

from colossumo_ros.code.file_watch import WRITTEN, Use, merge_inputs, read_states
from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.code.sources import Sources
from colossumo_ros.code.texts import files_named_in
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.version import VERSION
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.results.reading import read_json
from colossumo_ros.results.recorder import write_json
from colossumo_ros.scenario.loading import CLASS_KEYS, FILE_KEYS, values_at
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.system.folders import tidy, working_in
from colossumo_ros.system.hashing import current_hash, sha256_of_code
from colossumo_ros.traffic.sumo.inputs import SumoInputs

_NOT_INCLUDED = frozenset({"__pycache__", ".git"})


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
    """Returns the SHA-256 of each input that is known before the run, by absolute path."""
    data = msgspec.to_builtins(scenario)
    files = list((sumo or SumoInputs(scenario.sumo)).files)
    files += [Path(name) for key in FILE_KEYS for name in values_at(data, key)]
    files += technology_of(scenario.v2x).files()
    files += [file for sources in sources_of(scenario).values() for file in sources.code.values()]
    files += included_files(scenario.include)
    files += map(Path, files_named_in(scenario.all_parameters))
    return {str(file.absolute()): current_hash(file) for file in files if file.is_file()}


def sources_of(scenario: Scenario) -> dict[str, Sources]:
    """Returns the code of each class that a scenario names, other than the bundled ones."""
    data = msgspec.to_builtins(scenario)
    return {n: Sources(n) for key in CLASS_KEYS for n in values_at(data, key) if "." in n}


def opened_files(scenario: Scenario) -> dict[Path, Use]:
    """Returns the files that a scenario's code has opened in this process."""
    sources = sources_of(scenario).values()
    return {file: use for each in sources for file, use in each.opened().items()}


def included_files(paths: Iterable[str | Path]) -> list[Path]:
    """Returns these files, and all that lie in these folders."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"include: there is no {path}")
        inside = (f for f in sorted(path.rglob("*")) if _NOT_INCLUDED.isdisjoint(f.parts))
        found += filter(Path.is_file, [path, *inside])
    return found


class InputWatch:
    """Completes the inputs in a run.json, from what the run's code turned out to open."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._home = scenario, Path.cwd()
        self._sources = sources_of(scenario).values()
        self._included = included_files(scenario.include)
        self._before = self._states()

    def mark(self, record: Path, elsewhere: Mapping[str, str], warn: Callable[[str], None]) -> None:
        """Adds the files that were read, here or `elsewhere`, and marks those that were written."""
        seen = dict(elsewhere)
        for sources in self._sources:
            merge_inputs(seen, read_states(sources.opened()))
        if names := merge_inputs(dict(seen), hashes_now(seen)):
            warn(f"the code read another version of {names} than this machine now has")
        # Compiled code opens files unseen, so only a change shows that a named file is an output.
        before, now = self._before, self._states()
        written = [name for name in before | now if before.get(name) != now.get(name)]
        if found := dict.fromkeys(written, WRITTEN) | seen:
            run = read_json(record)
            spelled = {str(tidy(Path(name))): name for name in run["inputs"]}
            run["inputs"] |= {spelled.get(name, name): found[name] for name in sorted(found)}
            write_json(record, run)

    def _states(self) -> dict[str, tuple[int, int]]:
        states = {}
        with working_in(self._home):
            for file in [
                *self._included,
                *map(Path, files_named_in(self._scenario.all_parameters)),
            ]:
                with contextlib.suppress(FileNotFoundError):  # another run's journal, say
                    status = file.stat()
                    states[str(tidy(file))] = status.st_mtime_ns, status.st_size
        return states


def hashes_now(names: Iterable[str]) -> dict[str, str]:
    return {name: current_hash(Path(name)) for name in names}


def changed_inputs(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Returns the names of the files that differ, leaving out those that either run wrote.

    A file that has only moved is the same file.
    """
    return sorted(unmatched(then, now) | unmatched(now, then))


def unmatched(these: Mapping[str, str], others: Mapping[str, str]) -> set[str]:
    """Returns the names of the inputs among `these` that `others` lacks, or has otherwise."""
    known = {(Path(file).name, sha) for file, sha in others.items()}
    named = [(Path(file).name, sha) for file, sha in these.items() if sha != WRITTEN]
    return {name for name, sha in named if known.isdisjoint([(name, sha), (name, WRITTEN)])}


def changed_versions(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{key} {now[key]}, not {then[key]}" for key in now if then.get(key, now[key]) != now[key]
    ]
