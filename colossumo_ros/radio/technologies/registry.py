"""The technologies by name, and the settings that are in force under each."""

from collections.abc import Iterator

from msgspec.structs import asdict, replace

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.models.budget import ANALYTICAL_LAWS
from colossumo_ros.radio.technologies import cv2x, ieee80211p, nr, trace
from colossumo_ros.radio.technologies.base import Disc, Technology, UsersModel

TECHNOLOGIES: dict[str, type[Technology]] = {
    "ideal": Technology,
    "range": Disc,
    "80211p": ieee80211p.Ieee80211p,
    "cv2x": cv2x.Cv2x,
    "nr": nr.Nr,
    "trace": trace.Trace,
}
_USUAL = asdict(V2XSettings())


def technology_of(given: V2XSettings) -> Technology:
    """Returns the technology of these settings. Its own `settings` are those in force."""
    kind = _kind(given)
    left_out = {key: value for key, value in kind.defaults.items() if getattr(given, key) is None}
    unread = {key: kind.defaults.get(key, _USUAL[key]) for key, _ in _unread(given)}
    return kind(replace(given, **left_out | unread))


def idle_keys(given: V2XSettings) -> Iterator[str]:
    """Yields a warning for each key that is set, and that this run's technology does not read."""
    for key, reason in _unread(given):
        if getattr(given, key) not in (_USUAL[key], _kind(given).defaults.get(key, _USUAL[key])):
            yield f"v2x.{key} has no effect {reason}"


def _kind(given: V2XSettings) -> type[Technology]:
    return TECHNOLOGIES.get(given.model, UsersModel)


def _unread(given: V2XSettings) -> Iterator[tuple[str, str]]:
    """Yields each key that only other technologies or another level read, with the reason."""
    kind = _kind(given)
    for key in _USUAL:
        readers = [name for name, other in TECHNOLOGIES.items() if key in other.keys]
        if readers and key not in kind.keys:
            yield key, f"unless v2x.model is {' or '.join(readers)}"
    level = given.level if "level" in kind.keys else kind.defaults.get("level")
    if level == "packet":
        return
    packet_keys = {key for other in TECHNOLOGIES.values() for key in other.packet_keys}
    if "propagation" in kind.keys and given.propagation not in ANALYTICAL_LAWS:
        packet_keys.add("propagation")
    for key in _USUAL:
        if key in packet_keys:
            yield key, "on this run's radio; it needs `v2x.level: packet`"
