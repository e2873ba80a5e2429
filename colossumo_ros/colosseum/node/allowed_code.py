"""What a node agent may run, as its own command line says."""

from collections.abc import Sequence
from typing import Any

import msgspec

from colossumo_ros.colosseum.protocol.agent_wire import Assignment
from colossumo_ros.colosseum.protocol.code_names import Catalogue, wire_name
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.packets import to_json
from colossumo_ros.core.spacing import IN_SUMO
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.controller import Controller
from colossumo_ros.vehicle.host import Host


class Repertoire:
    """`only` is run whatever the scenario names, and `parameters` are laid over the scenario's."""

    def __init__(
        self,
        applications: Sequence[str] = (),
        controllers: Sequence[str] = (),
        only: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        self._applications = Catalogue(Application, applications)
        self._controllers = Catalogue(Controller, controllers)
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
