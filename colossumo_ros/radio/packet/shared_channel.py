"""The channel that all radios share. It takes packets, advances in time, and tells their fates."""

import heapq
from collections import deque
from collections.abc import Callable

import numpy as np

from colossumo_ros.core.exchange import Setup
from colossumo_ros.core.packets import PRIORITIES
from colossumo_ros.core.settings import derive_seed
from colossumo_ros.its.congestion import control_of
from colossumo_ros.radio.batch import FATES, Batch
from colossumo_ros.radio.draws import uniform
from colossumo_ros.radio.layout import Flags, Floats, Ints, Layout, Roster
from colossumo_ros.radio.models.budget import Budget
from colossumo_ros.radio.packet.frames import FRAME, LINK, Access, Records, milliwatts, with_room
from colossumo_ros.radio.packet.gate import Gate, Waiting, stream_of
from colossumo_ros.radio.packet.meters import TICK, WINDOW, Meters
from colossumo_ros.radio.packet.path_loss import Found, PathLoss, check_links
from colossumo_ros.radio.packet.tracing import compact, fill_links, find_links
from colossumo_ros.radio.surroundings import Surroundings

_HAND_OVER = 1000  # µs after a packet is sent, within which it is handed to the radio
_LEVELS = {name: level for level, name in enumerate(PRIORITIES)}
_QUEUE, _WEAK, _JAMMED, _DEAF, _COLLIDED = map(
    FATES.index, ("queue", "weak_signal", "jamming", "half_duplex", "interference")
)


