"""Offers `load_run`, which opens a results folder for a script or a notebook."""

import os
import warnings

from colossumo_ros.results.reading import RunResults, caveats
from colossumo_ros.system.folders import expanded


def load_run(folder: str | os.PathLike[str]) -> RunResults:
    """Opens a results folder, and warns if it does not hold a whole run.

    Each table, such as `vehicles`, `packets` or `events`, is a dict of numpy arrays, which
    `pandas.DataFrame` accepts. `summary` and `run` are the two JSON files.
    """
    results = RunResults(expanded(folder))
    for caveat in caveats(results):
        warnings.warn(f"{folder}: {caveat}", stacklevel=2)
    return results
