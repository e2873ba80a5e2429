"""The texts in a scenario's data, any of which may name a file."""

import os
from collections.abc import Callable, Iterator
from typing import Any


def texts_in(data: Any) -> Iterator[str]:
    """Yields every text, at any depth."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts_in(item)


def with_texts_changed(data: Any, change: Callable[[str], str]) -> Any:
    """Returns a copy with every text changed, as when a scenario's files have moved."""
    if isinstance(data, dict):
        return {key: with_texts_changed(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [with_texts_changed(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def files_named_in(parameters: Any) -> list[str]:
    """Returns the texts that name a file."""
    # os.path's test, because a parameter may be any text, and Path's raises on a long one.
    return list(filter(os.path.isfile, texts_in(parameters)))
