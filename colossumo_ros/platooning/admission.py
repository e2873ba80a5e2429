"""Answers a platoon that asks to be listed behind this leader's own."""

import math
from collections.abc import Callable
from typing import Any

from colossumo_ros import Application
from colossumo_ros.vehicle.messages import is_listable

REQUEST_INTERVAL = 1.0  # s between a car's requests, and the life of one


def admit(
    application: Application,
    hears: Callable[[str], bool],
    sender: str,
    request: dict[str, Any],
    sent: float,
    max_size: float = math.inf,
) -> None:
    """Lists the request's cars at the back, if it is fresh, they fit and the leader is free."""
    v2x, formation = application.v2x, application.v2x.formation
    free = v2x.platoon_role == "leader" and v2x.next_maneuver is None
    fresh = application.now - sent < REQUEST_INTERVAL and request["behind"] == formation[-1]
    whole = [*formation, *request["cars"]]
    fits = request["cars"][0] == sender and len(whole) <= max_size and is_listable(whole)
    # The new formation claims every car that it lists, so none may have left unheard.
    if free and fresh and fits and all(map(hears, formation[1:])):
        v2x.set_formation(whole)
