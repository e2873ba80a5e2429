"""Tells whether a file of SUMO's was cut short. SUMO itself ignores a write that fails."""

import os
import tempfile
from pathlib import Path
from xml.parsers import expat

from colossumo_ros.traffic.sumo.networks import UNREADABLE, open_unpacked, root_element

_EDGE = 256  # bytes at either end, by which a file is judged
_PARQUET = b"PAR1"  # at both ends
_PROBE = 1 << 16  # bytes; more than SUMO writes at once


def is_whole(file: Path) -> bool:
    """Judges a file. Call it after SUMO has ended, and before any room is freed on the disk."""
    try:
        with open_unpacked(file) as stream:
            head = stream.read(_EDGE)
            # A packed file is read through to its end, and raises if that is missing.
            stream.seek(max(stream.seek(0, os.SEEK_END) - _EDGE, 0))
            tail = stream.read()
            if head.startswith(b"<"):
                if not tail.rstrip().endswith(f"</{root_element(file)}>".encode()):
                    stream.seek(0)
                    expat.ParserCreate().ParseFile(stream)  # an empty root has no closing tag
                return True
    except UNREADABLE:
        return False
    if head.startswith(_PARQUET) or file.suffix == ".parquet":
        return len(head) > len(_PARQUET) and tail.endswith(_PARQUET)
    # A table or a log has no mark at its end, so one on a full disk cannot be trusted.
    ends_well = not tail or tail.endswith(b"\n") or file.suffix not in (".csv", ".gz")
    return ends_well and has_room(file.parent)


def has_room(folder: Path) -> bool:
    """Tries to write in a folder, since a quota does not show in the free space."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE))
    except OSError:
        return False
    return True
