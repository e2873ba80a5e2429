"""Loads the code that a node agent's command line allows, and checks the node's copy of it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from colossumo_ros.code.fingerprints import Manifest, data_hash, differences, fingerprint, manifest
from colossumo_ros.code.named_files import texts_in, with_texts_changed
from colossumo_ros.code.plugins import bundled, load_class, source_file
from colossumo_ros.code.sources import Sources
from colossumo_ros.colosseum.node.file_watch import FileWatch
from colossumo_ros.colosseum.node.its_gateway import load_encoder_for
from colossumo_ros.colosseum.protocol.agent_wire import MOST_UNCHECKED, Assignment, DataFile
from colossumo_ros.colosseum.protocol.code_names import (
    ANOTHER_VERSION,
    MEND,
    check_distinct,
    classes_of,
    wire_name,
)
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.system.folders import working_in
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.host import Host

T = TypeVar("T")
# Bundled applications that send ETSI's messages only if their parameter `etsi` is set.
_ETSI_ON_REQUEST = ("hazard", "glosa_car", "glosa_rsu")
_EDITED = "edited"  # in place of a file's hash: the agent may hold the old version, or the new


class Loaded(Generic[T]):
    """A class, with the hashes that its files had as it was loaded."""

    def __init__(self, name: str, base: type[T]) -> None:
        self.name = name
        self._folder = Path.cwd()
        self._at_first = manifest(name)
        self.cls = load_class(name, base)
        sources = Sources(name)
        self.home = sources.home
        self.files = {file.resolve() for file in (sources.code | sources.data).values()}
        file = source_file(name)
        self.stem = file.stem if file else self.cls.__module__.rpartition(".")[2]
        # The same however the class was named, or the doctor would not compare two copies.
        self.title = f"{self.stem}.{self.cls.__name__}" if "." in name else name

    def manifest(self) -> Manifest:
        """Returns the files' hashes now, with a mark for each that was edited since loading."""
        with working_in(self._folder):
            now = manifest(self.name)
        return now | {file: _EDITED for file, was in self._at_first.items() if now.get(file) != was}


class AllowedClasses(Generic[T]):
    """The subclasses of `base` that a node may run: the bundled ones, and those in `names`.

    A name from the broker is only looked up among them, and never imported.
    """

    def __init__(self, base: type[T], names: Sequence[str] = ()) -> None:
        check_distinct(names)
        self._base = base
        self.bundled = bundled("applications", ".py")
        self.given = [Loaded(name, base) for name in names]
        self._known = {wire_name(own.name): own for own in self.given}
        for own in self.given:
            # The scenario may name the same class with or without its file's name.
            for alias in (f"{own.stem}.py", own.title):
                self._known.setdefault(alias, own)

    def find(self, name: str) -> Loaded[T]:
        name = wire_name(name)
        if name not in self._known:
            if name not in self.bundled:
                flag = f"--{self._base.__name__.lower()}"
                raise InputError(
                    f"it may not load {name!r}, which is not bundled or given with {flag}"
                )
            self._known[name] = Loaded(name, self._base)
        return self._known[name]


class _WatchedHost(Host):
    """A host that loads only allowed classes, and notes the files that they read."""

    def __init__(
        self,
        applications: AllowedClasses[Application],
        controllers: AllowedClasses[Controller],
        watch: FileWatch,
    ) -> None:
        super().__init__(lambda n: applications.find(n).cls, lambda n: controllers.find(n).cls)
        self._watch = watch

    def advance(self, given: StepInput) -> StepOutput:
        with self._watch.watching():
            return super().advance(given)


