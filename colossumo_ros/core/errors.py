"""Defines the failures that users see. Their messages are shown with no traceback of ours."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A scenario, file or flag is wrong. Exit status 2."""


class RunError(RuntimeError):
    """A run broke after it had started. Exit status 1."""


class CommandError(ValueError):
    """A vehicle read or command was refused."""


@contextmanager
def naming(key: str, *failures: type[Exception]) -> Iterator[None]:
    """Raises any InputError, or else these failures, as one whose message begins with `key`."""
    caught = failures or (InputError,)
    try:
        yield
    except caught as error:
        raise InputError(f"{key}: {error}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """Suggests the name that was probably meant, or else lists some known ones."""
    names = sorted(known)
    folded = {other.lower(): other for other in names}
    if close := difflib.get_close_matches(name.lower(), folded, n=1):
        return f"did you mean '{folded[close[0]]}'?"
    return f"known: {', '.join(names[:25]) or 'none'}"
