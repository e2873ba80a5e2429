"""A host that is a process of its own, and so must tell the run which files it has read."""

from colossumo_ros.code.file_watch import FILES_READ, read_states, watch
from colossumo_ros.core.exchange import Record, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.vehicle.host import Host


class ReportingHost(Host):
    """Adds the record as its last vehicle departs, so after every `on_stop`."""

    def advance(self, given: StepInput) -> StepOutput:
        output = super().advance(given)
        if given.departures and not self._applications and (files := read_states(watch.opened())):
            record = Record(given.departures[0], FILES_READ, to_json(files), builtin=True)
            output.records.append(record)
        return output
