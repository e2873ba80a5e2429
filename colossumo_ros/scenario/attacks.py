"""Checks a scenario's attacks, and decides which vehicles carry them out."""

from collections import Counter
from collections.abc import Mapping

from colossumo_ros.core.beliefs import AttackSettings
from colossumo_ros.core.errors import suggestion
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.vehicle.attacks import KINDS

_COUNTED = ("replay", "flooding", "ghosts")  # Their size is a number of messages.
_MOST_MESSAGES = 99


def check_attacks(attacks: Mapping[str, AttackSettings]) -> None:
    """Raises ValueError for an attack that could not run as it is set."""
    for name, attack in attacks.items():
        if not name:
            raise ValueError("an attack needs a name")
        if attack.is_bundled and (problem := _problem(attack)):
            raise ValueError(f"attacks.{name}: {problem}")
    for car, count in Counter(car for each in attacks.values() for car in each.vehicles).items():
        if count > 1:
            raise ValueError(f"attacks: {car} is named twice, and a car has one attack at most")
    if sum(attack.share or 0 for attack in attacks.values()) > 1 + 1e-9:
        raise ValueError("attacks: the shares add up to over 1, and a car has one attack at most")


def _problem(attack: AttackSettings) -> str | None:
    kind, size = attack.kind, attack.size
    if kind not in KINDS:
        return f"'{kind}' is not a bundled kind or file.py:Class; {suggestion(kind, KINDS)}"
    if attack.parameters or (kind == "frozen" and size is not None):
        return f"{kind} takes no {'parameters' if attack.parameters else 'size'}"
    if size is not None and kind in _COUNTED and size not in range(_MOST_MESSAGES + 1):
        return f"the size of {kind} is a whole number from 0 to {_MOST_MESSAGES}"
    if size is not None and kind == "delay" and not 0 <= size <= 30:  # A CAM's clock wraps round.
        return "the size of delay is from 0 to 30 s"
    return None


def attack_of(
    attacks: Mapping[str, AttackSettings], seed: int, name: str, is_vehicle: bool
) -> AttackSettings | None:
    """Returns the attack that names this radio, or else the one in whose share a vehicle is."""
    for attack in attacks.values():
        if name in attack.vehicles:
            return attack
    if attacks and is_vehicle:
        draw = derive_seed(seed, f"attacker/{name}") / 2**64
        for attack in attacks.values():
            if (draw := draw - (attack.share or 0)) < 0:
                return attack
    return None
