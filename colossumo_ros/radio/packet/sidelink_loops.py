"""The sidelink's compiled loops: sensing, semi-persistent scheduling, and reception.

Here a *slot* is one of time, counted from the start of the run, and a radio has a *row*. `memory`
is the rings of `Sidelink`: what was sensed, what is reserved, the radios' own slots and the
calendar; and then room for the ratings of a window's resources.
"""

from typing import Any

import numpy as np

from colossumo_ros.radio.packet.compiled import compiled, helper

SENSED = 1000  # slots whose energy a radio remembers in mode 4
RESERVATIONS = 8  # of a radio; further packets are sent without one
SPAN = 31  # slots from a packet's first copy to its last, at most
_QUIETEST = 0.2  # the share of the resources that a radio chooses among, at least
_UNHEARD = 1e3  # mW, as if reserved by the loudest: it is taken only if little else is left


@compiled
def advance(
    radios: Any, frames: Any, links: Any, ready: Any, times: Any, memory: Any, tables: Any
) -> None:
    """Runs each slot: its frames are sent and received, and what remains is scheduled."""
    sensed, reserved, _, calendar, _ = memory
    rules, handed, leakage, taken = tables[0][0], tables[1], tables[2], 0
    for now in range(times[0], times[1]):
        air, ring = sensed[now % len(sensed)], now % len(calendar)
        air.ravel()[:] = 0
        reserved[ring].ravel()[:] = 0
        if rules.jammed:
            everywhere, count = leakage[-1, 0], air.shape[1]
            for row in range(len(radios)):
                _add(radios, air, row, radios[row].jamming, everywhere, 0, count, rules.meter)
        first, calendar[ring] = calendar[ring], -1
        _send(radios, frames, links, first, now, air, leakage, rules)
        index = first
        while index >= 0:
            if not frames[index].dropped:
                _receive(radios, frames[index], links, now, air, reserved, rules)
            index = frames[index].next
        index = first
        while index >= 0:
            frame, following = frames[index], frames[index].next
            frame.end = frame.ends[frame.copy] = (now + 1) * rules.slot
            frame.copy += 1
            if not frame.dropped and frame.copy < frame.copies:
                _book(frame, index, calendar, rules)
            elif frame.dropped or frame.unsent <= 0:
                frame.done = True
            else:
                frame.deadline, frame.one_shot = now + rules.later_parts, True
                _schedule(radios[frame.sender], frame, index, now, memory, rules)
            index = following
        if rules.processing:
            _reevaluate(radios, frames, now, memory, rules)
        while taken < len(ready) and frames[ready[taken]].ready < (now + 1) * rules.slot:
            frame = frames[ready[taken]]
            frame.deadline = now + rules.window
            if rules.mode_2 and not frame.one_shot:
                frame.one_shot = not _is_periodic(handed[frame.sender], frame.born // 1000)
            _schedule(radios[frame.sender], frame, ready[taken], now, memory, rules)
            taken += 1


@helper
def _send(
    radios: Any, frames: Any, links: Any, index: int, now: int, air: Any, leakage: Any, rules: Any
) -> None:
    """Puts on the air the slot's list of frames, which begins at `index`."""
    meter, everywhere = rules.meter, leakage[-1, 0]
    while index >= 0:
        frame = frames[index]
        index, sender = frame.next, radios[frame.sender]
        if frame.copy == 0:  # A repeat is always sent, since some may have had the packet.
            if not sender.on or now * rules.slot - frame.ready >= rules.lifetime:
                frame.dropped = True
                continue
            frame.unsent -= rules.largest
        if frame.start < 0:
            frame.start = now * rules.slot
        sender.sending, width, low = now + 1, frame.width, frame.subchannel
        shares, high = leakage[width, low], low + width
        _add(radios, air, frame.sender, _UNHEARD, everywhere, low, high, meter)
        if rules.leaks:
            low, high = 0, len(shares)
        if high - low == 1:  # The compiler makes a quicker loop of this, the usual case.
            for link in links[frame.first : frame.last]:
                _add(radios, air, link.receiver, float(link.power), shares, low, low + 1, meter)
        else:
            for link in links[frame.first : frame.last]:
                _add(radios, air, link.receiver, link.power / width, shares, low, high, meter)


@helper
def _add(
    radios: Any, air: Any, row: int, power: float, shares: Any, low: int, high: int, meter: float
) -> None:
    """Adds shares of a power to some subchannels at a radio, and counts those that turn busy."""
    for subchannel in range(np.uint64(low), np.uint64(high)):
        before = air[row, subchannel]
        air[row, subchannel] = after = np.float32(before + power * shares[subchannel])
        if before < meter <= after:
            radios[row].busy += 1


@helper
def _receive(
    radios: Any, frame: Any, links: Any, now: int, air: Any, reserved: Any, rules: Any
) -> None:
    """Notes at each receiver what a frame met, and the reservations that it announces."""
    low, width, band, threshold = frame.subchannel, frame.width, frame.band, rules.threshold
    noise, next_period = band * rules.noise, reserved[(now + rules.period) % len(reserved)]
    for link in links[frame.first : frame.last]:
        if link.power < threshold:
            continue
        row, radio = link.receiver, radios[link.receiver]
        total = radio.jamming * (band - width)  # Blocks that the frame leaves empty do not count.
        for subchannel in range(low, low + width):
            total += air[row, subchannel]
        interference = total - link.power
        if radio.sending == now + 1:
            link.deaf, interference = True, np.inf
        if rules.copies == 1:
            link.interference = max(link.interference, interference)
        elif not link.decoded:
            _combine(link, frame, noise + max(interference, 0), noise / rules.copies)
        # The control message needs 0 dB. In mode 4 only a jammer is held against it.
        against = noise + interference if rules.mode_2 else radio.jamming * band
        if interference < np.inf and link.power > against:
            if frame.reserves:
                _note(next_period, row, low, width, link.power / band)
            for copy in range(frame.copy + 1, frame.copies):
                then = reserved[frame.slots[copy] % len(reserved)]
                _note(then, row, frame.subchannels[copy], width, link.power / band)


@helper
def _combine(link: Any, frame: Any, disturbance: float, least: float) -> None:
    """Adds a copy's SINR to those of the copies before it.

    The link's interference is what a single frame with the `least` noise would need for that sum.
    """
    link.gathered = 1 / disturbance + (link.gathered if frame.copy else 0.0)
    worst = max(link.interference, 1 / link.gathered - least)  # of the packet's parts
    if frame.copy + 1 == frame.copies:
        link.interference = worst
    elif frame.unsent <= 0 and worst <= link.tolerance:
        link.interference, link.decoded = worst, frame.copy + 1


@helper
def _note(reserved: Any, row: int, low: int, width: int, power: float) -> None:
    for subchannel in range(low, low + width):
        reserved[row, subchannel] = max(reserved[row, subchannel], power)


@helper
def _is_periodic(handed: Any, born: int) -> bool:
    """Notes a packet's ms, and says whether its radio was handed one exactly a period before."""
    before, handed[born % len(handed)] = born - (len(handed) - 1), born
    return bool(before >= 0 and handed[before % len(handed)] == before)


@helper
def _place(own: Any, slot: int) -> Any:
    """Returns a slot's place in a ring whose length is a power of two, with no slow division."""
    return np.uint64(slot & (len(own) - 1))


@helper
def _uniform(radio: Any) -> Any:
    # Knuth's linear congruential generator, whose high bits are the good ones.
    radio.random = radio.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(radio.random >> np.uint64(32)) / 2.0**32


@helper
def _schedule(radio: Any, frame: Any, index: int, now: int, memory: Any, rules: Any) -> None:
    """Finds the frame's next part its resources after the slot `now`, or drops the frame."""
    own = memory[2][frame.sender]
    place, when = _reservation(radio, frame, now, own, rules)
    if when >= 0:
        frame.copies = radio.copies[place]
        for copy in range(frame.copies):
            frame.slots[copy] = when + radio.later[place, copy]
            frame.subchannels[copy] = radio.subchannel[place, copy]
    elif not _select(radio, frame, now, memory, rules):
        frame.done, frame.dropped, frame.end = True, True, (now + 1) * rules.slot
        return
    elif place >= 0:
        radio.width[place], radio.copies[place] = frame.width, frame.copies
        radio.left[place] = _lifetime(radio, rules)
        for copy in range(frame.copies):
            radio.later[place, copy] = frame.slots[copy] - frame.slots[0]
            radio.subchannel[place, copy] = frame.subchannels[copy]
    frame.copy, frame.reservation, frame.reserves = 0, place, False
    frame.unannounced = when < 0 and 0 < rules.processing < frame.slots[0] - now
    if place >= 0:
        radio.used[place] = frame.slots[0]
        radio.left[place] -= 1
        if not radio.left[place] and _uniform(radio) < rules.keep:
            radio.left[place] = _lifetime(radio, rules)
        frame.reserves = radio.left[place] > 0
    for copy in range(frame.copies):
        own[_place(own, frame.slots[copy])] = frame.slots[copy]
    _book(frame, index, memory[3], rules)


@helper
def _book(frame: Any, index: int, calendar: Any, rules: Any) -> None:
    """Enters the frame's next copy in the calendar."""
    when, frame.subchannel = frame.slots[frame.copy], frame.subchannels[frame.copy]
    frame.next, calendar[when % len(calendar)] = calendar[when % len(calendar)], index
    # A re-evaluation can bring the frame forward.
    frame.due = (when + 1 - (rules.processing if frame.unannounced else 0)) * rules.slot


@helper
def _reevaluate(radios: Any, frames: Any, now: int, memory: Any, rules: Any) -> None:
    """Schedules afresh the frames that are soon due on new resources, if others have taken any."""
    _, reserved, all_own, calendar, _ = memory
    ring = (now + rules.processing) % len(calendar)
    following, calendar[ring] = calendar[ring], -1
    while following >= 0:
        index, frame, loudest = following, frames[following], 0.0
        following, radio, own = frame.next, radios[frame.sender], all_own[frame.sender]
        if frame.unannounced:
            for copy in range(frame.copies):
                claims = reserved[frame.slots[copy] % len(reserved), frame.sender]
                for offset in range(frame.width):
                    loudest = max(loudest, claims[frame.subchannels[copy] + offset])
        frame.unannounced = False
        if loudest < rules.reserved_from or loudest < _exclusion(frame, now, memory, rules)[0]:
            _book(frame, index, calendar, rules)
            continue
        for copy in range(frame.copies):
            own[_place(own, frame.slots[copy])] = -1
        if frame.reservation >= 0:
            radio.left[frame.reservation] = 0
        _schedule(radio, frame, index, now, memory, rules)


@helper
def _lifetime(radio: Any, rules: Any) -> Any:
    """Draws the number of packets that a reservation is kept for."""
    return rules.kept_for + int(_uniform(radio) * (2 * rules.kept_for + 1))


@helper
def _reservation(radio: Any, frame: Any, now: int, own: Any, rules: Any) -> tuple[int, int]:
    """Returns the reservation that serves the frame soonest, and its first slot.

    If none does, it returns a free place for one, or -1, and the slot -1.
    """
    if frame.one_shot:
        return -1, -1
    best, soonest, free = -1, frame.deadline + 1, -1
    for place in range(RESERVATIONS):
        used = radio.used[place]
        if now - used > rules.lapse:
            radio.left[place] = 0
        when = used + (max(now - used, 0) // rules.period + 1) * rules.period
        if not radio.left[place]:
            free = place
        elif radio.width[place] == frame.width and when < soonest:
            for copy in range(radio.copies[place]):
                slot = when + radio.later[place, copy]
                if own[_place(own, slot)] == slot:
                    break
            else:
                best, soonest = place, when
    return (best, soonest) if best >= 0 else (free, -1)


@helper
def _select(radio: Any, frame: Any, now: int, memory: Any, rules: Any) -> bool:
    """Chooses each copy's resource at random among the quietest that are not reserved.

    It returns False if the radio sends in every slot already. Repeats with no room are left out.
    """
    claimed, loudness = memory[4][0], memory[4][1]
    across = memory[0].shape[2] - frame.width + 1
    count, frame.copies = (frame.deadline - now) * across, 0
    threshold, wanted = _exclusion(frame, now, memory, rules)
    for place in range(count):
        if claimed[place] >= threshold:
            loudness[place] = np.inf
    while frame.copies < rules.copies and _below(loudness, count, np.inf):
        place = int(_uniform(radio) * count)
        while loudness[place] == np.inf or _below(loudness, count, loudness[place]) >= wanted:
            place = int(_uniform(radio) * count)
        ahead, copy = place // across, frame.copies
        while copy and frame.slots[copy - 1] > now + 1 + ahead:  # They are kept in order of time.
            frame.slots[copy] = frame.slots[copy - 1]
            frame.subchannels[copy], copy = frame.subchannels[copy - 1], copy - 1
        frame.slots[copy], frame.subchannels[copy] = now + 1 + ahead, place % across
        frame.copies += 1
        if frame.copies < rules.copies:  # The next copy needs another slot, within SPAN of this.
            for other in range(count):
                if not 0 < abs(other // across - ahead) <= SPAN:
                    loudness[other] = np.inf
    return bool(frame.copies)


@helper
def _exclusion(frame: Any, now: int, memory: Any, rules: Any) -> tuple[float, float]:
    """Rates the resources up to the frame's deadline.

    It returns the mW from which a reservation rules one out, and how many at least that leaves.
    """
    across, usable = memory[0].shape[2] - frame.width + 1, 0
    for ahead in range(frame.deadline - now):
        if _survey(frame, now, now + 1 + ahead, ahead * across, memory, rules):
            usable += 1
    wanted, threshold = _QUIETEST * usable * across, rules.reserved_from
    while _below(memory[4][0], (frame.deadline - now) * across, threshold) < wanted:
        threshold *= 10**0.3
    return threshold, wanted


@helper
def _survey(frame: Any, now: int, when: int, first: int, memory: Any, rules: Any) -> bool:
    """Rates each resource of the slot `when`, and says whether the radio is free to send then.

    It notes the loudest reservation and, in mode 4, the mean power of whole periods before.
    """
    sensed, reserved, all_own, _, scratch = memory
    row, own, claims = frame.sender, all_own[frame.sender], reserved[when % len(reserved)]
    least = np.inf if own[_place(own, when)] == when else 0.0
    earlier = range(when - rules.period, max(now - rules.remembered, -1), -rules.period)
    for before in earlier:
        if own[_place(own, before)] == before:
            least = max(least, _UNHEARD)
    for start in range(sensed.shape[2] - frame.width + 1):
        claimed, total = least, 0.0
        for subchannel in range(start, start + frame.width):
            claimed = max(claimed, claims[row, subchannel])
            if not rules.mode_2:
                for before in earlier:
                    total += sensed[np.uint64(before) % np.uint64(SENSED), row, subchannel]
        scratch[0, first + start], scratch[1, first + start] = claimed, total / max(len(earlier), 1)
    return bool(least < np.inf)


@helper
def _below(values: Any, count: int, limit: float) -> int:
    below = 0
    for place in range(count):
        if values[place] < limit:
            below += 1
    return below
