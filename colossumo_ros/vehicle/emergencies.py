"""Reports when a vehicle first sends or gets each emergency, for the run's report."""

from colossumo_ros.core.events import WarningHeard, WarningSent
from colossumo_ros.vehicle.context import Context

_MOST_NAMES = 1000
_LONGEST_NAME = 100


class EmergencyLog:
    """Takes emergencies of one name for one warning, so that passing one on spreads it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: set[str] = set()

    def sent(self, name: object) -> None:
        if isinstance(name, str) and self._is_new(name := str.__str__(name)[:_LONGEST_NAME]):
            self._context.note(WarningSent(f"emergency:{name}", name, self._context.input.time))

    def heard(self, content: object) -> None:
        # An application may send the type `emergency` in a form of its own.
        name = content.get("emergency") if isinstance(content, dict) else None
        if isinstance(name, str) and self._is_new(name := name[:_LONGEST_NAME]):
            self._context.note(WarningHeard(f"emergency:{name}", self._context.input.time))

    def _is_new(self, name: str) -> bool:
        if name in self._known or len(self._known) >= _MOST_NAMES:
            return False
        self._known.add(name)
        return True
