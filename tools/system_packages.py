"""Finds the system packages that are missing, and installs them where it has the right to."""

import ctypes
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

# Debian's package for each library that SUMO's wheels load, even with no window.
_LIBRARIES = {
    "libgl1": "libGL.so.1",
    "libx11-6": "libX11.so.6",
    "libxext6": "libXext.so.6",
    "libxrender1": "libXrender.so.1",
    "libexpat1": "libexpat.so.1",
    "libatomic1": "libatomic.so.1",
}
# From here on, each Debian package has a program that shows whether it is installed.
COMPILERS = {"gcc": "gcc", "g++": "g++", "make": "make"}
BROKER = {"mosquitto": "mosquitto"}
VIDEO = {"ffmpeg": "ffmpeg"}
TSHARK = {"tshark": "tshark"}
TEST_PROGRAMS = {
    **BROKER,
    **VIDEO,
    "iproute2": "ip",
    "openssl": "openssl",
    "xvfb": "Xvfb",
}
_BROWSER = {
    "chromium": "chromium",
    "chromium-sandbox": "chromium",  # for a user who may not make namespaces, as in a container
    "chromium-driver": "chromedriver",
}


class SetupError(Exception):
    """Set-up cannot go on; the message says what to do."""


def missing(programs: dict[str, str], building: bool) -> list[str]:
    """Lists the Debian packages that SUMO and `programs` need, and that are not installed."""
    if sys.platform != "linux":
        return []
    path = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
    names = [package for package, name in programs.items() if not shutil.which(name, path=path)]
    names += [package for package, name in _LIBRARIES.items() if not _loads(name)]
    python = f"python{sysconfig.get_python_version()}"
    if not find_spec("ensurepip"):
        names.append(f"{python}-venv")
    if building and not Path(sysconfig.get_path("include"), "Python.h").exists():
        names.append(f"{python}-dev")
    return names


def missing_browser() -> list[str]:
    """Lists the browser's missing packages, but only on Debian.

    Ubuntu's Chromium is a snap, which cannot read the tests' folders.
    """
    if sys.platform != "linux" or platform.freedesktop_os_release().get("ID") != "debian":
        return []
    return [package for package, name in _BROWSER.items() if not shutil.which(name)]


def install(names: list[str]) -> None:
    root = os.geteuid() == 0
    command = ["apt-get", "install", "-y", "--no-install-recommends", *names]
    steps = [["apt-get", "update"], command]
    try:
        for step in steps:
            subprocess.run(
                step if root else ["sudo", "-n", *step],
                env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"},
                stdin=subprocess.DEVNULL,  # a question would wait unseen
                capture_output=True,
                timeout=1800,
                check=True,
            )
    except (OSError, subprocess.SubprocessError):
        if not shutil.which("apt-get"):
            raise SetupError(
                f"install what your system has for these Debian packages: {' '.join(names)}"
            ) from None
        line = " && ".join(" ".join(step if root else ["sudo", *step]) for step in steps)
        raise SetupError(f"could not install them. Paste this, then try again:\n{line}") from None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
