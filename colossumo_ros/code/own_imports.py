"""Lets a user's file import the files beside it, even where another folder has their names too.

Each folder goes at the end of `sys.path`, so Python's own modules and installed ones come first,
and a module normally keeps its plain name, which pickles rely on. Python has one module for each
name, though. So where another such folder's `helper` comes first, this folder's is imported as
`<a package that stands for the folder>.helper`. For that, the modules of each folder get builtins
with an `__import__` of their own. All other modules import as they always do.
"""

import builtins
import contextlib
import hashlib
import importlib
import sys
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import cache_from_source, find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

FIRST_PATH = list(sys.path)  # before any user's code, or a Folder, has added to it
_PREFIX = "_folder_"
_LOADERS: list[Any] = [
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
]


class Folder:
    """A folder of users' modules, which import each other."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.in_use_since = time.time_ns()
        self.package = _PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:8]
        self.builtins = vars(builtins) | {"__import__": self._import}
        # The folder's modules get this in place of importlib, so that names in texts work too.
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            __getattr__=importlib.__getattribute__, import_module=self.import_module
        )
        spec = ModuleSpec(self.package, None, is_package=True)
        spec.submodule_search_locations = [str(path)]
        sys.modules[self.package] = module_from_spec(spec)
        sys.path_importer_cache[str(path)] = _Finder(str(path), self)

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        """Imports a module as a file in this folder would."""
        return importlib.import_module(_prefix(self, name.partition(".")[0]) + name, package)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        prefix = "" if level else _prefix(self, top)
        module = builtins.__import__(prefix + name, globals, locals, fromlist, level)
        if prefix and not fromlist:  # `import a.b` binds a, and not the folder's package
            return sys.modules[prefix + top]
        return self._importlib if module is importlib else module


class Loader(SourceFileLoader):
    """Loads a Python file with its folder's builtins."""

    def __init__(self, name: str, file: str, folder: Folder) -> None:
        super().__init__(name, file)
        self._folder = folder

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__builtins__"] = self._folder.builtins
        return module


class _Finder(FileFinder):
    """Finds the modules of a folder, or of a package in it, and gives them our Loader."""

    def __init__(self, path: str, folder: Folder) -> None:
        super().__init__(path, *_LOADERS)
        self._folder = folder

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        if spec := super().find_spec(fullname, target):
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = Loader(fullname, spec.loader.path, self._folder)
            for inner in spec.submodule_search_locations or ():
                if Path(inner) not in _folders:
                    sys.path_importer_cache[inner] = _Finder(inner, self._folder)
        return spec


_folders: dict[Path, Folder] = {}


def folder_at(path: Path) -> Folder:
    """Puts a folder on Python's path, and returns it. Give its resolved path."""
    if str(path) not in sys.path:
        sys.path.append(str(path))
    if path not in _folders:
        _folders[path] = Folder(path)
        _prefix.cache_clear()
    return _folders[path]


def forget_if_edited(keep: Path, data_edited: bool) -> bool:
    """Has all the users' modules imported afresh, if one of them or their data was saved again.

    Those in the folder `keep` stay. Returns whether it has done so.
    """
    loaded: dict[str, tuple[Path, int]] = {}
    for name, module in list(sys.modules.items()) if _folders else ():
        known = getattr(module, "__dict__", {})
        if known.get("__file__") and name.partition(".")[0] not in ("__main__", "colossumo_ros"):
            path = _folder_of(known["__file__"], known.get("__package__") or "")
            if path in _folders and path != keep:
                loaded[name] = Path(known["__file__"]), _folders[path].in_use_since
    edited = [f for f, since in loaded.values() if not f.exists() or f.stat().st_mtime_ns > since]
    if not (edited or data_edited):
        return False
    for file in edited:
        with contextlib.suppress(OSError):  # Python trusts it if the size and the second match
            Path(cache_from_source(str(file))).unlink()
    for name in loaded:
        parent, _, last = name.rpartition(".")
        vars(sys.modules.get(parent, ModuleType(""))).pop(last, None)
        del sys.modules[name]
    for folder in _folders.values():
        folder.in_use_since = time.time_ns()
    importlib.invalidate_caches()
    return True


@lru_cache(maxsize=10_000)
def _folder_of(file: str, package: str) -> Path:
    """Returns the folder that holds a module's outermost package, or else the module."""
    packages = [part for part in package.split(".") if part and not part.startswith(_PREFIX)]
    return Path(file).parent.joinpath(*[".."] * len(packages)).resolve()


@lru_cache(maxsize=10_000)
def _prefix(folder: Folder, top: str) -> str:
    """Returns what to put before a module's name, if by itself it leads to another Folder."""
    if not (top and PathFinder.find_spec(top, [str(folder.path)])):
        return ""
    usual = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if not usual or not (usual.has_location or usual.submodule_search_locations):
        return ""  # it is built into Python
    first, *_ = usual.submodule_search_locations or [str(usual.origin)]
    home = Path(first).parent.resolve()
    return f"{folder.package}." if home != folder.path and home in _folders else ""
