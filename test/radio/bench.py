"""A few radios at packet level with no SUMO, whose packets are handed over at chosen times."""

from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import ANY_TYPE, Listen, Packet
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.levels import build_medium
from colossumo_ros.radio.surroundings import Surroundings


class Send(NamedTuple):
    sender: str
    at: int = 1000  # µs into the step
    size: int = 190
    priority: str = "best_effort"
    type: str = "x"
    controls: dict | None = None  # further fields of the packet


class Frame(NamedTuple):
    sender: str
    born: int  # µs, as are the next two
    start: int
    end: int
    subchannel: int
    dropped: bool
    slots: list  # of time, for each copy on a sidelink


class Bench:
    """Steps are 0.1 s. `places` are x, or x + yj, in metres. By default there is no shadowing."""

    def __init__(self, places, listeners=None, around=None, seed=1, interval=0.1, **v2x):
        v2x = {"model": "80211p", "level": "packet", "shadowing": 0} | v2x
        setup = Setup(Clock(100), seed, msgspec.convert(v2x, V2XSettings))
        self.places, self.step, self.frames = dict(places), 0, []
        self.links = []
        self.fates = defaultdict(list)  # by sender and receiver
        self.medium = build_medium(
            setup,
            {"beacon_interval": interval},
            lambda names: [(self.places[name].real, self.places[name].imag) for name in names],
            around or Surroundings(),
        )
        self.channel, self._senders = self.medium._carrier._channel, {}
        self.channel._phase = lambda _: 0  # so that each busy ratio is of the latest step
        for name in places:
            self.medium.add(name)
        for name in places if listeners is None else listeners:
            self.medium.listen(Listen(name, ANY_TYPE, None))
        if around and around.jammers:
            self.medium.settle(0)

    def run(self, *sends, steps=1):
        """Sends the same in each step."""
        packets = [
            Packet(s.sender, s.type, b"", 0, size=s.size, priority=s.priority, **s.controls or {})
            for s in sends
        ]
        self.channel._offsets = lambda *_: np.array([send.at for send in sends])
        for _ in range(steps):
            if sends:
                now = self.step / 10
                self.medium.send(
                    self.step * 100, [msgspec.structs.replace(p, sent=now) for p in packets]
                )
            self.step += 1
            self.medium.advance(self.step * 100)
            if sends:
                self._senders.update(zip(self.channel.submitted, packets, strict=True))
            frames = self.channel.frames
            done = np.flatnonzero(frames["live"] & frames["done"])
            for place in done[np.argsort(frames["serial"][done])]:
                row = frames[list(Frame._fields[1:-1])][place].tolist()
                slots = frames["slots"][place, : frames["copies"][place]].tolist()
                self.frames.append(Frame(self._senders[place].sender, *row, slots))
            for link in self.medium.settle(self.step * 100):
                self.links.append(link)
                self.fates[link.packet.sender, link.receiver].append(link.fate)
        return self

    def of(self, sender):
        return [frame for frame in self.frames if frame.sender == sender]

    def share(self, sender, receiver, fate="delivered"):
        return self.fates[sender, receiver].count(fate) / len(self.fates[sender, receiver])
