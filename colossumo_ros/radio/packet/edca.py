"""IEEE 802.11p at 10 MHz: carrier sensing, back-off in four classes, and reception.

A receiver locks on to the first frame that it senses, and must bear the worst interference
during that frame. Of frames that start together, it takes the strongest.
"""

import heapq
from typing import Any

import numpy as np

from colossumo_ros.radio.layout import Floats, Ints
from colossumo_ros.radio.packet.compiled import compiled, helper
from colossumo_ros.radio.packet.frames import LIFETIME, QUEUE_LENGTH, Records, milliwatts, with_room

_SLOT, _SIFS = 13, 32  # µs
_SENSING = 8  # µs that it takes to notice a frame
_AIFSN, _WINDOW = (2, 3, 6, 9), (3, 7, 15, 15)  # by class; a broadcast's window never grows
_EIFS = _SIFS + 88  # µs more after a frame that was not decoded, in which an ACK would fit
_LARGEST = 2304  # bytes
_NEVER = 1 << 62
_END, _READY, _ACCESS = range(3)  # events, in their order at one instant

_RADIO = np.dtype(
    [
        ("energy", "f8"),  # mW, of all the frames on the air and the jammers
        ("jamming", "f8"),  # the jammers' part of that
        ("too_much", "f8"),  # the energy from which the channel is busy, whatever the signal is
        ("overlapping", "i8"),  # how many frames are on the air
        ("locked", "i8"),  # the frame that it is receiving, or -1
        ("signal", "f8"),  # that frame's power
        ("worst", "f8"),  # and the most interference that it has met
        ("sending", "i8"),  # a frame, or -1
        ("busy", "?"),  # for carrier sensing
        ("loaded", "?"),  # for the meter of the busy ratio
        ("on", "?"),
        ("locked_at", "i8"),
        ("sent_from", "i8"),  # the times of its latest frame
        ("sent_until", "i8"),
        ("loaded_time", "i8"),  # in all; while it is loaded, less the present time
        ("busy_from", "i8"),  # when it last turned busy
        ("eifs_until", "i8"),
        ("idle_from", "i8"),  # when its latest wait for an AIFS began
        ("access", "i8"),  # when it will send, if the channel stays idle
        ("random", "u8"),
        *[(name, "i8", 4) for name in ("backoff", "queued", "turn", "head", "tail")],  # by class
    ],
    align=True,
)


class Edca:
    """The `Access` of 802.11p. `threshold` and `any_energy` are the dBm that make a channel busy.

    The first holds for a frame that a radio can lock on to, and the second for the sum of all.
    The busy ratio counts the time for which a radio sends or the sum is above `meter`; with no
    `meter`, that for which its channel is busy. A frame has `framing` bytes more than its packet.
    """

    largest = _LARGEST
    jitter = 2500  # without it, two radios could collide for ever
    copies, channel_width = 1, 1.0

    def __init__(
        self, framing: int, threshold: float, any_energy: float, meter: float | None
    ) -> None:
        self._framing, self._any_energy = framing, 10 ** (any_energy / 10)
        levels = milliwatts(threshold), 0.0 if meter is None else milliwatts(meter)
        self._rules = framing, *levels, LIFETIME, QUEUE_LENGTH
        self._room: Records = np.zeros(0, _RADIO)
        self._radios = self._room  # the part of it that has been switched on

    def switch_on(self, slot: int, key: int, now: int) -> None:
        self._room = with_room(self._room, slot + 1)
        self._radios = self._room[: max(slot + 1, len(self._radios))]
        self._radios[slot] = 0
        fields = ["on", "random", "locked", "sending", "access", "idle_from"]
        self._radios[fields][slot] = True, key, -1, -1, _NEVER, now - 1000
        self._radios["turn"][slot] = _NEVER
        self._radios["too_much"][slot] = self._any_energy

    def switch_off(self, slot: int) -> None:
        self._radios["on"][slot] = False

    def bands(self, sizes: Ints) -> Floats:
        return np.ones(len(sizes))

    def jam(self, powers: Floats, now: int) -> None:
        _jam(self._radios, powers, now, self._rules[2])

    def airtimes(self, sizes: Ints, rates: Floats) -> Floats:
        airtime = _airtime.py_func  # type: ignore[attr-defined]
        whole, rest = np.divmod(sizes - 1, _LARGEST)
        full, last = (airtime(size + self._framing, rates) for size in (_LARGEST, rest + 1))
        return np.asarray(whole * full + last)

    def advance(self, frames: Records, links: Records, ready: Ints, now: int, until: int) -> None:
        _advance(self._radios, frames, links, ready, now, until, self._rules)

    def busy_times(self, now: int) -> Floats:
        radios = self._radios
        return np.asarray(radios["loaded_time"] + np.where(radios["loaded"], now, 0), float)


