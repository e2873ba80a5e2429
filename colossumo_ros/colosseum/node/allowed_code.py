"""Loads the code that a node agent's command line allows, and checks the node's copy of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from colossumo_ros.code.file_watch import CHANGED, WRITTEN, as_text, watch
from colossumo_ros.code.fingerprints import Manifest, differences, digest, fingerprint, manifest
from colossumo_ros.code.plugins import bundled, load_class, source_file
from colossumo_ros.code.sources import Sources
from colossumo_ros.code.texts import texts_in, with_texts_changed
from colossumo_ros.colosseum.node.its_gateway import load_encoder_for
from colossumo_ros.colosseum.protocol.agent_wire import (
    MOST_READ,
    MOST_UNCHECKED,
    Assignment,
    DataFile,
)
from colossumo_ros.colosseum.protocol.code_names import (
    ANOTHER_VERSION,
    MEND,
    MEND_DATA,
    applications_of,
    check_distinct,
    controllers_of,
    wire_name,
)
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.packets import to_json
from colossumo_ros.system.folders import working_in
from colossumo_ros.system.hashing import current_hash
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.host import Host

T = TypeVar("T")
# Bundled applications that send ETSI's messages only if their parameter `etsi` is set.
_ETSI_ON_REQUEST = ("hazard", "glosa_car", "glosa_rsu", "plausibility", "wary_cacc")


class Loaded(Generic[T]):
    """A class, with the hashes that its files had as it was loaded."""

    def __init__(self, name: str, base: type[T]) -> None:
        self.name = name
        self._folder = Path.cwd()
        self._at_first = manifest(name)
        self.cls = load_class(name, base)
        self.sources = Sources(name)
        self._read_at_first = self.read(ended=False)
        file = source_file(name)
        self.stem = file.stem if file else self.cls.__module__.rpartition(".")[2]
        # The same however the class was named, or the doctor would not compare two copies.
        self.title = f"{self.stem}.{self.cls.__name__}" if "." in name else name

    def manifest(self) -> Manifest:
        """Returns the files' hashes now, with a mark for each that was edited since loading."""
        with working_in(self._folder):
            now = manifest(self.name)
        return now | {file: CHANGED for file, was in self._at_first.items() if now.get(file) != was}

    def read(self, ended: bool) -> dict[Path, DataFile]:
        """Returns the data that the class has read. A database counts once its use has ended."""
        uses = self.sources.opened().items()
        states = {f: use.state(f) for f, use in uses if use.read and (ended or not use.database)}
        return {
            file: DataFile(self.sources.ways_to(file), _digest_as_read(file, state))
            for file, state in states.items()
            if ended or state != WRITTEN
        }

    def data_manifest(self, outputs: set[Path]) -> Manifest:
        """Returns the hashes of the data that the class read as it was loaded."""
        return {
            each.paths[0]: each.digest
            for file, each in self._read_at_first.items()
            if self.sources.is_near(file) and file not in outputs
        }


