"""The bridge's services, and the parameters that can change while it runs."""

from typing import Any

from colossumo_msgs import srv
from rcl_interfaces.msg import SetParametersResult
from std_srvs.srv import Trigger

from colossumo_ros.core.errors import CommandError, InputError
from colossumo_ros.ros.bridge.deferred import DeferredService
from colossumo_ros.ros.bridge.parameters import parameters_from
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.qos import EVENTS
from colossumo_ros.simulation.run import Run


class Control:
    def __init__(self, member: Member, node: Any) -> None:
        self.ended = False
        self.closing = False  # `stop` was called on a run that had ended
        self.reset_seed: int | None = None  # that of the next run, once a reset is asked for
        self.why_no_reset = ""
        self._log = node.get_logger()
        self._goal = 0  # the step that a caller of `step` waits for
        node.create_service(Trigger, "start", lambda _, answer: self._set_paused(False, answer))
        node.create_service(Trigger, "pause", lambda _, answer: self._set_paused(True, answer))
        node.create_service(Trigger, "stop", self._stop)
        node.create_service(srv.ApiCall, "api_call", member.bursty(self._call), qos_profile=EVENTS)
        self._steps = DeferredService(
            node, srv.Step, "step", self._step, time=lambda: self._run.simulation.time
        )
        self._resets = DeferredService(node, srv.Reset, "reset", self._reset)
        node.add_on_set_parameters_callback(self._check_parameters)
        node.add_post_set_parameters_callback(self._take_parameters)

    def begin(self, run: Run) -> None:
        self._run, self.ended, self.reset_seed = run, False, None

    def on_step(self) -> None:
        if self._steps.waiting and self._run.simulation.step >= self._goal:
            self._steps.answer()

    def on_end(self) -> None:
        self.ended = True
        self._steps.answer("the run ended first")

    def answer_reset(self, failure: str = "") -> None:
        """Answers the caller of `reset`, once the new run is ready or has failed to start."""
        simulation = self._run.simulation
        if failure:
            self._resets.answer(failure)
        elif self.reset_seed is None and simulation.folder:
            self._resets.answer(folder=str(simulation.options.home / simulation.folder))

    def _tell(self, response: Any, success: bool, what: str) -> Any:
        response.success, response.message = success, f"{what} at {self._run.simulation.time:g} s"
        self._log.info(response.message)
        return response

    def _set_paused(self, paused: bool, response: Any) -> Any:
        if self.ended or self._run.stopping:
            return self._tell(response, False, "the run has ended")
        self._steps.answer(f"the run was {'paused' if paused else 'started'} first")
        self._run.paused, self._run.steps_allowed = paused, 0
        return self._tell(response, True, "paused" if paused else "running")

    def _stop(self, _: Any, response: Any) -> Any:
        if self.ended:
            self.closing = True
            return self._tell(response, True, "closing; the run ended")
        going, self._run.stopping = not self._run.stopping, True
        return self._tell(response, going, "stopping" if going else "the run has ended")

    def _step(self, request: Any) -> str:
        run = self._run
        if self.ended or self._steps.waiting:
            return "the run has ended" if self.ended else "other steps are under way"
        if not request.steps:
            return "steps must be 1 or more"
        run.paused, run.steps_allowed = True, request.steps
        self._goal = run.simulation.step + request.steps
        return ""

    def _reset(self, request: Any) -> str:
        if self.why_no_reset or self._resets.waiting:
            return self.why_no_reset or "another reset is under way"
        self._run.stopping = True
        self.reset_seed = self._run.simulation.scenario.seed if request.seed < 0 else request.seed
        return ""

    def _call(self, request: Any, response: Any) -> Any:
        simulation, vehicle, name = self._run.simulation, request.vehicle, request.name
        try:
            if self.ended:
                raise CommandError("the run has ended")
            effect = simulation.outside.effect_of(vehicle, name, request.arguments)
            response.result = simulation.outside.call(vehicle, name, request.arguments)
        except CommandError as error:
            response.error = str(error)
            return response
        response.success = not effect or effect.acts
        if effect and effect.acts:
            response.outcome = effect.text
        elif effect:
            response.error = f"{name} has no effect now: {effect.text}"
            response.outcome = "it was taken, but does not change how the car drives now"
        return response

    def _check_parameters(self, changes: list[Any]) -> Any:
        values = {change.name: change.value for change in changes}
        try:
            if None in values.values():
                raise InputError("a parameter of the bridge cannot be unset")
            parameters_from(values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _take_parameters(self, changes: list[Any]) -> None:
        for change in changes:
            if change.name == "pace":
                self._run.pace = float(change.value)
