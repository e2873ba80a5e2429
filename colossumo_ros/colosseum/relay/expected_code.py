"""The code and the data files that each node must have, as this machine has them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.code.file_watch import WRITTEN
from colossumo_ros.code.fingerprints import digest, manifest
from colossumo_ros.code.sources import Sources
from colossumo_ros.code.texts import files_named_in, texts_in
from colossumo_ros.colosseum.protocol.agent_wire import MOST_UNCHECKED, DataFile, Report
from colossumo_ros.colosseum.protocol.code_names import (
    MEND_DATA,
    applications_of,
    controllers_of,
    wire_name,
)
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.scenario.provenance import included_files
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.system.hashing import current_hash


class ExpectedCode:
    """Hashes each file once, so one that is saved again during the run changes nothing."""

    def __init__(self, scenario: Scenario, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._unchecked: set[str] = set()
        self._digests: dict[Path, str] = {}  # of the files that nodes have read
        self._first_seen: dict[str, tuple[str, str]] = {}  # a version, and the node that has it
        names = [*scenario.applications, *scenario.controllers]
        self._own = {wire_name(name): own for name in names if (own := Sources(name)).code}
        self._manifests = {
            wire_name(n): manifest(n) for n in names if "." not in n or wire_name(n) in self._own
        }
        named = [text for text in files_named_in(scenario.all_parameters) if text[0] == "/"]
        included = included_files(scenario.include)
        self._data, self._included = {}, {}
        for name, own in self._own.items():
            self._data[name] = {text: _described(Path(text), own) for text in named}
            self._included[name] = [_described(file, own) for file in included]

    def for_vehicle(self, arrival: Arrival) -> dict[str, Any]:
        """Returns the `code`, `data` and `included` fields of a vehicle's Assignment."""
        names = [wire_name(name) for name in applications_of(arrival) + controllers_of(arrival)]
        first = next((name for name in names if name in self._own), "")
        named = set(texts_in(msgspec.json.decode(arrival.parameters)))
        return {
            "code": {name: self._manifests[name] for name in names if name in self._manifests},
            "data": {text: f for text, f in self._data.get(first, {}).items() if text in named},
            "included": self._included.get(first, []),
        }

    def compare_nodes(self, node: str, in_use: dict[str, str]) -> None:
        """Raises RunError if two nodes differ in a class that this machine does not have."""
        for name in in_use.keys() - self._manifests.keys():
            if name not in self._first_seen and "." in name:
                self._warn(f"this machine does not run {name}, so only nodes' copies are compared")
            first, owner = self._first_seen.setdefault(name, (in_use[name], node))
            if in_use[name] != first:
                raise RunError(f"{node} has another version of {name} than {owner}")

    def check_read(self, node: str, report: Report) -> dict[str, str]:
        """Raises RunError if a node has read a stale file. Returns the hashes of the others."""
        inputs: dict[str, str] = {}
        unchecked = list(report.unchecked)
        for name, files in report.read.items():
            for file in files:
                copies = self._copies(name, file)
                if file.digest == WRITTEN:
                    inputs |= dict.fromkeys(map(str, copies.values()), WRITTEN)
                elif copy := copies.get(file.digest):
                    inputs[str(copy)] = current_hash(copy)
                elif copies:
                    raise RunError(
                        f"{node}: {name} has read another version of {file.paths[0]} than the "
                        f"run's machine has; {MEND_DATA}"
                    )
                else:
                    unchecked.append(file.paths[0])
        for text in unchecked:
            if text not in self._unchecked and len(self._unchecked) < MOST_UNCHECKED:
                self._unchecked.add(text)
                self._warn(
                    f"{node} read {text[-300:]}, which does not lie with the code on this machine; "
                    "so its copies are not compared, unless `include` or a parameter names it"
                )
        return inputs

    def _copies(self, name: str, file: DataFile) -> dict[str, Path]:
        """Finds the files here that lie as the node's does, by their digests."""
        own = self._own.get(name)
        paths = own.places(file.paths) if own else []
        for path in set(paths) - self._digests.keys():
            self._digests[path] = digest(path)
        return {self._digests[path]: path for path in paths}


def _described(file: Path, own: Sources) -> DataFile:
    return DataFile(own.ways_to(file), digest(file))
