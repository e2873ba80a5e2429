"""The gap that each controller aims for."""

IN_SUMO = ("acc", "path", "ploeg", "flatbed", "consensus")  # any other is a Python class
STANDSTILL_GAP = 2.0
DEFAULT_HEADWAY = {"acc": 1.2, "ploeg": 0.5}


def spacing_law(controller: str, spacing: float, headway: float | None) -> tuple[float, float]:
    """(d, h) such that the target gap at speed v is d + h v."""
    if controller in DEFAULT_HEADWAY:
        return STANDSTILL_GAP, DEFAULT_HEADWAY[controller] if headway is None else headway
    if controller == "consensus":
        return 15.0, 0.8  # fixed inside SUMO
    return spacing, 0.0 if controller in IN_SUMO else headway or 0.0
