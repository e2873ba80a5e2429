"""Notes the files that users' code opens, from Python's audit events. Compiled code has none.

A file belongs to each of the user's modules that was on the call stack as it was opened. The notes
last as long as those modules do, since a module may keep what it has read for its next run.
"""

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Record
from colossumo_ros.system.folders import tidy
from colossumo_ros.system.hashing import current_hash

# These stand in place of a file's hash.
WRITTEN = "written"  # it is an output
CHANGED = "changed"  # more than one version of it was read

FILES_READ = "files_read"  # the name of a record whose details have each file's state, by its path

_EVENTS = frozenset({"open", "sqlite3.connect", "os.rename", "os.remove"})
_MOST_FILES = 100_000
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_PACKAGE = Path(__file__).resolve().parents[1]
_BUNDLED = _PACKAGE.with_name("applications")  # in a checkout, where users may add their own
_NOT_THE_USERS = (*map(Path, _SYSTEM), _PACKAGE, Path(os.__file__).parent)
_INSTALLED = ("-packages", ".dist-info", ".egg-info", ".cache", "__pycache__")
_CALLERS = ("__main__", "colossumo_ros.api", "colossumo_ros.learning")  # they start a run


@dataclass
class Use:
    """What was done with one file."""

    read: str = ""  # the hash of what was read, if that was not the code's own writing
    written: bool = False
    database: bool = False  # SQLite does not tell whether it writes, so only a change shows that

    def state(self, file: Path) -> str:
        """Returns the hash of what was read, or WRITTEN."""
        if self.written or (self.database and current_hash(file) != self.read):
            return WRITTEN
        return self.read


class _Watch:
    def __init__(self) -> None:
        self.news = 0  # grows whenever there is more to tell
        self.before_writing: Callable[[Path], None] = lambda _: None
        self._uses: dict[Path, Use] = {}
        self._opened_by: defaultdict[Path, set[Path]] = defaultdict(set)
        self._code: set[Path] = set()
        self._loading = 0

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Takes the modules that are imported inside this for the user's, unless installed."""
        _listen()
        self._loading += 1
        try:
            yield
        finally:
            self._loading -= 1

    def opened(self, modules: Iterable[Path] | None = None) -> dict[Path, Use]:
        """Returns the files that these modules have opened, or that any has."""
        found = set(self._uses) if modules is None else set()
        waiting = [tidy(module) for module in modules or ()]
        while waiting:
            new = self._opened_by.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return {file: self._uses[file] for file in sorted(found)}

    def has_written(self, file: Path) -> bool:
        return file in self._uses and self._uses[file].state(file) == WRITTEN

    def any_edited(self) -> bool:
        states = {file: use.state(file) for file, use in self.opened().items()}
        return any(state not in (WRITTEN, current_hash(file)) for file, state in states.items())

    def forget(self) -> None:
        self._opened_by.clear()
        self._uses.clear()

    def note(self, name: Any, flags: int | None) -> None:
        """Notes a file that is about to be opened, with os.open's flags or else as a database."""
        modules = self._modules_at_work()
        if not (modules or self._loading) or not (file := _users_file(name, flags)):
            return
        if file.suffix == ".py":
            self._code.add(file)
            if file.is_relative_to(_BUNDLED):
                return
        use = self._uses.get(file, Use())
        if not modules or (file not in self._uses and len(self._uses) >= _MOST_FILES):
            return
        before = use.read, use.written
        writes = flags is None or flags & os.O_ACCMODE != os.O_RDONLY
        reads = flags is None or not flags & (os.O_WRONLY | os.O_TRUNC)
        if reads and not (use.written or use.database) and (sha := current_hash(file)):
            use.read = sha if use.read in ("", sha) else CHANGED
        if writes and not use.written:
            self.before_writing(file)
        use.database |= flags is None
        use.written |= writes and flags is not None
        if use.read or writes:
            self._uses[file] = use
            for module in modules:
                self._opened_by[module].add(file)
        if before != (use.read, use.written):
            self.news += 1

    def _modules_at_work(self) -> list[Path]:
        """Returns the user's modules that are on the call stack, inside the run."""
        modules = []
        frame: FrameType | None = sys._getframe(2)  # that of whoever called `note`
        while frame and not str(frame.f_globals.get("__name__")).startswith(_CALLERS):
            if frame.f_code is _Watch.note.__code__:
                return []  # the watch itself is opening the file
            if (file := _path_of(frame.f_code.co_filename)) in self._code:
                modules.append(file)
            frame = frame.f_back
        return modules


watch = _Watch()


def read_states(uses: Mapping[Path, Use]) -> dict[str, str]:
    """Returns the state of each file that was read, as the inputs in a run.json have it."""
    return {as_text(file): use.state(file) for file, use in uses.items() if use.read}


def merge_inputs(known: dict[str, str], more: Mapping[str, str]) -> str:
    """Adds hashes to `known`, and names the inputs of which it then has more than one version."""
    for name, sha in more.items():
        if WRITTEN in (known.get(name), sha):
            known[name] = WRITTEN
        elif known.setdefault(name, sha) != sha:
            known[name] = CHANGED
    return ", ".join(sorted(Path(name).name for name, sha in known.items() if sha == CHANGED))


def files_in(record: Record) -> dict[str, str]:
    try:
        return msgspec.json.decode(record.details, type=dict[str, str])
    except msgspec.DecodeError as error:
        raise RunError(f"{record.vehicle} sent a bad record: {error}") from None


def as_text(file: Path | str) -> str:
    """Returns a file's name as JSON can hold it, since Linux allows any bytes."""
    return os.fsencode(file).decode(errors="replace")


@cache
def _listen() -> None:
    """Adds the audit hook once, and only in a process that loads a user's code."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        name = arguments[0]
        if event == "open":
            watch.note(name, arguments[2])
        elif event == "sqlite3.connect":
            is_uri = isinstance(name, str) and name.startswith("file:")
            watch.note(unquote(urlsplit(name).path) if is_uri else name, None)
        elif arguments[-1] == -1:  # otherwise the name is relative to an open folder
            watch.note(name, os.O_WRONLY)
            if event == "os.rename":
                watch.note(arguments[1], os.O_WRONLY)

    sys.addaudithook(hear)


@lru_cache(maxsize=10_000)
def _path_of(code_file: str) -> Path:
    return Path(os.path.normpath(code_file))


def _users_file(name: Any, flags: int | None) -> Path | None:
    """Returns the path, unless it is the system's, a library's or ours."""
    if not isinstance(name, str | bytes | os.PathLike):
        return None
    text = os.fsdecode(name)
    if text in ("", ":memory:") or "\0" in text:
        return None
    is_read = flags is not None and flags & os.O_ACCMODE == os.O_RDONLY
    if is_read and text.endswith(".pyc"):  # an import may read only the compiled file
        with contextlib.suppress(ValueError):
            text = source_from_cache(text)
    file = tidy(Path(text))
    installed = any(part.endswith(_INSTALLED) for part in file.parts)
    real = Path(os.path.realpath(file))  # a workspace reaches our package through links
    skipped = any(path.is_relative_to(each) for path in (file, real) for each in _NOT_THE_USERS)
    return None if installed or skipped else file