def _digest_as_read(file: Path, state: str) -> str:
    if state == WRITTEN:
        return state
    return digest(file) if current_hash(file) == state else CHANGED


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
        self._applications = AllowedClasses(Application, applications)
        self._controllers = AllowedClasses(Controller, controllers)
        for own in self._applications.given:
            load_encoder_for(own.cls)
        self.outputs: set[Path] = set()  # files that the code is known to write
        self._in_use: dict[str, Loaded[Any]] = {}  # by the present vehicle
        self._told: set[DataFile] = set()
        self._news = -1  # the watch's count, when all that had been read was told
        self._given: list[Loaded[Any]] = [*self._applications.given, *self._controllers.given]
        self._only = only and wire_name(only)
        self._parameters = parameters or {}
        self._data_used: dict[Path, str] = {}  # an application may keep what it has read
        self._bundled = manifest("cacc")

    def manifests(self) -> dict[str, Manifest]:
        """Returns each class's files. `cacc` stands for all bundled ones, which share theirs."""
        own = {
            each.title: each.manifest() | each.data_manifest(self.outputs) for each in self._given
        }
        return {"cacc": self._bundled} | own

    def versions(self) -> dict[str, str]:
        """Returns the fingerprint of each class's code."""
        own = {each.title: fingerprint(each.manifest()) for each in self._given}
        return {"cacc": fingerprint(self._bundled)} | own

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
        self._in_use, self._told, self._news = {}, set(), -1
        for name, own in self._classes_of(arrival):
            self._in_use[name] = own
            files = own.manifest()
            versions[name] = fingerprint(files)
            # If the run gives no manifest, the files must still be those that were loaded.
            unedited = {file: sha for file, sha in files.items() if sha != CHANGED}
            if found := differences(files, given.code.get(name, unedited)):
                raise InputError(f"it {ANOTHER_VERSION.format(name)}: {found}; {MEND}")
        named = set(texts_in(msgspec.json.decode(given.parameters or "") | self._parameters))
        needed = [(file, text) for text, file in given.data.items() if text in named]
        for file, text in [*needed, *((file, "") for file in given.included)]:
            if not self._copy_of(text, file):
                state = "differs" if self._candidates(text, file) else "is missing"
                raise InputError(
                    f"{file.paths[0]}, which {'a parameter' if text else '`include`'} names, "
                    f"{state}; {MEND_DATA}"
                )
        return versions

    def newly_read(self, ended: bool) -> dict[str, Any]:
        """Returns the `read` and `unchecked` fields of a report.

        A vehicle's last report tells everything again, since an earlier one may have been lost.
        """
        if self._news == watch.news and not ended:
            return {}
        self._news = watch.news
        read, far, exempt = {}, [], {*self._data_used, *self.outputs}
        for name, own in self._in_use.items():
            files = {f: each for f, each in own.read(ended).items() if f not in exempt}
            inputs = [file for file, each in files.items() if each.digest != WRITTEN]
            far += [as_text(file) for file in inputs if not own.sources.is_near(file)]
            near = [each for file, each in files.items() if own.sources.is_near(file)]
            new = [each for each in near if each not in self._told]
            read[name] = list(dict.fromkeys([*new, *near]) if ended else new)[:MOST_READ]
            self._told.update(read[name])
            if len(new) > MOST_READ:
                self._news = -1
        return {"read": read, "unchecked": far[:MOST_UNCHECKED]}

    def prepare(self, arrival: Arrival) -> None:
        """Loads ETSI's encoder if a bundled application needs it. A user's has it already."""
        on_request = arrival.application in _ETSI_ON_REQUEST
        if not on_request or msgspec.json.decode(arrival.parameters).get("etsi"):
            load_encoder_for(self._applications.find(arrival.application).cls)

    def host(self) -> Host:
        applications, controllers = self._applications, self._controllers
        return Host(lambda n: applications.find(n).cls, lambda n: controllers.find(n).cls)

    def _classes_of(self, arrival: Arrival) -> Iterator[tuple[str, Loaded[Any]]]:
        for name in applications_of(arrival):
            yield wire_name(name), self._applications.find(name)
        for name in controllers_of(arrival):
            yield wire_name(name), self._controllers.find(name)

    def _copy_of(self, text: str, file: DataFile) -> Path | None:
        """Finds this node's copy of a file: an output, or one whose hash was always right."""
        for path in self._candidates(text, file):
            if path in self.outputs or watch.has_written(path):
                return path
            if digest(path) == file.digest == self._data_used.setdefault(path, file.digest):
                return path
        return None

    def _candidates(self, text: str, file: DataFile) -> list[Path]:
        """Lists the files that may be its copy. One that a parameter names may also lie nearby."""
        name = Path(text).name
        every_way = [file.paths, (text, text), (name, name)] if text else [file.paths]
        return [p for ways in every_way for own in self._given for p in own.sources.places(ways)]
