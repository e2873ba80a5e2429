"""One hash of all that an application or a controller loads, by which machines compare copies."""

import hashlib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.code.sources import Sources
from colossumo_ros.system.hashing import sha256_of, sha256_of_code

Manifest = dict[str, str]  # a short hash of each file, by a name that is the same on any machine

OURS = "colossumo_ros"  # the entry for our own code that runs in a vehicle
_IN_A_VEHICLE = ["core", "code", "sensing", "its", "vehicle", "radio/impairments"]
_IN_A_VEHICLE += ["platooning", "colosseum/node", "colosseum/protocol"]
_DIGITS = 12


def manifest(name: str) -> Manifest:
    """Hashes a class's files as they are now. A bundled class has only our entry."""
    sources = Sources(name)
    code = {path: sha256_of_code([file])[:_DIGITS] for path, file in sources.code.items()}
    return {OURS: _our_hash(), **code, **{p: data_hash(f) for p, f in sources.data.items()}}


def fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:8]


def differences(here: Mapping[str, str], expected: Mapping[str, str]) -> str:
    """Names the files, as in "helper.py differs, table.csv is missing". Empty if there are none."""
    states = dict.fromkeys(here, "is extra") | dict.fromkeys(expected, "is missing")
    states |= dict.fromkeys(here.keys() & expected.keys(), "differs")
    found = [f"{n} {states[n]}" for n in sorted(states) if here.get(n) != expected.get(n)]
    return ", ".join(found[:10]) + f" and {len(found) - 10} more" * (len(found) > 10)


def data_hash(file: Path) -> str:
    status = file.stat()
    return _hash_once(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=10_000)
def _hash_once(file: Path, *_state: int) -> str:
    """Hashes each state of a file once, since a model's weights are slow to read."""
    return sha256_of(file)[:_DIGITS]


@cache
def _our_hash() -> str:
    package = Path(__file__).parent.parent
    folders = [*(package / name for name in _IN_A_VEHICLE), bundled_folder("applications")]
    return sha256_of_code(f for folder in folders for f in sorted(folder.rglob("*.py")))[:_DIGITS]
