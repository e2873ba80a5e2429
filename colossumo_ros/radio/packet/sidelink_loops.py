"""The compiled loops of the sidelink."""

from typing import Any

import numpy as np

from colossumo_ros.radio.packet.compiled import compiled, helper

_SENSED = 1000  # subframes that a radio remembers
_AHEAD = 128  # subframes in the rings that look ahead
_OWN = _SENSED + _AHEAD
_LATER_PARTS = 20  # subframes within which the next part of a large packet is sent
_RESERVATIONS = 8  # of a radio; further packets are sent without one
_QUIETEST = 0.2  # the share of the resources that a radio chooses among
_UNHEARD = 1e3  # mW, as if reserved by the loudest: it is taken only if little else is left


@compiled
def advance(
    radios: Any, frames: Any, links: Any, ready: Any, times: Any, memory: Any, all_rules: Any
) -> None:
    """Runs each subframe: its frames are sent and received, and what remains is scheduled."""
    sensed, reserved, _, calendar, _ = memory
    rules, taken = all_rules[0], 0
    for now in range(times[0], times[1]):
        sensed[now % _SENSED].ravel()[:] = 0
        reserved[now % _AHEAD].ravel()[:] = 0
        first, calendar[now % _AHEAD] = calendar[now % _AHEAD], -1
        _send(radios, frames, links, first, now, sensed[now % _SENSED], rules)
        index, heard = first, reserved[(now + rules.period) % _AHEAD]
        while index >= 0:
            if not frames[index].dropped:
                _receive(
                    radios, frames[index], links, now, sensed[now % _SENSED], heard, rules.threshold
                )
            index = frames[index].next
        index = first
        while index >= 0:
            frame, following = frames[index], frames[index].next
            frame.end = (now + 1) * 1000
            frame.done = frame.dropped or frame.unsent <= 0
            if not frame.done:
                _schedule(radios[frame.sender], frame, index, now, memory, rules)
            index = following
        while taken < len(ready) and frames[ready[taken]].ready < (now + 1) * 1000:
            frame = frames[ready[taken]]
            _schedule(radios[frame.sender], frame, ready[taken], now, memory, rules)
            taken += 1


@helper
def _send(radios: Any, frames: Any, links: Any, index: int, now: int, air: Any, rules: Any) -> None:
    """Puts on the air the subframe's list of frames, which begins at `index`."""
    while index >= 0:
        frame = frames[index]
        index, sender = frame.next, radios[frame.sender]
        if not sender.on or now * 1000 - frame.ready >= rules.lifetime:
            frame.dropped = True
            continue
        if frame.start < 0:
            frame.start = now * 1000
        frame.unsent -= frame.width * rules.bytes
        sender.sending = now + 1
        _add(sender, air, frame.sender, frame, _UNHEARD, rules.meter)
        for place in range(frame.first, frame.last):
            slot, power = links[place].receiver, links[place].power
            _add(radios[slot], air, slot, frame, power / frame.width, rules.meter)


@helper
def _add(radio: Any, air: Any, slot: int, frame: Any, power: float, meter: float) -> None:
    """Adds a frame's power at one radio, and counts the subchannels that it makes busy."""
    for subchannel in range(frame.subchannel, frame.subchannel + frame.width):
        before = air[slot, subchannel]
        air[slot, subchannel] = before + power
        if before < meter <= air[slot, subchannel]:
            radio.busy += 1


@helper
def _receive(
    radios: Any, frame: Any, links: Any, now: int, air: Any, reserved: Any, threshold: float
) -> None:
    """Notes at each receiver whether a frame was lost, and the reservation that it announces."""
    subchannels = range(frame.subchannel, frame.subchannel + frame.width)
    for place in range(frame.first, frame.last):
        link = links[place]
        if link.power < threshold:
            continue
        total = 0.0
        for subchannel in subchannels:
            total += air[link.receiver, subchannel]
        if radios[link.receiver].sending == now + 1:
            link.deaf = True
            continue
        link.interference = max(link.interference, total - link.power)
        if frame.reserves:
            for subchannel in subchannels:
                before = reserved[link.receiver, subchannel]
                reserved[link.receiver, subchannel] = max(before, link.power / frame.width)


@helper
def _uniform(radio: Any) -> Any:
    # Knuth's linear congruential generator, whose high bits are the good ones.
    radio.random = radio.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(radio.random >> np.uint64(32)) / 2.0**32


