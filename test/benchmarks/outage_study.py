"""The fallback: wherever the silence starts, at a lasting 97% loss, and its limit in braking.

./colossumo exec python test/benchmarks/outage_study.py [starts] [lasting] [limit]
"""

import sys
import tempfile
from collections import Counter

from maneuver_study import simulate

SILENCE = 10
INTO_SILENCE = (0, 0.2, 0.4, 0.6, 1, 5)
AFTER_A_BEACON = 0.02  # s: the worst moment, as the silence then takes longest to notice


def starts():
    print("start, s  collisions  smallest gap, m  gap error a minute later, m  without fallback")
    # One whole period of the leader's profile, which brakes at 30 s.
    for start in sorted([*range(20, 40), 30 + AFTER_A_BEACON]):
        changes = {"v2x.outages": [{"start": start, "end": start + SILENCE}]}
        later = start + SILENCE + 60
        with tempfile.TemporaryDirectory() as on, tempfile.TemporaryDirectory() as off:
            results = simulate(on, "outage", changes | {"time": later + 20})
            rows = [row for row in results.rows("vehicles") if float(row["time"]) >= later]
            error = max(abs(float(row["gap"]) - 5) for row in rows if row["gap"])
            without = simulate(off, "outage", changes | {"time": 60, "parameters.fallback": False})
            summary, crashes = results.summary, without.summary["collisions"]
            print(
                f"{start:8} {summary['collisions']:11} {summary['min_gap']:16.2f} {error:28.2f} "
                f"{crashes:6} collisions",
                flush=True,
            )


def lasting():
    print("97% loss, 120 s: burst length, collisions, smallest gap, most switches of one car")
    for burst in (None, 100):
        collisions, gaps, switches = 0, [], [0]
        for seed in range(1, 6):
            radio = {"message_loss_rate": 0.97, "burst_length": burst}
            with tempfile.TemporaryDirectory() as folder:
                results = simulate(folder, "outage", {"v2x": radio, "seed": seed, "time": 120})
                collisions += results.summary["collisions"]
                gaps.append(results.summary["min_gap"])
                switches += Counter(e["vehicle"] for e in results.events("controller")).values()
        print(burst, collisions, f"{min(gaps):.2f}", max(switches), flush=True)


def collides(deceleration, into_silence):
    changes = {
        "parameters.fallback": True,
        "platoons.p.leader.deceleration": deceleration,
        "platoons.p.leader.start": 2 + AFTER_A_BEACON + into_silence,
        "v2x.outages": [{"start": 2 + AFTER_A_BEACON}],
        "time": 8 + into_silence + 27.78 / deceleration,
    }
    with tempfile.TemporaryDirectory() as folder:
        return simulate(folder, "braking", changes).summary["collisions"] > 0


def limit():
    print("s into the silence, hardest braking to a stop with no collision at it or below, m/s^2")
    for into_silence in INTO_SILENCE:
        deceleration = 1.0
        while deceleration <= 8 and not collides(deceleration, into_silence):
            deceleration += 0.5
        print(into_silence, deceleration - 0.5, flush=True)


if __name__ == "__main__":
    parts = {"starts": starts, "lasting": lasting, "limit": limit}
    for part in sys.argv[1:] or parts:
        parts[part]()
