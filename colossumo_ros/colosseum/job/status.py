"""What the control scripts and a node's supervisor tell each other, through files."""

import json

from colossumo_ros.colosseum.job.layout import STATE

START, STOP = STATE / "start", STATE / "stop"  # each exists once its script has been called
ENDINGS = ("FINISHED", "ERROR")
_STATUS = STATE / "status.json"


def write_status(status: str, info: str) -> None:
    partial = _STATUS.with_suffix(".partial")
    partial.write_text(json.dumps({"STATUS": status, "INFO": info}))
    partial.replace(_STATUS)


def read_status() -> dict[str, str] | None:
    """Returns the status, or None before the first call of a control script."""
    return json.loads(_STATUS.read_text()) if _STATUS.exists() else None
