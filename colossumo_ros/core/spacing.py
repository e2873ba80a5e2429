"""The gap that each controller aims for, and the least that is safe to move into."""

# The simulation runs these. Any other is a Python class that runs in the car.
IN_SUMO = ("acc", "path", "ploeg", "flatbed", "consensus")
STANDSTILL_GAP = 2.0
DEFAULT_HEADWAY = {"acc": 1.2, "ploeg": 0.5}
CRUISE_MARGIN = 20.0  # m/s above the leader, so that cruise control never holds back a follower
_CONSENSUS_LAW = 15.0, 0.8  # m and s, as Plexe fixes them
_OVRV_HEADWAY = 1.0  # s
_REACTION, _BRAKING = 0.7, 3.0  # s and m/s^2


def spacing_law(controller: str, spacing: float, headway: float | None) -> tuple[float, float]:
    """Returns (d, h) such that the target gap at speed v is d + h v."""
    if controller in DEFAULT_HEADWAY:
        return STANDSTILL_GAP, DEFAULT_HEADWAY[controller] if headway is None else headway
    if controller == "consensus":
        return _CONSENSUS_LAW
    if controller == "ovrv":
        return spacing, headway or _OVRV_HEADWAY
    return spacing, 0.0 if controller in IN_SUMO else headway or 0.0


def room_to_brake(rear: float, front: float, mates: bool = False) -> float:
    """Returns the least gap at which cars at these speeds can both stop without braking hard.

    Mates hear of each other's braking, so they need room only for the difference in speed.
    """
    closing = max(rear - front, 0)
    if mates:
        return STANDSTILL_GAP / 2 + _REACTION * closing + closing**2 / (2 * _BRAKING)
    return STANDSTILL_GAP + _REACTION * rear + closing * (rear + front) / (2 * _BRAKING)
