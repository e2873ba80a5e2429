"""colossumo testbed: rehearses a run on Colosseum, with a broker and agents on this machine.

With no scenario it stands in for the testbed. With one, it starts such a stand-in as a child
process and runs against it as `run --broker` does, so a rehearsal takes a reservation's code path.
"""

import argparse
import contextlib
import select
import signal
import subprocess
from collections.abc import Callable

import msgspec

from colossumo_ros.cli.arguments import scenario_changes
from colossumo_ros.cli.broker_flags import (
    add_code_flags,
    add_port_flag,
    add_relay_flags,
    relay_settings,
)
from colossumo_ros.cli.messages import say, warn
from colossumo_ros.cli.node import serve
from colossumo_ros.cli.run import add_run_flags, carry_out
from colossumo_ros.colosseum.node.agent import AgentSettings
from colossumo_ros.colosseum.node.allowed_code import AllowedCode
from colossumo_ros.colosseum.protocol.connection import DEFAULT_PORT, Broker
from colossumo_ros.colosseum.rehearsal.agent_pool import AgentPool
from colossumo_ros.colosseum.rehearsal.mosquitto import LOOPBACK, free_port, local_broker
from colossumo_ros.colosseum.rehearsal.rehearsal import COMMAND, Rehearsal
from colossumo_ros.colosseum.relay.preflight import checked_pool, code_for_nodes
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, children, how_it_ended, start_child

_START_SECONDS = 150
_END_SECONDS = 10
_INTERRUPTED = 130


class _TestbedWatch(Attachment):
    def __init__(self, testbed: Child) -> None:
        self._testbed = testbed

    def on_tick(self, run: Run) -> None:
        if fate := how_it_ended(self._testbed):
            raise RunError(f"the testbed {fate}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenario", nargs="?", help="a name or a YAML file; with none, it waits for `run --broker`"
    )
    add_port_flag(parser, "the broker's (12345; with a scenario, any free one)")
    add_code_flags(parser)
    add_run_flags(parser)
    add_relay_flags(parser)


def main(arguments: argparse.Namespace) -> int:
    return _rehearse(arguments) if arguments.scenario else _stand_in(arguments)


def _stand_in(arguments: argparse.Namespace) -> int:
    usual = argparse.ArgumentParser()
    add_arguments(usual)
    for name, value in vars(usual.parse_args([])).items():
        if name not in ("port", "application", "controller") and getattr(arguments, name) != value:
            raise InputError(f"--{name.replace('_', '-')} needs a scenario; or give it to `run`")
    broker = Broker(LOOPBACK, arguments.port or DEFAULT_PORT)

    def load_agent() -> Callable[[int], int]:
        allowed = AllowedCode(arguments.application, arguments.controller)
        return lambda node: serve(AgentSettings(broker, (LOOPBACK, 0), node), allowed, quiet=True)

    with local_broker(broker.port), contextlib.closing(AgentPool(load_agent)) as agents:
        agents.check_code()
        rehearsal = Rehearsal(broker, agents, warn)
        ready = f"Waiting for: colossumo run SCENARIO --broker {broker.host} --port {broker.port}"
        with contextlib.suppress(KeyboardInterrupt):
            rehearsal.serve(lambda: print(ready, flush=True))
    checked, faults = rehearsal.checker.checked, rehearsal.faults.counts.total()
    say(f"the testbed checked {checked} messages against the protocol: {faults} broke it")
    return 1 if faults else _INTERRUPTED


def _rehearse(arguments: argparse.Namespace) -> int:
    scenario = load_scenario(arguments.scenario, scenario_changes(arguments))
    settings = relay_settings(arguments, Broker(LOOPBACK, arguments.port or free_port()))
    # The reservation's own nodes file serves, but nothing is sent to its addresses.
    nodes = [msgspec.structs.replace(node, address=None) for node in settings.nodes]
    checked_pool(scenario, nodes, test=False)  # refuses before anything is started
    applications, controllers = code_for_nodes(scenario)
    command = [*COMMAND, "testbed", "--port", str(settings.broker.port)]
    command += [f"--application={name}" for name in arguments.application + applications]
    command += [f"--controller={name}" for name in arguments.controller + controllers]
    with children() as started:
        started.append(testbed := start_child(command, stdout=subprocess.PIPE))
        assert testbed.stdout
        if not select.select([testbed.stdout], [], [], _START_SECONDS)[0]:
            raise RunError(f"the testbed did not start in {_START_SECONDS} s")
        if not testbed.stdout.readline():
            return testbed.wait(_END_SECONDS)  # it has said why
        settings = msgspec.structs.replace(settings, nodes=nodes)
        status = carry_out(arguments, scenario, settings, [_TestbedWatch(testbed)])
        testbed.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            testbed.wait(_END_SECONDS)
        return status or (0 if testbed.returncode == _INTERRUPTED else 1)
