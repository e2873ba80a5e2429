"""A bridge's runs, one after another: the first, and one more for each reset."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from colossumo_ros.code.plugins import reload_edited_code
from colossumo_ros.core.exchange import EXTERNAL, Arrival
from colossumo_ros.results.summary import Summary
from colossumo_ros.ros.bridge.bridge import Bridge
from colossumo_ros.ros.bridge.parameters import declare
from colossumo_ros.ros.bridge.relay_node import RelayNode
from colossumo_ros.ros.bridge.window import Window
from colossumo_ros.ros.lockstep.conversions import code_digest
from colossumo_ros.ros.lockstep.participant import ExternalParticipant, VehicleHost
from colossumo_ros.ros.membership import Member
from colossumo_ros.ros.names import Names
from colossumo_ros.ros.wiring import Wiring
from colossumo_ros.scenario.checks import check_applications
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.barrier import Participant, in_turn
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, Run
from colossumo_ros.system.processes import Child, how_it_ended

_TICK = 0.02  # s of wall time


class Runs:
    """`processes` are the hosts that the bridge has started itself."""

    def __init__(
        self,
        member: Member,
        node: Any,
        wiring: Wiring,
        key: int,
        processes: Mapping[str, Child],
        external: bool,
    ) -> None:
        self._member, self._node, self._wiring = member, node, wiring
        names, relay = Names(), wiring.relay
        self._parameters = declare(node, wiring.parameters)
        self._hosts = [VehicleHost(name, member, node, names, key) for name in wiring.hosts]
        for host in self._hosts:
            if host.name in processes:
                host.fate = partial(how_it_ended, processes[host.name])
        self._external = ExternalParticipant(member, node, names) if external else None
        self._participants = [*self._hosts, *filter(None, [self._external])]
        self._bridge = bridge = Bridge(member, node, self._parameters, names, self._participants)
        self._control = bridge.control
        self._window: Window | None = None
        if relay:
            bridge.diagnostics.checks["broker"] = RelayNode(member.node("relay"), relay).status
            relay.on_links.append(bridge.show_testbed_links)
            self._control.why_no_reset = "a run with a broker cannot be reset; start a new one"

    def open_window(self, command: list[str], started: list[Child]) -> None:
        self._window = Window(command, self._member, self._node, self._bridge, started)

    def drive(
        self,
        scenario: Scenario,
        options: Options,
        attachments: Sequence[Attachment],
        say: Callable[[str], None],
    ) -> Summary:
        """Returns the last run's summary, which it has concluded only with `keep_open`."""
        run, control = self._assemble(scenario, options, attachments), self._control
        try:
            while True:
                summary = run.drive()
                if control.reset_seed is not None and summary.status != "interrupted":
                    self._wiring.conclude(summary, False)  # a report would keep the caller waiting
                else:
                    control.answer_reset(summary.error or f"the run was {summary.status}")
                    if not (self._parameters.keep_open and self._linger(run, say)):
                        return summary
                paused = run.paused
                run = self._assemble(*self._reset(run, options.out), attachments)
                run.paused = paused
        except BaseException as error:
            if control.ended:
                control.answer_reset(str(error) or "the bridge was interrupted")
            raise
        finally:
            for participant in self._participants:
                participant.dismiss()
            for participant in self._participants:
                participant.see_off()

    def _assemble(self, scenario: Scenario, options: Options, others: Sequence[Attachment]) -> Run:
        relay, external = self._wiring.relay, self._external
        usual = in_turn([relay] if relay and self._wiring.on_testbed else self._hosts)

        def assign(arrival: Arrival) -> Participant:
            return external if external and arrival.application == EXTERNAL else usual(arrival)

        attachments = [*others, self._bridge, *filter(None, [self._window, relay])]
        idle = relay.idle if relay else self._member.spin
        return Run(Engine(scenario, options, assign), attachments, idle)

    def _linger(self, run: Run, say: Callable[[str], None]) -> bool:
        """Shows the run's end until the user is done with it. Returns whether to start again."""
        control, window, summary = self._control, self._window, run.simulation.log.summary
        self._wiring.conclude(summary, True)
        if summary.status == "interrupted":
            return False
        say(f"staying on the graph until {'rviz2 is closed, ' if window else ''}Ctrl-C or `stop`")
        with contextlib.suppress(KeyboardInterrupt):
            while not (control.closing or (window and window.closed)):
                self._member.spin(_TICK)
                self._bridge.on_tick(run)
                if control.reset_seed is not None:
                    return True
        return False

    def _reset(self, run: Run, first_out: Path | None) -> tuple[Scenario, Options]:
        options = run.simulation.options
        scenario = replace(run.simulation.scenario, seed=self._control.reset_seed)
        reload_edited_code()  # as the hosts will
        code_digest.cache_clear()
        check_applications(scenario, on_graph=True)
        for participant in self._participants:
            participant.reset()
        out = first_out and _free_beside(first_out, options.home)
        return scenario, replace(options, out=out, pace=run.pace)


def _free_beside(out: Path, home: Path) -> Path:
    folder = out if out.name not in ("", "..") else (home / out).resolve()
    names = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    return next(name for name in names if not (home / name).exists())
