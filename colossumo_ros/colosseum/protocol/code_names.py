"""Applications' and controllers' names on the wire, and the versions of their code."""

from collections.abc import Sequence
from pathlib import Path

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.hashing import sha256_of_code
from colossumo_ros.core.plugins import bundled, source_file


def wire_name(name: str) -> str:
    """Without the folder, which differs on a node. `a/b.py:C` is `b.C`, as ColosSUMO writes it."""
    file = source_file(name)
    if file is None:
        return name
    return f"{file.stem}.{name.rpartition(':')[2]}" if ".py:" in name else file.name


def check_distinct(names: Sequence[str]) -> None:
    """Raises InputError if a node could not tell two of them apart."""
    first: dict[str, str] = {}
    for name in names:
        other = first.setdefault(wire_name(name), name)
        files = source_file(name), source_file(other)
        if files[0] and files[1] and files[0].resolve() != files[1].resolve():
            raise InputError(f"a node knows no folders, so rename one of {other} and {name}")


def version_of(name: str) -> str:
    """A short hash of the file that holds a class, or nothing if it is not on this machine."""
    file = source_file(name) or bundled("applications", ".py").get(name)
    return code_version(file) if file and file.is_file() else ""


def code_version(file: Path) -> str:
    """With the private package beside it, as `_cacc/` is to `cacc.py`."""
    files = [file, *sorted(file.with_name(f"_{file.stem}").glob("*.py"))]
    return sha256_of_code(files)[:8]
