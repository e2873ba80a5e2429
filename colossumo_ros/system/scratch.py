"""A temporary folder that goes even if this process is killed."""

import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path

from colossumo_ros.system.interrupts import uninterrupted

# The shell's input ends when this process does, however it ends.
_SWEEPER = ["/bin/sh", "-c", 'read -r _; exec rm -rf -- "$0"']
DRAFT_SUFFIX = ".partial"


def draft_prefix(target: Path) -> str:
    return f"{target.name[:40]}."


class Scratch:
    """A new folder at `path`: in TMPDIR, or `beside` something that is being made, so on its disk.

    A shell waits with us, to remove the folder if we cannot.
    """

    def __init__(self, beside: Path | None = None) -> None:
        with uninterrupted:  # A Ctrl-C here would leave the shell with no owner.
            self._make(beside)

    def _make(self, beside: Path | None) -> None:
        token = os.urandom(6).hex()
        if beside:
            folder = beside.parent / f"{draft_prefix(beside)}{token}{DRAFT_SUFFIX}"
        else:
            folder = Path(tempfile.gettempdir(), f"colossumo-{token}")
        self.path = folder.absolute()
        # The shell starts first, so that there is no moment at which a kill would leave the folder.
        sweeper = subprocess.Popen(
            [*_SWEEPER, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            start_new_session=True,  # so that a signal to our whole group spares it
        )
        try:
            self.path.mkdir(0o700)
        except OSError:
            with sweeper:
                sweeper.kill()
            raise
        self.remove = weakref.finalize(self, _remove, self.path, sweeper, os.getpid())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def _remove(folder: Path, sweeper: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:
        return  # a fork must leave its parent's folder alone
    shutil.rmtree(folder, ignore_errors=True)
    with sweeper:
        sweeper.kill()  # a fork of ours may be holding its input open
