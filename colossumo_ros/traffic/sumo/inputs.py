"""Turns the scenario's `sumo` section into files that SUMO can load."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo.installation import existing
from colossumo_ros.traffic.sumo.networks import UNREADABLE, fetch, loadable_network, open_unpacked
from colossumo_ros.traffic.sumo.options import (
    is_input,
    is_output,
    read_config,
    read_flags,
    seconds_in,
)

_VIEW_IN_3D = "osg-view"
_FOR_THE_WINDOW = {"gui-settings-file", "edgedata-files", "alternative-net-file", "selection-file"}
# SUMO splits a path at a comma, and reads % as the start of an escape.
_MISREAD = re.compile("[,%]")


class SumoInputs:
    """Holds the config and its `options`, the `flags` of `sumo.options`, and the network."""

    def __init__(self, settings: SumoSettings) -> None:
        self.config = existing(settings.config) if settings.config else None
        self.options = read_config(self.config) if self.config else {}
        self.flags = read_flags(settings.options)
        self.source = fetch(settings.network, settings.sha256) if settings.network else None
        self.network = loadable_network(self.source) if self.source else None

    def names_in_config(self, option: str) -> list[str]:
        """Returns an option's file names, without the escapes, such as %20, that SUMO saves."""
        return [unquote(name) for name in file_names(self.options.get(option, ""))]

    def files_of(self, option: str) -> list[Path]:
        """Returns the files that the config names for an option."""
        folder = self.config.parent if self.config else Path()
        return [folder / name for name in self.names_in_config(option)]

    def loadable_config(self, scratch: Path) -> Path | None:
        """Returns the config, or a copy without the 3D view, which SUMO's wheels lack."""
        if not self.config:
            return None
        folder = _plain_folder(self.config.parent, scratch)
        if _VIEW_IN_3D not in self.options:
            return folder / self.config.name
        root = ElementTree.Element("configuration")
        for name, value in self.options.items():
            if is_input(name) or is_output(name):
                value = ",".join(quote(str(folder / file)) for file in self.names_in_config(name))
            if name != _VIEW_IN_3D:
                ElementTree.SubElement(root, name, value=value)
        ElementTree.ElementTree(root).write(scratch / "flat.sumocfg", encoding="utf-8")
        return scratch / "flat.sumocfg"

    @property
    def additional_files(self) -> list[Path]:
        """The additional files. As in SUMO, those of a flag take the place of the config's."""
        if "additional-files" in self.flags:
            return [Path(name).absolute() for name in file_names(self.flags["additional-files"])]
        return self.files_of("additional-files")

    @cached_property
    def configs_step(self) -> float | None:
        """The seconds in a step that the config asks for. SUMO's default is 1."""
        with contextlib.suppress(ValueError):
            return seconds_in(self.options.get("step-length", "1")) if self.config else None
        return None

    @property
    def network_file(self) -> Path:
        if "net-file" in self.flags:
            return Path(file_names(self.flags["net-file"])[0]).absolute()
        return self.network or self.files_of("net-file")[0]

    @property
    def files(self) -> list[Path]:
        """The user's files that a run depends on."""
        files = [self.config, self.source]
        unused = _FOR_THE_WINDOW | ({"net-file"} if self.source else set())
        for option in self.options:
            if is_input(option) and option not in unused:
                files += self.files_of(option)
        for option in filter(is_input, self.flags):
            files += map(Path, file_names(self.flags[option]))
        return [file for file in files if file and file.is_file()]


def file_names(value: str) -> list[str]:
    """Splits an option's value into names, and fills in ~ and ${VARIABLE} as SUMO does."""
    names = [os.path.expandvars(name.strip()) for name in value.split(",")]
    return [str(Path.home()) + name[1:] if name[:2] == "~/" else name for name in names if name]


def elements_in(
    files: Iterable[Path], within: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, ElementTree.Element]]:
    """Yields each element as it closes, with its file. Included files are read in their place."""
    for file in files:
        if file.resolve() in within:
            continue
        # SUMO will say what is wrong with a file that cannot be read.
        with contextlib.suppress(*UNREADABLE), open_unpacked(file) as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag == "include":
                    included = file.parent / element.get("href", "")
                    yield from elements_in([included], (*within, file.resolve()))
                yield file, element
                element.clear()


def plain_path(file: Path, scratch: Path) -> Path:
    """Returns a path that SUMO's command line can take, through a link in `scratch` if need be."""
    if "," in file.name:
        return _link(file, scratch)
    return _plain_folder(file.parent, scratch) / file.name


def _plain_folder(folder: Path, scratch: Path) -> Path:
    return _link(folder, scratch) if _MISREAD.search(str(folder)) else folder


def _link(target: Path, scratch: Path) -> Path:
    link = Path(tempfile.mkdtemp(dir=scratch), _MISREAD.sub("_", target.name))
    link.symlink_to(target.absolute())
    return link
