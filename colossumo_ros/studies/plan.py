"""What a sweep will run: every combination of the varied values, with every seed.

Its baseline is the values of some varied keys, against which the others are compared.
"""

import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.packets import to_json
from colossumo_ros.results.layout import FORMAT
from colossumo_ros.scenario.loading import load_scenario, parse_setting, title_of
from colossumo_ros.scenario.provenance import input_hashes, versions
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.scenario.yaml_text import parse_yaml

MOST_RUNS = 100_000
DRAFT = "unfinished"  # begins the name of a folder in runs/ whose runs are not whole yet
_PLAIN_NAME = re.compile(r"[a-z0-9._-]{0,80}")


class Combination(Struct, frozen=True):
    """One value for each varied key, with the scenario and the input files' hashes that result."""

    values: dict[str, Any]
    scenario: dict[str, Any]  # resolved
    inputs: dict[str, str]

    def __str__(self) -> str:
        return describe(self.values)


class Job(Struct, frozen=True):
    """One run: a combination with a seed."""

    title: str
    combination: Combination
    seed: int

    @property
    def name(self) -> str:
        """Its folder's name, which stays the same when values or seeds are added."""
        values = self.combination.values.values()
        if not values:
            return f"seed{self.seed}"
        stem = "_".join(map(as_text, values))
        # With an underscore inside a value, two combinations could join to the same stem.
        if stem.count("_") >= len(values) or not _PLAIN_NAME.fullmatch(stem):
            stem = hashlib.sha256(to_json(list(values)).encode()).hexdigest()[:12]
        return f"seed{self.seed}_{stem}"

    @property
    def scenario(self) -> Scenario:
        return msgspec.convert(self.combination.scenario | {"seed": self.seed}, Scenario)


class Plan(Struct, frozen=True, kw_only=True):
    """A whole sweep, as sweep.json holds it."""

    format: int = FORMAT
    name: str
    varied: dict[str, list[Any]]
    seeds: list[int]
    versions: dict[str, str]
    combinations: list[Combination]
    baseline: dict[str, Any] = {}  # a value for some of the varied keys

    @property
    def jobs(self) -> list[Job]:
        """Every run, in the order of sweep.csv."""
        return [Job(self.name, each, seed) for each in self.combinations for seed in self.seeds]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def identity(value: Any) -> str:
    """Returns a text to compare values by, since Python's own == takes 0, 0.0 and false for one."""
    return msgspec.json.encode(value, order="sorted").decode()


def any_equal(values: Sequence[Any]) -> bool:
    """Says whether Python takes two of a key's values for equal, as it does 1, 1.0 and true."""
    scalars = [value for value in values if not isinstance(value, list | dict)]
    return len(set(scalars)) < len(scalars)


def are_numbers(values: Iterable[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def describe(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={as_text(value)}" for key, value in values.items())


def describe_briefly(plan: Plan, values: Mapping[str, Any]) -> str:
    """As `describe`, with only the last word of each key, unless two varied keys end alike."""
    words = {key: key.rpartition(".")[2] for key in plan.varied}
    if len(set(words.values())) < len(words) or any(map(str.isdecimal, words.values())):
        return describe(values)
    return describe({words[key]: value for key, value in values.items()})


def parse_varied(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Splits each KEY=V1,V2. The values are YAML, so one may be a [list] or a {map: too}."""
    varied: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = map(str.strip, text.partition("="))
        values = parse_yaml(f"[{listed}]", f"the values of {key}")
        if not (key and values and isinstance(values, list)):
            raise InputError(f"'{text}' is not KEY=VALUE,VALUE")
        if key in varied:
            raise InputError(f"{key} is varied twice; list all its values in one --vary")
        varied[key] = values
    return varied


def make_plan(
    source: str | dict[str, Any],
    changes: Mapping[str, Any],
    varied: dict[str, list[Any]],
    seeds: int,
) -> Plan:
    """Loads the scenario for each combination. Raises InputError if one is bad or repeated."""
    if "seed" in varied:
        raise InputError("use --seeds N for several seeds, and --set seed=N for the first")
    for key, listed in varied.items():
        if not listed:
            raise InputError(f"{key} is varied, but has no values")
        _check_told_apart(key, listed)
    runs = math.prod(map(len, varied.values())) * seeds
    if runs > MOST_RUNS:
        raise InputError(f"that is {runs:,} runs, and a sweep may have {MOST_RUNS:,}")
    if both := changes.keys() & varied.keys():
        raise InputError(f"{min(both)} is both set and varied")
    combinations: dict[bytes, Combination] = {}
    for chosen in itertools.product(*varied.values()):
        values = dict(zip(varied, chosen, strict=True))
        try:
            scenario = load_scenario(source, {**changes, **values})
            resolved = msgspec.json.encode(scenario)
            combination = Combination(values, msgspec.json.decode(resolved), input_hashes(scenario))
        except InputError as error:
            raise combination_error(values, error) from None
        twin = combinations.setdefault(resolved, combination)
        if twin is not combination:
            raise InputError(f"two combinations are the same scenario: {twin} and {combination}")
    return Plan(
        name=title_of(source),
        varied=varied,
        seeds=list(range(scenario.seed, scenario.seed + seeds)),
        versions=versions(),
        combinations=list(combinations.values()),
    )


def _check_told_apart(key: str, values: Sequence[Any]) -> None:
    """Refuses such values as 1 and "1", which would share a folder and look alike in a table."""
    texts = {value for value in values if isinstance(value, str)}
    for value in values:
        if not isinstance(value, str) and (text := as_text(value)) in texts:
            raise InputError(f'{key} has both {text} and "{text}", which a table cannot tell apart')


def combination_error(values: Mapping[str, Any], problem: object) -> InputError:
    """Makes an error that says which combination has the problem."""
    return InputError(f"with {describe(values)}: {problem}" if values else str(problem))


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
