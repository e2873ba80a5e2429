"""Notes the files that an application reads, since its source does not show every name."""

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from colossumo_ros.code.plugins import bundled_folder

_MOST_FILES = 10_000
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")


class FileWatch:
    """Notes the files that Python opens inside `watching`, but not those of compiled code."""

    def __init__(self) -> None:
        self._on = False
        self._opened: dict[str, bool] = {}  # whether each was first opened to be read
        self._taken = 0
        ours = Path(__file__).parents[2], bundled_folder("applications"), Path(os.__file__).parent
        self._skipped = [*map(Path, _SYSTEM), *(folder.resolve() for folder in ours)]
        sys.addaudithook(self._on_audit_event)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before, self._on = self._on, True
        try:
            yield
        finally:
            self._on = before

    def take(self) -> list[Path]:
        """Returns the user's files that have been read since the last call."""
        if self._taken == len(self._opened):
            return []
        news, self._taken = list(self._opened.items())[self._taken :], len(self._opened)
        files = [_source_of(name).resolve() for name, read in news if read]
        return [file for file in files if self._is_the_users(file)]

    def _is_the_users(self, file: Path) -> bool:
        installed = any(part.endswith(("-packages", "-info", ".cache")) for part in file.parts)
        skipped = installed or any(map(file.is_relative_to, self._skipped))
        return not skipped and os.path.isfile(file)  # noqa: PTH113

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._on and event == "open" and len(self._opened) < _MOST_FILES:
            name, _, flags = arguments
            if isinstance(name, str | bytes | os.PathLike) and "\0" not in os.fsdecode(name):
                reads = flags & os.O_ACCMODE == os.O_RDONLY
                self._opened.setdefault(os.path.abspath(os.fsdecode(name)), reads)  # noqa: PTH100


def _source_of(name: str) -> Path:
    """Maps a compiled file to its source, since an import may read only the compiled one."""
    with contextlib.suppress(ValueError):
        return Path(source_from_cache(name))
    return Path(name)
