"""A user's class's own files: its module, what that imports, and the data files that they name.

They are found by reading the source, so every machine finds the same, whatever it has imported.
"""

import ast
import contextlib
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import PathFinder
from os.path import relpath
from pathlib import Path

from colossumo_ros.code.named_files import NamedFiles, files_matching, folders_named, tidy
from colossumo_ros.code.own_imports import FIRST_PATH
from colossumo_ros.code.plugins import source_file

_MODULE = re.compile(r"[^\W\d]\w*(\.\w+)*")


class _Module:
    def __init__(self, source: bytes) -> None:
        tree = ast.Module([], [])
        with contextlib.suppress(SyntaxError, ValueError):  # loading it will say what is wrong
            tree = ast.parse(source)
        self.named = NamedFiles(tree)
        self.imports = list(_imports(tree))
        self.required = {name for node in tree.body for _, name in _imports(node, nested=False)}
        self.imports_by_text = bool(self.named.calls & {"import_module", "__import__"})
        self.extends_path = b"sys.path" in source


_parsed = lru_cache(maxsize=1000)(_Module)


class Sources:
    """`code` and `data` give each file by its path from the folder that it is found from."""

    def __init__(self, name: str) -> None:
        self.code: dict[str, Path] = {}
        self.data: dict[str, Path] = {}
        self.on_path: list[Path] = []  # other folders on Python's path that hold some of the code
        self.libraries: dict[str, bool] = {}  # installed ones, and whether loading needs them
        self.written: set[str] = set()  # the texts that name outputs, keys of parameters too
        self.absolute: set[str] = set()  # texts that name a file by its whole path
        self.folders: list[Path] = []  # that the code names, perhaps to write in
        self.home = Path.cwd()
        self._modules: dict[Path, _Module] = {}
        self._data_files: set[Path] = set()
        self._package = ""
        if file := source_file(name):
            self.home = file.resolve().parent
        elif "." in name and not name.startswith("colossumo_ros."):
            self._package = name.partition(".")[0]
        self._roots = [self.home]
        if file:
            self._add(file.resolve(), self.home)
        elif self._package:
            self._import(name.rpartition(".")[0], required=True)
        while self._find_named():
            pass

    def _add(self, file: Path, root: Path) -> None:
        if file in self._modules or not file.is_file():
            return
        self.code[relpath(file, root if root in self.on_path else self.home)] = file
        module = self._modules[file] = _parsed(file.read_bytes() if file.suffix == ".py" else b"")
        if module.extends_path:
            near = _near(file, module)
            self._roots += [*near, *folders_named(module.named.texts, near)]
        for level, name in module.imports:
            if level:
                self._add_module(file.parents[:level][-1], name, root)
            else:
                self._import(name, name in module.required)
        if module.imports_by_text:
            self._add_all(file.parent, root, deep=file.parent != root)
            for text in sorted(module.named.texts):
                if found := _MODULE.match(text):
                    self._import(found[0], required=False, whole=True)

    def _import(self, name: str, required: bool, whole: bool = False) -> None:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "colossumo_ros" or not top.isidentifier():
            return
        installed = _folder_on_path(top)
        if installed and installed.name.endswith("-packages") and top != self._package:
            self.libraries[top] = self.libraries.get(top, False) or required
            return
        beside = next(
            (root for root in self._roots if PathFinder.find_spec(top, [str(root)])), None
        )
        if not (root := installed or beside):
            return
        if root not in self._roots and root not in self.on_path:
            self.on_path.append(root)
        self._add_module(root, name, root)
        if whole:
            self._add_all(root.joinpath(*name.split(".")), root, deep=True)

    def _add_module(self, folder: Path, name: str, root: Path) -> None:
        """Importing a.b may run a.py, a/__init__.py, a/b.py and a/b/__init__.py."""
        if folder != root:
            self._add(folder / "__init__.py", root)
        for part in filter(None, name.split(".")):
            for file in [folder / f"{part}.py", folder / part / "__init__.py"]:
                self._add(file, root)
            for file in files_matching(f"{part}.*so", folder):
                self._add(file, root)
            folder /= part

    def _add_all(self, folder: Path, root: Path, deep: bool) -> None:
        for file in sorted(folder.glob("**/*.py" if deep else "*.py")):
            self._add(file, root)

    def _find_named(self) -> bool:
        """Adds the files that the code names. Returns whether any is code, which may name more."""
        modules = dict(self._modules)
        texts = {text for module in modules.values() for text in module.named.texts}
        read = {text for module in modules.values() for text in module.named.read}
        deep = any(module.named.calls & {"rglob", "walk"} for module in modules.values())
        self.written = {text for module in modules.values() for text in module.named.written}
        self.absolute = {text for text in read if text.startswith("/")}
        patterns = {str(source_file(text) or text) for text in read | _classes_in(texts)}
        patterns |= {"*" for module in modules.values() if module.named.lists_folders}
        near = [folder for file, module in modules.items() for folder in _near(file, module)]
        groups = {root: [f for f in near if f.is_relative_to(root)] for root in self.on_path}
        groups[self.home] = [
            self.home,
            *(f for f in near if not any(f in g for g in groups.values())),
        ]
        groups.setdefault(Path.cwd(), []).append(Path.cwd())
        for root, starts in groups.items():
            named = folders_named(texts, dict.fromkeys(starts))
            self.folders += [*named, *(f for t in self.written for f in _folders_of(t, starts))]
            places = [*starts, *named]
            outputs = {
                f for text in self.written for at in places for f in files_matching(text, at)
            }
            for file in [f for p in sorted(patterns) for f in _matches(p, named, starts, deep)]:
                if file not in outputs or any(Path(text).name == file.name for text in read):
                    self._add_named(file, root)
        return len(self._modules) > len(modules)

    def _add_named(self, file: Path, root: Path) -> None:
        if file.suffix == ".py":
            self._roots += [file.parent] * (file not in self._modules)
            self._add(file, file.parent)
        elif file not in self._modules and file not in self._data_files:
            self._data_files.add(file)
            name = relpath(file, root)
            self.data[f"./{name}" if name in self.data else name] = file


def _matches(pattern: str, named: list[Path], starts: list[Path], deep: bool) -> list[Path]:
    """A pattern's files in the folders that the code has `named`, or else in `starts`."""
    inner = f"**/{pattern}" if deep and "*" in pattern else pattern
    found = [
        file for folder in named if folder not in starts for file in files_matching(inner, folder)
    ]
    # A wildcard that a named folder answers is not meant for the strays beside the code too.
    if "*" not in pattern or not (found or pattern == "*"):
        found += [file for folder in starts for file in files_matching(pattern, folder)]
    return found


def _folders_of(path: str, starts: list[Path]) -> list[Path]:
    return folders_named([path.rpartition("/")[0]], starts)


def _classes_in(texts: set[str]) -> set[str]:
    return {text for text in texts if ".py:" in text}


def _near(file: Path, module: _Module) -> list[Path]:
    """The folders that a module may make from its `__file__`."""
    return list(file.parents[: 3 if module.named.climbs else 1])


def _folder_on_path(top: str) -> Path | None:
    """Where Python finds a module without our help, in an editable install too."""
    for finder in sys.meta_path:
        spec = finder.find_spec(top, FIRST_PATH if finder is PathFinder else None)
        if spec and (places := spec.submodule_search_locations or [spec.origin or ""]):
            return tidy(Path(next(iter(places))).parent)
    return None


def _imports(tree: ast.AST, nested: bool = True) -> Iterator[tuple[int, str]]:
    """Each name that may be a module, with the number of dots before it."""
    for node in ast.walk(tree) if nested else [tree]:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
