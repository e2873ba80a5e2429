"""The code and the data files that each node must have, as this machine has them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.code.fingerprints import Manifest, data_hash, fingerprint, manifest
from colossumo_ros.code.named_files import texts_in
from colossumo_ros.code.sources import Sources
from colossumo_ros.colosseum.protocol.agent_wire import MOST_UNCHECKED, DataFile
from colossumo_ros.colosseum.protocol.code_names import ANOTHER_VERSION, classes_of, wire_name
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.scenario.schema import Scenario


class ExpectedCode:
    """Hashes the files as the run begins, so one that is saved during the run changes nothing."""

    def __init__(self, scenario: Scenario, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._unchecked: set[str] = set()
        self._manifests: dict[str, Manifest] = {}
        self._data: dict[str, dict[str, DataFile]] = {}
        self._first_seen: dict[str, tuple[str, str]] = {}  # a version, and the node that has it
        for name in [*scenario.applications, *scenario.controllers]:
            sources = Sources(name)
            if sources.code or "." not in name:
                self._manifests[wire_name(name)] = manifest(name)
            if sources.code:
                self._data[wire_name(name)] = {
                    file: DataFile(
                        (os.path.relpath(file, sources.home), os.path.relpath(file)),
                        data_hash(Path(file)),
                    )
                    for file in parameter_files(scenario.all_parameters, sources.written)
                }

    def for_vehicle(self, arrival: Arrival) -> dict[str, Any]:
        """Returns the `code` and `data` fields of a vehicle's Assignment."""
        names = [wire_name(name) for name in classes_of(arrival)]
        named = set(texts_in(msgspec.json.decode(arrival.parameters)))
        return {
            "code": {name: self._manifests[name] for name in names if name in self._manifests},
            "data": {
                text: file
                for name in reversed(names)
                for text, file in self._data.get(name, {}).items()
                if text in named
            },
        }

    def check(self, node: str, in_use: dict[str, str]) -> None:
        """Raises RunError if a node runs another version of a class.

        An agent checks its own files too, but one of an older release does not.
        """
        for name, version in in_use.items():
            if name in self._manifests:
                if version != fingerprint(self._manifests[name]):
                    raise RunError(f"{node}: it {ANOTHER_VERSION.format(name)}")
                continue
            if name not in self._first_seen and "." in name:
                self._warn(f"this machine does not run {name}, so only nodes' copies are compared")
            first, owner = self._first_seen.setdefault(name, (version, node))
            if version != first:
                raise RunError(f"{node} has another version of {name} than {owner}")

    def note_unchecked(self, node: str, files: list[str]) -> None:
        for file in files:
            if file not in self._unchecked and len(self._unchecked) < MOST_UNCHECKED:
                self._unchecked.add(file)
                self._warn(
                    f"{node} read {file[-300:]}, which neither the code nor a parameter names in "
                    "full; so its copies are not compared, and a kit needs --include for it"
                )


def parameter_files(parameters: Any, written: set[str]) -> list[str]:
    """Returns the files that parameters name, except under a key that the code writes to."""
    texts = texts_in(parameters, written)
    # os.path's test, because a parameter may be any text, and Path's raises on a long one.
    return [text for text in texts if text[:1] == "/" and os.path.isfile(text)]  # noqa: PTH113
