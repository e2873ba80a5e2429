"""Hashes of files, and of code."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path


def sha256_of(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**18):
            digest.update(block)
    return digest.hexdigest()


def current_hash(file: Path) -> str:
    """Returns a file's SHA-256, or nothing if there is no such file to read."""
    try:
        status = file.stat()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _hash_once(file, *state) if file.is_file() else ""
    except OSError:
        return ""


@lru_cache(maxsize=10_000)
def _hash_once(file: Path, *_state: int) -> str:
    """Hashes each state of a file once, since a model's weights are slow to read."""
    return sha256_of(file)


def sha256_of_code(files: Iterable[Path]) -> str:
    """Hashes source files without their line ends, which may differ on another machine."""
    lines = [line for file in files for line in file.read_bytes().splitlines()]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
