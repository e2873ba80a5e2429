"""Flags that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

N = TypeVar("N", int, float)


def between(kind: Callable[[str], N], low: N, high: N) -> Callable[[str], N]:
    """Returns an argparse type that takes a number from `low` to `high`."""

    def number(text: str) -> N:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}")
        return value

    return number


def add_repeatable(
    parser: argparse.ArgumentParser, flag: str, metavar: str, text: str, **more: Any
) -> None:
    """Adds a flag whose values make a list."""
    text += "; may be repeated"
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text, **more)


def add_scenario_changes(parser: argparse.ArgumentParser, seed: bool = True) -> None:
    add_repeatable(
        parser, "--set", "KEY=VALUE", "change a scenario key, such as v2x.message_loss_rate=0.3"
    )
    parser.add_argument("--time", type=float, metavar="S", help="simulated seconds to run for")
    if seed:
        parser.add_argument("--seed", type=int, metavar="N", help="seed of every random stream")


def add_scenario_flags(parser: argparse.ArgumentParser, seed: bool = True) -> None:
    add_scenario_changes(parser, seed)
    parser.add_argument("--out", type=Path, metavar="DIR", help="the results folder")
    parser.add_argument(
        "--no-report", action="store_true", help="leave the drawing to `colossumo report`"
    )


def scenario_changes(arguments: argparse.Namespace) -> dict[str, Any]:
    """Returns the scenario keys that the flags change. `--time` and `--seed` win over `--set`."""
    from colossumo_ros.scenario.loading import parse_setting

    flags = {key: getattr(arguments, key, None) for key in ("time", "seed")}
    given = {key: value for key, value in flags.items() if value is not None}
    return dict(map(parse_setting, arguments.set)) | given
