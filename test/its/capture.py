"""Reads a capture with tshark, and with no help from the product."""

import json
import shutil
import struct
import subprocess
from importlib.util import find_spec

import pytest

needs_pycrate = pytest.mark.skipif(not find_spec("pycrate_asn1dir"), reason="needs pycrate")


def dissect(file, *fields):
    """A dict of lists for each frame. It fails if tshark has any complaint."""
    if not shutil.which("tshark"):
        pytest.skip("needs tshark")
    fields = ["frame.time_epoch", "frame.protocols", "_ws.expert", "_ws.malformed", *fields]
    command = ["tshark", "-n", "-r", file, "-T", "json", *(f"-e{name}" for name in fields)]
    output = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    frames = [frame["_source"]["layers"] for frame in json.loads(output)]
    for frame in frames:
        assert frame["frame.protocols"] == ["eth:ethertype:gnw:btpb:its"], frame
        assert not frame.keys() & {"_ws.expert", "_ws.malformed"}, frame
    return frames


def frames_in(file):
    """Each frame's time and bytes."""
    data, at = file.read_bytes(), 24
    while at < len(data):
        seconds, microseconds, length, _ = struct.unpack_from("<IIII", data, at)
        yield seconds + microseconds / 1e6, data[at + 16 : at + 16 + length]
        at += 16 + length


def signed(packet):
    """A GeoNetworking packet in an IEEE 1609.2 envelope, with a made-up signature."""
    inner = packet[4:]
    length = bytes([len(inner)]) if len(inner) < 128 else b"\x82" + len(inner).to_bytes(2, "big")
    return b"\x12" + packet[1:4] + b"\x03\x81\x00\x40\x03\x80" + length + inner + b"\x55" * 86
