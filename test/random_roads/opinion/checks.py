"""The second opinion on each key of summary.json, and how near the run's own figure must be."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from random_roads.opinion import encroachment, incidents, platoons, radio, traffic
from random_roads.opinion.evidence import Between


@dataclass(frozen=True)
class Tolerance:
    reason: str
    absolute: float = 0
    relative: float = 0
    steps: float = 0  # of the run's step, or of a survey's 0.1 s if that is longer


@dataclass(frozen=True)
class Check:
    source: str
    opinion: Callable
    tolerance: Tolerance


EXACT = Tolerance("It is a count, or a text")
DIGITS = Tolerance("The tables have three decimals or more", absolute=1e-3, relative=1e-6)
BRACKET = Tolerance("The opinion is a range, between what surely and what possibly counts")
ONE_STEP = Tolerance("A trip begins and ends between two readings", absolute=1e-3, steps=1)
FUEL = Tolerance("A trip's first and last readings are lost", absolute=1e-3, relative=0.02)
_SWING = Tolerance("A fit also takes the part of a period", absolute=0.005, relative=0.02)
_RANK = Tolerance("waits.csv has three digits", absolute=1e-6, relative=0.01)


def _statistic(element, key):
    return lambda run: float(run.statistic[element][key])


def _events(name):
    return lambda run: sum(
        event["step"] > run.warm and event["vehicle"] in run.vehicles for event in run.events(name)
    )


def _hash(run):
    return hashlib.sha256((run.out / "vehicles.csv").read_bytes()).hexdigest()


CHECKS = {
    "simulated_time": Check("summary output", lambda run: run.last * run.step, DIGITS),
    "vehicles": Check("trip output", lambda run: len(traffic.measured(run)), EXACT),
    "pedestrians": Check("trip output", traffic.pedestrians, EXACT),
    "unserved": Check("trip and summary outputs", traffic.unserved, BRACKET),
    "entry_delay": Check("trip output", traffic.entry_delay, DIGITS),
    "travel_time": Check("trip output", traffic.travel_time, DIGITS),
    "time_loss": Check("trip output", traffic.time_loss, ONE_STEP),
    "stops": Check("fcd output", traffic.stops, DIGITS),
    "throughput": Check("induction loops, or trip output", traffic.throughput, DIGITS),
    "fuel": Check("physics on fcd output", traffic.fuel, FUEL),
    "co2": Check("chemistry", traffic.co2, Tolerance("trips.csv rounds litres", 0.1, 1e-3)),
    "fuel_per_100km": Check("trip output", traffic.fuel_per_100km, FUEL),
    "collisions": Check("collision and fcd outputs", incidents.collisions, BRACKET),
    "background_collisions": Check("the same", incidents.background_collisions, BRACKET),
    "teleports": Check("statistic output", _statistic("teleports", "total"), EXACT),
    "forced_stops": Check("statistic output", _statistic("safety", "emergencyStops"), EXACT),
    "excess_brakings": Check("fcd output", incidents.excess_brakings, EXACT),
    "hard_brakings": Check("fcd output", incidents.hard_brakings, EXACT),
    "red_crossings": Check("fcd and signal outputs", incidents.red_crossings, EXACT),
    "route_departures": Check("fcd output", incidents.route_departures, EXACT),
    "stalls": Check("fcd and stop outputs", incidents.stalls, BRACKET),
    "separations": Check("fcd output", platoons.separations, BRACKET),
    "min_time_to_collision": Check(
        "fcd output",
        incidents.min_time_to_collision,
        Tolerance(
            "vehicles.csv rounds a closing speed of 0.1 m/s by 0.0005", absolute=1e-3, relative=5e-3
        ),
    ),
    "min_post_encroachment_time": Check(
        "fcd output",
        encroachment.post_encroachment_time,
        Tolerance("The poses are 25 cm apart", absolute=0.1),
    ),
    "min_gap": Check("fcd output", platoons.min_gap, DIGITS),
    "max_gap_error": Check("fcd output and the control laws", platoons.max_gap_error, DIGITS),
    "string_gains": Check("Fourier analysis of fcd output", platoons.string_gains, _SWING),
    "string_gain": Check("the same", platoons.string_gain, _SWING),
    "amplitude_ratio": Check("the same", platoons.amplitude_ratio, _SWING),
    "mean_age": Check("vehicles.csv", platoons.mean_age, DIGITS),
    "formations": Check("events.csv", platoons.formations, EXACT),
    "fallbacks": Check("events.csv", _events("fallback"), EXACT),
    "junction_splits": Check("events.csv", _events("junction_split"), EXACT),
    "maneuvers_completed": Check("events.csv", _events("maneuver_completed"), EXACT),
    "maneuvers_aborted": Check("events.csv", _events("maneuver_aborted"), EXACT),
    "packets_sent": Check("the applications", lambda run: len(radio.sent(run)), EXACT),
    "packets_on_air": Check("the outages, and packets.csv", radio.packets_on_air, BRACKET),
    "delivery_ratio": Check("packets.csv", radio.delivery_ratio, DIGITS),
    "air_delivery_ratio": Check("packets.csv", radio.air_delivery_ratio, DIGITS),
    "delay_p50": Check("packets.csv", lambda run: radio.delay(run, 0.5), DIGITS),
    "delay_p99": Check("packets.csv", lambda run: radio.delay(run, 0.99), DIGITS),
    "busy_ratio": Check("load.csv", radio.busy_ratio, Tolerance("It has five decimals", 1e-5)),
    "busy_ratio_swing": Check("load.csv", radio.swing, Tolerance("It has five decimals", 2e-5)),
    "access_delay_p99": Check("waits.csv", lambda run: radio.wait(run, "access_delay"), _RANK),
    "reception_gap_p99": Check("waits.csv", lambda run: radio.wait(run, "reception_gap"), _RANK),
    "metrics": Check("packets.csv", radio.metrics, DIGITS),
    "trajectory_sha256": Check("vehicles.csv", _hash, EXACT),
}
NO_FIGURES = {
    "status": "It says how the run ended, and a study that did not complete is a fault",
    "error": "It is the message of a run that failed",
    "repeatable": "It says where the run's input came from",
    "real_time_factor": "It is a matter of wall time",
    "overruns": "It is a matter of wall time",
    "colosseum": "It counts dealings with a broker, and the testbed's tests count those",
    **dict.fromkeys(
        [
            f"cellular_{name}"
            for name in ("packets_sent", "delivery_ratio", "delay_p50", "delay_p99")
        ],
        "No random study has a cellular link, and that link's own tests work these out by hand",
    ),
    **dict.fromkeys(
        ["awareness_ratio", "detection_precision", "detection_recall"],
        "No random study shares or flags, and those features' own tests work these out by hand",
    ),
    "limits": "These are sentences about the figures",
    "warnings": "These are sentences",
}


def agrees(value, opinion, tolerance, step):
    if isinstance(opinion, dict):
        keys = opinion.keys() | value.keys()
        return all(agrees(value.get(key), opinion.get(key), tolerance, step) for key in keys)
    if opinion is None or isinstance(opinion, str | list):
        return value == opinion
    if not isinstance(opinion, Between):
        opinion = Between(opinion, opinion)
    if value is None:
        return opinion.or_null
    play = tolerance.absolute + tolerance.relative * abs(value) + tolerance.steps * max(step, 0.1)
    return opinion.low - play <= value <= opinion.high + play


def is_telling(value, opinion):
    """Whether a check had something to find: a figure that is neither null nor zero."""
    return bool(value) and not (isinstance(opinion, Between) and opinion.low <= 0 < opinion.high)
