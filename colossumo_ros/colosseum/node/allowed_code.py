"""What a node agent may run, as its own command line says."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from colossumo_ros.colosseum.protocol.agent_wire import Assignment
from colossumo_ros.colosseum.protocol.code_names import check_distinct, code_version, wire_name
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.plugins import bundled, load_class, source_file
from colossumo_ros.core.spacing import IN_SUMO
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.controller import Controller
from colossumo_ros.vehicle.host import Host

T = TypeVar("T")


class AllowedClasses(Generic[T]):
    """The bundled subclasses of `base`, and `names`. A name from the broker is only looked up."""

    def __init__(self, base: type[T], names: Sequence[str] = ()) -> None:
        check_distinct(names)
        self._base = base
        self.bundled = bundled("applications", ".py")
        self._own: dict[str, tuple[type[T], str]] = {}
        self.versions = {name: code_version(file) for name, file in self.bundled.items()}
        for name in names:
            cls = load_class(name, base)
            file = source_file(name) or Path(inspect.getfile(cls))
            self.versions[wire_name(name)] = version = code_version(file)
            self._own[wire_name(name)] = cls, version
            # The scenario may name the same class with or without its file's name.
            for alias in (file.name, f"{file.stem}.{cls.__name__}"):
                self._own.setdefault(alias, (cls, version))

    def find(self, name: str) -> tuple[type[T], str]:
        """The class, and its version."""
        name = wire_name(name)
        if name in self._own:
            return self._own[name]
        if name in self.bundled:
            return load_class(name, self._base), self.versions[name]
        flag = f"--{self._base.__name__.lower()}"
        raise InputError(f"it may not load {name!r}, which is not bundled or given with {flag}")


class AllowedCode:
    """`only` is run whatever the scenario names, and `parameters` are laid over the scenario's."""

    def __init__(
        self,
        applications: Sequence[str] = (),
        controllers: Sequence[str] = (),
        only: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        self._applications = AllowedClasses(Application, applications)
        self._controllers = AllowedClasses(Controller, controllers)
        self._only = only and wire_name(only)
        self._parameters = parameters or {}
        self.bundled = set(self._applications.bundled)
        self.versions = self._applications.versions | self._controllers.versions

    def arrival(self, given: Assignment) -> Arrival:
        parameters = to_json(msgspec.json.decode(given.parameters or "") | self._parameters)
        application = self._only or given.application or ""
        return Arrival(given.sumo_id, given.kind, application, parameters, given.setup)

    def check(self, arrival: Arrival) -> dict[str, str]:
        """The versions of what the vehicle needs. Raises InputError for what may not be loaded."""
        versions = {arrival.application: self._applications.find(arrival.application)[1]}
        platoon = msgspec.json.decode(arrival.parameters).get("platoon")
        if arrival.kind == "platoon" and isinstance(platoon, dict):
            controller = str(platoon.get("controller"))
            if controller not in IN_SUMO:
                versions[wire_name(controller)] = self._controllers.find(controller)[1]
        return versions

    def host(self) -> Host:
        return Host(
            lambda name: self._applications.find(name)[0],
            lambda name: self._controllers.find(name)[0],
        )
