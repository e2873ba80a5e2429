"""The files that SUMO reads for a scenario, and the folders that it writes in."""

from collections.abc import Iterator
from os.path import relpath
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.sumo.inputs import SumoInputs, elements_in, file_names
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
        if file in networks:
            continue
        for other in _named_in(file):
            if other.is_file() and other.resolve() not in seen:
                seen.add(other.resolve())
                found.append(other)
    return found


def folders_written(inputs: SumoInputs) -> Iterator[Path]:
    """Yields the folders of SUMO's outputs. Raises InputError for an absolute one."""
    for output in named_outputs(inputs):
        if not Path(output.name).is_absolute():
            yield output.path.parent
        elif output.name != "/dev/null":
            raise InputError(
                f"SUMO is to write {output.name}, which a node would not keep; "
                "give it a relative name, and it will be among the results"
            )


def portable_config(inputs: SumoInputs) -> bytes | None:
    """Returns the config with its inputs' names made relative, or None if they all are."""
    if not inputs.config:
        return None
    names = [
        n for option in filter(is_input, inputs.options) for n in inputs.names_in_config(option)
    ]
    if not any(Path(name).is_absolute() for name in names):
        return None
    root, folder = ElementTree.Element("configuration"), inputs.config.parent
    for option, value in inputs.options.items():
        if is_input(option):
            value = ",".join(quote(relpath(file, folder)) for file in inputs.files_of(option))
        ElementTree.SubElement(root, option, value=value)
    return bytes(ElementTree.tostring(root, encoding="utf-8"))


def portable_flags(items: list[object]) -> list[str]:
    """Returns SUMO's flags with their input files named from the working folder."""
    flags = []
    for option, words in split_flags(items):
        if is_input(option):
            value = words[1] if words[1:] else words[0].partition("=")[2]
            words = [f"--{option}", ",".join(map(relpath, file_names(value)))]
        flags += words
    return flags


def _named_in(file: Path) -> Iterator[Path]:
    for owner, element in elements_in([file]):
        if name := element.get(_READERS.get(element.tag, "")):
            if Path(name).is_absolute():
                raise InputError(f"{owner} names {name}, which no node has; make it relative")
            yield owner.parent / name
