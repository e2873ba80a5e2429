"""Someone else's ROS node, written with rclpy alone, for looking at a run from outside."""

import json
import time

import rclpy
from colossumo_msgs.srv import ApiCall, Step
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from support import wait_until


class Probe:
    def __init__(self, domain):
        self._context = rclpy.Context()
        options = {"domain_id": domain, "signal_handler_options": SignalHandlerOptions.NO}
        rclpy.init(args=[], context=self._context, **options)
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {}

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def until(self, condition):
        return wait_until(condition, pause=lambda: self._executor.spin_once(timeout_sec=0.02))

    def collect(self, kind, topic, qos=1000):
        """A list that fills while the probe waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def nodes(self):
        names = self.node.get_node_names_and_namespaces()
        return {f"{namespace.rstrip('/')}/{name}" for name, namespace in names}

    def topics(self):
        return {name for name, _ in self.node.get_topic_names_and_types()}

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
            self.until(self._clients[service].service_is_ready)
            # The server may not have discovered us yet, and would then lose its answer.
            time.sleep(0.1)
        answer = self._clients[service].call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def trigger(self, service):
        return self.call(Trigger, service)

    def step(self, steps):
        return self.call(Step, "step", steps=steps)

    def step_until(self, condition, steps=10):
        """For a run that is paused, and that may need a moment to notice a subscriber."""
        return self.until(lambda: condition() or not self.step(steps).success)

    def api(self, vehicle, name, *arguments):
        text = json.dumps(arguments) if arguments else ""
        return self.call(ApiCall, "api_call", vehicle=vehicle, name=name, arguments=text)

    def set_parameter(self, node, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{node}/set_parameters", parameters=[change]).results[0]
