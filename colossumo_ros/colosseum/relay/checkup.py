"""Asks the agents on a broker whether they are fit for a run."""

import time
import uuid
from collections.abc import Iterator, Sequence

from colossumo_ros.code.fingerprints import Manifest, differences
from colossumo_ros.colosseum.protocol import agent_wire, wire
from colossumo_ros.colosseum.protocol.addresses import radio_address
from colossumo_ros.colosseum.protocol.agent_wire import FROM_AGENT, HEARTBEAT, TO_AGENT, Report
from colossumo_ros.colosseum.protocol.code_names import MEND
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.relay.clocks import ClockOffset
from colossumo_ros.colosseum.relay.nodes import MOST_NODES, Node
from colossumo_ros.core.version import VERSION

_ROUNDS = 8
_ROUND_SECONDS = 0.1
_ANSWER_SECONDS = 3.0


class Finding:
    """What one agent said."""

    def __init__(self, key: str, report: Report, listed: str | None) -> None:
        self.key = key
        self.report = report
        self.address = radio_address(report.address, listed)
        self.instances = {report.instance}
        self.answer: Report | None = None  # to our latest ping
        self.clock = ClockOffset()
        self.reaches: list[str] = []  # the agents that its datagrams came to


class Checkup:
    """Pings the agents, and has them probe each other's radios.

    `nodes` are those that should be there. With none, it takes whichever agents it finds.
    """

    def __init__(self, broker: Broker, nodes: Sequence[Node] = ()) -> None:
        self.findings: dict[str, Finding] = {}
        self._listed = {str(node.id): node.address for node in nodes}
        self._asker = uuid.uuid4().hex[:12]
        self._asked = 0.0
        drops = Drops(lambda _: None)
        self._connection = Connection(broker, [f"{FROM_AGENT}+"], self._hear, drops)

    def carry_out(self) -> None:
        connection = self._connection
        connection.open()
        try:
            connection.poll_until(lambda: False, 3 * HEARTBEAT)
            for left in reversed(range(_ROUNDS)):
                peers = [agent_wire.Peer(f.key, f.address, True) for f in self.findings.values()]
                self._tell_all(agent_wire.Probe(peers, self._asker))
                connection.poll_until(lambda: False, _ROUND_SECONDS / 2)
                self._asked = time.time()
                self._tell_all(agent_wire.Ping(self._asker, self._asked, wants_files=not left))
                connection.poll_until(lambda: False, _ROUND_SECONDS / 2)
            connection.poll_until(self._all_answered, _ANSWER_SECONDS)
        finally:
            connection.close()
        self.findings = dict(sorted(self.findings.items(), key=lambda f: (len(f[0]), f[0])))
        for key, finding in self.findings.items():
            others = [f for f in self.findings.values() if f is not finding]
            finding.reaches = [f.key for f in others if f.answer and key in f.answer.probed_by]

    def problems(self, own: dict[str, Manifest]) -> Iterator[str]:
        """Yields a sentence for each problem. `own` has the files of this machine's classes."""
        if missing := [key for key in self._listed if key not in self.findings]:
            yield f"no agent was heard on node {', '.join(missing)}; start `colossumo node` there"
        elif not self.findings:
            yield "no agent was heard; start `colossumo node` on each node"
        expected = {name: (files, "this machine") for name, files in own.items()}
        for key, finding in self.findings.items():
            for problem in self._problems_of(finding, expected):
                yield f"node {key} {problem}"

    def _problems_of(
        self, finding: Finding, expected: dict[str, tuple[Manifest, str]]
    ) -> Iterator[str]:
        """Yields one agent's problems.

        It adds to `expected`, so that a class that this machine lacks is compared between nodes.
        """
        report = finding.report
        if len(finding.instances) > 1:
            yield "has more than one agent; stop all but one"
        if not finding.answer:
            yield "does not answer"
            return
        if report.version != VERSION:
            yield f"has colossumo {report.version}, and this is {VERSION}"
        for name, files in finding.answer.files.items():
            wanted, owner = expected.setdefault(name, (files, f"node {finding.key}"))
            if found := differences(files, wanted):
                yield f"has another version of {name} than {owner}: {found}; {MEND}"
        if unreached := [k for k in self.findings if k not in (finding.key, *finding.reaches)]:
            unknown = [key for key in unreached if not self.findings[key].address]
            hint = "; give the radio addresses in a nodes file, or with --listen" if unknown else ""
            yield f"does not reach node {', '.join(unreached)} by UDP{hint}"

    def _hear(self, topic: str, payload: bytes) -> None:
        key, report = topic.removeprefix(FROM_AGENT), wire.decode(payload, Report)
        if key not in self.findings:
            if (self._listed and key not in self._listed) or len(self.findings) >= MOST_NODES:
                return
            self.findings[key] = Finding(key, report, self._listed.get(key))
        finding = self.findings[key]
        finding.report = report
        finding.instances.add(report.instance)
        if report.ping and report.ping.asker == self._asker:
            finding.answer = report
            finding.clock.add(report.ping.clock, report.clock, time.time())

    def _all_answered(self) -> bool:
        pings = [finding.answer and finding.answer.ping for finding in self.findings.values()]
        return all(ping and ping.clock == self._asked for ping in pings)

    def _tell_all(self, order: wire.Content) -> None:
        for key in self.findings:
            self._connection.publish(TO_AGENT + key, wire.encode(order))
