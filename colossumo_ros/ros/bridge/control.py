"""The bridge's services, and the parameters that can change while it runs."""

from collections.abc import Callable
from typing import Any

from colossumo_msgs import srv
from rcl_interfaces.msg import SetParametersResult
from std_srvs.srv import Trigger

from colossumo_ros.core.errors import CommandError, InputError
from colossumo_ros.ros.bridge.parameters import parameters_from
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.qos import EVENTS
from colossumo_ros.simulation.run import Run


class Control:
    def __init__(self, member: Member, node: Any, run: Run) -> None:
        self._run = run
        self._log = node.get_logger()
        self._ended = False
        self._goal = 0  # the step that a caller of `step` waits for
        self._caller: Any = None
        for name, action in {
            "start": self._start,
            "pause": self._pause,
            "stop": self._stop,
        }.items():
            node.create_service(Trigger, name, self._trigger(action))
        node.create_service(srv.ApiCall, "api_call", member.bursty(self._call), qos_profile=EVENTS)
        # The answer has to wait for the steps, and our executor runs no coroutines.
        step = node.create_service(srv.Step, "step", self._step)
        self._send_step_response, step.send_response = step.send_response, self._hold_response
        node.add_on_set_parameters_callback(self._check_parameters)
        node.add_post_set_parameters_callback(self._take_parameters)

    def on_step(self) -> None:
        if self._caller is not None and self._run.simulation.step >= self._goal:
            self._answer_step("")

    def on_end(self) -> None:
        self._ended = True
        self._answer_step("the run ended first")

    def _trigger(self, action: Callable[[], str]) -> Callable[[Any, Any], Any]:
        def serve(_: Any, response: Any) -> Any:
            response.success = not (self._ended or self._run.stopping)
            what = action() if response.success else "the run has ended"
            response.message = f"{what} at {self._run.simulation.time:g} s"
            self._log.info(response.message)
            return response

        return serve

    def _start(self) -> str:
        self._answer_step("the run was started first")
        self._run.paused, self._run.steps_allowed = False, 0
        return "running"

    def _pause(self) -> str:
        self._answer_step("the run was paused first")
        self._run.paused, self._run.steps_allowed = True, 0
        return "paused"

    def _stop(self) -> str:
        self._run.stopping = True
        return "stopping"

    def _step(self, request: Any, response: Any) -> Any:
        run = self._run
        response.time = run.simulation.time
        if self._ended or self._caller is not None:
            response.message = "the run has ended" if self._ended else "other steps are under way"
        elif not request.steps:
            response.message = "steps must be 1 or more"
        else:
            run.paused, run.steps_allowed = True, request.steps
            self._goal = run.simulation.step + request.steps
        return response

    def _hold_response(self, response: Any, caller: Any) -> None:
        if response.message:
            self._send_step_response(response, caller)
        else:
            self._caller = caller

    def _answer_step(self, failure: str) -> None:
        if self._caller is not None:
            time = self._run.simulation.time
            response = srv.Step.Response(success=not failure, message=failure, time=time)
            self._send_step_response(response, self._caller)
            self._caller = None

    def _call(self, request: Any, response: Any) -> Any:
        simulation = self._run.simulation
        try:
            if self._ended:
                raise CommandError("the run has ended")
            response.result = simulation.call(request.vehicle, request.name, request.arguments)
            response.success = True
        except CommandError as error:
            response.error = str(error)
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
