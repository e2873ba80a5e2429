"""Packets, recounted from what the applications handed over and from packets.csv."""

import math
import statistics
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from random_roads.opinion.evidence import Between, mean, once

_SILENCE = 60  # s


def _ours(run, sender, kind):
    """Whether a packet counts in the part of the run that is being checked."""
    return run.message_type in (None, kind) and (run.senders is None or sender in run.senders)


@once
def all_links(run):
    """The rows of packets.csv after the warm-up, with our own word on which went on the air."""
    # Between two steps, the radios stand where they were at the earlier one.
    times = {row["sent"] for row in run.table("packets")}
    steps = {text: math.floor((float(text) - run.begin) / run.step + 1e-6) for text in times}
    silent = {text for text in steps if _in_outage(run, float(text))}
    return [
        row
        | {"step": steps[row["sent"]]}
        | {"on_air": row["fate"] != "queue" and row["sent"] not in silent}
        for row in run.table("packets")
        if float(row["sent"]) > run.begin + run.scenario["warm_up"] + 1e-6
    ]


def links(run):
    if (key := ("links", run.message_type, run.senders)) not in run.found:
        rows = [row for row in all_links(run) if row["fate"] != "left"]
        run.found[key] = [row for row in rows if _ours(run, row["sender"], row["type"])]
    return run.found[key]


def sent(run):
    since = run.begin + run.scenario["warm_up"] + 1e-6
    return [p for p in run.handed_over if p.sent > since and _ours(run, p.sender, p.type)]


def _in_outage(run, time):
    outages = run.scenario["v2x"].get("outages", [])
    return any(o["start"] - 1e-6 <= time - run.begin < o["end"] - 1e-6 for o in outages)


def packets_on_air(run):
    """Without a queue, all but those of an outage. With one, only a listener's row can tell."""
    free = [packet for packet in sent(run) if not _in_outage(run, packet.sent)]
    if run.scenario["v2x"].keys().isdisjoint({"bandwidth_limit", "level"}):
        return len(free)
    rows = defaultdict(Counter)
    for row in links(run):
        if row["fate"] != "outage":
            packet = row["sender"], row["type"], row["sent"], row["fate"] == "queue"
            rows[packet][row["receiver"]] += 1
    # A step may bring several packets of one type from one sender.
    known = Counter()
    for (*_, dropped), listeners in rows.items():
        known[dropped] += max(listeners.values())
    return Between(known[False], len(free) - known[True])


def delivery_ratio(run):
    return mean(row["fate"] == "delivered" for row in links(run))


def air_delivery_ratio(run):
    return mean(row["fate"] == "delivered" for row in links(run) if row["on_air"])


def percentile(values, share):
    """Conventions differ between the two values on either side of the rank."""
    if not len(values):
        return None
    ordered, rank = np.sort(values), share * (len(values) - 1)
    below = min(math.floor(rank), math.ceil(share * len(values)) - 1)
    return Between(ordered[below], ordered[math.ceil(rank)])


def delay(run, share):
    rows = [row for row in links(run) if row["received"]]
    return percentile([float(row["received"]) - float(row["sent"]) for row in rows], share)


def _receptions(run):
    """For each stream, when each packet came and when it was sent; and when the stream ended."""
    by_ends = defaultdict(list)
    for row in links(run):
        if row["fate"] not in ("range", "weak_signal"):
            sign = float(row["received"] or row["sent"]), float(row["sent"]), bool(row["received"])
            by_ends[row["sender"], row["receiver"]].append(sign)
    for signs in map(sorted, by_ends.values()):
        breaks = [i + 1 for i, (a, b) in enumerate(pairwise(signs)) if b[0] - a[0] > _SILENCE]
        for first, last in pairwise([0, *breaks, len(signs)]):
            if heard := [(time, sent_at) for time, sent_at, came in signs[first:last] if came]:
                yield heard, signs[last - 1][0]


def streams(run):
    """The ages just before each reception, the gaps, the mean age over time, and the largest."""
    peaks, gaps, area, seconds, oldest = [], [], 0, 0, 0
    for heard, end in _receptions(run):
        now, newest = heard[0]
        for time, sent_at in [*heard[1:], (end, None)]:
            area += (time - now) * ((time + now) / 2 - newest)
            seconds, oldest = seconds + time - now, max(oldest, time - newest)
            if sent_at is not None:
                peaks.append(time - newest)
                gaps.append(time - now)
                now, newest = time, max(newest, sent_at)
    return (peaks, gaps, area / seconds, oldest) if seconds else (peaks, gaps, None, None)


def at_packet_level(run):
    return run.scenario["v2x"].get("level") == "packet"


def busy_ratio(run):
    if not at_packet_level(run):
        return None
    rows = [row for row in run.table("load") if run.step_of(row["time"]) > run.warm]
    radios = sum(int(row["radios"]) for row in rows)
    busy = sum(int(row["radios"]) * float(row["busy_ratio"]) for row in rows)
    return busy / radios if radios else None


def swing(run):
    if not at_packet_level(run):
        return None
    rows = [row for row in run.table("load") if run.step_of(row["time"]) > run.warm]
    loads = [float(row["busy_ratio"]) for row in rows]
    if len(loads) < 2:
        return 0.0 if loads else None
    low, *_, high = statistics.quantiles(loads, n=20, method="inclusive")
    return high - low


def wait(run, kind):
    if not at_packet_level(run):
        return None
    rows = [row for row in run.table("waits") if row["kind"] == kind]
    seconds = np.repeat([float(r["seconds"]) for r in rows], [int(r["count"]) for r in rows])
    return percentile(seconds, 0.99)


def metrics(run):
    """Each application counts what it hears, and packets.csv must know of just as many."""
    heard = Counter(row["receiver"] for row in run.table("packets") if row["received"])
    counts = [heard[event["vehicle"]] for event in run.events("heard") if event["step"] > run.warm]
    return {"heard": mean(counts)} if counts else {}
