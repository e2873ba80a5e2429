"""Turns `sumo.network` into a file that SUMO can load, downloading and converting it if need be."""

import bz2
import contextlib
import gzip
import io
import re
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from colossumo_ros.core.errors import InputError
from colossumo_ros.system.cache import cached
from colossumo_ros.system.hashing import sha256_of
from colossumo_ros.system.scratch import Scratch
from colossumo_ros.traffic.sumo.installation import (
    existing,
    sumo_environment,
    sumo_errors,
    sumo_home,
)
from colossumo_ros.traffic.sumo.osm import Map, ban_trucks, prepared

_CONVERT_SECONDS = 1800
# For a file's root element, the flag with which netconvert reads it.
_IMPORTS = {"osm": "--osm-files", "OpenDRIVE": "--opendrive-files"}
_CONVERSION = 3  # Raise it when the conversion changes, so that the cache serves no older network.
_POINT_WITH_Z = re.compile(rb"""shape=.[^"']*,[^"', ]*,""")
UNREADABLE = (OSError, EOFError, ValueError, zlib.error, ElementTree.ParseError, expat.ExpatError)


def open_unpacked(file: Path) -> io.BufferedIOBase:
    if file.suffix == ".bz2":
        return bz2.open(file)
    return gzip.open(file) if file.suffix == ".gz" else file.open("rb")


def fetch(network: str, sha256: str | None) -> Path:
    if not network.startswith(("http://", "https://")):
        return existing(network)
    if not sha256:
        raise InputError("sumo.network is a URL, so sumo.sha256 must give the file's hash")
    import pooch

    try:
        downloader = pooch.HTTPDownloader(timeout=30)
        file = cached(pooch.utils.unique_file_name(network))
        return Path(
            pooch.retrieve(
                network, f"sha256:{sha256}", file.name, file.parent, downloader=downloader
            )
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {network}: {error}\nWith a copy, use --set sumo.network=FILE"
        ) from None


def loadable_network(source: Path) -> Path:
    """Returns the file itself if SUMO reads it, or else a converted copy in the cache."""
    if source.suffix in (".pbf", ".o5m"):
        raise InputError(
            f"{source} is OpenStreetMap data in a binary form, which SUMO cannot read; "
            f"convert it with osmium-tool: osmium cat '{source.name}' -o map.osm"
        )
    root = root_element(source)
    if root not in _IMPORTS and source.suffix != ".bz2":
        return source
    from importlib.metadata import version

    made_by = f"sumo{version('eclipse-sumo')}-{_CONVERSION}"
    network = cached(f"{sha256_of(source)[:32]}-{made_by}.net.xml")
    if not network.exists():
        # Built aside and then renamed, so that a second run never reads half a network.
        with Scratch(network) as scratch:
            _convert(source, root, scratch).replace(network)
    return network


def root_element(file: Path) -> str:
    """Returns the root's tag, which is empty if the file is not XML. SUMO will then say why."""
    with contextlib.suppress(*UNREADABLE), open_unpacked(file) as stream:
        _, root = next(ElementTree.iterparse(stream, ["start"]))
        return str(root.tag).rpartition("}")[2]
    return ""


def has_heights(network: Path) -> bool:
    """Says whether any point of a network has a z, which SUMO cannot be asked."""
    with contextlib.suppress(*UNREADABLE), open_unpacked(network) as stream:
        return any(map(_POINT_WITH_Z.search, stream))
    return False


def _convert(source: Path, root: str, scratch: Path) -> Path:
    try:
        with open_unpacked(source) as stream:
            content = stream.read()
        found = prepared(content) if root == "osm" else Map(content)
    except UNREADABLE as error:
        raise InputError(f"cannot read {source}: {error}") from None
    (scratch / "map.xml").write_bytes(found.content)
    if root not in _IMPORTS:
        return scratch / "map.xml"
    flags = [*found.flags, _IMPORTS[root], "map.xml", "--no-warnings", "-o", "net.xml"]
    try:
        done = subprocess.run(
            [str(sumo_home() / "bin/netconvert"), *flags],
            cwd=scratch,
            env=sumo_environment(),
            capture_output=True,
            text=True,
            timeout=_CONVERT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{source} took too long to convert; cut out a smaller area") from None
    if done.returncode:
        why = sumo_errors(done.stderr) or f"it ended with status {done.returncode}"
        raise InputError(f"netconvert cannot read {source}: {why}")
    if found.closed_to_trucks:
        ban_trucks(scratch / "net.xml", found.closed_to_trucks)
    return scratch / "net.xml"
