"""What the control scripts and a node's supervisor tell each other, through files."""

import json

from colossumo_ros.colosseum.job.layout import STATE
from colossumo_ros.system.whole_files import write_whole

START, STOP = STATE / "start", STATE / "stop"  # each exists once its script has been called
TOLD = STATE / "told"  # it exists once status.sh has given a stopped job's ending
ENDINGS = ("FINISHED", "ERROR")
_STATUS = STATE / "status.json"


def write_status(status: str, info: str) -> None:
    write_whole(_STATUS, json.dumps({"STATUS": status, "INFO": info}))


def read_status() -> dict[str, str] | None:
    """Returns the status, or None before the first call of a control script."""
    return json.loads(_STATUS.read_text()) if _STATUS.exists() else None
