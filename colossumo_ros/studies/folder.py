"""A sweep's results folder: what may be resumed in it, and what must not be mixed into it."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from colossumo_ros.code.file_watch import WRITTEN, merge_inputs
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.results.reading import read_description, read_json
from colossumo_ros.results.recorder import new_folder, write_json
from colossumo_ros.results.summary import VALID
from colossumo_ros.scenario.provenance import (
    changed_inputs,
    changed_versions,
    hashes_now,
    unmatched,
)
from colossumo_ros.studies.plan import DRAFT, Job, Plan, identity, with_baseline
from colossumo_ros.studies.table import PENDING, read_table, with_parts
from colossumo_ros.system.scratch import DRAFT_SUFFIX

_LOCK_SECONDS = 3  # the runs of a sweep that was just killed may take a moment to end
# These differ between a laptop and a cluster, and no valid result depends on them.
_FREE_VERSIONS = ("python", "numpy")
_NEEDED = [field.name for field in structs.fields(Plan) if field.required]
# A run's own name begins with "seed", and may end in anything.
_DRAFTS = [start + DRAFT_SUFFIX for start in ("*", f"runs/{DRAFT}.*", "figures/*")]


def read_plan(folder: Path) -> Plan:
    file = folder / "sweep.json"
    with naming(f"{file} has been changed since it was written", msgspec.ValidationError):
        plan = msgspec.convert(read_description(file, _NEEDED), Plan)
    return with_baseline(plan, plan.baseline)  # which checks it


def write_plan(folder: Path, plan: Plan) -> None:
    """Replaces the plan of a locked folder."""
    if identity(read_plan(folder).baseline) != identity(plan.baseline):
        (folder / "differences.csv").unlink(missing_ok=True)  # it does not name its baseline
    write_json(folder / "sweep.json", plan)


def find_earlier(plan: Plan, out: Path | None) -> Path | None:
    """Finds the sweep to resume: the one in `out` or, with no `out`, this one left unfinished.

    One that lacks only its baseline is unfinished too. Raises InputError if `out` holds another.
    """
    if out is not None:
        if not (out / "sweep.json").is_file():
            return None
        check_resumable(out, plan)
        return out
    wanted = _runs_of(plan)
    for file in sorted(Path("results").glob("*/sweep.json"), reverse=True):
        with contextlib.suppress(InputError):
            earlier, folder = read_plan(file.parent), file.parent
            lacks_baseline = plan.baseline and not earlier.baseline
            if _runs_of(earlier) == wanted and (lacks_baseline or _unfinished(folder)):
                check_resumable(folder, plan)  # a file that its runs opened may have changed
                return folder
    return None


def _runs_of(plan: Plan) -> str:
    return identity(structs.replace(plan, baseline={}))


def _unfinished(folder: Path) -> bool:
    return not (folder / "means.csv").exists() or PENDING in read_table(folder)["status"]


def check_resumable(folder: Path, plan: Plan) -> dict[str, str]:
    """Raises InputError if the plan cannot resume the folder's. Returns its runs' inputs."""
    inputs = _inputs_of_runs(folder)
    if reason := _why_not_resumable(read_plan(folder), plan, inputs):
        raise InputError(
            f"{folder} holds another sweep, whose results must not be mixed in: {reason}\n"
            "Give another --out to start afresh"
        )
    return inputs


def make_folder(plan: Plan, out: Path | None) -> Path:
    if out is not None and (drafts := set(out.glob(f"sweep*{DRAFT_SUFFIX}"))):
        with locked(out):
            if set(out.iterdir()) <= {*drafts, out / "summary.json"}:  # killed as it wrote its plan
                for file in out.iterdir():
                    file.unlink()
    folder = new_folder(out, f"{plan.name}-sweep")
    try:
        with locked(folder):
            write_json(folder / "sweep.json", plan)
    finally:
        (folder / "summary.json").unlink(missing_ok=True)  # with which new_folder claims it
    return folder


def clear_drafts(folder: Path) -> None:
    """Removes from a locked folder what a sweep was writing when it was killed."""
    for draft in [found for pattern in _DRAFTS for found in folder.glob(pattern)]:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)  # its own clean-up may be at work too
        else:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Locks the folder, so that two sweeps cannot write to it at once."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        deadline = time.monotonic() + _LOCK_SECONDS
        with contextlib.suppress(OSError):  # many clusters' file systems have no locks
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise InputError(f"another sweep is running in {folder}") from None
                    time.sleep(0.1)
        yield
    finally:
        os.close(descriptor)


def finished_runs(runs: Path, plan: Plan) -> dict[str, dict[str, Any]]:
    """Returns the valid runs' summaries by name, and clears the other runs for a new try."""
    summaries = {}
    for job in plan.jobs:
        folder = runs / job.name
        with contextlib.suppress(InputError):
            summary = read_json(folder / "summary.json")
            if summary.get("status") in VALID and not deviation(folder, job, plan, {}):
                summaries[job.name] = with_parts(folder, summary)
        if job.name not in summaries and folder.exists():
            shutil.rmtree(folder)
    return summaries