@helper
def _airtime(size: Any, megabits: Any) -> Any:
    """Returns a frame's µs on the air: 40 for its preamble, and 8 for each symbol."""
    return 40 + 8 * np.ceil((22 + 8 * size) / (8 * megabits))


@compiled
def _advance(
    radios: Any, frames: Any, links: Any, ready: Any, now: int, until: int, rules: Any
) -> None:
    """Runs the events up to `until` in order: a frame ends, becomes ready, or starts."""
    framing, threshold, meter, lifetime, most_queued = rules
    events = [(_NEVER, _END, 0)]
    # Radios that have a new time of access, or a frame to end: the helpers cannot grow the heap.
    changed, count = np.empty(len(radios) + 1, np.int64), 0
    for slot in range(len(radios)):
        _expire(radios[slot], frames, now, lifetime)
        if radios[slot].sending >= 0 or radios[slot].access != _NEVER:
            changed[count], count = slot, count + 1
    taken = 0
    while True:
        for place in range(count):
            radio = radios[changed[place]]
            sends = radio.sending >= 0
            time, kind = (radio.sent_until, _END) if sends else (radio.access, _ACCESS)
            heapq.heappush(events, (time, kind, changed[place]))
        time, kind, slot = events[0]
        count = 0
        if taken < len(ready) and (frames[ready[taken]].ready, _READY) < (time, kind):
            slot = frames[ready[taken]].sender
            if _enqueue(radios[slot], frames, ready[taken], most_queued):
                changed[0], count = slot, 1
            taken += 1
        elif (time, kind) > (until, _END):
            return
        else:
            heapq.heappop(events)
            if kind == _END:
                count = _end(radios, frames, links, slot, changed, lifetime, meter)
            elif radios[slot].access == time and _start(radios[slot], frames, time, framing):
                _measure(radios[slot], time, meter)
                _spread(radios, frames, links, radios[slot].sending, time, threshold, meter)
                changed[0], count = slot, 1


@compiled
def _jam(radios: Any, powers: Any, now: int, meter: float) -> None:
    """Changes the jammers' power at each radio, which senses it as it does any other energy."""
    for slot in range(len(powers)):
        radio, power = radios[slot], powers[slot]
        radio.energy = radio.energy - radio.jamming + power if radio.overlapping else power
        radio.jamming = power
        if radio.locked >= 0:
            radio.worst = max(radio.worst, radio.energy - radio.signal)
        if radio.busy:
            _turn_idle(radio, now)
        elif radio.energy >= radio.too_much:
            _turn_busy(radio, now, now)
            radio.access = _NEVER
        _measure(radio, now, meter)


@helper
def _expire(radio: Any, frames: Any, now: int, lifetime: int) -> None:
    """Drops the frames that have waited too long, or whose radio has gone."""
    for level in range(4):
        while radio.queued[level] and radio.head[level] != radio.sending:
            frame = frames[radio.head[level]]
            if radio.on and now - frame.ready < lifetime:
                break
            frame.dropped, frame.end = True, now
            _dequeue(radio, frame)
            if not radio.busy:
                _plan(radio, now)


@helper
def _enqueue(radio: Any, frames: Any, index: int, most_queued: int) -> bool:
    """Queues a frame, or drops it. Says whether the radio has a new time of access."""
    frame = frames[index]
    level = frame.priority
    if radio.queued[level] >= most_queued or not radio.on:
        frame.done, frame.dropped, frame.end = True, True, frame.ready
        return False
    if radio.queued[level]:
        frames[radio.tail[level]].next = index
    else:
        radio.head[level] = index
    radio.tail[level] = index
    radio.queued[level] += 1
    if radio.busy and radio.queued[level] == 1 and not radio.backoff[level]:
        unnoticed = radio.sending < 0 and frame.ready <= radio.busy_from + _SENSING
        if unnoticed and frame.ready >= radio.idle_from + _SIFS + _AIFSN[level] * _SLOT:
            radio.access = radio.turn[level] = frame.ready
            return True
        _back_off(radio, level)
    return not radio.busy and _plan(radio, frame.ready)


@helper
def _dequeue(radio: Any, frame: Any) -> None:
    frame.done = True
    radio.head[frame.priority] = frame.next
    radio.queued[frame.priority] -= 1


@helper
def _back_off(radio: Any, level: int) -> None:
    # Knuth's linear congruential generator, whose high bits are the good ones.
    radio.random = radio.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    radio.backoff[level] = np.int64(radio.random >> np.uint64(40)) % (_WINDOW[level] + 1)


