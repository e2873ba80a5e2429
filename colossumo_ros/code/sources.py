"""A user's class's own code: its module, and all that this imports, even inside a function.

It is found by reading the source, so every machine finds the same, whatever it has imported.
"""

import ast
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from os.path import isfile, relpath
from pathlib import Path

from colossumo_ros.code.file_watch import Use, as_text, watch
from colossumo_ros.code.own_imports import FIRST_PATH
from colossumo_ros.code.plugins import source_file
from colossumo_ros.system.folders import tidy

_COLOSSEUMS = "radio_api"  # the folder in which each node has settings of its own


class Sources:
    """`code` gives each file by its path from the folder that it is imported from."""

    def __init__(self, name: str) -> None:
        self.code: dict[str, Path] = {}
        self.on_path: list[Path] = []  # other folders on Python's path that hold some of the code
        self.libraries: dict[str, bool] = {}  # installed ones, and whether loading needs them
        self.home = self._working_folder = Path.cwd()
        self._package = ""
        if file := source_file(name):
            self.home = file.resolve().parent
            self._add(file.resolve(), self.home)
        elif "." in name and not name.startswith("colossumo_ros."):
            self._package = name.partition(".")[0]
            self._import(name.rpartition(".")[0], required=True)

    def opened(self) -> dict[Path, Use]:
        """Returns the other files that this code has so far opened, in this process."""
        code = set(self.code.values())
        return {file: use for file, use in watch.opened(code).items() if file not in code}

    def ways_to(self, file: Path) -> tuple[str, str]:
        """Returns a file's path from the code's folder, and from the working folder."""
        root = next((root for root in self.on_path if root in file.parents), self.home)
        return as_text(relpath(file, root)), as_text(relpath(file, self._working_folder))

    def places(self, ways: tuple[str, str]) -> list[Path]:
        """Finds the files that another machine's `ways_to` lead to on this one."""
        paths = [root / ways[0] for root in (self.home, *self.on_path)]
        # os.path's test, because Path's raises on a long name.
        return [tidy(p) for p in [*paths, self._working_folder / ways[1]] if isfile(p)]  # noqa: PTH113

    def is_near(self, file: Path) -> bool:
        """Says whether a file lies with the code, so would be copied with it to another machine.

        One that is far away, or hidden, is taken to be each machine's own.
        """
        roots = [self.home, self._working_folder, *self.on_path]
        if len(self.home.parts) > 3:  # the parent is not such a folder as /root
            roots.append(self.home.parent)
        ways = [file.relative_to(root).parts for root in roots if root in file.parents[:-1]]
        return any(all(p[0] != "." and p != _COLOSSEUMS for p in parts) for parts in ways)

    def _add(self, file: Path, root: Path) -> None:
        if file in self.code.values() or not file.is_file():
            return
        self.code[relpath(file, root)] = file
        for level, name, required in _imports(file.read_bytes() if file.suffix == ".py" else b""):
            if level:
                self._add_module(file.parents[:level][-1], name, root)
            else:
                self._import(name, required)

    def _import(self, name: str, required: bool) -> None:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "colossumo_ros" or not top.isidentifier():
            return
        root = _folder_on_path(top) or self.home
        if root.name.endswith("-packages") and top != self._package:
            self.libraries[top] = self.libraries.get(top, False) or required
            return
        if root not in (self.home, *self.on_path):
            self.on_path.append(root)
        self._add_module(root, name, root)

    def _add_module(self, folder: Path, name: str, root: Path) -> None:
        """Adds what importing a.b may run: a.py, a/__init__.py, a/b.py and a/b/__init__.py."""
        if folder != root:
            self._add(folder / "__init__.py", root)
        for part in filter(None, name.split(".")):
            for ending in [".py", "/__init__.py", *EXTENSION_SUFFIXES]:
                self._add(folder / f"{part}{ending}", root)
            folder /= part


def _folder_on_path(top: str) -> Path | None:
    """Finds where Python has a module without our help, in an editable install too."""
    for finder in sys.meta_path:
        spec = finder.find_spec(top, FIRST_PATH if finder is PathFinder else None)
        if spec and (places := spec.submodule_search_locations or [spec.origin or ""]):
            return tidy(Path(next(iter(places))).parent)
    return None


@lru_cache(maxsize=1000)
def _imports(source: bytes) -> list[tuple[int, str, bool]]:
    """Lists each name that may be a module: the dots before it, and whether loading needs it."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # loading it will say what is wrong
        return []
    return [(*found, node in tree.body) for node in ast.walk(tree) for found in _names_in(node)]


def _names_in(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
