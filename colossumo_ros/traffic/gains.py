"""Lists the gains of Plexe's controllers, with their usual values and their limits."""

MOST_CONSENSUS_CARS = 8
USUAL_GAINS = {  # SUMO's own
    "path": {"xi": 1.0, "omega_n": 0.2, "c1": 0.5},
    "ploeg": {"kp": 0.2, "kd": 0.7},
    "flatbed": {"ka": 2.4, "kv": 0.6, "kp": 12.0, "h": 4.0},
}
# Each controller's gains: SUMO's key, and the lowest and highest value.
GAINS: dict[str, dict[str, tuple[str, float, float]]] = {
    "acc": {},
    "consensus": {},
    # With xi below 1 SUMO takes the root of a negative number, and gives full throttle.
    "path": {"xi": ("ccxi", 1, 100), "omega_n": ("ccon", 0, 100), "c1": ("ccc1", 0, 1)},
    "ploeg": {"kp": ("ccpkp", 0, 100), "kd": ("ccpkd", 0, 100)},
    "flatbed": {
        "ka": ("ccfka", 0, 100),
        "kv": ("ccfkv", 0, 100),
        "kp": ("ccfkp", 0, 100),
        "h": ("ccfh", 0, 100),
    },
}
