"""Keeps a replay from adding again the impairments that its recording already holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.technologies.trace_files import is_table, trace_files

# Each impairment that adds up when it is applied twice, with the keys that shape it. A range or an
# outage takes the same packets both times.
_ADD_UP = {
    "message_loss_rate": ("burst_length", "loss_until"),
    "time_delay": (),
    "bandwidth_limit": (),
}


def without_recorded(settings: V2XSettings) -> V2XSettings:
    """Leaves out each impairment that the recorded run had with the very same values."""
    recorded, usual = _recorded(settings), V2XSettings()
    keys = [key for key in _ADD_UP if recorded and _is_same(key, settings, recorded)]
    return msgspec.structs.replace(settings, **{key: getattr(usual, key) for key in keys})


def replay_warnings(settings: V2XSettings) -> Iterator[str]:
    """Yields a warning for each impairment that the recording holds already, or may hold."""
    if not _table(settings):
        return
    recorded = _recorded(settings)
    for key in [key for key in _ADD_UP if getattr(settings, key)]:
        if not recorded:
            yield (
                f"v2x.{key} is added to what the recording holds. With no run.json beside it, "
                "nothing tells whether the recorded run had that too"
            )
        elif _is_same(key, settings, recorded):
            yield f"v2x.{key} is in the recording already, so it is not added again"
        elif getattr(recorded, key):
            yield (
                f"v2x.{key} is added on top of the recording, which holds one of "
                f"{getattr(recorded, key):g} already; leave it out to replay the run as it was"
            )


def _is_same(key: str, settings: V2XSettings, recorded: V2XSettings) -> bool:
    return all(getattr(settings, k) == getattr(recorded, k) for k in (key, *_ADD_UP[key]))


def _table(settings: V2XSettings) -> Path | None:
    """Returns the trace's file, if the trace is a table and not ColosSUMO's logs."""
    files = trace_files(settings.trace) if settings.model == "trace" and settings.trace else []
    return next(filter(is_table, files), None)


def _recorded(settings: V2XSettings) -> V2XSettings | None:
    """Reads the impairments of the run that wrote the trace, if its run.json is beside it."""
    table = _table(settings)
    if not (table and table.name == "packets.csv" and table.with_name("run.json").is_file()):
        return None
    file = table.with_name("run.json")
    try:
        given: Any = msgspec.json.decode(file.read_text(encoding="utf-8-sig"))["scenario"]["v2x"]
        keys = [name for key, more in _ADD_UP.items() for name in (key, *more) if name in given]
        return msgspec.convert({key: given[key] for key in keys}, V2XSettings)
    except (OSError, ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
        raise InputError(f"v2x.trace: cannot read the run's settings in {file}: {error}") from None
