"""Where things lie on a node, and what a kit tells it."""

import json
import os
import shlex
from pathlib import Path

import msgspec
from msgspec import Struct

from colossumo_ros.core.errors import InputError
from colossumo_ros.system.whole_files import write_whole

# Colosseum's own places.
RADIO_API = Path("/root/radio_api")
RADIO_CONF = RADIO_API / "radio.conf"
LOGS = Path("/logs")
WIRED = "col0"

STATE = Path("/run/colossumo")  # it is in no snapshot of the image
# An exported RF scenario, and a batch job's Duration, have these before and after the drive.
SET_UP_SECONDS = 180  # for the radios to come up and SUMO to load
WIND_DOWN_SECONDS = 15  # for the last packets, and for a run that is a little behind its pace
KIT_VARIABLE = "COLOSSUMO_KIT"  # the folder of the kit that started this process
# Each kit has a password of its own, so that only its nodes can steer the run.
USERNAME, PASSWORD_FILE = "kit", "runtime/password"

# The control scripts and a node's supervisor tell each other these things through files.
START, STOP = STATE / "start", STATE / "stop"  # each exists once its script has been called
TOLD = STATE / "told"  # it exists once status.sh has given a stopped job's ending
ENDINGS = ("FINISHED", "ERROR")
_STATUS = STATE / "status.json"


class Job(Struct, frozen=True):
    """A kit's runtime/job.json. Paths start at the kit."""

    name: str
    identity: str  # a hash of the kit's contents
    duration: float  # simulated s
    bridge: int  # the node that runs SUMO and the broker
    nodes: list[int]
    agents: list[int]  # the nodes that take vehicles
    scenario: str
    working_folder: str
    python_path: list[str]
    applications: list[str]  # from the working folder
    controllers: list[str]
    outputs: list[str]  # files that the code writes, so each node's may differ in the next job
    run_flags: list[str]
    lead_in: int  # s from start.sh to the drive; 0 if the channel is constant, so any time will do

    def config_name(self, node: int) -> str:
        return f"{self.name}-node-{node}.conf"


class Kit:
    """A kit's folder and its job. By default it is the kit that this process was started from."""

    def __init__(self, folder: Path | None = None, job: Job | None = None) -> None:
        self.folder = folder or Path(os.environ[KIT_VARIABLE])
        self.job = job or msgspec.json.decode(
            (self.folder / "runtime/job.json").read_bytes(), type=Job
        )
        self.working_folder = self.folder / self.job.working_folder

    def command(self, program: str, *arguments: object) -> list[str]:
        """Returns the command for one of launch.sh's programs: python, sumo or broker."""
        return ["sh", str(self.folder / "runtime/launch.sh"), program, *map(str, arguments)]

    def broker_flags(self, host: str) -> list[str]:
        """Returns the flags with which a program reaches the bridge's broker."""
        password = str(self.folder / PASSWORD_FILE)
        return ["--broker", host, "--username", USERNAME, "--password-file", password]

    def radio_conf(self) -> dict[str, str]:
        """Reads this node's settings. Raises InputError if they are not for this kit."""
        try:
            words = shlex.split(RADIO_CONF.read_text(encoding="utf-8-sig"), comments=True)
        except FileNotFoundError:
            raise InputError(f"there is no {RADIO_CONF}; run: sh install.sh NODE_ID") from None
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {RADIO_CONF}: {error}") from None
        for word in words:
            name, equals, _ = word.partition("=")
            if not (name.isidentifier() and equals):
                raise InputError(f"{RADIO_CONF} has {word!r}, and each line must be NAME=value")
        settings = dict(word.split("=", 1) for word in words)
        if "KIT" not in settings:
            raise InputError(
                f"{RADIO_CONF} has no KIT line, so it is none of the kit's config files"
            )
        if settings["KIT"] != self.job.identity:
            raise InputError(
                f"{RADIO_CONF} is for kit {settings['KIT']}, and this image has kit "
                f"{self.job.identity}; take the image and the config files from one kit"
            )
        if settings.get("NODE_ID") not in [str(node) for node in self.job.nodes]:
            raise InputError(f"the NODE_ID in {RADIO_CONF} is not in the kit's nodes file")
        return settings


def write_status(status: str, info: str) -> None:
    write_whole(_STATUS, json.dumps({"STATUS": status, "INFO": info}))


def read_status() -> dict[str, str] | None:
    """Returns the status, or None before the first call of a control script."""
    return json.loads(_STATUS.read_text()) if _STATUS.exists() else None
