"""colossumo run DIR/run.json: repeats an earlier run, and says whether it came out the same."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from colossumo_ros.cli.messages import say, warn
from colossumo_ros.code.file_watch import WRITTEN
from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.code.texts import with_texts_changed
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.results.migration import current_drivers, current_radio
from colossumo_ros.results.reading import read_description, read_json
from colossumo_ros.results.summary import Summary
from colossumo_ros.scenario.loading import build_scenario
from colossumo_ros.scenario.provenance import (
    changed_inputs,
    changed_versions,
    hashes_now,
    input_hashes,
    unmatched,
    versions,
)
from colossumo_ros.simulation.run import Attachment, Run


def is_record(file: Path) -> bool:
    """Whether a file is a run.json, by any name. A scenario may be JSON, but has no `format`."""
    if file.name == "run.json":
        return True
    with contextlib.suppress(InputError):
        return file.suffix == ".json" and "format" in read_json(file)
    return False


class Repeat(Attachment):
    """Rebuilds an earlier run's scenario, provided that its input files are as they were."""

    def __init__(self, file: Path, changes: Mapping[str, Any]) -> None:
        record = read_description(file, ["name", "scenario", "versions", "inputs"])
        self.name = Path(record["name"]).name
        self._folder = file.resolve().parent
        self._inputs: dict[str, str] = record["inputs"]
        with naming(str(file)):
            recorded = current_drivers(current_radio(record["scenario"]))
            data = with_texts_changed(recorded, self._found)
            self.scenario = build_scenario(data, self._folder, changes)
            now = input_hashes(self.scenario)
        if record["versions"].get("source") != versions()["source"]:
            # Another release may not have counted all of these among a run's inputs.
            known = {Path(name).name for name in self._inputs}
            now = {name: sha for name, sha in now.items() if Path(name).name in known}
        # The scenario does not name the files that its code was seen to open.
        lacking = unmatched(self._inputs, now)
        now |= hashes_now(self._found(name) for name in self._inputs if Path(name).name in lacking)
        if changed := ", ".join(changed_inputs(self._inputs, now)):
            if not changes:
                raise InputError(
                    f"this run cannot be repeated, because these files have changed or are "
                    f"missing: {changed}\nTo run with today's files, name the scenario instead"
                )
            warn(f"these input files are not those of the earlier run: {changed}")
        if changed := "; ".join(changed_versions(record["versions"], versions())):
            warn(f"the results may differ, because the versions do: {changed}")
        summary = self._folder / "summary.json"
        comparable = file.name == "run.json" and summary.is_file() and not changes
        self._earlier = read_json(summary) if comparable else {}
        self._summary = Summary()
        if self._earlier.get("repeatable") is False:
            warn("the earlier run had input from outside, which this one will not have")

    def on_start(self, run: Run) -> None:
        if self._summary.status == "running":  # after a reset, the first run is the repeat
            self._summary = run.simulation.log.summary

    def compare(self) -> None:
        """Says whether the trajectories are the earlier run's. Call it when the run is over."""
        summary = self._summary
        if not summary.status == self._earlier.get("status") == "completed":
            return
        if summary.trajectory_sha256 == self._earlier.get("trajectory_sha256"):
            say("the trajectories are the same as the earlier run's, byte for byte")
            return
        warn("the trajectories differ from the earlier run's")
        if written := [Path(name).name for name, sha in self._inputs.items() if sha == WRITTEN]:
            warn(f"these files changed during that run, so were not compared: {', '.join(written)}")

    def _found(self, text: str) -> str:
        """Finds an input that has moved: beside run.json, in the working folder, or bundled."""
        old = Path(text.rpartition(":")[0] if ".py:" in text else text)
        if self._inputs.get(str(old), WRITTEN) == WRITTEN or old.exists():
            return text
        # A file may have moved together with the folders round it, as tables/a.csv has.
        for start in range(1, len(old.parts)):
            for folder in (self._folder, Path.cwd(), bundled_folder("scenarios")):
                if (new := folder.joinpath(*old.parts[start:])).exists():
                    return text.replace(str(old), str(new))
        return text
