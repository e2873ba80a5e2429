"""Offers `load_run`. Every application imports this module, so numpy waits for the call."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from colossumo_ros.results.reading import RunResults


def load_run(folder: str | os.PathLike[str]) -> "RunResults":
    """Opens a results folder, and warns if it does not hold a whole run.

    Each table, such as `vehicles`, `packets` or `events`, is a dict of numpy arrays, which
    `pandas.DataFrame` accepts. `summary` and `run` are the two JSON files.
    """
    from colossumo_ros.results.reading import RunResults, caveats

    results = RunResults(Path(folder).expanduser())
    for caveat in caveats(results):
        warnings.warn(f"{folder}: {caveat}", stacklevel=2)
    return results
