"""colossumo export: writes a run's path gains as an RF scenario for Colosseum, or a data set."""

import argparse
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from colossumo_ros.cli.messages import warn
from colossumo_ros.colosseum.export import numbering
from colossumo_ros.colosseum.export.rf_scenario import BASE_LOSS, WEAKEST, export
from colossumo_ros.colosseum.relay.nodes import Node, load_all_nodes
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.radio.technologies.registry import technology_of
from colossumo_ros.results.reading import RunResults, caveats
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.scenario.validation import validated
from colossumo_ros.studies.veremi import export_veremi


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a run's results")
    add("--out", type=Path, metavar="DIR", help="where to write (default: DIR, or DIR/veremi)")
    add("--format", choices=["rf", "veremi"], default="rf", help="veremi: labelled messages")
    rows = parser.add_mutually_exclusive_group().add_argument
    rows("--nodes", metavar="FILE", help="the kit's nodes file; each of its nodes gets a row")
    rows("--vehicles", nargs="+", default=[], metavar="ID", help="or a row for each of these")
    add("--interval", type=float, default=0.1, metavar="S", help="between gains (default: 0.1)")
    add(
        "--offset",
        type=float,
        metavar="DB",
        help="added to every gain (default: the most that fits)",
    )


def main(arguments: argparse.Namespace) -> int:
    interval, offset, out = arguments.interval, arguments.offset, arguments.out or arguments.folder
    if not 0.001 <= interval <= 3600 or abs(interval * 1000 - round(interval * 1000)) > 1e-6:
        raise InputError("--interval is a whole number of milliseconds, from 0.001 to 3600 s")
    if offset is not None and not math.isfinite(offset):
        raise InputError("--offset is a number of dB")
    results = RunResults(arguments.folder)
    if results.status == "running":
        raise InputError(f"the run in {results.folder} has not finished")
    if arguments.format == "veremi":
        return _as_veremi(results, arguments)
    scenario = validated(results.run["scenario"], Scenario, str(results.folder / "run.json"))
    nodes = load_all_nodes(arguments.nodes) if arguments.nodes else []
    if nodes and EXTERNAL in scenario.applications:
        raise InputError("`application: external` takes no testbed node; give --vehicles")
    if nodes:
        rows = numbering.as_in_a_kit(results, scenario, nodes)
    elif arguments.vehicles:
        rows = numbering.as_chosen(results, arguments.vehicles)
    else:
        rows = numbering.as_in_a_plain_kit(results, scenario)
    made = export(results, scenario.v2x, rows, out, interval, offset)
    doubts = _doubts(made["vehicles"], nodes, bool(arguments.vehicles))
    for text in [*caveats(results), *_left_out(scenario, interval), *doubts]:
        warn(text)
    print(f"{len(made['nodes'])} nodes for {made['duration']} s, with {made['offset']:+g} dB added")
    print(f"  too strong, so held at 0 dB   {made['too_strong']:,} of {made['links']:,} gains")
    print(f"  below {WEAKEST:g} dB, so cut          {made['too_weak']:,}")
    print(f"  centre frequency to ask for   {made['frequency'] / 1e9:g} GHz")
    print(
        f"  power for the radios          about {made['tx_power']:g} dBm: the run's "
        f"{scenario.v2x.tx_power:g}, less the offset, plus Colosseum's own loss of {BASE_LOSS:g} dB"
    )
    print(f"RF scenario: {out / 'rf_scenario.mat'}")
    print(f"Its nodes and clipped links: {out / 'rf_scenario.json'}")
    return 0


def _as_veremi(results: RunResults, arguments: argparse.Namespace) -> int:
    if arguments.nodes or arguments.vehicles or arguments.offset or arguments.interval != 0.1:
        raise InputError("--format veremi takes no flag but --out")
    out = arguments.out or results.folder / "veremi"
    messages, lies = export_veremi(results, out)
    for text in caveats(results):
        warn(text)
    print(f"{messages:,} received messages, {lies:,} of them false: {out}")
    return 0


def _doubts(vehicles: list[list[str]], nodes: Sequence[Node], chosen: bool) -> Iterator[str]:
    """Yields a warning for each way in which a kit's nodes may not get these rows' channels."""
    if not nodes:
        pins = "each of these vehicles, in order" if chosen else "no vehicle"
        yield (
            f"the rows fit only a kit whose nodes file has {len(vehicles)} nodes, all with agents, "
            f"and pins {pins}; for any other, give that file as --nodes"
        )
    if idle := [str(node.id) for node, names in zip(nodes, vehicles, strict=False) if not names]:
        yield f"no vehicle is ever on node {', '.join(idle)}, so the drive gives it no links"
    if shared := [names for names in vehicles if len(set(names)) > 1]:
        yield (
            f"{shared[0][1]} takes over the node of {shared[0][0]}; such rows are right only if "
            "vehicles come and go on the testbed in this run's order"
        )


def _left_out(scenario: Scenario, interval: float) -> Iterator[str]:
    """Yields a warning for each way in which the gains differ from the run's channel."""
    v2x, rate = technology_of(scenario.v2x).settings, scenario.sample_rate
    if not v2x.at_packet_level:
        yield "the run was not at packet level, so these gains are not what decided its packets"
    if v2x.channel:
        yield "what v2x.channel added is not in these gains"
    if scenario.jammers:
        yield "the run's jammers are not in these gains"
    if interval * rate < 1 - 1e-6:
        yield f"the run's sample_rate was {rate:g}, so the gains change only that often a second"
    elif rate != 10 and v2x.at_packet_level:
        yield "with a sample_rate other than 10, shadowing may differ a little from the run's"
