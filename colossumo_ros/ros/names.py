"""Turns SUMO's ids into tokens that ROS allows in a name."""

import hashlib
import re
from collections.abc import Container

_LONGEST = 60


class Names:
    """Gives each vehicle a token. No two vehicles that are on the road together share one."""

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}
        self._taken: set[str] = set()

    def __getitem__(self, vehicle: str) -> str:
        if vehicle not in self._tokens:
            token = re.sub(r"[^A-Za-z0-9]+", "_", vehicle).strip("_")[:_LONGEST].rstrip("_")
            if not token[:1].isalpha():
                token = f"v_{token}".rstrip("_")
            while token in self._taken:
                digest = hashlib.sha256(f"{token}{vehicle}".encode()).hexdigest()[:6]
                token = f"{token[:_LONGEST].rstrip('_')}_{digest}"
            self._tokens[vehicle] = token
            self._taken.add(token)
        return self._tokens[vehicle]

    def keep(self, present: Container[str]) -> None:
        """Frees the tokens of all other vehicles."""
        for vehicle in [vehicle for vehicle in self._tokens if vehicle not in present]:
            self._taken.remove(self._tokens.pop(vehicle))
