"""What the summary's numbers are called in a report."""

METRIC = "metrics."  # before the name of a user's metric, so that it cannot clash with ours

LABELS = {
    "collision_probability": "Collision probability",
    "min_gap": "Smallest gap (m)",
    "min_time_to_collision": "Smallest time to collision (s)",
    "min_post_encroachment_time": "Smallest post-encroachment time (s)",
    "max_gap_error": "Largest gap error (m)",
    "amplitude_ratio": "Amplitude ratio",
    "string_gain": "Largest gain of a car",
    "collisions": "Collisions",
    "hard_brakings": "Hard brakings",
    "fallbacks": "Fallbacks",
    "travel_time": "Travel time (s)",
    "time_loss": "Time loss (s)",
    "throughput": "Throughput (vehicles/h)",
    "unserved": "Vehicles that never entered",
    "entry_delay": "Entry delay (s)",
    "stops": "Stops a vehicle",
    "fuel_per_100km": "Fuel (l/100 km)",
    "fuel": "Fuel (l)",
    "co2": "CO2 (g)",
    "vehicles": "Vehicles",
    "pedestrians": "Pedestrians",
    "teleports": "Teleports",
    "red_crossings": "Red lights crossed",
    "background_collisions": "Background collisions",
    "forced_stops": "Forced stops",
    "excess_brakings": "Impossible brakings",
    "route_departures": "Route departures",
    "stalls": "Stalls",
    "separations": "Platoon separations",
    "junction_splits": "Splits at junctions",
    "packets_sent": "Packets sent",
    "packets_on_air": "Packets on the air",
    "delivery_ratio": "Delivery ratio",
    "air_delivery_ratio": "Delivery ratio on the air",
    "mean_age": "Mean age of data (s)",
    "delay_p50": "Median delay (s)",
    "delay_p99": "99th-percentile delay (s)",
    "busy_ratio": "Channel busy ratio",
    "access_delay_p99": "99th-percentile access delay (s)",
    "reception_gap_p99": "99th-percentile reception gap (s)",
    "simulated_time": "Simulated time (s)",
}
# The columns of messages.csv that are not named as in the summary.
MESSAGE_LABELS = {
    "sent": LABELS["packets_sent"],
    "on_air": LABELS["packets_on_air"],
    "links": "Packets listened for",
    "delivered": "Packets delivered",
    "peak_age": "Mean peak age (s)",
    "max_age": "Largest age (s)",
    "gap_p50": "Median reception gap (s)",
    "gap_p99": LABELS["reception_gap_p99"],
}


def label(key: str) -> str:
    return LABELS.get(key, key.removeprefix(METRIC))


def shown(value: float) -> str:
    """Formats a number to four significant digits, with no exponent for a large one."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
