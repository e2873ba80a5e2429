"""Holds every forecast of a signal against the lights that then came, as SUMO itself wrote them.

./colossumo exec python test/random_roads/forecasts.py --seeds 0 200
./colossumo exec python test/random_roads/forecasts.py --config town.sumocfg --time 300
"""

import argparse
import sys
import tempfile
import warnings
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[1]))

import colossumo_ros as cs
from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo.inputs import SumoInputs
from random_roads.networks import xml
from random_roads.signal_programs import KINDS, draw

COLORS = {"g": "green", "y": "yellow", "o": "off"}
NEVER = float("inf")


def trial(scenario, folder, meddles=False, steps_of_slack=1):
    """Returns the broken promises, and how many bounds of each sort were checked."""
    told, commands, names = [], defaultdict(list), {}

    class Station(cs.Application):
        def on_start(self):
            self.every(3, self.tell)
            self.its.start_spatems(23)
            names[self.its.station] = self.signal.id
            if meddles:
                self.every(17.3, self.meddle)

        def tell(self):
            signal, now = self.signal, self.vehicle.state.time
            for link in self.random.choices(range(len(signal.phases[0].state)), k=3):
                told.append((signal.id, link, now, signal.forecast(link), signal.greens(link)))

        def meddle(self):
            commands[self.signal.id].append(self.now)
            _command(self.signal, self.random)

    class Reader(cs.Application):
        def on_start(self):
            self.its.listen("spatem")

        def on_message(self, message):
            (timing,), name = message.content.intersections, names[message.content.station]
            told.extend((name, g.id - 1, timing.time, g.phases, []) for g in timing.groups)

    stations = {k: v | {"application": Station} for k, v in scenario["roadside"].items()}
    stations["reader"] = {"position": {"x": 0, "y": 0}, "application": Reader}
    event = {"type": "SaveTLSStates", "dest": folder / "lights.xml"}
    (folder / "save.xml").write_text(xml("additional", [("timedEvent", event)]))
    options = scenario["sumo"]["options"]
    options = [options[0], f"{options[1]},{folder / 'save.xml'}".lstrip(","), *options[2:]]
    with warnings.catch_warnings(action="ignore"):  # Many commands are rejected.
        cs.run(scenario | {"roadside": stations}, set={"sumo.options": options})
    shown, faults, counts = _shown(folder / "lights.xml"), [], Counter()
    step = scenario["sumo"]["step"]
    for name, link, now, lights, greens in told:
        # A forecast stands until the next command, which a read at its own step has not seen.
        later = [time for time in commands[name] if time > now - step]
        valid = min([*later, shown[name][-1][0]])
        actual = _lights(shown[name], link, now)
        if not is_kept(lights, greens, actual, valid, steps_of_slack * step, counts):
            faults.append((name, link, now, lights, greens, actual[:6]))
    return faults, counts


def _command(signal, random):
    match random.randrange(3):
        case 0:
            signal.extend(random.choice([1, 4, 9.5]))
        case 1:
            signal.shorten(random.choice([1, 4, 30]))
        case 2:
            signal.request(random.randrange(len(signal.phases)))


def _shown(file):
    """Returns each signal's states, with the start of the first step under each, and the end."""
    found = defaultdict(list)
    for row in ElementTree.parse(file).getroot():
        found[row.get("id")].append((float(row.get("time")), row.get("state")))
    return {
        name: [next(run) for _, run in groupby(rows, lambda row: row[1])] + [rows[-1]]
        for name, rows in found.items()
    }


def _lights(rows, link, now):
    """Lists a link's colours and their ends, from the step that ended at `now`."""
    rows = rows[max(bisect_right(rows, (now - 1e-6,)) - 1, 0) :]
    starts = [next(run) for _, run in groupby(rows, lambda row: row[1][link])]
    ends = [time for time, _ in starts[1:]] + [NEVER]
    colors = [COLORS.get(state[link].lower(), "red") for _, state in starts]
    return list(zip(colors, ends, strict=True))


def is_kept(lights, greens, actual, valid, slack, counts):
    slack += 1e-6
    for light, (color, end) in zip(lights, actual, strict=False):
        latest = NEVER if light.latest_end is None else light.latest_end
        too_soon = end < min(light.earliest_end - slack, valid)
        if light.color != color or too_soon or min(end, valid) > latest + slack:
            return False
        if end >= valid:
            break
        counts[
            "exact" if latest == light.earliest_end else "open" if latest == NEVER else "range"
        ] += 1
    for start, end in greens:
        start, end = start + slack, min(end - slack, valid)
        if start < end:
            counts["greens"] += 1
            begins = [-NEVER] + [time for _, time in actual]
            spans = zip(begins, actual, strict=False)
            if any(a < end and b > start and color != "green" for a, (color, b) in spans):
                return False
    return True


def drawn_trial(seed, folder):
    """Every other round of the kinds has a station that gives commands."""
    scenario = draw(seed, folder)
    # A GSP switch to the program that is running makes SUMO round its times to the step again.
    steps_of_slack = 2 if 'procedure="GSP"' in (folder / "signal.xml").read_text() else 1
    return trial(scenario, folder, seed // len(KINDS) % 2 == 1, steps_of_slack)


def config_trial(config, seconds, folder):
    inputs = SumoInputs(SumoSettings(config=config))
    signals = {each.get("id") for each in ElementTree.parse(inputs.network_file).iter("tlLogic")}
    options = ["-a", ",".join(map(str, inputs.additional_files))]
    place = {"position": {"x": 0, "y": 0}}
    stations = {f"s{n}": place | {"signal": name} for n, name in enumerate(sorted(signals))}
    sumo = {"config": config, "step": 1, "options": options}
    return trial({"sumo": sumo, "time": seconds, "roadside": stations}, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 16))
    parser.add_argument("--config")
    parser.add_argument("--time", type=float, default=300)
    given, total = parser.parse_args(), Counter()
    for seed in [0] if given.config else range(*given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            if given.config:
                faults, counts = config_trial(given.config, given.time, Path(folder))
            else:
                faults, counts = drawn_trial(seed, Path(folder))
        total += counts + Counter(broken=len(faults))
        if faults:
            print(seed, KINDS[seed % len(KINDS)], len(faults), faults[0], flush=True)
    print(dict(total))
