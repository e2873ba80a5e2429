"""How cacc reports the product's own events, which `self.record` cannot make."""

from colossumo_ros import Application
from colossumo_ros.core.events import Event


def report(application: Application, event: Event) -> None:
    application._context.report(event)
