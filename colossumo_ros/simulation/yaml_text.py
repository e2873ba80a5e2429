"""Reads YAML as its writers mean it.

PyYAML follows YAML 1.1, where 1e-2 is text, the edge ids 1_2 and 010 are the numbers 12 and 8, and
the later of two equal keys silently wins.
"""

import re
from typing import Any

import yaml

from colossumo_ros.core.errors import InputError

MOST_BYTES = 1_000_000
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
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise yaml.MarkedYAMLError(problem=f"nested more than {_DEEPEST} deep")
        node = super().compose_node(parent, index)
        self._depth -= 1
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


def parse_yaml(text: bytes | str, where: str) -> Any:
    if len(text) > MOST_BYTES:
        raise InputError(f"{where} is larger than the limit of {MOST_BYTES} bytes")
    try:
        return _unshared(yaml.load(text, _Loader), [_MOST_VALUES], 0)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{where} is not UTF-8 text, at byte {error.position}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{where}: {error}") from None


def _unshared(value: Any, budget: list[int], depth: int) -> Any:
    """A copy in which no alias is shared, so that a change to one place stays there."""
    budget[0] -= 1
    if budget[0] < 0 or depth > _DEEPEST:
        raise ValueError(f"its aliases make more than {_MOST_VALUES} values, or never end")
    if isinstance(value, dict):
        return {key: _unshared(item, budget, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_unshared(item, budget, depth + 1) for item in value]
    return value
