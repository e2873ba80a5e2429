"""How often Python looks for reference cycles."""

import gc

# Imports and steps make thousands of objects that need no collection, and Python's 700 is too few.
_YOUNG_OBJECTS = 50_000


def collect_rarely() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