@helper
def _schedule(radio: Any, frame: Any, index: int, now: int, memory: Any, rules: Any) -> None:
    """Finds the frame's next part a resource after the subframe `now`, or drops the frame."""
    own, calendar = memory[2][frame.sender], memory[3]
    place, when = _reservation(radio, frame, now, own, rules.period)
    if when < 0:
        window = rules.period if frame.start < 0 else _LATER_PARTS
        when = _select(radio, frame, now, window, memory, rules)
        if when >= 0 and place >= 0:
            radio.subchannel[place], radio.width[place] = frame.subchannel, frame.width
            radio.left[place] = _lifetime(radio, rules)
    if when < 0:
        frame.done, frame.dropped, frame.end = True, True, (now + 1) * 1000
        return
    frame.reserves = False
    if place >= 0:
        frame.subchannel, radio.used[place] = radio.subchannel[place], when
        radio.left[place] -= 1
        if not radio.left[place] and _uniform(radio) < rules.keep:
            radio.left[place] = _lifetime(radio, rules)
        frame.reserves = radio.left[place] > 0
    own[when % _OWN], frame.due = when, (when + 1) * 1000
    frame.next, calendar[when % _AHEAD] = calendar[when % _AHEAD], index


@helper
def _lifetime(radio: Any, rules: Any) -> Any:
    """Draws the number of packets that a reservation is kept for."""
    return rules.kept_for + int(_uniform(radio) * (2 * rules.kept_for + 1))


@helper
def _reservation(radio: Any, frame: Any, now: int, own: Any, period: int) -> tuple[int, int]:
    """Returns the reservation that serves the frame soonest, and its subframe.

    If none does, it returns a free place for one, or -1, and the subframe -1.
    """
    best, soonest, free = -1, now + period + 1, -1
    for place in range(_RESERVATIONS if frame.start < 0 and not frame.one_shot else 0):
        used = radio.used[place]
        if now - used > _SENSED:
            radio.left[place] = 0
        when = used + (max(now - used, 0) // period + 1) * period
        if not radio.left[place]:
            free = place
        elif radio.width[place] == frame.width and when < soonest and own[when % _OWN] != when:
            best, soonest = place, when
    return (best, soonest) if best >= 0 else (free, -1)


@helper
def _select(radio: Any, frame: Any, now: int, window: int, memory: Any, rules: Any) -> Any:
    """Chooses at random among the quietest resources that are not reserved.

    It sets the frame's subchannel and returns the subframe, or -1 if the radio sends in every one
    already.
    """
    claimed, loudness = memory[4][0], memory[4][1]
    across = memory[0].shape[2] - frame.width + 1
    count = window * across
    usable = 0
    for ahead in range(window):
        usable += _survey(frame, now, now + 1 + ahead, ahead * across, memory, rules.period)
    wanted, threshold = _QUIETEST * usable * across, rules.threshold
    if not usable:
        return -1
    while _below(claimed, count, threshold) < wanted:
        threshold *= 10**0.3
    for place in range(count):
        if claimed[place] >= threshold:
            loudness[place] = np.inf
    while True:
        place = int(_uniform(radio) * count)
        if loudness[place] < np.inf and _below(loudness, count, loudness[place]) < wanted:
            frame.subchannel = place % across
            return now + 1 + place // across


@helper
def _survey(frame: Any, now: int, when: int, first: int, memory: Any, period: int) -> bool:
    """Rates each resource of the subframe `when`, and says whether the radio is free to send then.

    It notes the loudest reservation, and the mean power that was sensed whole periods before.
    """
    sensed, reserved, all_own, _, scratch = memory
    slot, own = frame.sender, all_own[frame.sender]
    least = np.inf if own[when % _OWN] == when else 0.0
    earlier = range(when - period, max(now - _SENSED, -1), -period)
    for before in earlier:
        if own[before % _OWN] == before:
            least = max(least, _UNHEARD)
    for start in range(sensed.shape[2] - frame.width + 1):
        claimed, total = least, 0.0
        for subchannel in range(start, start + frame.width):
            claimed = max(claimed, reserved[when % _AHEAD, slot, subchannel])
            for before in earlier:
                total += sensed[before % _SENSED, slot, subchannel]
        scratch[0, first + start], scratch[1, first + start] = claimed, total / max(len(earlier), 1)
    return bool(least < np.inf)


@helper
def _below(values: Any, count: int, limit: float) -> int:
    below = 0
    for place in range(count):
        if values[place] < limit:
            below += 1
    return below
