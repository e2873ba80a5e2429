"""Hashes of files, and of code."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def sha256_of(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**18):
            digest.update(block)
    return digest.hexdigest()


def sha256_of_code(files: Iterable[Path]) -> str:
    """Hashes source files without their line ends, which may differ on another machine."""
    lines = [line for file in files for line in file.read_bytes().splitlines()]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
