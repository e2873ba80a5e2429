"""Writes a file or a folder aside, and gives it its name only once it is whole.

A full disk, Ctrl-C or a kill therefore leaves what was there before, and never half of the new.
"""

import contextlib
import io
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

# It waits for a line, or for the pipe to close, as the kernel does when our process is killed.
_SWEEPER = """trap '' INT TERM HUP; read -r line; command -p rm -rf -- "$0" """
_LONGEST_SWEEP = 600.0  # s


def write_whole(file: Path, content: bytes | str) -> None:
    """Makes or replaces a file. Text is written as UTF-8, with its line ends as they are."""
    draft = _aside(file)
    with _blaming(file, draft):
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def append_whole(stream: io.FileIO, content: bytes) -> None:
    """Adds to an unbuffered file that grows during a run: all of `content`, or none of it."""
    size, done = stream.tell(), 0
    try:
        while done < len(content):  # a disk that fills takes a part, and refuses only the rest
            done += stream.write(content[done:])
    except OSError as error:
        stream.truncate(stream.seek(size))
        raise OSError(error.errno, error.strerror, str(stream.name)) from None


@contextlib.contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Yields a free path, for a file or a folder that becomes `target` if the block succeeds.

    The path is absolute and ends in the target's name. A folder can replace only an empty one.
    This is for work that takes a while: a small process removes the draft, even after `kill -9`.
    """
    target = target.absolute()
    scratch = _aside(target)
    command = ["/bin/sh", "-c", _SWEEPER, str(scratch)]
    sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        with _blaming(target, scratch):
            scratch.mkdir()
            yield scratch / target.name
            (scratch / target.name).replace(target)
    finally:
        sweeper.communicate(b"\n", _LONGEST_SWEEP)


def _aside(target: Path) -> Path:
    """Returns a name beside the target, so on its disk, that no other writer will choose."""
    return target.with_name(f"{target.name[:40]}.{os.urandom(4).hex()}.partial")


@contextlib.contextmanager
def _blaming(target: Path, draft: Path) -> Iterator[None]:
    """Makes an error name the target where it would name the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        names = [str(name) for name in (error.filename, error.filename2) if name]
        if error.errno and (not names or any(name.startswith(str(draft)) for name in names)):
            raise OSError(error.errno, error.strerror, str(target)) from None
        raise
