"""Takes what the report needs from a run's tables, in bounded memory."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from colossumo_ros.results.layout import BUILTIN
from colossumo_ros.results.reading import RunResults, stream
from colossumo_ros.results.tables import Column, Table, joined, select

_COLUMNS = "time vehicle x y yaw speed acceleration gap relative_speed edge"
_MOST_BYTES = 300e6  # of vehicles.csv, before samples are skipped
_MOST_FEATURED = 10


class Digest:
    """Holds vehicles.csv as `samples`, with numbers in place of its ids.

    The column `car` has each vehicle's place in `names`, and `edge` each edge's place in `edges`.
    """

    def __init__(self, results: RunResults) -> None:
        self.results = results
        self.events = results.events
        self.platoons: dict[str, list[str]] = results.run["platoons"]
        self.numbers: dict[str, int] = {}
        self.edges: dict[str, int] = {}
        file = results.folder / "vehicles.csv"
        self.stride = 1 + int(file.stat().st_size // _MOST_BYTES) if file.exists() else 1
        self.samples = self._read_samples()
        self.names = list(self.numbers)
        self.featured = self._choose_featured()
        # These two are by the link that the packets took, and the delays are in ms.
        self.fates: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.delays: defaultdict[str, Counter[float]] = defaultdict(Counter)
        for whole in stream(results, "packets", ["sent", "received", "fate", "via"]):
            for via in set(whole["via"]):
                chunk = select(
                    whole, (whole["sent"] > results.measured_from) & (whole["via"] == via)
                )
                self.fates[via].update(chunk["fate"])
                delays = np.round((chunk["received"] - chunk["sent"]) * 1000, 1)
                self.delays[via].update(delays[np.isfinite(delays)].tolist())

    @cached_property
    def ages(self) -> Table:
        """Returns the rows of ages.csv, with a column `car` as in `samples`."""
        ages = self.results.ages
        return ages | {"car": np.array([self.numbers.get(n, -1) for n in ages["vehicle"]], int)}

    @cached_property
    def instants(self) -> tuple[Column, Column]:
        """Returns the times that have samples, and how many vehicles and pedestrians each has."""
        times, counts = np.unique(self.samples["time"], return_counts=True)
        crowds = Counter(dict(zip(times, counts, strict=True)))
        for chunk in stream(self.results, "pedestrians", ["time"]):
            # Where instants were skipped, there would be no vehicles for them.
            crowds.update(time for time in chunk["time"] if self.stride == 1 or time in crowds)
        times = np.array(sorted(crowds))
        return times, np.array([crowds[time] for time in times])

    def poses(self, times: Column) -> tuple[list[str], Table]:
        """Returns vehicles and pedestrians at these times. `car` holds places in the names."""
        wanted, numbers = ("time", "x", "y", "yaw", "speed"), dict(self.numbers)
        vehicles = {name: self.samples[name] for name in (*wanted, "car")}
        parts = [select(vehicles, np.isin(vehicles["time"], times))]
        for chunk in stream(self.results, "pedestrians", [*wanted, "pedestrian"]):
            parts.append(part := select(chunk, np.isin(chunk["time"], times)))
            people = [numbers.setdefault(name, len(numbers)) for name in part.pop("pedestrian")]
            part["car"] = np.array(people, np.int32)
        samples = joined(parts)
        samples = select(samples, np.argsort(samples["time"], kind="stable"))
        shown, samples["car"] = np.unique(samples["car"], return_inverse=True)
        names = list(numbers)
        return [names[number] for number in shown], samples

    def of(self, vehicle: str) -> Table:
        return select(self.samples, self.samples["car"] == self.numbers.get(vehicle, -1))

    @property
    def followers_gaps(self) -> Column:
        """Returns the samples' gaps, with NaN for any vehicle that does not follow in a platoon."""
        cars = [self.numbers.get(car, -1) for cars in self.platoons.values() for car in cars[1:]]
        return np.where(np.isin(self.samples["car"], cars), self.samples["gap"], np.nan)

    def happened(self, event: str) -> Table:
        """Returns the product's own events of this name."""
        builtin = self.events["source"] == BUILTIN
        return select(self.events, (self.events["event"] == event) & builtin)

    def smallest(self, values: Column) -> tuple[float, str, float] | None:
        """Finds the least of the samples' values after the warm-up, with its car and its time."""
        values = np.where(self.samples["time"] > self.results.measured_from, values, np.nan)
        if not np.isfinite(values).any():
            return None
        row = np.nanargmin(values)
        return float(values[row]), self.names[self.samples["car"][row]], self.samples["time"][row]

    def _read_samples(self) -> Table:
        numbers, parts = self.numbers, []
        instants, latest = 0, np.nan
        for chunk in stream(self.results, "vehicles", _COLUMNS.split()):
            cars = [numbers.setdefault(name, len(numbers)) for name in chunk.pop("vehicle")]
            chunk["car"] = np.array(cars, np.int32)
            edges = [self.edges.setdefault(edge, len(self.edges)) for edge in chunk["edge"]]
            chunk["edge"] = np.array(edges, np.int32)
            starts = np.flatnonzero(np.diff(chunk["time"], prepend=latest))  # of new instants
            instant = instants + np.searchsorted(starts, np.arange(len(cars)), "right")
            if cars:
                instants, latest = instant[-1], chunk["time"][-1]
            parts.append(select(chunk, (instant - 1) % self.stride == 0))
        return joined(parts)

    def _choose_featured(self) -> list[str]:
        """Chooses the cars that get a line each: all, or those around the run's worst moment."""
        members = [car for cars in self.platoons.values() for car in cars if car in self.numbers]
        if len(self.names) <= _MOST_FEATURED:
            return list(dict.fromkeys([*members, *self.names]))
        suspects = list(self.happened("collision")["vehicle"][:1000])
        if closest := self.smallest(self.followers_gaps) or self.smallest(self.samples["gap"]):
            suspects.append(closest[1])
        homes = {car: cars for cars in self.platoons.values() for car in cars}
        worst = next((car for car in [*suspects, *members] if car in homes), None)
        if worst is None:
            return [car for car in dict.fromkeys(suspects) if car in self.numbers][:3]
        cars = homes[worst]
        spread = np.linspace(0, len(cars) - 1, _MOST_FEATURED - 1).round()
        places = {*map(int, spread), cars.index(worst)}
        if len(cars) <= _MOST_FEATURED:
            places = set(range(len(cars)))
        return [cars[place] for place in sorted(places) if cars[place] in self.numbers]
