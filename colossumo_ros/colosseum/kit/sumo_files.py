"""The files that SUMO reads for a scenario, and the folders that it writes in."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.sumo.inputs import SumoInputs, file_names
from colossumo_ros.traffic.sumo.networks import UNREADABLE, open_unpacked
from colossumo_ros.traffic.sumo.options import is_input, split_flags
from colossumo_ros.traffic.sumo.outputs import named_outputs

# The elements that read another file, each with the attribute that names it.
_READERS = {
    "include": "href",
    "rerouter": "file",
    "variableSpeedSign": "file",
    "calibrator": "file",
}


def files_read(inputs: SumoInputs) -> list[Path]:
    """Lists SUMO's input files, and the files that those name in turn.

    Those that only the window reads count too: SUMO refuses a config that names a missing one.
    """
    named = [
        file for option in filter(is_input, inputs.options) for file in inputs.files_of(option)
    ]
    found = list(dict.fromkeys([*inputs.files, *filter(Path.is_file, named)]))
    networks = {inputs.source, *inputs.files_of("net-file"), inputs.config}
    seen = {file.resolve() for file in found}
    for file in found:  # the list grows, so files that included files name are found too
        for other in _named_in(file) if file not in networks else ():
            if other.is_file() and other.resolve() not in seen:
                seen.add(other.resolve())
                found.append(other)
    return found


def folders_written(inputs: SumoInputs) -> Iterator[Path]:
    """Yields the folders of SUMO's outputs. Raises InputError for an absolute one."""
    for output in named_outputs(inputs):
        if Path(output.name).is_absolute() and output.name != "/dev/null":
            raise InputError(
                f"SUMO is to write {output.name}, which a node would not keep; "
                "give it a relative name, and it will be among the results"
            )
        if not Path(output.name).is_absolute():
            yield output.path.parent


def portable_config(inputs: SumoInputs, moved: Callable[[Path], str]) -> bytes | None:
    """Returns the config with its inputs renamed by `moved`, or None if all are relative."""
    if not inputs.config:
        return None
    names = [
        n for option in filter(is_input, inputs.options) for n in inputs.names_in_config(option)
    ]
    if not any(Path(name).is_absolute() for name in names):
        return None
    root = ElementTree.Element("configuration")
    for option, value in inputs.options.items():
        if is_input(option):
            value = ",".join(quote(moved(file)) for file in inputs.files_of(option))
        ElementTree.SubElement(root, option, value=value)
    return bytes(ElementTree.tostring(root, encoding="utf-8"))


def portable_flags(items: list[object], moved: Callable[[Path], str]) -> list[str]:
    """Returns SUMO's flags with their input files renamed by `moved`."""
    flags = []
    for option, words in split_flags(items):
        if is_input(option):
            value = words[1] if words[1:] else words[0].partition("=")[2]
            words = [f"--{option}", ",".join(moved(Path(name)) for name in file_names(value))]
        flags += words
    return flags


def _named_in(file: Path) -> list[Path]:
    names = []
    # SUMO will say what is wrong with a file that cannot be read.
    with contextlib.suppress(*UNREADABLE), open_unpacked(file) as stream:
        for _, element in ElementTree.iterparse(stream):
            if name := element.get(_READERS.get(element.tag, "")):
                names.append(name)
            element.clear()
    for name in filter(os.path.isabs, names):
        raise InputError(f"{file} names {name}, which no node has; make it relative")
    return [file.parent / name for name in names]
