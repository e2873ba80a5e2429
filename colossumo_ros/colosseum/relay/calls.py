"""Answers `api_call`s: ColosSUMO's five codes, and whatever `self.vehicle` offers by its name."""

from collections import deque

from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.limits import RateLimit
from colossumo_ros.colosseum.relay.nodes import Pool
from colossumo_ros.core.commands import (
    COMMAND_NAMES,
    FEED_FIELDS,
    PLEXE_CONTROLLERS,
    Command,
    checked_command,
    parsed_command,
)
from colossumo_ros.core.errors import CommandError, suggestion
from colossumo_ros.core.events import ApiCall, CommandRejected, Event
from colossumo_ros.core.packets import to_json
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.outside import READS

MOST_CALLS = 2000  # a second, for each vehicle

_FEEDS = {"cclsa": "feed_leader", "ccpsa": "feed_front"}
_STREAMS = (*_FEEDS.values(), "set_acceleration")  # these would drown every other event
_CODES = ("ccvd", "ccds", "ccac", *_FEEDS, *READS, *COMMAND_NAMES)


class Calls:
    def __init__(self, simulation: Engine, pool: Pool) -> None:
        self.answered = self.failed = 0
        self._simulation = simulation
        self._pool = pool
        self._limit = RateLimit(MOST_CALLS, "calls")
        self._logged: dict[str, dict[str, Event]] = {}
        self._gone: deque[str] = deque(maxlen=1000)  # the latest to give up their nodes

    def answer(self, vehicle: str, call: wire.Call) -> wire.Return:
        self.answered += 1
        code = call.api_code if isinstance(call.api_code, str) else ""
        try:
            return wire.Return(vehicle, code, call.transaction_id, self._serve(vehicle, code, call))
        except (CommandError, wire.Malformed) as error:
            # Calls that are on their way as a vehicle leaves are nobody's fault.
            if vehicle in self._pool.allocations or vehicle not in self._gone:
                self.failed += 1
            if vehicle in self._pool.allocations:
                self._log(vehicle, CommandRejected(str(error)))
                text = f"a call of {vehicle} failed at {self._simulation.time:g} s: {error}"
                topic = code if code in _CODES else "unknown call"
                self._simulation.log.warn(f"{text} (events.csv has any others)", topic)
            return wire.Return(vehicle, code, call.transaction_id, None, str(error))

    def forget(self, vehicle: str) -> None:
        self._logged.pop(vehicle, None)
        self._gone.append(vehicle)

    def _serve(self, vehicle: str, code: str, call: wire.Call) -> str:
        if vehicle not in self._pool.allocations:
            raise CommandError(f"no vehicle {vehicle[:100]!r} has a node")
        self._limit.check(vehicle)
        if code not in _CODES:
            raise CommandError(f"unknown api_code {code[:100]!r}; {suggestion(code[:100], _CODES)}")
        if code == "ccvd":
            state = self._simulation.snapshot(vehicle).state
            values = {name: getattr(state, name) for name in FEED_FIELDS}
            return wire.encode(wire.VehicleData(vehicle, **values)).decode()
        if code in READS:
            return self._simulation.outside.call(vehicle, code, "")
        if not isinstance(call.parameters, str | None):
            raise CommandError(f"{code}: parameters must be a string")
        command = _translated(vehicle, code, call.parameters or "")
        self._simulation.command(command)
        self._simulation.log.summary.repeatable = False
        if command.name not in _STREAMS:
            self._log(vehicle, ApiCall(command.name, to_json(command.arguments)))
        return "true"

    def _log(self, vehicle: str, event: Event) -> None:
        """Logs all but repeats: ColosSUMO's application chooses its controller at each beacon."""
        logged = self._logged.setdefault(vehicle, {})
        if logged.get(event.NAME) != event:
            logged[event.NAME] = event
            self._simulation.log.event(vehicle, event)


def _translated(vehicle: str, code: str, parameters: str) -> Command:
    """Returns the command that a call stands for."""
    if code in _FEEDS:
        data = wire.decode(parameters, wire.VehicleData)
        return checked_command(vehicle, _FEEDS[code], [getattr(data, name) for name in FEED_FIELDS])
    if code == "ccds":
        speed = wire.decode(parameters, wire.CruiseSpeed).speed
        return checked_command(vehicle, "set_cruise_speed", [speed])
    if code == "ccac":
        if parameters not in PLEXE_CONTROLLERS:
            known = ", ".join(PLEXE_CONTROLLERS)
            raise CommandError(f"ccac: the controller must be one of {known}")
        return checked_command(vehicle, "set_controller", [PLEXE_CONTROLLERS[parameters]])
    return parsed_command(vehicle, code, parameters or "[]")