@helper
def _plan(radio: Any, now: int) -> bool:
    """Sets when a radio that senses an idle channel will send. Says whether it has a frame."""
    radio.access = _NEVER
    for level in range(4):
        radio.turn[level] = _NEVER
        if radio.queued[level]:
            wait = _SIFS + (_AIFSN[level] + radio.backoff[level]) * _SLOT
            radio.turn[level] = max(radio.idle_from + wait, now)
            radio.access = min(radio.access, radio.turn[level])
    return bool(radio.access != _NEVER)


@helper
def _turn_busy(radio: Any, now: int, noticed: int) -> None:
    """Marks the channel busy, and counts off the idle slots that passed until it was `noticed`."""
    for level in range(4):
        if radio.backoff[level]:
            # The first count is at the end of the AIFS.
            slots = (noticed - radio.idle_from - _SIFS) // _SLOT - _AIFSN[level] + 1
            radio.backoff[level] = max(radio.backoff[level] - max(slots, 0), 0)
    radio.busy, radio.busy_from = True, now


@helper
def _turn_idle(radio: Any, now: int) -> bool:
    """Marks the channel idle, unless it is still busy. Says whether the radio plans to send."""
    if radio.sending >= 0 or radio.locked >= 0 or radio.energy >= radio.too_much:
        return False
    radio.busy, radio.idle_from = False, max(now, radio.eifs_until)
    return _plan(radio, now)


@helper
def _measure(radio: Any, now: int, meter: float) -> None:
    """Starts or stops the clock of the busy ratio. Call it after each change at a radio."""
    loaded = (radio.sending >= 0 or radio.energy >= meter) if meter else radio.busy
    if loaded != radio.loaded:
        radio.loaded = loaded
        radio.loaded_time += -now if loaded else now


@helper
def _start(radio: Any, frames: Any, now: int, framing: int) -> bool:
    """Sends the most urgent of the frames whose turn it is. The others back off again."""
    # If it is busy already, it has not noticed yet, and the counters are as it will find them.
    radio.access = _NEVER
    if not radio.busy:
        _turn_busy(radio, now, now)
    for level in range(4):
        if radio.queued[level] and radio.turn[level] <= now:
            if radio.sending < 0:
                radio.sending = radio.head[level]
            _back_off(radio, level)
    if radio.sending < 0:  # the frame has been dropped meanwhile
        return False
    frame = frames[radio.sending]
    size = min(frame.unsent, _LARGEST)
    frame.unsent -= size
    if frame.start < 0:
        frame.start = now
    radio.locked, radio.sent_from = -1, now
    frame.end = radio.sent_until = now + int(_airtime(size + framing, frame.rate))
    return True


@helper
def _spread(
    radios: Any, frames: Any, links: Any, index: int, now: int, threshold: float, meter: float
) -> None:
    """Adds a starting frame's power at each receiver, which may lock on to it or turn busy."""
    for place in range(frames[index].first, frames[index].last):
        radio, power = radios[links[place].receiver], links[place].power
        radio.energy += power
        radio.overlapping += 1
        if power >= threshold and radio.sending < 0:
            if radio.locked < 0:
                radio.locked, radio.signal, radio.locked_at, radio.worst = index, power, now, 0.0
            elif now - radio.locked_at <= _SENSING and power > radio.signal:
                radio.locked, radio.signal, radio.worst = index, power, 0.0
        if radio.locked >= 0:
            radio.worst = max(radio.worst, radio.energy - radio.signal)
        if not radio.busy and (radio.locked >= 0 or radio.energy >= radio.too_much):
            _turn_busy(radio, now, now + _SENSING)
            if radio.access > now + _SENSING:
                radio.access = _NEVER
        _measure(radio, now, meter)


@helper
def _end(
    radios: Any, frames: Any, links: Any, slot: int, changed: Any, lifetime: int, meter: float
) -> int:
    """Takes a radio's frame off the air, and notes at each receiver whether it was lost.

    It lists in `changed` the radios that have a new time of access, and returns their number.
    """
    sender, count = radios[slot], 0
    index, start, now = sender.sending, sender.sent_from, sender.sent_until
    for place in range(frames[index].first, frames[index].last):
        link = links[place]
        radio = radios[link.receiver]
        radio.overlapping -= 1
        radio.energy = radio.energy - link.power if radio.overlapping else radio.jamming
        if radio.locked == index:
            radio.locked = -1
            link.interference = max(link.interference, radio.worst)
            radio.eifs_until = now + _EIFS if radio.worst > link.tolerance else 0
        elif link.tolerance >= 0:
            link.interference = np.inf
            link.deaf |= radio.sent_until > start
        if radio.busy and _turn_idle(radio, now):
            changed[count], count = link.receiver, count + 1
        _measure(radio, now, meter)
    sender.sending = -1
    if not frames[index].unsent:
        _dequeue(sender, frames[index])
    _expire(sender, frames, now, lifetime)
    if _turn_idle(sender, now):
        changed[count], count = slot, count + 1
    _measure(sender, now, meter)
    return count
