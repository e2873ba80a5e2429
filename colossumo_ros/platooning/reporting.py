"""Reports the run's own kinds of event, which `self.record` cannot make."""

from colossumo_ros import Application
from colossumo_ros.core.events import Event


def report(application: Application, event: Event) -> None:
    application._context.report(event)
