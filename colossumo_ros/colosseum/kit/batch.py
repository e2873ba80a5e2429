"""The batch file, and each node's radio.conf, in the forms that Colosseum's documentation gives."""

import json
import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from colossumo_ros.colosseum.job.layout import SET_UP_SECONDS, Job
from colossumo_ros.colosseum.relay.nodes import Node

TEST_SCENARIO = 1009  # Colosseum's "All Paths 0 dB"
TEST_SCENARIO_NODES = 10
TEST_TRAFFIC = 10090  # its traffic scenario; the key is mandatory, though we send our own packets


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
        "Duration": math.ceil(job.duration) + SET_UP_SECONDS,
        "RFScenario": rf_scenario,
        "TrafficScenario": traffic_scenario,
        "NodeData": entries,
    }
    (kit / "batch").mkdir()
    (kit / "batch" / f"{job.name}.json").write_text(json.dumps(batch, indent=2) + "\n")
