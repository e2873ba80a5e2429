"""Picks from SUMO's log the warnings that nothing else in a run reports."""

import re

_DURING_THE_RUN = re.compile(r"\btime[= ]-?\d|\b(vehicle|person) '")
# These have monitors, which measure the thing itself.
_MEASURED = re.compile(r"collision|teleport|emergency (stop|braking)|is jammed", re.IGNORECASE)


def unreported(log: str) -> str | None:
    """Returns one warning that quotes the first such line and counts the rest, or None."""
    lines = [
        line.removeprefix("Warning: ").rstrip(".")
        for line in log.splitlines()
        if line.startswith("Error") or (_DURING_THE_RUN.search(line) and not _MEASURED.search(line))
    ]
    if not lines:
        return None
    more = f", and {len(lines) - 1} more times" if len(lines) > 1 else ""
    return f'SUMO warned: "{lines[0]:.300}"{more}; see sumo.log'
