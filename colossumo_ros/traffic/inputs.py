"""Turns the scenario's `sumo` section into files that SUMO can load."""

import hashlib
import os
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.plugins import bundled_folder
from colossumo_ros.traffic.settings import SumoSettings

SHIPPED = "sumo://"  # a file in SUMO's own installation
BUNDLED = "bundled://"  # a file beside our scenarios
_CONVERT_SECONDS = 1800
_VIEW_IN_3D = "osg-view"
_SYNONYMS = {
    "n": "net-file",
    "net": "net-file",
    "r": "route-files",
    "routes": "route-files",
    "a": "additional-files",
    "additional": "additional-files",
}


def sumo_home() -> Path:
    """The pinned SUMO's folder. A user's SUMO_HOME may be another version, so it is not asked."""
    spec = find_spec("sumo")
    if spec is None or spec.origin is None:
        raise InputError("SUMO is not installed; run: pip install eclipse-sumo==1.28.0")
    return Path(spec.origin).parent


def sumo_environment() -> dict[str, str]:
    home = sumo_home()
    projections = str(home / "data/proj")
    return dict(os.environ, SUMO_HOME=str(home), PROJ_DATA=projections, PROJ_LIB=projections)


def existing(name: str) -> Path:
    path = Path(name)
    if name.startswith(SHIPPED):
        path = sumo_home() / name.removeprefix(SHIPPED)
    elif name.startswith(BUNDLED):
        path = bundled_folder("scenarios") / name.removeprefix(BUNDLED)
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    return path


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class SumoInputs:
    """The config, its options, and the network, downloaded and converted if need be."""

    def __init__(self, settings: SumoSettings) -> None:
        self.config = existing(settings.config) if settings.config else None
        self.options = _read_options(self.config) if self.config else {}
        self._source = _fetch(settings.network, settings.sha256) if settings.network else None
        self.network = self._source
        if self._source and self._source.name.removesuffix(".gz").endswith((".osm", ".osm.xml")):
            self.network = _convert(self._source)

    def files_of(self, option: str) -> list[Path]:
        """The files that the config names for an option."""
        names = [name.strip() for name in self.options.get(option, "").split(",")]
        folder = self.config.parent if self.config else Path()
        return [folder / os.path.expandvars(name) for name in names if name]

    def loadable_config(self, scratch: Path) -> Path | None:
        """The config or, if it asks for the 3D view that SUMO's wheels lack, a copy without it."""
        if _VIEW_IN_3D not in self.options:
            return self.config
        root = ElementTree.Element("configuration")
        for name, value in self.options.items():
            if name.endswith(("file", "files", "output", "log")) and not name.startswith("no-"):
                value = ",".join(map(str, self.files_of(name)))
            if name != _VIEW_IN_3D:
                ElementTree.SubElement(root, name, value=value)
        ElementTree.ElementTree(root).write(scratch / "flat.sumocfg", encoding="utf-8")
        return scratch / "flat.sumocfg"

    @property
    def network_file(self) -> Path:
        return self.network or self.files_of("net-file")[0]

    @property
    def files(self) -> list[Path]:
        """The user's files that a run depends on."""
        files = [self.config, self._source, *self.files_of("route-files")]
        files += self.files_of("additional-files") + self.files_of("net-file") * (not self._source)
        return [file for file in files if file and file.is_file()]


def _read_options(config: Path) -> dict[str, str]:
    try:
        elements = list(ElementTree.parse(config).iter())
    except ElementTree.ParseError as error:
        raise InputError(
            f"{config} is not a SUMO config, because its XML is broken: {error}"
        ) from None
    values = {
        _SYNONYMS.get(item.tag, item.tag): item.get("value", item.get("v")) for item in elements
    }
    return {name: value for name, value in values.items() if value is not None}


def _cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "colossumo")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _fetch(network: str, sha256: str | None) -> Path:
    if not network.startswith(("http://", "https://")):
        return existing(network)
    if not sha256:
        raise InputError("sumo.network is a URL, so sumo.sha256 must give the file's hash")
    import pooch

    try:
        downloader = pooch.HTTPDownloader(timeout=30)
        return Path(
            pooch.retrieve(network, f"sha256:{sha256}", path=_cache(), downloader=downloader)
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {network}: {error}\nWith a copy, use --set sumo.network=FILE"
        ) from None


def _convert(osm: Path) -> Path:
    from importlib.metadata import version

    network = _cache() / f"{sha256_of(osm)[:32]}-{version('eclipse-sumo')}.net.xml"
    if network.exists():
        return network
    # Built aside and then renamed, so that a second run never reads half a network.
    with tempfile.TemporaryDirectory(dir=network.parent) as scratch:
        command: list[str | Path] = [
            sumo_home() / "bin/netconvert",
            "--osm-files",
            osm,
            "--no-warnings",
            "-o",
            "net.xml",
        ]
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                env=sumo_environment(),
                capture_output=True,
                text=True,
                timeout=_CONVERT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{osm} took too long to convert; cut out a smaller area") from None
        if done.returncode:
            raise InputError(f"netconvert cannot read {osm}: {sumo_errors(done.stderr)}")
        Path(scratch, "net.xml").replace(network)
    return network


def sumo_errors(output: str) -> str:
    """The errors in a SUMO program's output, on one line."""
    errors = output[max(output.find("Error: "), 0) :].replace("Quitting (on error).", "")
    return " ".join(errors.replace("Error: ", "").split())[:1000]
