"""A host that is a process of its own, and so must tell the run which files it has read."""

import msgspec

from colossumo_ros.code.file_watch import read_states, watch
from colossumo_ros.core.errors import RunError
from colossumo_ros.core.exchange import Record, StepInput, StepOutput
from colossumo_ros.core.packets import to_json
from colossumo_ros.vehicle.host import Host

FILES_READ = "files_read"  # the name of a record whose details have each file's state, by its path


class ReportingHost(Host):
    """Adds the record as its last vehicle departs, so after every `on_stop`."""

    def advance(self, given: StepInput) -> StepOutput:
        output = super().advance(given)
        if given.departures and not self._applications and (files := read_states(watch.opened())):
            record = Record(given.departures[0], FILES_READ, to_json(files), builtin=True)
            output.records.append(record)
        return output


def files_in(record: Record) -> dict[str, str]:
    try:
        return msgspec.json.decode(record.details, type=dict[str, str])
    except msgspec.DecodeError as error:
        raise RunError(f"{record.vehicle} sent a bad record: {error}") from None
