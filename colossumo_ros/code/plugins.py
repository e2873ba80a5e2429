"""Finds bundled files, and loads users' classes and ours in the same way."""

import hashlib
import importlib.util
import itertools
import os
import sys
import traceback
import weakref
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from colossumo_ros.code import own_imports
from colossumo_ros.code.file_watch import watch
from colossumo_ros.core.errors import InputError, suggestion

T = TypeVar("T")
_PACKAGE = Path(__file__).resolve().parent.parent
_GIVEN = "<python>."
_given: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()


def bundled_folder(name: str) -> Path:
    """Finds a bundled folder: inside the installed package, or beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def bundled(folder: str, suffix: str) -> dict[str, Path]:
    """Returns the bundled files by name."""
    return {file.stem: file for file in sorted(bundled_folder(folder).glob(f"[!_]*{suffix}"))}


def source_file(name: str) -> Path | None:
    """Returns the file in a `file.py:Class` name."""
    file = name.rpartition(":")[0] if ".py:" in name else name
    return Path(file) if file.endswith(".py") else None


def name_for(cls: type) -> str:
    """Returns a name that loads this very class, here and in forks, for as long as it lives."""
    plain = _GIVEN + cls.__name__
    names = itertools.chain([plain], (f"{plain}#{n}" for n in itertools.count(2)))
    return next(name for name in names if _given.setdefault(name, cls) is cls)


def load_class(name: str, base: type[T]) -> type[T]:
    """Loads `file.py:Class`, `module.Class`, or the one subclass in a bundled or named file."""
    if name.startswith(_GIVEN):
        if name not in _given:
            raise InputError(f"'{name}' was given as a class in Python; name its file instead")
        if not issubclass(cls := _given[name], base):
            raise InputError(f"{cls.__name__} is not a subclass of {base.__name__}")
        return cls
    module, class_name = _locate(name)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base) and value is not base
    }
    if class_name in found:
        return found[class_name]
    own = [value for value in found.values() if value.__module__ == module.__name__]
    own = own or [found[key] for key in getattr(module, "__all__", ()) if key in found]
    if not class_name and len(own) == 1:
        return own[0]
    problem = f"has no subclass of {base.__name__}" if class_name else "needs a class after a colon"
    raise InputError(f"'{name}' {problem} that can be loaded; {suggestion(class_name, found)}")


def reload_edited_code() -> None:
    """Forgets users' modules if one or its data was edited, as between two runs in a notebook."""
    if own_imports.forget_if_edited(bundled_folder("applications").resolve(), watch.any_edited()):
        _import_users_file.cache_clear()
        watch.forget()


def _locate(name: str) -> tuple[ModuleType, str]:
    try:
        if "." not in name:
            known = bundled("applications", ".py")
            if name not in known:
                hint = suggestion(name, known)
                raise InputError(f"'{name}' is not bundled, file.py:Class or module.Class; {hint}")
            return _import_bundled(known[name]), ""
        with watch.loading():
            if file := source_file(name):
                module = _import_users_file(file.resolve())
                class_name = name.rpartition(".py")[2].removeprefix(":")
            else:
                module_name, _, class_name = name.rpartition(".")
                module = own_imports.folder_at(Path.cwd()).import_module(module_name)
            # A module that was imported before is not opened again.
            watch.note(getattr(module, "__file__", None), os.O_RDONLY)
        return module, class_name
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot load '{name}':\n{users_traceback(error)}") from None


def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"there is no file {file}")
    # Named by its path, so that a user's random.py cannot stand in for Python's.
    name = f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    loader = own_imports.Loader(name, str(file), own_imports.folder_at(file.parent))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


_import_bundled, _import_users_file = cache(_import_file), cache(_import_file)


def users_traceback(error: BaseException) -> str:
    """Formats a traceback from the first frame that is neither ours nor the import system's."""
    frames = error.__traceback__
    while frames and _is_ours(frames.tb_frame.f_globals.get("__name__", "")):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames, compact=True)
    report.stack[:] = [frame for frame in report.stack if frame.filename != own_imports.__file__]
    return "".join(report.format()).rstrip()


def _is_ours(module: str) -> bool:
    return module.startswith(("colossumo_ros.", "importlib", "_frozen_importlib"))
