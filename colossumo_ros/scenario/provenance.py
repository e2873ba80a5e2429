"""The files and versions that a run's results depend on, and how two records of them differ."""

import importlib.metadata
import importlib.util
import os
import platform
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec

from colossumo_ros.core.hashing import sha256_of, sha256_of_code
from colossumo_ros.core.named_files import texts_in
from colossumo_ros.core.plugins import bundled_folder
from colossumo_ros.core.sources import Sources
from colossumo_ros.core.version import VERSION
from colossumo_ros.radio.models.selection import channel_files
from colossumo_ros.scenario.loading import CLASS_KEYS, FILE_KEYS, values_at
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.traffic.inputs import SumoInputs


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
    files += channel_files(scenario.v2x)
    for name in [name for key in CLASS_KEYS for name in values_at(data, key)]:
        sources = Sources(name)
        files += [*sources.code.values(), *sources.data.values()]
    files += map(Path, texts_in(scenario.all_parameters))
    # os.path's test, because a parameter may be any text, and Path's raises on a long one.
    return {str(f.absolute()): sha256_of(f) for f in files if os.path.isfile(f)}  # noqa: PTH113


def changed_inputs(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Returns the names of the files that differ. A file that has only moved is the same file."""
    before, after = ({(Path(f).name, sha) for f, sha in each.items()} for each in (then, now))
    return sorted({name for name, _ in before ^ after})


def changed_versions(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{key} {now[key]}, not {then[key]}" for key in now if then.get(key, now[key]) != now[key]
    ]
