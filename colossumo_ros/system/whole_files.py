"""Writes a file or a folder aside, and gives it its name only once it is whole.

A full disk, Ctrl-C or a kill therefore leaves what was there before, and never half of the new.
"""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from colossumo_ros.system.scratch import DRAFT_SUFFIX, Scratch, draft_prefix


def write_whole(file: Path, content: bytes | str) -> None:
    """Makes or replaces a file. Text is written as UTF-8, with its line ends as they are."""
    draft = file.with_name(f"{draft_prefix(file)}{os.urandom(4).hex()}{DRAFT_SUFFIX}")
    with _blaming(file):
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
    with _blaming(target), Scratch(target) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


@contextlib.contextmanager
def _blaming(target: Path) -> Iterator[None]:
    """Makes an error name the target where it would name the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        draft = target.with_name(draft_prefix(target))
        names = [str(name) for name in (error.filename, error.filename2) if name]
        if error.errno and (not names or any(name.startswith(str(draft)) for name in names)):
            raise OSError(error.errno, error.strerror, str(target)) from None
        raise
