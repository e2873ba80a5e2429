"""Gathers the programs and libraries that a node with no network lacks."""

import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.colosseum.rehearsal.mosquitto import find_mosquitto
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.its import uper
from colossumo_ros.system.cache import cache_folder
from colossumo_ros.system.hashing import sha256_of
from colossumo_ros.system.processes import children, start_child
from colossumo_ros.system.whole_files import drafting
from colossumo_ros.traffic.sumo.installation import sumo_home

PYTHON = (3, 10)  # Ubuntu 22.04's
_LOCK = Path(__file__).with_name("libraries.txt")
# The oldest first, so that an agent also runs on the older images.
_PLATFORMS = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 36))]
_PIP_SECONDS = 3600
_GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|pthread|rt|resolv|util)\.so\.\d+")
_NOT_SOURCE = shutil.ignore_patterns("__pycache__")


def locked_libraries(say: Callable[[str], None]) -> Path:
    """Returns a folder with the libraries of libraries.txt, built for the nodes' Python.

    They are downloaded once, and kept in the cache.
    """
    locked = cache_folder() / f"kit-{sha256_of(_LOCK)[:16]}"
    if not locked.is_dir():
        say("downloading the nodes' libraries, which later kits will take from the cache")
        try:
            with drafting(locked) as site:
                _pip(site, "--no-deps", "--require-hashes", "-r", str(_LOCK))
                _keep_etsi_alone(site / "pycrate_asn1dir")
        except OSError:
            if not locked.is_dir():  # or else another kit was quicker
                raise
    return locked


def add_python_libraries(site: Path, more: Sequence[str], say: Callable[[str], None]) -> None:
    """Fills `site` with the locked libraries, the user's `more`, and this package."""
    shutil.copytree(locked_libraries(say), site)
    if more:
        pins = site.with_name("pins.txt")
        pins.write_text("\n".join(re.findall(r"(?m)^\S+==\S+", _LOCK.read_text())))
        _pip(site, "-c", str(pins), "--", *more)
        pins.unlink()
    package = site / "colossumo_ros"
    shutil.copytree(Path(__file__).resolve().parents[2], package, ignore=_NOT_SOURCE)
    for name in ("applications", "scenarios"):
        shutil.copytree(
            bundled_folder(name), package / name, ignore=_NOT_SOURCE, dirs_exist_ok=True
        )
    _add_sumo_home(site)


def add_system_libraries(system: Path) -> bool:
    """Copies this machine's mosquitto, and the libraries that it and SUMO load.

    Returns False, and copies nothing, if a node could not run them.
    """
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) != ("linux", "x86_64", "glibc"):
        return False
    if not (mosquitto := find_mosquitto()):
        raise InputError("a kit carries mosquitto, so install it: sudo apt-get install mosquitto")
    libsumo = importlib.util.find_spec("libsumo")
    assert libsumo and libsumo.origin
    folder = Path(libsumo.origin).resolve().parent
    wheels_own = folder.with_name("libsumo.libs")
    for_sumo = _needed_by(next(folder.glob("_libsumo*.so")))
    files = {
        "broker": [Path(mosquitto), *_needed_by(Path(mosquitto))],
        "sumo": [file for file in for_sumo if file.resolve().parent != wheels_own],
    }
    libc = next(file for file in files["broker"] if file.name == "libc.so.6")
    files["glibc"] = list(libc.parent.glob("libutil.so.1"))  # Python's, which must match the rest
    for name, group in files.items():
        for file in group:
            target = system / ("glibc" if _GLIBC.fullmatch(file.name) else name)
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / file.name)
    (system / "glibc/version").write_text(f"{os.confstr('CS_GNU_LIBC_VERSION')}\n")
    return True


def _keep_etsi_alone(standards: Path) -> None:
    """Removes pycrate's other standards, mostly of mobile networks, which are over 100 MB."""
    for file in standards.glob("*.*"):
        if file.stem not in ("__init__", *uper.MODULES):
            file.unlink()


def _add_sumo_home(site: Path) -> None:
    """Adds SUMO's package without its programs: 400 MB that a run with no window never starts."""
    (site / "sumo").mkdir()
    shutil.copy(sumo_home() / "__init__.py", site / "sumo")
    (site / "sumo/data").symlink_to("../sumo_data/data")
    sumo = importlib.metadata.distribution("eclipse-sumo")
    record = site / f"eclipse_sumo-{sumo.version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(sumo.read_text("METADATA") or "", encoding="utf-8")


def _needed_by(program: Path) -> list[Path]:
    listed = subprocess.run(
        ["ldd", program], capture_output=True, text=True, timeout=60, check=True
    )
    return [Path(name) for name in re.findall(r"(?m)(?:=> |^\s)(/.*) \(0x", listed.stdout)]


def _pip(target: Path, *arguments: str) -> None:
    """Installs into a draft. pip works beside the target, so its own files go with the draft."""
    command = [sys.executable, "-m", "pip", "install", "--target", str(target), "--no-compile"]
    command += ["--python-version", "{}.{}".format(*PYTHON), "--only-binary", ":all:"]
    command += [f"--platform={name}" for name in _PLATFORMS]
    command += ["--disable-pip-version-check", *arguments]
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch, children() as started:
        settings = os.environ | {"TMPDIR": scratch}
        pip = start_child(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=settings)
        started.append(pip)
        try:
            said = pip.communicate(timeout=_PIP_SECONDS)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise RunError("pip took too long to fetch the nodes' libraries") from None
    if pip.returncode:
        errors = said[max(said.find("ERROR"), 0) :].strip()[-1000:]
        raise RunError(f"pip could not fetch the nodes' libraries:\n{errors}")
