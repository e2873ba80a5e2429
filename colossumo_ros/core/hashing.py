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
    """Line ends do not count, since a copy on another machine may have others."""
    lines = [line for file in files for line in file.read_bytes().splitlines()]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
