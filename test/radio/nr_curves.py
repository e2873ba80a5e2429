"""WiLabV2Xsim's motorway, on which its curves of delivery against distance on NR were made."""

import csv
import random
from collections import Counter, defaultdict

from radio.bench import Bench, Send

_LENGTH, _CARS, _WARM_UP = 2000, 200, 20  # m, cars and steps
# Curve C is B with two transmissions. We measured these ratios, for each 25 m, with the peer's
# Octave branch (d10ebc0) over 8 s. Their standard errors are under 0.007.
_WITH_A_REPEAT = 0.9998, 0.9991, 0.9925, 0.9743, 0.9214, 0.7735, 0.5030, 0.2354


def nr_curves(folder):
    """Each curve's `v2x` settings and its rows, by its name."""
    given, rows = defaultdict(dict), defaultdict(list)
    for row in csv.DictReader((folder / "nr-v2x-settings.csv").read_text().splitlines()):
        given[row["curve"]][row["setting"]] = row["value"]
    for row in csv.DictReader((folder / "nr-v2x-prr.csv").read_text().splitlines()):
        rows[row["curve"]].append(row)
    given["C"] = given["B"] | {"transmissions": 2}
    rows["C"] = [{"from_m": 25 * n, "prr": ratio} for n, ratio in enumerate(_WITH_A_REPEAT)]
    return {name: (_settings(given[name]), rows[name]) for name in rows}


def _settings(given):
    return {
        "model": "nr",
        "propagation": "winner",
        "shadowing": 3,
        "reevaluation": False,
        "bandwidth": int(given["bandwidth_mhz"]),
        "subcarrier_spacing": int(given["scs_khz"]),
        "mcs": int(given["mcs"]),
        "transmissions": int(given["transmissions"]),
        "sinr_threshold": float(given["sinr_threshold_db"]),
    }


def nr_errors(v2x, rows, placements, seconds):
    """Returns our delivery ratio less the curve's, in percentage points, for each of its rows.

    One random placement can have a tenth more or fewer cars near the receivers, so it pools some.
    """
    links, received = Counter(), Counter()
    for seed in range(1, placements + 1):
        for distance, fate in _links(v2x, seed, seconds):
            links[distance // 25 * 25] += 1
            if fate == "delivered":
                received[distance // 25 * 25] += 1
    ours = [received[int(row["from_m"])] / links[int(row["from_m"])] for row in rows]
    return [100 * (ratio - float(row["prr"])) for ratio, row in zip(ours, rows, strict=True)]


def _links(v2x, seed, seconds):
    """Yields the length and the fate of each link to the middle half of the road."""
    luck = random.Random(seed)
    lanes = {f"v{car:03}": luck.randrange(6) for car in range(_CARS)}
    places = {name: complex(luck.uniform(0, _LENGTH), 4 * lane) for name, lane in lanes.items()}
    speeds = {n: luck.gauss(70, 7) / 3.6 * (1 if lane < 3 else -1) for n, lane in lanes.items()}
    sends = [Send(name, luck.randrange(100_000), 350) for name in places]
    bench, history = Bench(places, seed=seed, **v2x), []
    for _ in range(_WARM_UP + round(10 * seconds)):
        history.append(bench.places)
        for link in bench.run(*sends).links:
            step = round(link.packet.sent * 10)
            sender, receiver = history[step][link.packet.sender], history[step][link.receiver]
            if step >= _WARM_UP and 500 <= receiver.real <= 1500:
                yield abs(sender - receiver), link.fate
        bench.links.clear()
        bench.places = {
            name: complex((place.real + speeds[name] / 10) % _LENGTH, place.imag)
            for name, place in bench.places.items()
        }
