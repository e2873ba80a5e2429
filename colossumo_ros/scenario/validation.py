"""Checks plain data against the scenario's types, with messages that name the key."""

import math
import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from colossumo_ros.core.errors import InputError, suggestion

T = TypeVar("T")
_WORDS = {
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text",
    "`bool`": "true or false",
    "`object`": "keys and values",
    "`array`": "a list",
    "`null`": "nothing",
    "Object missing required field": "this key is needed:",
    "Invalid enum value": "cannot be",
}


def validated(data: Any, kind: type[T], key: str = "") -> T:
    _check_finite(data, key)
    _check(data, inspect.type_info(kind), key)
    return _convert(data, kind, key)


def _check_finite(data: Any, key: str) -> None:
    """Refuses NaN and the infinities anywhere, since a run's record cannot hold them."""
    if isinstance(data, dict):
        for name, value in data.items():
            _check_finite(value, _join(key, name))
    elif isinstance(data, list | tuple):
        for index, value in enumerate(data):
            _check_finite(value, f"{key}[{index}]")
    elif isinstance(data, float) and not math.isfinite(data):
        raise InputError(f"{key}: expected a finite number, got {data}")


def _check(data: Any, info: inspect.Type, key: str) -> None:
    """Checks the innermost values first, since msgspec names no dict's key or likely spelling."""
    for option in info.types if isinstance(info, inspect.UnionType) else [info]:
        if isinstance(option, inspect.StructType) and isinstance(data, dict):
            _check_section(data, option, key)
        elif isinstance(option, inspect.DictType) and isinstance(data, dict):
            for name, value in data.items():
                _check(value, option.value_type, _join(key, name))
        elif isinstance(option, inspect.ListType | inspect.VarTupleType) and isinstance(data, list):
            for index, value in enumerate(data):
                _check(value, option.item_type, f"{key}[{index}]")
        elif isinstance(option, inspect.LiteralType) and isinstance(data, str):
            if data not in option.values:
                hint = suggestion(data, map(str, option.values))
                raise InputError(f"{key} cannot be '{data}'; {hint}")
        elif isinstance(option, inspect.FloatType) and re.fullmatch(r"-?\d+,\d+", str(data)):
            raise InputError(f"{key}: write {data} with a decimal point")


def _check_section(data: dict[str, Any], option: inspect.StructType, key: str) -> None:
    fields = {field.name: field.type for field in option.fields}
    for name, value in data.items():
        if name in fields:
            _check(value, fields[name], _join(key, name))
        elif option.forbid_unknown_fields:
            raise InputError(f"unknown key '{_join(key, name)}'; {suggestion(name, fields)}")
    _convert(data, option.cls, key)


def _convert(data: Any, kind: type[T], key: str) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        problem = re.sub(r"`(\w+)( \| \w+)+`", r"`\1`", problem).replace("Expected", "expected")
        for term, words in _WORDS.items():
            problem = problem.replace(term, words)
        place = (key + place.rstrip("`")).lstrip(".")
        raise InputError(f"{place}: {problem}" if place else problem) from None


def _join(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name
