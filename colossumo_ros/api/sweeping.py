"""`sweep` and `load_sweep`: many runs, as `colossumo sweep --no-report` makes them."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from colossumo_ros.api.arguments import Folder, Request, Source
from colossumo_ros.core.errors import InputError
from colossumo_ros.studies import local
from colossumo_ros.studies.plan import make_plan, with_baseline
from colossumo_ros.studies.reading import SweepResults
from colossumo_ros.studies.sweep import prepare_folder, run_sweep
from colossumo_ros.system.folders import expanded
from colossumo_ros.system.scratch import Scratch


def sweep(
    scenario: Source,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int = 1,
    set: Mapping[str, Any] | None = None,
    time: float | None = None,
    out: Folder = None,
    jobs: int | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> SweepResults:
    """Runs every combination with so many seeds, and returns what `load_sweep` would.

    With no `out`, nothing stays on disk. If `out` holds an earlier sweep, it is resumed.
    """
    request = Request(scenario, set, time=time)
    varied = {key: request.plain(_listed(key, values)) for key, values in (vary or {}).items()}
    seeds, jobs = request.plain([seeds, jobs])
    for name, count in ("seeds", seeds), ("jobs", 1 if jobs is None else jobs):
        if not (isinstance(count, int) and count >= 1):
            raise InputError(f"{name} is a count, of 1 or more, not {count!r}")
    plan = make_plan(request.source, request.changes, varied, seeds)
    plan = with_baseline(plan, _plain_baseline(request, baseline))
    cores = jobs or local.usable_cores()
    with Scratch() if out is None else contextlib.nullcontext(out) as given:
        folder = expanded(given)
        if request.classes and (folder / "sweep.json").exists():
            raise InputError(
                f"{folder} holds a sweep already, and a class that is given in Python may have "
                "changed since; give another folder, or name the class's file"
            )
        prepare_folder(plan, folder, cores, request.warn)
        request.pass_on_warnings()
        run_sweep(plan, folder, partial(local.run_here, cores=cores), lambda _: None)
        return _opened(folder)


def load_sweep(
    folder: str | PathLike[str], baseline: Mapping[str, Any] | None = None
) -> SweepResults:
    """Opens a sweep's folder, and warns if any of its runs failed or is missing.

    `runs`, `means` and `differences` are dicts of numpy arrays, which `pandas.DataFrame` accepts.
    A `baseline` takes the place of the sweep's own, and changes no file.
    """
    return _opened(expanded(folder), _plain_baseline(Request({}, None), baseline))


def _opened(folder: Path, baseline: Mapping[str, Any] | None = None) -> SweepResults:
    results = SweepResults(folder, baseline)
    for caveat in results.caveats:
        warnings.warn(caveat, stacklevel=3)
    return results


def _plain_baseline(request: Request, baseline: Any) -> dict[str, Any]:
    if not isinstance(baseline, Mapping | None):
        raise InputError("baseline is a dict of varied keys, such as {'platoons.p.size': 3}")
    return dict(request.plain(baseline or {}))


def _listed(key: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str | Mapping):
        raise InputError(f"vary takes a list of values for {key}, not {values!r:.100}")
    return list(values)
