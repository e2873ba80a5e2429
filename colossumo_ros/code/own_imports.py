"""Lets a user's file import the files beside it, even where another folder has their names too.

Each folder goes at the end of `sys.path`, so Python's own modules and installed ones come first,
and a module normally keeps its plain name, which pickles rely on. Python has one module for each
name, though. So where another such folder's `helper` comes first, this folder's is imported as
`<a package that stands for the folder>.helper`. Only the import functions know who is importing,
and so they are wrapped.
"""

import builtins
import contextlib
import hashlib
import importlib
import sys
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source, find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

FIRST_PATH = list(sys.path)  # before any user's code, or `add_folder`, has added to it
_PREFIX = "_folder_"
_packages: dict[Path, str] = {}  # the name of the package that stands for each folder
_in_use_since: dict[Path, int] = {}  # when each folder's modules began to be imported, in ns
_usual_import, _usual_import_module = builtins.__import__, importlib.import_module


def add_folder(folder: Path) -> None:
    """Lets the files in a folder import each other. Give its resolved path."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    _in_use_since.setdefault(folder, time.time_ns())
    if folder in _packages:
        return
    if not _packages:
        builtins.__import__, importlib.import_module = _import, _import_module
    name = _packages[folder] = _PREFIX + hashlib.sha256(bytes(folder)).hexdigest()[:8]
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module_from_spec(spec)
    _prefix.cache_clear()


def import_from(folder: Path, name: str) -> ModuleType:
    """Imports a module as a file in `folder` would."""
    add_folder(folder)
    return _usual_import_module(_prefix(folder, name.partition(".")[0]) + name)


def forget_if_edited(keep: Path) -> bool:
    """If any of the users' modules has been saved again, has them all imported afresh.

    Those in the folder `keep` stay. Returns whether it has done so.
    """
    loaded: dict[str, tuple[Path, int]] = {}
    for name, module in list(sys.modules.items()) if _in_use_since else ():
        known = getattr(module, "__dict__", {})
        if known.get("__file__") and name.partition(".")[0] not in ("__main__", "colossumo_ros"):
            folder = _folder_of(known["__file__"], known.get("__package__") or "")
            if folder in _in_use_since and folder != keep:
                loaded[name] = Path(known["__file__"]), _in_use_since[folder]
    edited = [f for f, since in loaded.values() if not f.exists() or f.stat().st_mtime_ns > since]
    if not edited:
        return False
    for file in edited:
        with contextlib.suppress(OSError):  # Python trusts it if the size and the second match
            Path(cache_from_source(str(file))).unlink()
    for name in loaded:
        parent, _, last = name.rpartition(".")
        vars(sys.modules.get(parent, ModuleType(""))).pop(last, None)
        del sys.modules[name]
    _in_use_since.update(dict.fromkeys(_in_use_since, time.time_ns()))
    importlib.invalidate_caches()
    return True


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    prefix = "" if level else _prefix_in(globals or {}, name)
    module = _usual_import(prefix + name, globals, locals, fromlist, level)
    # `import a.b` binds a, and not the package that stands for the folder.
    return sys.modules[prefix + name.partition(".")[0]] if prefix and not fromlist else module


def _import_module(name: str, package: str | None = None) -> ModuleType:
    return _usual_import_module(_prefix_in(sys._getframe(1).f_globals, name) + name, package)


def _prefix_in(importer: Mapping[str, Any], name: str) -> str:
    file, top = importer.get("__file__"), name.partition(".")[0]
    if not (file and top):
        return ""
    return _prefix(_folder_of(file, importer.get("__package__") or ""), top)


@lru_cache(maxsize=10_000)
def _folder_of(file: str, package: str) -> Path:
    """The folder that holds a module's outermost package, or else the module."""
    depth = sum(not part.startswith(_PREFIX) for part in package.split(".") if part)
    return Path(file).parent.joinpath(*[".."] * depth).resolve()


@lru_cache(maxsize=10_000)
def _prefix(folder: Path, top: str) -> str:
    """What to put before a module's name, if by itself it would lead to another user's folder."""
    if folder not in _packages or not PathFinder.find_spec(top, [str(folder)]):
        return ""
    usual = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if not usual or not (usual.has_location or usual.submodule_search_locations):
        return ""  # it is built into Python
    first, *_ = usual.submodule_search_locations or [str(usual.origin)]
    home = Path(first).parent.resolve()
    return f"{_packages[folder]}." if home != folder and home in _packages else ""