class AllowedCode:
    """The applications and controllers that one agent may run.

    `only` is an application to run whatever the scenario names, and `parameters` are laid over the
    scenario's.
    """

    def __init__(
        self,
        applications: Sequence[str] = (),
        controllers: Sequence[str] = (),
        only: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        self._watch = FileWatch()
        with self._watch.watching():
            self._applications = AllowedClasses(Application, applications)
            self._controllers = AllowedClasses(Controller, controllers)
        for own in self._applications.given:
            load_encoder_for(own.cls)
        self._unchecked: list[str] = []
        self._given: list[Loaded[Any]] = [*self._applications.given, *self._controllers.given]
        self._only = only and wire_name(only)
        self._parameters = parameters or {}
        self._folder = Path.cwd()
        self._data_used: dict[Path, str] = {}  # an application may keep what it has read
        self._bundled = manifest("cacc")

    def manifests(self) -> dict[str, Manifest]:
        """Returns each class's files. `cacc` stands for all bundled ones, which share theirs."""
        return {"cacc": self._bundled} | {own.title: own.manifest() for own in self._given}

    def arrival(self, given: Assignment) -> Arrival:
        """Returns the vehicle's Arrival, with this node's paths in its parameters.

        A file that is not found keeps the run's path, and `check` refuses it.
        """
        application = self._only or given.application or ""
        parameters = with_texts_changed(
            msgspec.json.decode(given.parameters or "") | self._parameters,
            lambda text: (
                str(self._copy_of(text, given.data[text]) or text) if text in given.data else text
            ),
        )
        return Arrival(given.sumo_id, given.kind, application, to_json(parameters), given.setup)

    def check(self, arrival: Arrival, given: Assignment) -> dict[str, str]:
        """Returns the fingerprints of the vehicle's classes.

        Raises InputError if one is not allowed, or if its code or data differ from the run's.
        """
        versions = {}
        kinds: list[AllowedClasses[Any]] = [self._applications, self._controllers]
        for allowed, name in zip(kinds, map(wire_name, classes_of(arrival)), strict=False):
            files = allowed.find(name).manifest()
            versions[name] = fingerprint(files)
            # If the run gives no manifest, the files must still be those that were loaded.
            unedited = {file: sha for file, sha in files.items() if sha != _EDITED}
            if found := differences(files, given.code.get(name, unedited)):
                raise InputError(f"it {ANOTHER_VERSION.format(name)}: {found}; {MEND}")
        for text in texts_in(msgspec.json.decode(given.parameters or "") | self._parameters):
            if (file := given.data.get(text)) and not self._copy_of(text, file):
                state = "differs" if self._candidates(text, file) else "is missing"
                raise InputError(f"{file.paths[0]}, which a parameter names, {state}; {MEND}")
        return versions

    def unchecked(self) -> list[str]:
        """Returns the files that the classes have read, though no fingerprint covers them."""
        for file in self._watch.take():
            covered = file in self._data_used or any(file in own.files for own in self._given)
            if not covered and len(self._unchecked) < MOST_UNCHECKED:
                self._unchecked.append(os.fsencode(file).decode(errors="replace"))
        return self._unchecked

    def prepare(self, arrival: Arrival) -> None:
        """Loads ETSI's encoder if a bundled application needs it. A user's has it already."""
        on_request = arrival.application in _ETSI_ON_REQUEST
        if not on_request or msgspec.json.decode(arrival.parameters).get("etsi"):
            load_encoder_for(self._applications.find(arrival.application).cls)

    def host(self) -> Host:
        return _WatchedHost(self._applications, self._controllers, self._watch)

    def _copy_of(self, text: str, file: DataFile) -> Path | None:
        """Finds this node's copy of a data file, if it has the right hash and has not changed."""
        for path in self._candidates(text, file):
            if data_hash(path) == file.digest == self._data_used.setdefault(path, file.digest):
                return path
        return None

    def _candidates(self, text: str, file: DataFile) -> list[Path]:
        """Lists the files that may be its copy: where it lay on the run's machine, or nearby."""
        homes = [own.home for own in self._given]
        paths = [
            *(home / file.paths[0] for home in homes),
            self._folder / file.paths[1],
            Path(text),
        ]
        paths += [folder / Path(text).name for folder in (*homes, self._folder)]
        return [path.resolve() for path in paths if os.path.isfile(path)]  # noqa: PTH113
