"""Finds every monitor and every figure, so that a new one takes only a module in this package."""

import importlib
import pkgutil

from colossumo_ros import monitors
from colossumo_ros.core.events import Collision, Incident
from colossumo_ros.monitors.monitor import Monitor
from colossumo_ros.results import logbook, messages, summary, tally
from colossumo_ros.results.figure import METRIC, Figure, ordered
from colossumo_ros.results.layout import REPORT_ORDER

# Gaps come before collisions, so that a car's last gap is the one at which it touched. The rest
# of this order is that of a step's events. Any other monitor runs after trips, which gives each
# vehicle its groups.
_FIRST = "gaps walks collisions braking separations fallbacks string_stability ages power progress"
_FOUND = {module.name for module in pkgutil.iter_modules(monitors.__path__)}
_MODULES = [
    importlib.import_module(f"{monitors.__name__}.{name}")
    for name in ordered(_FOUND - {"catalogue", "suite"}, [*_FIRST.split(), "trips"])
]
MONITORS = [
    value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, type) and issubclass(value, Monitor)
    if value.__module__ == module.__name__ and value is not Monitor
]
INCIDENTS = Incident.__subclasses__()


def _declared() -> dict[str, Figure]:
    found = [
        Figure.counting(kind.COUNTER, f"{kind.NOUN.capitalize()}s", hide_zero=kind is not Collision)
        for kind in INCIDENTS
    ]
    for module in [*_MODULES, logbook, messages, summary, tally]:
        found += [value for value in vars(module).values() if isinstance(value, Figure)]
    figures: dict[str, Figure] = {}
    for figure in found:
        if figures.setdefault(figure.name, figure) is not figure:
            raise TypeError(f"the figure '{figure.name}' is declared twice")
    return {name: figures[name] for name in ordered(figures, REPORT_ORDER)}


FIGURES = _declared()  # those of the summary, in the order of a report
ANY_FIGURE = FIGURES | {figure.name: figure for figure in messages.MESSAGE_FIGURES}


def label(name: str) -> str:
    """Returns what a report calls a figure, or a user's metric."""
    return ANY_FIGURE[name].label if name in ANY_FIGURE else name.removeprefix(METRIC)
