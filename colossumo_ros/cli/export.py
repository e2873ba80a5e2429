"""colossumo export: writes a run's path gains as an RF scenario for Colosseum."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from colossumo_ros.cli.messages import warn
from colossumo_ros.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a run's results")
    add("--out", type=Path, metavar="DIR", help="where to write the two files (default: DIR)")
    add("--vehicles", nargs="+", default=[], metavar="ID", help="the nodes (default: every radio)")
    add("--interval", type=float, default=0.1, metavar="S", help="between gains (default: 0.1)")
    add(
        "--offset",
        type=float,
        metavar="DB",
        help="added to every gain (default: the most that fits)",
    )


def main(arguments: argparse.Namespace) -> int:
    from colossumo_ros.results.reading import RunResults, caveats

    interval, offset, out = arguments.interval, arguments.offset, arguments.out or arguments.folder
    if not 0.001 <= interval <= 3600 or abs(interval * 1000 - round(interval * 1000)) > 1e-6:
        raise InputError("--interval is a whole number of milliseconds, from 0.001 to 3600 s")
    if offset is not None and not math.isfinite(offset):
        raise InputError("--offset is a number of dB")
    results = RunResults(arguments.folder)
    from colossumo_ros.colosseum.export.rf_scenario import WEAKEST, export

    made = export(results, out, arguments.vehicles, interval, offset)
    for text in [*caveats(results), *_left_out(results.run, interval)]:
        warn(text)
    print(f"{len(made['nodes'])} nodes for {made['duration']} s, with {made['offset']:+g} dB added")
    print(f"  too strong, so held at 0 dB   {made['too_strong']:,} of {made['links']:,} gains")
    print(f"  below {WEAKEST:g} dB, so cut          {made['too_weak']:,}")
    print(f"RF scenario: {out / 'rf_scenario.mat'}")
    print(f"Its nodes and clipped links: {out / 'rf_scenario.json'}")
    return 0


def _left_out(run: dict[str, Any], interval: float) -> Iterator[str]:
    """Yields a warning for each way in which the gains differ from the run's channel."""
    v2x, rate = run["scenario"]["v2x"], run["scenario"]["sample_rate"]
    if v2x["level"] != "packet" or v2x["model"] not in ("80211p", "cv2x"):
        yield "the run was not at packet level, so these gains are not what decided its packets"
    if v2x["channel"]:
        yield "what v2x.channel added is not in these gains"
    if interval * rate < 1 - 1e-6:
        yield f"the run's sample_rate was {rate:g}, so the gains change only that often a second"
    elif rate != 10 and v2x["level"] == "packet":
        yield "with a sample_rate other than 10, shadowing may differ a little from the run's"
