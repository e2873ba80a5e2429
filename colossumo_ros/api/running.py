"""`run`: one whole run, as `colossumo run --no-ros --no-report` makes it."""

import contextlib
from collections.abc import Mapping
from typing import Any

from colossumo_ros.api.arguments import Folder, Request, Source
from colossumo_ros.core.errors import RunError
from colossumo_ros.results.reading import RunResults
from colossumo_ros.simulation.run import run_locally
from colossumo_ros.system.scratch import Scratch


def run(
    scenario: Source,
    *,
    set: Mapping[str, Any] | None = None,
    seed: int | None = None,
    time: float | None = None,
    out: Folder = None,
) -> RunResults:
    """Runs a scenario, and returns what `load_run` would. With no `out`, nothing stays on disk.

    Raises InputError for bad input, and RunError if the run breaks.
    """
    request = Request(scenario, set, seed=seed, time=time)
    loaded = request.scenario()
    with Scratch() if out is None else contextlib.nullcontext(out) as folder:
        options = request.options(folder)
        summary = run_locally(loaded, options)
        request.pass_on_warnings()
        if summary.status == "interrupted":
            raise KeyboardInterrupt
        if summary.status == "failed":
            raise RunError(summary.error)
        assert options.out
        results = RunResults(options.home / options.out)
        if out is None:
            results.read_all()
        return results
