"""Reads YAML as its writers mean it.

PyYAML follows YAML 1.1, where 1e-2 is text, the edge ids 1_2 and 010 are the numbers 12 and 8, and
the later of two equal keys silently wins.
"""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from colossumo_ros.core.errors import InputError

_MOST_BYTES = 1_000_000
_DEEPEST = 30
_MOST_VALUES = 200_000
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"(?i:true|false|yes|no|on|off)",
    "int": r"[-+]?(0|[1-9][0-9]{0,18})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?|[0-9]+[eE][-+]?[0-9]{1,2})",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, text: bytes | str) -> None:
        super().__init__(text)
        self._depth, self._values = 0, 0.0
        self._sizes: dict[Any, float] = {}

    def scan_plain(self) -> Any:
        token = super().scan_plain()
        if re.search(r"^\xa0|[:-]\xa0", token.value):
            problem = "it has a no-break space, as text from a web page does; type a plain one"
            raise yaml.MarkedYAMLError(None, None, problem, token.start_mark)
        return token

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise yaml.MarkedYAMLError(problem=f"nested more than {_DEEPEST} deep")
        is_alias, before = self.check_event(yaml.AliasEvent), self._values
        node = super().compose_node(parent, index)
        self._depth -= 1
        # An alias counts as all that it stands for. One inside its own anchor never ends.
        self._values += self._sizes.get(node, math.inf) if is_alias else 1
        self._sizes[node] = self._values - before
        if self._values > _MOST_VALUES:
            raise yaml.MarkedYAMLError(problem=f"it makes more than {_MOST_VALUES} values")
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                problem = "is given twice" if isinstance(key, yaml.ScalarNode) else "is not text"
                raise yaml.MarkedYAMLError(
                    None, None, f"the key {key.value!r:.80} {problem}", key.start_mark
                )
            seen.add(key.value)
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"  # a flow may be named 1, or on
        return node


for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None
    )


def read_limited(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise InputError(f"{file} is larger than the limit of {_MOST_BYTES} bytes")
    return data


def parse_yaml(text: bytes | str, where: str) -> Any:
    try:
        return unshared(yaml.load(text, _Loader))
    except yaml.MarkedYAMLError as error:
        raise InputError(where + _explained(error)) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{where} is not UTF-8 text, at byte {error.position}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{where}: {error}") from None


def _explained(error: yaml.MarkedYAMLError) -> str:
    problem, mark = str(error.problem), error.problem_mark
    if problem == "could not find expected ':'":
        problem, mark = "a key needs a colon and then a space", error.context_mark
    elif problem.startswith(r"found character '\t'"):
        problem = "indent with spaces, not with a tab"
    return f", line {mark.line + 1}: {problem}" if mark else f": {problem}"


def unshared(value: Any, depth: int = 0) -> Any:
    """Returns a copy in which no alias is shared, so that a change to one place stays there."""
    if depth > _DEEPEST:
        raise ValueError(f"it is nested more than {_DEEPEST} deep")
    if isinstance(value, dict):
        return {key: unshared(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [unshared(item, depth + 1) for item in value]
    return value
