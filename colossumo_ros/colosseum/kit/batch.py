"""The batch file, the radio map and each radio.conf, in the forms that Colosseum documents."""

import json
import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from colossumo_ros.colosseum.job.layout import SET_UP_SECONDS, WIND_DOWN_SECONDS, Job
from colossumo_ros.colosseum.relay.nodes import Node


class ConstantChannel(Struct, frozen=True):
    """One of Colosseum's RF scenarios in which every link has the same loss, all the time."""

    nodes: int
    gigahertz: float


CONSTANT_CHANNELS = {
    1009: ConstantChannel(10, 1),
    **{51000 + loss: ConstantChannel(20, 1) for loss in range(5, 31, 5)},
    **{
        number: ConstantChannel(20, gigahertz)
        for number, gigahertz in enumerate([0.832, 2.4, 2.54, 3.6, 5.5, 5.9], 52001)
    },
}
TEST_SCENARIO = 52006  # no path loss, in V2X's band
TEST_TRAFFIC = 10090  # a batch file must name one, though we send our own packets
TEST_TRAFFIC_NODES = 10
RADIO_MAP = "radio-map.json"


def write_radio_map(kit: Path, nodes: Sequence[Node], rf_scenario: int) -> None:
    """Writes the map for `rf start -m`, without which Colosseum numbers the nodes by their SRNs."""
    entries: list[object] = [{"SRN": node.id, "RadioA": 1, "RadioB": 2} for node in nodes]
    if known := CONSTANT_CHANNELS.get(rf_scenario):  # a map must list the unused nodes too
        entries += ["None"] * (known.nodes - len(nodes))
    numbered = {f"Node {number}": entry for number, entry in enumerate(entries, 1)}
    (kit / RADIO_MAP).write_text(json.dumps(numbered, indent=2) + "\n")


def write_batch(
    kit: Path, job: Job, nodes: Sequence[Node], image: str, rf_scenario: int, traffic_scenario: int
) -> None:
    (kit / "config").mkdir()
    entries = []
    for number, node in enumerate(nodes, 1):
        settings = {"KIT": job.identity, "NODE_ID": node.id, "RF_NODE_ID": number}
        settings["RADIO_ADDRESS"] = node.address or ""
        lines = ["# Add lines of your own, as NAME=value, and radio.sh will have them."]
        lines += [f"{name}={shlex.quote(str(value))}" for name, value in settings.items()]
        (kit / "config" / job.config_name(node.id)).write_text("\n".join([*lines, ""]))
        entries.append(
            {
                "RFNode_ID": number,
                "ImageName": image,
                "ModemConfig": job.config_name(node.id),
                "isGateway": True,  # or it would have no wired network, and so no broker
                "TrafficNode_ID": number,
                "node_type": "competitor",
            }
        )
    batch = {
        "BatchName": job.name,
        "Duration": SET_UP_SECONDS + math.ceil(job.duration) + WIND_DOWN_SECONDS,
        "RFScenario": rf_scenario,
        "TrafficScenario": traffic_scenario,
        "NodeData": entries,
    }
    (kit / "batch").mkdir()
    (kit / "batch" / f"{job.name}.json").write_text(json.dumps(batch, indent=2) + "\n")
