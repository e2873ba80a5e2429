"""Writes a run's beacons, positions and CAMs as a labelled data set, in VeReMi NextGen's form."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
import numpy as np
from scipy.spatial import KDTree

from colossumo_ros.core.beliefs import CLAIM_TYPES
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.georeference import Georeference
from colossumo_ros.core.packets import DELIVERED, Packet
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.encoding.payloads import encode_json
from colossumo_ros.results.reading import RunResults, stream
from colossumo_ros.results.tables import Table, joined, select
from colossumo_ros.system.whole_files import drafting
from colossumo_ros.vehicle.claims import Claim, claim_of, opened

_SPACING = 0.5  # m between the points that stand for a lane
# The noise fields are read as confidence bounds. So many standard deviations hold 95% of errors.
_IN_A_PLANE, _ON_A_LINE = 2.45, 1.96
_MOTION = ("time", "x", "y", "speed", "acceleration", "yaw")


def export_veremi(results: RunResults, out: Path) -> tuple[int, int]:
    """Writes a JSON array for each receiver. Returns how many messages there are, and lies."""
    if "georeference" not in results.run:
        raise InputError(
            "this run did not keep what its packets said; make one that does with: "
            f"colossumo run {results.folder / 'run.json'} --set packet_log=content"
        )
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise InputError(f"{out} is not empty, and an export never overwrites another")
    out.parent.mkdir(parents=True, exist_ok=True)
    messages = lies = 0
    with drafting(out) as folder:
        folder.mkdir()
        for by_receiver in _Receptions(results).chunks():
            for receiver, rows in by_receiver.items():
                with (folder / f"{quote(receiver, safe='')}.json").open("ab") as file:
                    file.write(b",\n" if file.tell() else b"[\n")
                    file.write(b",\n".join(map(msgspec.json.encode, rows)))
                messages, lies = messages + len(rows), lies + sum(row["attacker"] for row in rows)
        if not messages:
            raise InputError("no application in this run received a beacon, a position or a CAM")
        for path in folder.iterdir():
            with path.open("ab") as file:
                file.write(b"\n]\n")
    return messages, lies


class _Receptions:
    def __init__(self, results: RunResults) -> None:
        run, lies = results.run, results.lies
        self._results = results
        self._clock = Clock(round(run["step"] * 1000), round(run["begin"] * 1000))
        self._place = msgspec.convert(run["georeference"], Georeference)
        self._v2x = msgspec.convert(run["scenario"]["v2x"], V2XSettings)
        self._lies = set(zip(lies["sent"].tolist(), lies["sender"], lies["type"], strict=True))
        self._tracks = _tracks(results)
        points = np.concatenate(
            [
                np.linspace((*a, half), (*b, half), math.ceil(math.dist(a, b) / _SPACING) + 1)
                for lane in results.road["lanes"]
                for half in [lane["width"] / 2]
                for a, b in pairwise(lane["shape"])
            ]
        )
        self._lanes, self._half_widths = KDTree(points[:, :2]), points[:, 2]

    def chunks(self) -> Iterator[dict[str, list[dict[str, Any]]]]:
        since = self._results.measured_from
        for chunk in stream(self._results, "packets"):
            wanted = np.isin(chunk["type"], CLAIM_TYPES) & (chunk["fate"] == DELIVERED)
            chunk = select(chunk, wanted & (chunk["sent"] > since))
            names = "sent", "sender", "type", "content", "receiver", "received"
            rows, said = defaultdict(list), {}
            for sent, sender, kind, content, receiver, received in zip(
                *(chunk[name].tolist() for name in names), strict=True
            ):
                if (packet := Packet(sender, kind, encode_json(content), sent)) not in said:
                    said[packet] = self._as_sent(packet)
                if said[packet] and (own := self._true(receiver, received)):
                    heard = {"rcvTime": round(received * 1e9), "receiver": self._state(own)}
                    rows[receiver].append(heard | said[packet])
            yield rows

    def _as_sent(self, packet: Packet) -> dict[str, Any]:
        """Returns the fields that all of a packet's receivers share, if it holds a claim."""
        if not (claim := claim_of(opened(packet, self._place), self._clock)):
            return {}
        if claim.yaw is None and (true := self._true(packet.sender, packet.sent)):
            claim = claim.but(yaw=true.yaw)
        distance, nearest = self._lanes.query((claim.x, claim.y))
        inside = round(float(self._half_widths[nearest] - distance), 3)
        key = packet.sent, packet.sender, packet.type
        return {
            "sendTime": round(claim.time * 1e9),
            "sender_id": packet.sender,
            "sender_alias": derive_seed(claim.station or 0, packet.sender) % 10**10,
            "messageID": derive_seed(0, repr(key)) % 2**53,
            "attacker": int(key in self._lies),
            "sender": self._state(claim) | {"distance_to_road_edge": inside},
        }

    def _true(self, name: str, time: float) -> Claim | None:
        """Returns a road user's latest sample, moved on to this time."""
        if (track := self._tracks.get(name)) is None:
            return None
        row = max(int(track[0].searchsorted(time + 1e-9)) - 1, 0)
        then, x, y, speed, acceleration, yaw = track[:, row].tolist()
        way = speed * (time - then)
        x, y = x + way * math.cos(yaw), y + way * math.sin(yaw)
        return Claim(time, x, y, speed, acceleration, acceleration, yaw)

    def _state(self, claim: Claim) -> dict[str, Any]:
        v2x, radius = self._v2x, _IN_A_PLANE * self._v2x.loc_noise
        return {
            "pos": f"{claim.x:.3f},{claim.y:.3f},0.0",
            "pos_noise": f"{radius:.3f},{radius:.3f},0.0",
            "spd": claim.speed,
            "spd_noise": _ON_A_LINE * v2x.velocity_noise,
            "acl": claim.acceleration,
            "acl_noise": 0.0,
            "hed": (90 - math.degrees(claim.yaw or 0.0)) % 360,
            "hed_noise": _ON_A_LINE * math.degrees(v2x.yaw_noise),
            "driversProfile": "NORMAL",
        }


def _tracks(results: RunResults) -> dict[str, Any]:
    """Returns each road user's samples, with a row for each of `_MOTION`."""
    people: Table = results.pedestrians | {
        "acceleration": np.zeros(len(results.pedestrians["time"]))
    }
    vehicles = joined(stream(results, "vehicles", ["vehicle", *_MOTION]))
    rows: defaultdict[str, list[Any]] = defaultdict(list)
    for table, ids in ((vehicles, "vehicle"), (people, "pedestrian")):
        samples = np.column_stack([table[name] for name in _MOTION])
        for name, sample in zip(table[ids], samples, strict=True):
            rows[name].append(sample)
    rows |= {name: [(0, x, y, 0, 0, 0)] for name, (x, y) in results.run["roadside"].items()}
    return {name: np.array(samples, float).T.copy() for name, samples in rows.items()}
