"""Runs many vehicles' applications: a step's input goes in, and its output comes out."""

import gc
import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from colossumo_ros.code.plugins import load_class, users_traceback
from colossumo_ros.controllers.catalogue import load_controller
from colossumo_ros.controllers.controller import Controller
from colossumo_ros.core.beliefs import AttackSettings
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival, StepInput, StepOutput
from colossumo_ros.core.packets import Link
from colossumo_ros.core.spacing import IN_SUMO
from colossumo_ros.sensing.walls import NO_WALLS, Walls
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.attacks import KINDS, Attack
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.controlled import ControlledVehicle
from colossumo_ros.vehicle.liar import Liar
from colossumo_ros.vehicle.v2x import V2XManager
from colossumo_ros.vehicle.vehicle import Vehicle

_FEWEST_TO_COLLECT = 50  # applications that have stopped


def load_application(name: str) -> type[Application]:
    """A bundled application or a user's, by the name that a scenario would give, to subclass."""
    return load_class(name, Application)


def load_attack(
    attack: AttackSettings, load: Callable[[str], type[Application]] = load_application
) -> type[Attack]:
    cls = KINDS[attack.kind] if attack.is_bundled else load(attack.kind)
    if not issubclass(cls, Attack):
        raise InputError(f"the attack {attack.kind} is not a subclass of Attack")
    return cls


class Host:
    """The first application that raises ends the step, and the output carries its traceback."""

    def __init__(
        self,
        load: Callable[[str], type[Application]] = load_application,
        load_controller: Callable[[str], type[Controller]] = load_controller,
    ) -> None:
        self._load = cache(load)
        self._load_controller = cache(load_controller)
        self._applications: dict[str, Application] = {}
        self._liars: dict[str, Liar] = {}
        self._walls = NO_WALLS
        self._stopped = 0  # since the last collection

    def advance(self, given: StepInput) -> StepOutput:
        output = StepOutput(given.step)
        if given.walls and given.walls != self._walls.numbers:
            self._walls = Walls(given.walls)
        arrivals = {arrival.vehicle: arrival for arrival in given.arrivals}
        inboxes: defaultdict[str, list[Link]] = defaultdict(list)
        for link in given.packets:
            inboxes[link.receiver].append(link)
        if given.arrivals:
            self._free_stopped()
        vehicle = ""
        try:
            for vehicle in given.departures:
                self._stop(vehicle, given, output)
            for vehicle in given.states:
                if vehicle in arrivals:
                    self._start(arrivals[vehicle], given, output)
                self._run(vehicle, inboxes.get(vehicle, ()), given, output)
        except (Exception, SystemExit) as error:
            why = str(error) if isinstance(error, InputError) else users_traceback(error)
            why = why.encode(errors="backslashreplace").decode().replace("\0", r"\0")  # for ROS
            output.error = f"the application of {vehicle} failed at {given.time:g} s:\n{why}"
        return output

    def vehicle(self, name: str) -> Vehicle:
        return self._applications[name].vehicle

    def act(self, name: str, given: StepInput, action: Callable[[Vehicle], None]) -> StepOutput:
        """Gives a vehicle commands between steps, as if its application had."""
        application, output = self._applications[name], StepOutput(given.step)
        application._context.enter(given, output, given.states[name])
        action(application.vehicle)
        self._run(name, [], given, output)
        return output

    def _free_stopped(self) -> None:
        """Collects by hand, since an application is full of cycles, which Python frees late."""
        if self._stopped >= max(_FEWEST_TO_COLLECT, len(self._applications)):
            self._stopped = 0
            gc.collect()

    def _start(self, arrival: Arrival, given: StepInput, output: StepOutput) -> None:
        context = Context(arrival, lambda: self._walls)
        context.enter(given, output, given.states[arrival.vehicle])
        if arrival.setup.v2x.at_packet_level:
            context.timers.shift(context.random("phase").random())
        cls = self._load(arrival.application)
        # Wired up before __init__, so that a subclass's own may use these and need not call ours.
        application = self._applications[arrival.vehicle] = cls.__new__(cls)
        application._context = context
        application.vehicle = self._vehicle(context)
        application.v2x = V2XManager(context, application.vehicle)
        application.parameters = context.parameters
        application.random = context.random("application")
        if cls.on_message is not Application.on_message:
            application.v2x._radio.hear_everything()
        cls.__init__(application)
        application.on_start()
        if attack := arrival.setup.attack:
            self._liars[context.id] = Liar(load_attack(attack, self._load), attack, application)

    def _vehicle(self, context: Context) -> Vehicle:
        platoon = context.parameters.get("platoon") if context.kind == "platoon" else None
        if not platoon or platoon["controller"] in IN_SUMO:
            return Vehicle(context)
        return ControlledVehicle(context, self._load_controller(platoon["controller"]))

    def _run(
        self, vehicle: str, inbox: Iterable[Link], given: StepInput, output: StepOutput
    ) -> None:
        application = self._applications[vehicle]
        context = application._context
        context.enter(given, output, given.states[vehicle])
        if given.busy_ratios:
            context.busy_ratio = given.busy_ratios[vehicle]
        if liar := self._liars.get(vehicle):
            liar.overhear(inbox)
        for link in inbox:
            if message := application.v2x._radio.receive(link):
                application.on_message(message)
        moment = context.setup.clock.moment(given.time)
        output.wakes[vehicle] = context.timers.run(moment)
        if liar:  # Its attack may set timers of its own as it lies.
            output.wakes[vehicle] = moment + 1 if liar.intercept() else context.timers.run(moment)

    def _stop(self, vehicle: str, given: StepInput, output: StepOutput) -> None:
        application = self._applications.pop(vehicle)
        self._stopped += 1
        # Nothing that a departed vehicle sends or commands can take effect.
        only_records = StepOutput(given.step, records=output.records)
        application._context.enter(given, only_records, given.last_states[vehicle])
        application.on_stop()
        if liar := self._liars.pop(vehicle, None):
            liar.attack.on_stop()
        # Python may close a file in a reference cycle without writing what it has buffered.
        for value in vars(application).values():
            if isinstance(value, io.IOBase) and not value.closed:
                value.flush()
