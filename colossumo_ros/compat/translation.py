"""Makes a scenario of ours from ColosSUMO's flags and its JSON file of parameters."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

from msgspec import Meta, Struct

from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.core.settings import Positive, Share
from colossumo_ros.scenario.loading import build_scenario
from colossumo_ros.scenario.schema import DEFAULT_PARAMETERS, Scenario
from colossumo_ros.scenario.yaml_text import read_limited, unshared
from colossumo_ros.scripting.formation import Formation, read_as

_SUMO_OPTIONS = ["--lanechange.duration", 3]  # as ColosSUMO starts SUMO
_DEFAULT_TIME = 60.0  # s, as ColosSUMO's --time


class _Radio(Struct, frozen=True):
    """The keys of ColosSUMO's parameters that describe its radio."""

    beacon_interval: Positive = DEFAULT_PARAMETERS["beacon_interval"]
    seed: Annotated[int, Meta(ge=0)] = 1
    loss_rate: Share = 0.0
    disable_loss_rate_after: float = 0.0  # s; 0 or less is never


def read_parameters(file: Path) -> dict[str, Any]:
    data = read_limited(file)
    with naming(f"{file} cannot be read as JSON", ValueError, RecursionError):
        read = json.loads(data, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
        parameters = unshared(read)
    if not isinstance(parameters, dict):
        raise InputError(f"{file} must hold a JSON object, with keys and values")
    return parameters


def translated(
    config: str,
    script: str | None,
    application: str,
    parameters: dict[str, Any],
    lock_step: bool,
    changes: Mapping[str, Any],
) -> Scenario:
    """Builds the scenario, with `changes` laid over it.

    `loss_rate` becomes a `v2x` setting only in `lock_step`. Otherwise the radio is real, or the
    applications drop packets themselves.
    """
    radio = read_as(_Radio, parameters)
    if application == "cacc" and not script:
        raise InputError("cacc needs a --scenario that sets up the platoon's cars")
    read_as(Formation, parameters)  # to refuse a bad one before anything is started
    data: dict[str, Any] = {
        "sumo": {"config": config, "options": _SUMO_OPTIONS},
        "time": _DEFAULT_TIME,
        "seed": radio.seed,
        "script": script,
        # A share is of the vehicles outside platoon_formation, for which cacc has no use.
        "equipped": {"application": application, "share": 0.0 if application == "cacc" else 1.0},
        "parameters": parameters | {"beacon_interval": radio.beacon_interval},
        "v2x": {},
    }
    if application == "cacc":
        data["v2x"]["platoon"] = {"update_frequency": 0}  # as in ColosSUMO, only beacons flow
    if lock_step and radio.loss_rate:
        data["v2x"]["message_loss_rate"] = radio.loss_rate
        if radio.disable_loss_rate_after > 0:
            data["v2x"]["loss_until"] = radio.disable_loss_rate_after
    return build_scenario(data, Path.cwd(), changes)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key '{key}' is given twice")
    return dict(pairs)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
