"""Finds a place for files that are costly to make again. The home folder may be read-only."""

import contextlib
import os
import stat
import tempfile
from functools import cache
from pathlib import Path

from colossumo_ros.system.scratch import Scratch


def cached(name: str) -> Path:
    """Returns the cache's file of this name, or where to write it. A read-only cache serves too."""
    file = _usual_folder() / name
    return file if os.access(file, os.R_OK) else cache_folder() / name


def cache_folder() -> Path:
    """Returns a folder that can be written: the usual one, or else one in the temporary folder."""
    if can_write_in(folder := _usual_folder()):
        return folder
    folder = Path(tempfile.gettempdir(), f"colossumo-cache-{os.getuid()}")
    with contextlib.suppress(FileExistsError):
        folder.mkdir(0o700)
    # Compiled code is loaded from here, and anyone could have made a folder of this name.
    found = folder.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
        return folder
    return _for_this_process().path


def can_write_in(folder: Path) -> bool:
    """Makes the folder if it can, and returns whether it takes files."""
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK | os.X_OK)


def _usual_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "colossumo")


@cache
def _for_this_process() -> Scratch:
    return Scratch()