def deviation(folder: Path, job: Job, plan: Plan, known: dict[str, str]) -> str | None:
    """Says how a run differs from its plan, as when a file is edited during the sweep, or None.

    The files that its code opened are compared with those of other runs, and added to `known`.
    """
    record = read_description(folder / "run.json", ["inputs", "versions"])
    names = ", ".join(sorted(unmatched(job.combination.inputs, record["inputs"])))
    if names := names or merge_inputs(known, record["inputs"]):
        return f"{names} changed"
    return _other_versions(plan.versions, record["versions"])


def _inputs_of_runs(folder: Path) -> dict[str, str]:
    """Gathers what the valid runs read, and what any run wrote."""
    found: dict[str, str] = {}
    for record in folder.glob("runs/*/run.json"):
        with contextlib.suppress(InputError):
            inputs = read_description(record, ["inputs"])["inputs"]
            valid = read_json(record.with_name("summary.json")).get("status") in VALID
            merge_inputs(
                found, {name: sha for name, sha in inputs.items() if valid or sha == WRITTEN}
            )
    return found


def _why_not_resumable(earlier: Plan, plan: Plan, inputs: dict[str, str]) -> str | None:
    """Says why a plan cannot resume an earlier one, or None. It may only add values and seeds."""
    if list(earlier.varied) != list(plan.varied):
        return f"it varies {', then '.join(earlier.varied) or 'nothing'}"
    if not set(earlier.seeds) <= set(plan.seeds):
        return f"it has the seeds {earlier.seeds[0]} to {earlier.seeds[-1]}"
    outputs = {name: sha for name, sha in inputs.items() if sha == WRITTEN}
    planned = {str(combination): combination for combination in plan.combinations}
    for old in earlier.combinations:
        new = planned.get(str(old))
        if new is None:
            return f"it also has {old}"
        same_seed = new.scenario | {"seed": old.scenario["seed"]}
        if reason := next(_differences(old.scenario, same_seed), None):
            return reason
        if names := changed_inputs(old.inputs | outputs, new.inputs | outputs):
            return f"{', '.join(names)} changed"
    # A cluster's worker has some of the planned files, such as the bundled ones, at its own paths.
    names = [Path(name).name for each in earlier.combinations for name in each.inputs]
    now = {
        name: sha for name, sha in hashes_now(inputs).items() if sha or Path(name).name not in names
    }
    if changed := merge_inputs(dict(inputs), now):
        return f"{changed} changed"
    return _other_versions(earlier.versions, plan.versions)


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}")
    elif identity(old) != identity(new):
        yield f"{key[1:]} was {identity(old):.200}, and is now {identity(new):.200}"


def _other_versions(old: Mapping[str, str], new: Mapping[str, str]) -> str | None:
    fixed = {name: version for name, version in new.items() if name not in _FREE_VERSIONS}
    changes = changed_versions(old, fixed)
    return f"the versions differ ({'; '.join(changes)})" if changes else None
