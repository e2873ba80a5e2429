"""Finds the unit in the heading of a trace's column, such as `Speed [km/h]` or `time_ms`."""

import re
from itertools import combinations

from colossumo_ros.core.errors import InputError

_METRE, _SECOND, _HOUR = "(m|met(er|re)s?)", "(s|secs?|seconds?)", "(h|hrs?|hours?)"
# Each unit's size in SI, by its spellings with no punctuation, so that km/h, km_h and kmh are one.
_UNITS = {
    "time": {
        _SECOND: 1.0,
        f"(m|milli){_SECOND}": 1e-3,
        f"(u|μ|micro){_SECOND}": 1e-6,
        f"(n|nano){_SECOND}": 1e-9,
        "mins?|minutes?": 60.0,
        _HOUR: 3600.0,
    },
    "speed": {
        f"{_METRE}(p|per)?{_SECOND}": 1.0,
        f"(k|kilo){_METRE}(p|per)?{_HOUR}|kph": 1000 / 3600,
        f"(mi|miles?)(p|per)?{_HOUR}|mph": 0.44704,  # not m/h, which may be metres or miles
        f"(ft|foot|feet)(p|per)?{_SECOND}|fps": 0.3048,
        f"cm(p|per)?{_SECOND}": 0.01,
        "kn|kts?|knots?": 1852 / 3600,
    },
}
_EXAMPLES = {"time": "s, ms, min or h", "speed": "m/s, km/h, mph, ft/s or knots"}
# Words that say what was measured. Any other word may be a unit, so it is never passed over alone.
_LABEL = re.compile(
    r"(in|of|the|at|from|since|start|elapsed|stamp|step|offset|index|abs(olute)?|rel(ative)?|total"
    r"|sim(ulation|ulated)?|run|trip|test|log(ged)?|lead(er|ing)?|front|head|ego|veh(icle)?|car"
    r"|truck|platoon|target|desired|ref(erence)?|set(point)?|cmd|command(ed)?|actual|true|real"
    r"|current|measured|recorded|raw|filt(ered)?|smooth(ed)?|mean|avg|average|gps|gnss|obd|can"
    r"|wheel|ground|over|long(itudinal)?|forward|profile|trace|value|data|si|[ptvx])\d?"
)
# Words that make another unit of the one beside them.
_SCALE = re.compile(
    rf"per|milli|micro|nano|centi|deci|kilo|nautical|(ten|hundred|thousand)(th)?s?|x?\d.*|%"
    rf"|k|c|(k|kilo|c|m)?{_METRE}|ft|foot|feet|mi|miles?"
)
_MOST_WORDS = 30
_CAR_NUMBER = re.compile(r"^[\s_]*\d[\s_]|(^|[\s_])\d{1,2}\s*(?=$|[(\[])")  # as in speed_2_mps


def speed_size(unit: str) -> float:
    if (size := _size("speed", _words(unit))) is None:
        raise InputError(f"speed_unit is one such as {_EXAMPLES['speed']}, not '{unit}'")
    return size


def unit_size(quantity: str, heading: str) -> float:
    """Returns the size in SI of the heading's unit. `quantity` is time or speed."""
    rest = re.sub(
        rf"^(v|vel|velocity)(?![a-z])|{quantity}", " ", heading.strip(), count=1, flags=re.I
    )
    words = _words(_CAR_NUMBER.sub(" ", rest))
    if not words:
        return 1.0
    # The unit is a run of words that spells one. Only names may stand beside it.
    for start, end in combinations(range(len(words) + 1), 2) if len(words) < _MOST_WORDS else ():
        size = _size(quantity, words[start:end])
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


def _size(quantity: str, words: list[str]) -> float | None:
    units = _UNITS[quantity].items()
    return next((size for spelling, size in units if re.fullmatch(spelling, "".join(words))), None)


def _may_change_a_unit(word: str) -> bool:
    return bool(_SCALE.fullmatch(word)) or any(_size(quantity, [word]) for quantity in _UNITS)
