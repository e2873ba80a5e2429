"""colossumo compare: puts runs side by side in one report."""

import argparse
from pathlib import Path

from colossumo_ros.cli.messages import warn
from colossumo_ros.core.errors import InputError
from colossumo_ros.report.comparison import MOST_RUNS, Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="two to seven runs")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the folder to write (a new one in results/)"
    )


def main(arguments: argparse.Namespace) -> int:
    if not 2 <= len(arguments.folders) <= MOST_RUNS:
        raise InputError(f"compare takes 2 to {MOST_RUNS} runs; for more, see `colossumo sweep`")
    comparison = Comparison(arguments.folders)
    for text in [*comparison.caveats(), *comparison.notes()]:
        warn(text)
    print(f"Report: {comparison.draw(arguments.out)}")
    return 0
