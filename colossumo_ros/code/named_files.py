"""Finds the files that Python source names, without running it."""

import ast
import glob
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

# A folder or an extension. Without either, a word such as `fast` matches a file only by chance.
LIKE_A_FILE = re.compile(r"/|[\w*]\.[A-Za-z]\w*\Z")
_HOLE = re.compile(r"\{[^{}]*\}|%[sd]")  # what `format` or % fills in
_MAKES_A_PATH = re.compile(
    r"Path|str|join|joinpath|with_name|resolve|absolute|abspath|expanduser|format|get"
)
_WRITES_TO_ITSELF = re.compile(r"write_text|write_bytes|touch|unlink")
_WRITES_TO_ARGUMENT = re.compile(
    r"save\w*|dump|to_(csv|excel|hdf|json|parquet|pickle)|tofile|imwrite|\w*FileHandler|basicConfig"
)
_WRITING_MODE = re.compile(r"[bt]?[wax][bt+]{0,2}")


class NamedFiles:
    """The texts in one module that may be paths. A part that is computed stands as `*`."""

    def __init__(self, tree: ast.Module) -> None:
        nodes = list(ast.walk(tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        self.calls = {_name_of(call) for call in calls}
        self.texts = set(_texts(tree))
        self.written = {text for text in _written(tree) if re.search(r"\w", text)}
        self.lists_folders = bool(self.calls & {"iterdir", "listdir", "scandir", "walk"}) or bool(
            self.calls & {"glob", "rglob"} and self.texts & {"*", "**/*"}
        )
        self.climbs = any(map(_climbs, nodes))  # whether it goes above its own folder
        opened = [a for call in calls if _name_of(call) in ("open", "with_name") for a in call.args]
        opened += [n.right for n in nodes if isinstance(n, ast.BinOp) and type(n.op) is ast.Div]
        used_as_paths = {text for node in opened for text in _texts(node) if "*" not in text}
        self.read = {t for t in self.texts if LIKE_A_FILE.search(t)} | used_as_paths
        self.read = {text for text in self.read - self.written if re.search(r"\w", text)}


def folders_named(texts: Iterable[str], starts: Iterable[Path]) -> list[Path]:
    """The folders that one text, or two in a row, lead to from any of `starts`."""
    names = sorted(text for text in texts if text.strip(".") or text == "..")
    found: dict[Path, None] = {}
    for _ in range(2):
        paths = [f / name for f in [*starts, *found] for name in names if not name.startswith("/")]
        # os.path's test, because a text may be anything, and Path's raises on a long one.
        found |= dict.fromkeys(tidy(path) for path in paths if os.path.isdir(path))  # noqa: PTH112
    return list(found)


def files_matching(pattern: str, folder: Path) -> list[Path]:
    """The files that a pattern names. An absolute one means each machine's own, so has none."""
    if pattern.startswith("/") or "\0" in pattern:
        return []
    paths = [folder / pattern]
    if "*" in pattern:
        wild = "*".join(map(glob.escape, pattern.split("*")))
        paths = [folder / name for name in glob.glob(wild, root_dir=folder, recursive=True)]  # noqa: PTH207
    return sorted(tidy(path) for path in paths if os.path.isfile(path))  # noqa: PTH113


def texts_in(data: Any, skipped_keys: Container[object] = ()) -> Iterator[str]:
    """Every text in a scenario's data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from texts_in(item, skipped_keys) if key not in skipped_keys else ()


def with_texts_changed(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of a scenario's data, as when its files have moved."""
    if isinstance(data, dict):
        return {key: with_texts_changed(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [with_texts_changed(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def tidy(path: Path) -> Path:
    """Absolute and with no `..`, but through the same links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _climbs(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute) and node.attr in ("parent", "parents"):
        inner = ast.unparse(node.value) * (node.attr == "parent")
    elif isinstance(node, ast.Call) and _name_of(node) == "dirname":
        inner = " ".join(map(ast.unparse, node.args))
    else:
        return False
    return "__file__" not in inner or "parent" in inner or "dirname" in inner


def _name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _texts(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str) and len(node.value) < 300:
            yield _HOLE.sub("*", node.value)
    elif isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    ):
        # A path that begins with a computed folder may go on from any folder.
        text = re.sub(r"\*+", "*", _joined(node)).removeprefix("*/")
        if re.search(r"\w", text):
            yield text
        for part in ast.iter_child_nodes(node):
            if not isinstance(part, ast.Constant):
                yield from _texts(part)
    elif isinstance(node, ast.Call) and _name_of(node) == "with_suffix":
        yield from (f"*{text}" for part in node.args for text in _texts(part) if text)
        yield from _texts(node.func)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _texts(child)


def _joined(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_joined, node.values))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _joined(node.left) + _joined(node.right)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "*"


def _written(tree: ast.Module) -> set[str]:
    """The texts that name what the module writes, which differs from node to node by right."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    texts: set[str] = set()
    for scope in [*functions, tree]:
        nodes = list(ast.walk(scope) if scope is not tree else _outside_functions(tree))
        waiting = [path for n in nodes if isinstance(n, ast.Call) for path in _outputs(n)]
        values = _assignments(ast.walk(tree), ast.Attribute) if waiting else {}
        if waiting:
            values |= _assignments(_outside_functions(tree), ast.Name)
            values |= _assignments(nodes, ast.Name)
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Name | ast.Attribute):
                waiting += values.pop(_variable(node), [])
            elif isinstance(node, ast.Call) and _MAKES_A_PATH.fullmatch(_name_of(node)):
                waiting += [*node.args, getattr(node.func, "value", node.func)]
            elif isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add):
                waiting += [node.left, node.right]
            elif not isinstance(node, ast.Call) or _name_of(node) == "with_suffix":
                texts.update(_texts(node))
    return texts


def _outputs(call: ast.Call) -> list[ast.expr]:
    """The expressions that may say where a call writes."""
    name, own = _name_of(call), [getattr(call.func, "value", call.func)]
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    if name == "open":
        modes = [str(each.value) for each in arguments if isinstance(each, ast.Constant)]
        return own + arguments if any(map(_WRITING_MODE.fullmatch, modes)) else []
    if _WRITES_TO_ITSELF.fullmatch(name):
        return own
    return arguments if _WRITES_TO_ARGUMENT.fullmatch(name) else []


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef):
            yield child
            yield from _outside_functions(child)


def _assignments(nodes: Iterable[ast.AST], kind: type[ast.expr]) -> dict[str, list[ast.expr]]:
    values: dict[str, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, kind):
                    values.setdefault(_variable(target), []).append(node.value)
    return values


def _variable(node: ast.expr) -> str:
    """A variable's last name, since `self.log` may also be the class's `log`."""
    return str(getattr(node, "attr", getattr(node, "id", "")))