class SharedChannel:
    """Keeps the frames and their links, and passes them through the gates and the channel access.

    `frames` that are done can be read until the next `advance`.
    """

    def __init__(self, setup: Setup, budget: Budget, access: Access, around: Surroundings) -> None:
        self._budget, self.access = budget, access
        self._begin = setup.clock.begin_ms
        self._seed = derive_seed(setup.seed, "radio/packet")
        self.path_loss = PathLoss(budget, around, setup.seed)
        self._levels = milliwatts(budget.threshold), budget.needed_sinr().astype(np.float32)
        self._noise = 10 ** (budget.noise / 10) / access.copies  # a subchannel's, after all copies
        self._jamming = np.zeros(0)  # likewise, by slot; empty while no jammer is on
        self._settings = setup.v2x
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
        self._roster_slots: tuple[Roster, Ints] | None = None
        # Radios do not measure in step. The statistics do, so that they show the load at one time.
        self._meters, self._load = Meters(shortest=WINDOW), Meters(shortest=0)
        self._compile()

    def add(self, vehicle: str) -> None:
        slot = self._slots[vehicle] = heapq.heappop(self._free) if self._free else self._slot_count
        self._slot_count = max(self._slot_count, slot + 1)
        key, self._roster_slots = derive_seed(self._seed, vehicle), None
        self.access.switch_on(slot, key, self.now)
        self._meters.switch_on(slot, self.now, self._phase(key))
        self._load.switch_on(slot, self.now, 0)
        if control := control_of(self._settings):
            self._gates[slot] = Gate(control)

    def remove(self, vehicle: str) -> None:
        slot = self._slots.pop(vehicle)
        for part in (self.access, self._meters, self._load):
            part.switch_off(slot)
        self._retired.append((slot, self.serial))
        if gate := self._gates.pop(slot, None):
            self._drop([packet.frame for packet in gate.coming + gate.waiting])

    def busy_ratio(self, vehicle: str) -> float:
        return float(self._meters.ratios[self._slots[vehicle]])

    def submit(self, batch: Batch) -> None:
        """Takes packets that were sent at the time that has been reached, or later."""
        layout, packets, aired = batch.layout, batch.packets, np.flatnonzero(batch.aired)
        slots, sizes = self.slots(layout.roster), np.array([packet.size for packet in packets])
        new = np.zeros(len(packets), FRAME)
        new["sender"], new["unsent"], new["live"] = slots[batch.sources], sizes, True
        new["serial"], self.serial = self.serial + np.arange(len(new)), self.serial + len(new)
        new["priority"] = [_LEVELS[packet.priority] for packet in packets]
        usual_rate, powers = self._settings.data_rate, batch.powers(self._budget.power)[aired]
        new["rate"] = [packet.data_rate or usual_rate for packet in packets]
        new["one_shot"] = [packet.one_shot for packet in packets]
        times = np.array([packet.sent for packet in packets])
        sent = np.rint(times * 1000).astype(int) - self._begin
        new["born"] = sent * 1000 + self._offsets(batch, sent) + np.rint(batch.held * 1e6)
        new["due"] = sent * 1000
        new["ready"] = -1 if self._gates else new["born"]
        new["band"] = bands = self.access.bands(sizes)
        new["width"], new["start"], new["end"] = np.ceil(bands), -1, sent * 1000
        new["dropped"] = new["taken"] = ~batch.aired
        found = self._losses(batch, aired, powers)
        first = self._room_for(len(found[1]))
        noise = bands[aired] * self._noise
        # Errors follow the energy of a bit, so twice the data rate needs twice the SINR.
        keys, factors = batch.keys[aired] ^ np.uint64(self._seed), new["rate"][aired] / usual_rate
        each = keys, 10 ** (powers / 10), noise, factors
        fill_links(self._links[first:], found, each, (layout.roster.keys, slots), self._levels)
        new["first"][aired] = first + np.append(0, found[0])[:-1]
        new["last"][aired] = first + found[0]
        self.frames = with_room(self.frames, int(self.frames["live"].sum()) + len(new))
        self.submitted = np.flatnonzero(~self.frames["live"])[: len(new)]
        self.frames[self.submitted] = new
        if self._gates:
            self._hold(batch, new, self.access.airtimes(sizes, new["rate"]))

    def advance(self, moment: int) -> None:
        """Runs the channel up to `moment`, and measures the busy ratios at each TICK."""
        self._free_places()
        until, frames = moment * 1000, self.frames
        frames["done"] |= frames["dropped"]
        while self.now < until:
            end = min(until, (self.now // TICK + 1) * TICK)
            if self._gates:
                self._open_gates(end)
            ready = np.flatnonzero(frames["live"] & ~frames["taken"])
            ready = ready[(frames["ready"][ready] >= 0) & (frames["ready"][ready] < end)]
            ready = ready[np.lexsort((frames["serial"][ready], frames["ready"][ready]))]
            frames["taken"][ready] = True
            self.access.advance(frames, self._links, ready, self.now, end)
            self.now = end
            if end % TICK == 0:
                self._measure()

    def jam(self, roster: Roster, powers: Floats) -> None:
        """Takes the jammers' mW at each radio from now on, which are spread over the channel."""
        each = np.zeros(self._slot_count)
        each[self.slots(roster)] = powers / self.access.channel_width
        self.access.jam(each, self.now)
        self._jamming = each / self.access.copies if powers.any() else np.zeros(0)

    def slots(self, roster: Roster) -> Ints:
        """Returns the slot of each radio of the roster."""
        if not self._roster_slots or self._roster_slots[0] is not roster:
            slots = np.fromiter(map(self._slots.__getitem__, roster.names), int)
            self._roster_slots = roster, slots
        return self._roster_slots[1]

    def find(self, frames: Ints, slots: Ints) -> Ints:
        """Finds each frame's link to a radio, for `fates`. Equal frames are quickest together."""
        places, scratch = np.empty(len(frames), int), np.zeros(self._slot_count, int)
        find_links(self.frames, self._links, (frames, slots), scratch, places)
        return places

    def settled(self, frames: Ints, places: Ints) -> Flags:
        """Says of each link whether its frame is done, or it needs no further copy."""
        done: Flags = self.frames["done"][frames]
        return done if self.access.copies == 1 else done | (self._decoded(frames, places) > 0)

    def ends(self, frames: Ints, places: Ints) -> Ints:
        """Returns when these links were settled."""
        ends: Ints = self.frames["end"][frames]
        if self.access.copies == 1:
            return ends
        copy = self._decoded(frames, places)
        return np.where(copy, self.frames["ends"][frames, copy - 1], ends)

    def fates(self, frames: Ints, places: Ints) -> Ints:
        """Returns the fates, as indices of FATES, of links that are settled."""
        links = self._links_at(frames, places)
        # Each cause overrides those before it.
        lost = links["interference"] > links["tolerance"]
        fates = np.where(lost, _COLLIDED, 0)
        fates[lost & links["deaf"]] = _DEAF
        if len(self._jamming):
            jamming = self._jamming[links["receiver"]] * self.frames["band"][frames]
            fates[lost & (jamming > links["tolerance"])] = _JAMMED
        fates[(places < 0) | (links["tolerance"] < 0)] = _WEAK
        fates[self.frames["dropped"][frames]] = _QUEUE
        return fates

    def signals(self, frames: Ints, places: Ints) -> tuple[Floats, Floats]:
        """Returns the dBm of these links, and their worst SINR in dB, if they arrived."""
        links = self._links_at(frames, places)
        noise = self.frames["band"][frames] * self._noise
        rssi = 10 * np.log10(np.maximum(links["power"], 1e-30, dtype=float))
        return rssi.round(2), (rssi - 10 * np.log10(noise + links["interference"])).round(2)

    def _links_at(self, frames: Ints, places: Ints) -> Records:
        return self._links.take(np.where(places < 0, 0, self.frames["first"][frames] + places))

    def _decoded(self, frames: Ints, places: Ints) -> Ints:
        return np.where(places < 0, 0, self._links_at(frames, places)["decoded"].astype(int))

    def _phase(self, key: int) -> int:
        return key % (WINDOW // TICK) * TICK

    def _compile(self) -> None:
        """Runs each loop on nothing, so that a run's first step does not wait for the compiler."""
        roster, nothing = Roster({}), self.submitted
        found = self.path_loss.of(Layout(roster, lambda _: []), nothing)
        radios = roster.keys, nothing
        fill_links(self._links, found, (roster.keys, *np.zeros((3, 0))), radios, self._levels)
        self.find(nothing, nothing)
        compact(self.frames, self._links, nothing)
        self.access.advance(self.frames, self._links, nothing, 0, 0)

    def _offsets(self, batch: Batch, sent: Ints) -> Ints:
        """Returns when in its millisecond each packet is handed over, since cars' clocks differ."""
        keys, length = batch.layout.roster.keys[batch.sources], _HAND_OVER
        each = np.arange(len(keys))
        offsets = uniform(self._seed, keys, each, np.zeros_like(keys)) * length
        jitter = uniform(self._seed, keys, each, sent.astype(np.uint64) + 1) * 2 - 1
        offsets += jitter * min(self.access.jitter, length)
        # They are reflected at the millisecond's ends, so that all times in it stay equally likely.
        offsets = length - np.abs(length - np.abs(offsets))
        return np.asarray(np.minimum(offsets, length - 1), int)

    def _losses(self, batch: Batch, aired: Ints, powers: Floats) -> Found:
        """Finds the links of the `aired` packets, with their path loss and any attenuation."""
        ends, rows, losses = self.path_loss.of(batch.layout, batch.sources[aired], powers)
        if self.attenuation and len(rows):
            links = np.repeat(aired, np.diff(ends, prepend=0)) * len(batch.layout.x) + rows
            losses = losses + self.attenuation(batch.with_links(links))
        return ends, rows, losses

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
        due = self.frames["due"]
        for gate in self._gates.values():
            if gate.coming or gate.waiting:
                gate.release(until, passed, dropped)
                for packet in gate.waiting:
                    due[packet.frame] = gate.opens
        self._drop(dropped)
        self.frames["done"][dropped] = True
        self.frames["ready"][list(passed)] = list(passed.values())

    def _drop(self, frames: list[int]) -> None:
        self.frames["dropped"][frames] = self.frames["taken"][frames] = True
        self.frames["end"][frames] = self.frames["due"][frames] = self.frames["born"][frames]

    def _measure(self) -> None:
        now, meters, load = self.now, self._meters, self._load
        if len(slots := meters.ending(now)):
            slots = meters.read(now, slots, self.access.busy_times(now))
            if self._gates:
                for slot in slots.tolist():
                    self._gates[slot].control.measure(float(meters.ratios[slot]))
        if now % WINDOW == 0:
            slots = load.read(now, load.ending(now), self.access.busy_times(now))
            self.on_load(now, load.ratios[slots])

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
