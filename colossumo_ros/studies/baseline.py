"""A sweep's baseline: the values of some varied keys, against which the others are compared."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.scenario.loading import parse_setting
from colossumo_ros.studies.plan import Plan, are_numbers, as_text, identity


def parse_baseline(texts: Sequence[str]) -> dict[str, Any]:
    baseline: dict[str, Any] = {}
    for key, value in map(parse_setting, texts):
        if key in baseline:
            raise InputError(f"{key} is given two baselines, and can have only one")
        baseline[key] = value
    return baseline


def with_baseline(plan: Plan, baseline: Mapping[str, Any]) -> Plan:
    """Returns the plan with this baseline or, if it is empty, with the one that it had."""
    for key in baseline.keys() - plan.varied.keys():
        raise InputError(f"the baseline's {key} is not varied; {suggestion(key, plan.varied)}")
    chosen = {key: _among(plan, key, baseline[key]) for key in plan.varied if key in baseline}
    return structs.replace(plan, baseline=chosen or plan.baseline)


def _among(plan: Plan, key: str, wanted: Any) -> Any:
    """Finds the varied value that is meant. 0.0 may stand for 0, but false may not."""
    values = plan.varied[key]
    exact = [value for value in values if identity(value) == identity(wanted)]
    equal = [value for value in values if are_numbers([value, wanted]) and value == wanted]
    if not (exact or equal):
        listed = ", ".join(map(identity, values))
        raise InputError(
            f"the baseline {key}={as_text(wanted)} is not among that key's values: {listed:.300}"
        )
    return (exact or equal)[0]
