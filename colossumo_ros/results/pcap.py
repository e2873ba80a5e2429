"""Captures each standard message as it is handed to a radio, with its simulated time."""

import contextlib
import struct
from collections.abc import Callable, Iterable
from pathlib import Path

from colossumo_ros.core.exchange import Arrival
from colossumo_ros.core.packets import Packet
from colossumo_ros.its import geonetworking
from colossumo_ros.its.errors import BadFrame
from colossumo_ros.its.records import frame_of
from colossumo_ros.results.text import name_field
from colossumo_ros.system.whole_files import append_whole

_HEADER = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65_535, 1)  # version 2.4, of Ethernet


class Capture:
    """Writes packets.pcap, and stations.csv, which says which vehicle has which number."""

    def __init__(self, folder: Path, warn: Callable[[str, str], None]) -> None:
        self._warn = warn
        self._stations: dict[str, int] = {}
        self._empty = True
        # Unbuffered, so that Wireshark can follow it and a run that dies leaves whole frames.
        self._frames = (folder / "packets.pcap").open("wb", buffering=0)
        self._table = (folder / "stations.csv").open("wb", buffering=0)
        append_whole(self._frames, _HEADER)
        append_whole(self._table, b"vehicle,station\n")

    def enter(self, arrivals: Iterable[Arrival]) -> None:
        """Lists the station numbers of vehicles that have just arrived."""
        new = {arrival.vehicle: arrival.setup.station.id for arrival in arrivals}
        self._stations |= new
        append_whole(self._table, "".join(f"{name_field(n)},{new[n]}\n" for n in new).encode())

    def add(self, packets: Iterable[Packet]) -> None:
        parts = []
        for packet in packets:
            if frame := frame_of(packet):
                try:
                    data = geonetworking.to_ethernet(frame, self._stations.get(packet.sender, 0))
                except BadFrame as error:
                    self._warn(f"packets.pcap lacks a packet of {packet.sender}: {error}", "pcap")
                    continue
                time = divmod(round(max(packet.sent, 0) * 1e6), 10**6)
                parts += [struct.pack("<IIII", *time, len(data), len(data)), data]
        if parts:
            self._empty = False
            append_whole(self._frames, b"".join(parts))

    def close(self) -> None:
        with contextlib.closing(self._frames), contextlib.closing(self._table):
            if self._empty:
                text = "packets.pcap is empty: it holds only what applications send with self.its"
                self._warn(text, "empty pcap")
