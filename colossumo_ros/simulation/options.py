"""How a scenario is run. Only `applications` changes its results."""

from collections.abc import Callable
from pathlib import Path

import msgspec

Warn = Callable[[str, str], None]  # takes the text, and a topic that is warned of only once


class Options(msgspec.Struct, frozen=True):
    name: str = "run"
    out: Path | None = None  # None: a new folder under results/
    pace: float = 0.0
    gui: bool = False
    on_warning: Callable[[str], None] = print
    # Where relative paths start. A user's code may change the working folder as it is imported.
    home: Path = msgspec.field(default_factory=Path.cwd)
    recorded: bool = True  # False: there is no folder, only the summary
    pcap: bool = False
    # Vehicles and stations that have a radio and run these applications, whatever their share.
    applications: dict[str, str] = {}
