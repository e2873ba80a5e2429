"""How often Python looks for reference cycles."""

import contextlib
import gc
from collections.abc import Iterator

# Imports and steps make thousands of objects that need no collection, and Python's 700 is too few.
_YOUNG_OBJECTS = 50_000


def collect_rarely() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)


@contextlib.contextmanager
def never_collected() -> Iterator[None]:
    """Spares Python the search, now and as it exits, among objects that will all live on."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
