"""The files and versions that a run's results depend on, and how two records of them differ."""

import ast
import importlib.metadata
import importlib.util
import os
import platform
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.core.hashing import sha256_of, sha256_of_code
from colossumo_ros.core.plugins import bundled_folder, source_file
from colossumo_ros.core.version import VERSION
from colossumo_ros.radio.models.selection import channel_files
from colossumo_ros.scenario.loading import CLASS_KEYS, FILE_KEYS, values_at
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.inputs import SumoInputs


@cache
def versions() -> dict[str, str]:
    """`source` tells two checkouts apart, whose version numbers would be the same."""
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
    """The SHA-256 of every file that the scenario is known to read, by its absolute path."""
    data = msgspec.to_builtins(scenario)
    files = list((sumo or SumoInputs(scenario.sumo)).files)
    for name in [name for key in FILE_KEYS for name in values_at(data, key)]:
        files.append(Path(name))
    files += channel_files(scenario.v2x)
    for name in [name for key in CLASS_KEYS for name in values_at(data, key)]:
        files += _code(name)
    files += map(Path, _texts(scenario.all_parameters))
    # os.path's test, because a parameter may be any text, and Path's raises on a long one.
    return {str(f.absolute()): sha256_of(f) for f in files if os.path.isfile(f)}  # noqa: PTH113


def changed_inputs(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names of the files that differ. A file that has only moved is the same file."""
    before, after = ({(Path(f).name, sha) for f, sha in each.items()} for each in (then, now))
    return sorted({name for name, _ in before ^ after})


def changed_versions(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{key} {now[key]}, not {then[key]}" for key in now if then.get(key, now[key]) != now[key]
    ]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _code(name: str) -> list[Path]:
    """A class's file, and those that it imports from its own folder or package."""
    package = ""
    if file := source_file(name):
        home, waiting = file.resolve().parent, [file]
    elif "." in name:
        package, module = name.partition(".")[0], name.rpartition(".")[0]
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
        places = [*(spec.submodule_search_locations or []), spec.origin or ""] if spec else []
        home = Path(places[0]).parent if places else Path.cwd()
        waiting = _module_files(home, module) if package != "colossumo_ros" else []
    else:
        return []
    found: list[Path] = []
    while waiting:
        if (file := waiting.pop()) not in found and file.is_file():
            found.append(file)
            for level, module in _imports(file):
                if level:
                    waiting += _module_files(file.parents[:level][-1], module)
                elif not package or home == Path.cwd() or module.partition(".")[0] == package:
                    waiting += _module_files(home, module) * (
                        not module.startswith("colossumo_ros")
                    )
    return sorted(found)


def _imports(file: Path) -> Iterator[tuple[int, str]]:
    """Each name that may be a module, with the number of dots before it."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # loading the file will say what is wrong with it
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)


def _module_files(home: Path, module: str) -> list[Path]:
    """The files that importing a.b may run: a.py, a/__init__.py, a/b.py and a/b/__init__.py."""
    files = []
    for part in filter(None, module.split(".")):
        files += [home / f"{part}.py", home / part / "__init__.py"]
        home /= part
    return files
