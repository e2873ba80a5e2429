"""The channel that all radios share. It takes packets, advances in time, and tells their fates."""

import heapq
from collections import deque
from collections.abc import Callable

import numpy as np

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import PRIORITIES
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.its.congestion import CONTROLS
from colossumo_ros.radio.batch import FATES, Batch
from colossumo_ros.radio.draws import uniform
from colossumo_ros.radio.layout import Floats, Ints, Layout, Roster
from colossumo_ros.radio.models.budget import Budget
from colossumo_ros.radio.packet.frames import FRAME, LINK, Access, Records, with_room
from colossumo_ros.radio.packet.gate import Gate, Waiting, stream_of
from colossumo_ros.radio.packet.path_loss import Found, PathLoss, check_links
from colossumo_ros.radio.packet.tracing import compact, fill_links, find_links
from colossumo_ros.radio.surroundings import Surroundings

WINDOW = 100_000  # µs over which the busy ratio is measured
_HAND_OVER = 1000  # µs after a packet is sent, within which it is handed to the radio
_LEVELS = {name: level for level, name in enumerate(PRIORITIES)}
_CAUSES = [FATES.index(fate) for fate in ("queue", "weak_signal", "half_duplex", "interference")]
_METER = np.dtype([("since", "i8"), ("busy_time", "f8"), ("busy_ratio", "f8")])


