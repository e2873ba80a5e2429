"""Tracks which followers are in fallback, and for what share of the measured time."""

from collections.abc import Iterator

from colossumo_ros.core.events import Event, Fallback, Recovery
from colossumo_ros.monitors.monitor import Monitor, Scene
from colossumo_ros.results.limits import Limit
from colossumo_ros.traffic.road_users.survey import Survey

_NOTABLE = 0.05  # of followers' time


class Fallbacks(Monitor):
    """Measures time, since a count would miss a fallback that lasts from the warm-up on."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._active = scene.in_fallback
        self.restart()

    def restart(self) -> None:
        self._following = self._fallen_back = 0  # followers, summed over the surveys

    def hear(self, vehicle: str, event: Event) -> None:
        if isinstance(event, Fallback) and vehicle in self._cars:
            self._active.add(vehicle)
        elif isinstance(event, Recovery):
            self._active.discard(vehicle)

    def on_survey(self, time: float, survey: Survey) -> None:
        followers = self._vehicles.followers
        self._active.intersection_update(followers)
        self._following += len(followers)
        self._fallen_back += len(self._active)

    def limits(self) -> Iterator[Limit]:
        if self._fallen_back > _NOTABLE * self._following:
            yield Limit(
                "fallback",
                f"Followers were in fallback for {self._fallen_back / self._following:.0%} of "
                "their time, so gaps and flows measure the fallback too, not only the controller.",
            )
