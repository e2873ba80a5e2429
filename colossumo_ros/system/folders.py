"""The working directory, and paths from it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


def tidy(path: Path) -> Path:
    """Makes a path absolute and free of `..`, without following its links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """As `contextlib.chdir`, which the testbed's Python 3.10 lacks."""
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
