"""Reads SUMO's options from a config and from `sumo.options`, and knows which ones name files."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from colossumo_ros.core.errors import naming

TRUE = ("true", "t", "yes", "on", "1", "x")  # the ways in which SUMO lets it be spelt
_SYNONYMS = {
    synonym: name
    for name, synonyms in {
        "net-file": "n net",
        "route-files": "r routes",
        "additional-files": "a additional",
        "weight-files": "w weights",
        "gui-settings-file": "g",
        "log": "l log-file",
        "netstate-output": "ndump netstate netstate-dump",
        "person-fcd-output": "person-fcd",
        "summary-output": "summary",
        "tripinfo-output": "tripinfo",
        "personinfo-output": "personinfo",
        "vehroute-output": "vehroutes",
        "personroute-output": "personroutes",
    }.items()
    for synonym in synonyms.split()
}
_WRITES = re.compile(
    r".*[-.]output|(message-|error-)?log|save-state\.(files|prefix)|device\.(ssm|toc)\.file"
    r"|pedestrian\.jupedsim\.(wkt|py)"
)
_READS = re.compile(r".*[-.]files?|load-state|astar\..*-distances")
_FLAG = re.compile(r"--?([A-Za-z][^=]*)")


def is_output(option: str) -> bool:
    return bool(_WRITES.fullmatch(option))


def is_input(option: str) -> bool:
    return bool(_READS.fullmatch(option)) and not is_output(option)


def seconds_in(text: str) -> float:
    """Reads seconds, or days, hours, minutes and seconds with colons between."""
    parts = zip(reversed(text.split(":")), (1, 60, 3600, 86_400), strict=False)
    return sum(float(part) * unit for part, unit in parts)


def read_config(config: Path) -> dict[str, str]:
    with naming(
        f"{config} is not a SUMO config, because its XML is broken", ElementTree.ParseError
    ):
        elements = list(ElementTree.parse(config).iter())
    values = {
        _SYNONYMS.get(item.tag, item.tag): item.get("value", item.get("v")) for item in elements
    }
    return {name: value for name, value in values.items() if value is not None}


def split_flags(items: Iterable[object]) -> list[tuple[str, list[str]]]:
    """Returns each option's full name, with its words on the command line."""
    flags: list[tuple[str, list[str]]] = []
    for item in items:
        word = str(item).lower() if isinstance(item, bool) else str(item)
        if flag := _FLAG.match(word):
            flags.append((_SYNONYMS.get(flag[1], flag[1]), []))
        elif not flags:
            flags.append(("", []))  # SUMO will say that the word belongs to no option
        flags[-1][1].append(word)
    return flags


def read_flags(items: Iterable[object]) -> dict[str, str]:
    """Returns each option's value, which is empty for a flag that stands alone."""
    return {
        name: words[1] if words[1:] else words[0].partition("=")[2]
        for name, words in split_flags(items)
    }
