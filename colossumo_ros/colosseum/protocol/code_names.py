"""Applications' and controllers' names on the wire, and which of them a node is willing to run."""

import hashlib
import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.plugins import bundled, load_class, source_file

T = TypeVar("T")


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
    return _digest(file) if file and file.is_file() else ""


def _digest(file: Path) -> str:
    """With the private package beside it, as `_cacc/` is to `cacc.py`. Line ends do not count."""
    files = [file, *sorted(file.with_name(f"_{file.stem}").glob("*.py"))]
    lines = [line for each in files for line in each.read_bytes().splitlines()]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:8]


class Catalogue(Generic[T]):
    """The bundled subclasses of `base`, and `names`. A name from the broker is only looked up."""

    def __init__(self, base: type[T], names: Sequence[str] = ()) -> None:
        check_distinct(names)
        self._base = base
        self.bundled = bundled("applications", ".py")
        self._own: dict[str, tuple[type[T], str]] = {}
        self.versions = {name: _digest(file) for name, file in self.bundled.items()}
        for name in names:
            cls = load_class(name, base)
            file = source_file(name) or Path(inspect.getfile(cls))
            self.versions[wire_name(name)] = version = _digest(file)
            self._own[wire_name(name)] = cls, version
            # The scenario may name the same class with or without its file's name.
            for alias in (file.name, f"{file.stem}.{cls.__name__}"):
                self._own.setdefault(alias, (cls, version))

    def find(self, name: str) -> tuple[type[T], str]:
        """The class, and its version."""
        name = wire_name(name)
        if name in self._own:
            return self._own[name]
        if name in self.bundled:
            return load_class(name, self._base), self.versions[name]
        flag = f"--{self._base.__name__.lower()}"
        raise InputError(f"it may not load {name!r}, which is not bundled or given with {flag}")
