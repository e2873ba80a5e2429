"""Judges, by its format alone, whether each file that a command has left is whole."""

import csv
import json
import struct
import subprocess

import yaml
from scipy.io import loadmat

EARLIER = b"from an earlier time"
_ENDINGS = {
    ".html": b"</html>",
    ".pdf": b"%%EOF",
    ".png": b"IEND\xaeB`\x82",
    ".mcap": b"\x89MCAP0",
}


def assert_whole(folder):
    for file in folder.rglob("*"):
        assert not file.name.startswith(".") and "partial" not in file.name, file
        if file.is_file() and (content := file.read_bytes()) != EARLIER:
            assert _is_whole(file, content), f"{file} has {len(content)} bytes"


def _is_whole(file, content):
    if file.suffix in _ENDINGS:
        return content.rstrip().endswith(_ENDINGS[file.suffix])
    if file.suffix == ".json":
        return content.endswith(b"\n") and json.loads(content) is not None
    if file.suffix == ".yaml":
        return bool(yaml.safe_load(content))
    if file.suffix == ".csv":  # a table that grows may have been refused even its header
        rows = csv.reader(content.decode().splitlines(keepends=True))
        return content[-1:] in b"\n" and len(set(map(len, rows))) <= 1
    if file.suffix == ".pcap":
        end = 24 if content else 0
        while end + 16 <= len(content):
            end += 16 + struct.unpack_from("<I", content, end + 8)[0]
        return end == len(content)
    if file.suffix == ".mat":
        return "time" in loadmat(file)
    if file.suffix == ".mp4":
        command = ["ffmpeg", "-v", "error", "-i", f"file:{file}", "-f", "null", "-"]
        return not subprocess.run(command, capture_output=True, timeout=60).stderr
    assert file.suffix == ".log", f"no check for {file}"
    return content.endswith(b"\n")
