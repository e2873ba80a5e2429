"""Lets flows in, and tracks each vehicle's origin, its wait to enter, and which never did."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from colossumo_ros.traffic.demand.filling import fill
from colossumo_ros.traffic.demand.flows import Flow
from colossumo_ros.traffic.demand.placement import Platoon
from colossumo_ros.traffic.sumo.session import Session

_OF_A_FLOW = re.compile(r"(.+)\.\d+")  # as SUMO names a flow's vehicles
_MOST_CONFIG_FLOWS = 200  # named one by one, since a config may have a flow for each pair of places


class Origin(NamedTuple):
    kind: str  # platoon or flow
    name: str


_CONFIG = Origin("flow", "config")


class Entries:
    def __init__(
        self, session: Session, flows: Mapping[str, Flow], platoons: Sequence[Platoon], seed: int
    ) -> None:
        self._sumo, self._clock, self._flows = session.sumo, session.clock, flows
        self._platoons = platoons  # A script may append its own platoons during the run.
        self._planned = {car: platoon for platoon in platoons for car in platoon.cars}
        self._absent = set(self._planned)
        self._config_flows: set[str] = set()
        self._pending: set[str] = set()
        self._session, self._seed = session, seed
        self._filled: set[str] = set()  # the cars that were on their routes from the start
        self.configs_step: float | None = None  # It is known once a config's vehicle has entered.
        self.drops = float(self._sumo.simulation.getOption("max-depart-delay")) >= 0

    def is_ours(self, name: str) -> bool:
        """Says whether the scenario added this vehicle, and not a config or a script."""
        return name in self._planned or self._flow_of(name) is not None

    def used_the_entry(self, name: str) -> bool:
        """Says whether this is a flow's car that came in at the start of its route."""
        return self._flow_of(name) is not None and name not in self._filled

    def origin(self, name: str) -> Origin:
        if platoon := self._planned.get(name):
            return Origin("platoon", platoon.name)
        if self._platoons and name in self._platoons[-1].cars:  # A script has just added it.
            return Origin("platoon", self._platoons[-1].name)
        if not (match := _OF_A_FLOW.fullmatch(name)):
            return _CONFIG
        flow = match[1]
        if flow not in self._flows and len(self._config_flows) < _MOST_CONFIG_FLOWS:
            self._config_flows.add(flow)
        return Origin("flow", flow) if self.is_ours(name) or flow in self._config_flows else _CONFIG

    def enter(self, name: str, step: int) -> float | None:
        """Notes that a vehicle has entered at this step, and returns the seconds that it waited.

        A car that fills a route at the start has used no entry, and gets None.
        """
        self._pending.discard(name)
        if platoon := self._planned.get(name):
            self._absent.discard(name)
            return (step - self._due_step(platoon)) * self._clock.step_length
        flow = self._flow_of(name)
        if flow and name in flow.due:
            return step * self._clock.step_length - flow.due.pop(name)
        if name in self._filled:
            return None
        self.configs_step = self._session.inputs.configs_step
        return self._sumo.vehicle.getDepartDelay(name)

    def before_step(self, step: int) -> None:
        """Hands SUMO the flows' cars that are due."""
        if step == 1:
            filled = [f for f in self._flows.values() if f.settings.fill and f.settings.per_hour]
            self._filled = set(fill(self._session, filled, self._seed))
        for flow in self._flows.values():
            flow.add_cars(step * self._clock.step_length)

    def after_step(self, step: int) -> None:
        """Puts followers behind the leaders that have entered."""
        for flow in self._flows.values():
            if flow.platoons:
                flow.platoons.after_step(self._sumo.simulation.getDepartedIDList())
        if step == 1:
            # A car that found no room at once would later appear in the middle of the traffic.
            for name in sorted(self._waiting_in_sumo() & self._filled):
                self._sumo.vehicle.remove(name)
                self._flows[self.origin(name).name].drop(name)

    def dropped(self) -> list[Origin]:
        """Returns the origin of each vehicle that SUMO gave up on in this step.

        If `drops` says that SUMO may give up on vehicles, call this at every step, after `enter`.
        """
        before, self._pending = self._pending, self._waiting_in_sumo()
        gone = sorted(before - self._pending)
        for name in list(gone):
            if flow := self._flow_of(name):
                gone += flow.drop(name)
        return list(map(self.origin, gone))

    def waiting(self, step: int) -> Counter[Origin]:
        """Counts the vehicles that are due by this step, and have not entered."""
        late = [car for car in self._absent if self._due_step(self._planned[car]) <= step]
        counts = Counter(map(self.origin, sorted([*self._waiting_in_sumo(), *late])))
        for name, flow in self._flows.items():
            counts[Origin("flow", name)] += flow.backlog(step * self._clock.step_length)
        return counts

    def _flow_of(self, name: str) -> Flow | None:
        return self._flows.get(name.rpartition(".")[0])

    def _waiting_in_sumo(self) -> set[str]:
        return set(self._sumo.simulation.getPendingVehicles()) - self._absent

    def _due_step(self, platoon: Platoon) -> int:
        return max(self._clock.steps(platoon.settings.depart), 1)
