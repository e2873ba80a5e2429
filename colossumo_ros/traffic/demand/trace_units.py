"""Finds the unit in the heading of a trace's column, such as `Speed [km/h]` or `time_ms`."""

import re
from itertools import combinations

from colossumo_ros.core.errors import InputError


def _spellings(units: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in units.items() for name in names.split()}


_SECONDS = _spellings(
    {
        "s sec secs second seconds": 1.0,
        "ms msec msecs millis millisecond milliseconds": 1e-3,
        "us μs usec microsecond microseconds": 1e-6,
        "ns nsec nanosecond nanoseconds": 1e-9,
        "min mins minute minutes": 60.0,
        "h hr hrs hour hours": 3600.0,
    }
)
_METRES = _spellings(
    {
        "m meter meters metre metres": 1.0,
        "km kilometer kilometers kilometre kilometres": 1000.0,
        "cm": 0.01,
        "mm": 0.001,
        "ft foot feet": 0.3048,
        "mi mile miles": 1609.344,
    }
)
# Spelled without punctuation, so that km/h, km_h and kmh are one.
_METRES_PER_SECOND = {
    length + per + time: metres / seconds
    for length, metres in _METRES.items()
    for per in ("", "p", "per")
    for time, seconds in _SECONDS.items()
    if (length, seconds) != ("m", 3600.0)  # people write m/h for miles too
} | _spellings({"mph": 0.44704, "kph": 1 / 3.6, "fps": 0.3048, "kn kt kts knot knots": 1852 / 3600})

_UNITS = {"time": _SECONDS, "speed": _METRES_PER_SECOND}
_EXAMPLES = {"time": "s, ms, min or h", "speed": "m/s, km/h, mph, ft/s or knots"}
# Words that say what was measured. Any other word may be a unit, so it is never passed over alone.
_LABEL = re.compile(
    r"(in|of|the|at|from|since|start|elapsed|stamp|step|offset|index|abs(olute)?|rel(ative)?|total"
    r"|sim(ulation|ulated)?|run|trip|test|log(ged)?|lead(er|ing)?|front|head|ego|veh(icle)?|car"
    r"|truck|platoon|target|desired|ref(erence)?|set(point)?|cmd|command(ed)?|actual|true|real"
    r"|current|measured|recorded|raw|filt(ered)?|smooth(ed)?|mean|avg|average|gps|gnss|obd|can"
    r"|wheel|ground|over|long(itudinal)?|forward|profile|trace|value|data|si|[ptvx])\d?"
)
# Words that change the size of the unit after them.
_SCALE = re.compile(r"per|milli|micro|nano|centi|deci|kilo|nautical|(ten|hundred|thousand)(th)?s?")
_MOST_WORDS = 30
_CAR_NUMBER = re.compile(r"^[\s_]*\d[\s_]|(^|[\s_])\d{1,2}\s*(?=$|[(\[])")  # as in speed_2_mps


def speed_size(unit: str) -> float:
    if (size := _METRES_PER_SECOND.get("".join(_words(unit)))) is None:
        raise InputError(f"speed_unit is one such as {_EXAMPLES['speed']}, not '{unit}'")
    return size


def unit_size(quantity: str, heading: str) -> float:
    """Returns the size in SI of the heading's unit. `quantity` is time or speed."""
    units = _UNITS[quantity]
    rest = re.sub(
        rf"^(v|vel|velocity)(?![a-z])|{quantity}", " ", heading.strip(), count=1, flags=re.I
    )
    words = _words(_CAR_NUMBER.sub(" ", rest))
    if not words:
        return 1.0
    # The unit is a run of words that spells one. Only names may stand beside it.
    for start, end in combinations(range(len(words) + 1), 2) if len(words) < _MOST_WORDS else ():
        size = units.get("".join(words[start:end]))
        if size and not any(map(_may_change_a_unit, words[:start] + words[end:])):
            return size
    other_way = ", or set speed_unit" if quantity == "speed" else ""
    raise InputError(
        f"the column '{heading.strip()}' names no known unit of {quantity}; "
        f"end its heading with one such as {_EXAMPLES[quantity]}{other_way}"
    )


def _words(text: str) -> list[str]:
    """Returns the words and numbers, without labels and the exponent of a form such as m s-1."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    text = re.sub(r"(?<=[a-z])\^?[-\u2212⁻][1¹]", "", text)
    return [word for word in re.findall(r"[^\W_]+|%", text) if not _LABEL.fullmatch(word)]


def _may_change_a_unit(word: str) -> bool:
    is_unit = word in _SECONDS or word in _METRES or word in _METRES_PER_SECOND
    return is_unit or bool(_SCALE.fullmatch(word) or re.match(r"x?\d|%", word))
