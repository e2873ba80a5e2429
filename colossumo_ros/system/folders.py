"""The working directory, and paths from it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


def tidy(path: Path) -> Path:
    """Makes a path absolute and free of `..`, without following its links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def expanded(path: str | os.PathLike[str]) -> Path:
    """Puts in the home folder for a tilde. Path's own method raises on a name such as ~old.xml."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """As `contextlib.chdir`, which the testbed's Python 3.10 lacks."""
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