class SharedChannel:
    """Keeps the frames and their links, and passes them through the gates and the channel access.

    `frames` that are done can be read until the next `advance`.
    """

    def __init__(self, setup: Setup, budget: Budget, access: Access, around: Surroundings) -> None:
        self._budget, self.access = budget, access
        self._begin = setup.clock.begin_ms
        self._seed = derive_seed(setup.seed, "radio/packet")
        self.path_loss = PathLoss(budget, around, setup.seed)
        least = float(np.float32(10 ** (budget.threshold / 10)))
        self._levels = 10 ** (budget.power / 10), least, budget.needed_sinr().astype(np.float32)
        self._control = CONTROLS.get(setup.v2x.congestion_control)
        self._gates: dict[int, Gate] = {}  # by slot, if there is congestion control
        self.attenuation: Callable[[Batch], Floats] | None = None  # a user's, in dB
        self.on_load: Callable[[int, Floats], None] = lambda *_: None  # a time, and busy ratios
        self.now = 0
        self.frames: Records = np.zeros(0, FRAME)
        self.submitted: Ints = np.zeros(0, int)  # the frames of the latest packets
        self._links: Records = np.zeros(1, LINK)
        self._used = 0
        self.serial = 0  # the number that the next frame gets
        self._slots: dict[str, int] = {}
        self._free: list[int] = []
        self._retired: deque[tuple[int, int]] = deque()  # a slot, and the first serial after it
        self._slot_count = 0
        self._meters: Records = np.zeros(0, _METER)
        self._compile()

    def add(self, vehicle: str) -> None:
        slot = self._slots[vehicle] = heapq.heappop(self._free) if self._free else self._slot_count
        self._slot_count = max(self._slot_count, slot + 1)
        self.access.switch_on(slot, derive_seed(self._seed, vehicle), self.now)
        self._meters = with_room(self._meters, slot + 1)
        self._meters[slot] = self.now, 0, 0
        if self._control:
            self._gates[slot] = Gate(self._control())

    def remove(self, vehicle: str) -> None:
        slot = self._slots.pop(vehicle)
        self.access.switch_off(slot)
        self._retired.append((slot, self.serial))
        if gate := self._gates.pop(slot, None):
            self._drop([packet.frame for packet in gate.coming + gate.waiting])

    def busy_ratio(self, vehicle: str) -> float:
        return float(self._meters["busy_ratio"][self._slots[vehicle]])

    def submit(self, batch: Batch) -> None:
        """Takes packets that were sent at the time that has been reached, or later."""
        layout, packets, aired = batch.layout, batch.packets, np.flatnonzero(batch.aired)
        slots, sizes = self.slots(layout.roster), np.array([packet.size for packet in packets])
        new = np.zeros(len(packets), FRAME)
        new["sender"], new["unsent"], new["live"] = slots[batch.sources], sizes, True
        new["serial"], self.serial = self.serial + np.arange(len(new)), self.serial + len(new)
        new["priority"] = [_LEVELS[packet.priority] for packet in packets]
        sent = (
            np.rint(np.array([packet.sent for packet in packets]) * 1000).astype(int) - self._begin
        )
        new["born"] = sent * 1000 + self._offsets(batch, sent) + np.rint(batch.held * 1e6)
        new["ready"] = -1 if self._gates else new["born"]
        new["width"], new["start"], new["end"] = self.access.widths(sizes), -1, sent * 1000
        new["dropped"] = new["taken"] = ~batch.aired
        found = self._attenuated(batch, aired, self.path_loss.of(layout, batch.sources[aired]))
        first = self._room_for(len(found[1]))
        noise = new["width"][aired] * 10 ** (self._budget.noise / 10)
        each = batch.keys[aired] ^ np.uint64(self._seed), noise
        fill_links(self._links[first:], found, each, (layout.roster.keys, slots), self._levels)
        new["first"][aired] = first + np.append(0, found[0])[:-1]
        new["last"][aired] = first + found[0]
        self.frames = with_room(self.frames, int(self.frames["live"].sum()) + len(new))
        self.submitted = np.flatnonzero(~self.frames["live"])[: len(new)]
        self.frames[self.submitted] = new
        if self._gates:
            self._hold(batch, new, self.access.airtimes(sizes))

    def advance(self, moment: int) -> None:
        """Runs the channel up to `moment`, and measures the busy ratios at each WINDOW's end."""
        self._free_places()
        until, frames = moment * 1000, self.frames
        frames["done"] |= frames["dropped"]
        while self.now < until:
            end = min(until, (self.now // WINDOW + 1) * WINDOW)
            if self._gates:
                self._open_gates(end)
            ready = np.flatnonzero(frames["live"] & ~frames["taken"])
            ready = ready[(frames["ready"][ready] >= 0) & (frames["ready"][ready] < end)]
            ready = ready[np.lexsort((frames["serial"][ready], frames["ready"][ready]))]
            frames["taken"][ready] = True
            self.access.advance(frames, self._links, ready, self.now, end)
            self.now = end
            if end % WINDOW == 0:
                self._measure()

    def slots(self, roster: Roster) -> Ints:
        """Returns the slot of each radio of the roster."""
        return np.fromiter(map(self._slots.__getitem__, roster.names), int)

    def find(self, frames: Ints, slots: Ints) -> Ints:
        """Finds each frame's link to a radio, for `fates`. Equal frames are quickest together."""
        places, scratch = np.empty(len(frames), int), np.zeros(self._slot_count, int)
        find_links(self.frames, self._links, (frames, slots), scratch, places)
        return places

    def fates(self, frames: Ints, places: Ints) -> Ints:
        """Returns the fates, as indices of FATES, of links whose frames are done."""
        links = self._links[np.where(places < 0, 0, self.frames["first"][frames] + places)]
        weak = (places < 0) | (links["tolerance"] < 0)
        causes = [self.frames["dropped"][frames], weak, links["deaf"], links["jammed"]]
        return np.select(causes, _CAUSES)

    def _compile(self) -> None:
        """Runs each loop on nothing, so that a run's first step does not wait for the compiler."""
        roster, nothing = Roster({}), self.submitted
        found = self.path_loss.of(Layout(roster, lambda _: []), nothing)
        radios = roster.keys, nothing
        fill_links(self._links, found, (roster.keys, np.zeros(0)), radios, self._levels)
        self.find(nothing, nothing)
        compact(self.frames, self._links, nothing)
        self.access.advance(self.frames, self._links, nothing, 0, 0)

    def _offsets(self, batch: Batch, sent: Ints) -> Ints:
        """Returns when in its millisecond each packet is handed over, since cars' clocks differ."""
        keys, length = batch.layout.roster.keys[batch.sources], _HAND_OVER
        each = np.arange(len(keys))
        offsets = uniform(self._seed, keys, each, np.zeros_like(keys)) * length
        jitter = uniform(self._seed, keys, each, sent.astype(np.uint64) + 1) * 2 - 1
        # Reflected at the millisecond's ends, so that all times in it stay equally likely.
        offsets = length - np.abs(
            length - np.abs(offsets + jitter * min(self.access.jitter, length))
        )
        return np.asarray(np.minimum(offsets, length - 1), int)

    def _attenuated(self, batch: Batch, aired: Ints, found: Found) -> Found:
        ends, rows, losses = found
        if not (self.attenuation and len(rows)):
            return found
        links = np.repeat(aired, np.diff(ends, prepend=0)) * len(batch.layout.x) + rows
        return ends, rows, losses + self.attenuation(batch.with_links(links))

    def _hold(self, batch: Batch, new: Records, airtimes: Floats) -> None:
        columns = new["born"], new["serial"], self.submitted, new["priority"], airtimes
        rows = zip(*(column.tolist() for column in columns), strict=True)
        senders = new["sender"].tolist()
        for packet, slot, aired, row in zip(batch.packets, senders, batch.aired, rows, strict=True):
            if aired:
                self._gates[slot].add(Waiting._make((*row, stream_of(packet), packet.sent)))

    def _open_gates(self, until: int) -> None:
        passed: dict[int, int] = {}
        dropped: list[int] = []
        for gate in self._gates.values():
            if gate.coming or gate.waiting:
                gate.release(until, passed, dropped)
        self._drop(dropped)
        self.frames["done"][dropped] = True
        self.frames["ready"][list(passed)] = list(passed.values())

    def _drop(self, frames: list[int]) -> None:
        self.frames["dropped"][frames] = self.frames["taken"][frames] = True
        self.frames["end"][frames] = self.frames["born"][frames]

    def _measure(self) -> None:
        slots = np.fromiter(self._slots.values(), int)
        meters, busy = self._meters[slots], self.access.busy_times(self.now)[slots]
        meters["busy_ratio"] = (busy - meters["busy_time"]) / (self.now - meters["since"])
        meters["since"], meters["busy_time"] = self.now, busy
        self._meters[slots] = meters
        if self._gates:
            for slot, ratio in zip(slots.tolist(), meters["busy_ratio"].tolist(), strict=True):
                self._gates[slot].control.measure(ratio)
        self.on_load(self.now, meters["busy_ratio"])

    def _free_places(self) -> None:
        """Frees the frames that are done, and the slots that no frame can refer to any more."""
        frames = self.frames
        frames["live"] &= ~frames["done"]
        if self._retired:
            oldest = frames["serial"][frames["live"]].min(initial=self.serial)
            while self._retired and self._retired[0][1] <= oldest:
                heapq.heappush(self._free, self._retired.popleft()[0])

    def _room_for(self, count: int) -> int:
        """Reserves `count` links and returns the first.

        The links in use are kept close together, for the sake of the processor's cache.
        """
        frames, live = self.frames, np.flatnonzero(self.frames["live"])
        in_use = int((frames["last"][live] - frames["first"][live]).sum())
        check_links(in_use + count)
        if self._used > 1.5 * in_use:
            compact(frames, self._links, live[np.argsort(frames["first"][live])])
            self._used = in_use
        self._used += count
        self._links = with_room(self._links, self._used)
        return self._used - count
