"""Hashes of an application's or a controller's files, by which machines compare their copies."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.code.sources import Sources
from colossumo_ros.system.hashing import current_hash, sha256_of_code

Manifest = dict[str, str]  # a short hash of each file, by a name that is the same on any machine

OURS = "colossumo_ros"  # the entry for our own code that runs in a vehicle
_IN_A_VEHICLE = (
    *("core", "code", "system", "encoding", "sensing", "its", "controllers", "vehicle"),
    *("platooning", "learning", "radio/impairments", "colosseum/node", "colosseum/protocol"),
)
_DIGITS = 12


def manifest(name: str) -> Manifest:
    """Hashes a class's code as it is now. A bundled class has only our entry."""
    return {OURS: _our_hash()} | {path: digest(file) for path, file in Sources(name).code.items()}


def fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:8]


def differences(here: Mapping[str, str], expected: Mapping[str, str]) -> str:
    """Names the files, as in "helper.py differs, table.csv is missing". Empty if there are none."""
    states = dict.fromkeys(here, "is extra") | dict.fromkeys(expected, "is missing")
    states |= dict.fromkeys(here.keys() & expected.keys(), "differs")
    found = [f"{n} {states[n]}" for n in sorted(states) if here.get(n) != expected.get(n)]
    return ", ".join(found[:10]) + (f" and {len(found) - 10} more" if len(found) > 10 else "")


def digest(file: Path) -> str:
    """Returns a short hash, which for Python source does not depend on its line ends."""
    return (sha256_of_code([file]) if file.suffix == ".py" else current_hash(file))[:_DIGITS]


@cache
def _our_hash() -> str:
    package = Path(__file__).parent.parent
    folders = [*(package / name for name in _IN_A_VEHICLE), bundled_folder("applications")]
    return sha256_of_code(f for folder in folders for f in sorted(folder.rglob("*.py")))[:_DIGITS]
