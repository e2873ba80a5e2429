"""How cars come to agree on their platoons.

A formation is a claim on the cars that it lists, and each car belongs to the newest claim on it.
A claim's version is the time at which it was made, so claims by different leaders compare too.
Joining, leaving, splitting and merging are then each a single claim by a single car, which it
repeats. No car waits on another's answer to know where it belongs.
"""

from collections.abc import Sequence

from colossumo_ros.vehicle.messages import Formation, is_listable
from colossumo_ros.vehicle.radio import CLOCK_ERROR


def claim(held: Formation, platoon_id: str | None, members: Sequence[str], now: float) -> Formation:
    return Formation(platoon_id, tuple(members), max(held.version + 1, round(now * 1000)))


def claim_in(message: Formation) -> Formation:
    """Leaves out what else a command holds."""
    return Formation(message.platoon_id, message.formation, message.version)


def new_platoon_id(leader: str, now: float) -> str:
    return f"{leader}@{now:.1f}"


def is_newer(one: Formation, other: Formation) -> bool:
    return (one.version, one.formation[0]) > (other.version, other.formation[0])


def is_credible(heard: Formation, sender: str, now: float) -> bool:
    """Says whether an honest car could send this claim: one on itself, and already made."""
    made = 0 <= heard.version <= (now + CLOCK_ERROR) * 1000
    named = heard.platoon_id is not None or len(heard.formation) == 1
    return made and named and sender in heard.formation and is_listable(heard.formation)


def after_hearing(car: str, held: Formation, heard: Formation, now: float) -> Formation:
    """Returns what a car that held one formation holds once it has heard of another."""
    if not is_newer(heard, held):
        return held
    if car in heard.formation:
        return heard
    leader, taken = held.formation[0], set(heard.formation)
    rest = tuple(member for member in held.formation if member not in taken)
    if car == leader and rest != held.formation:
        # Only a small step: giving up some cars must not win back others that have gone too.
        return Formation(held.platoon_id, rest, held.version + 1)
    if leader in taken:
        # Our leader has gone on without us. The first of the rest leads, and its word will hold.
        same_name = heard.platoon_id == held.platoon_id
        platoon_id = new_platoon_id(rest[0], now) if same_name else held.platoon_id
        return Formation(platoon_id, rest, heard.version if car == rest[0] else held.version)
    return held
