"""How strongly the scenario's jammers reach each radio."""

import bisect
import math

import numpy as np

from colossumo_ros.radio.layout import Floats, Layout, Roster, radio_key
from colossumo_ros.radio.models.budget import Budget
from colossumo_ros.radio.packet.path_loss import PathLoss
from colossumo_ros.radio.surroundings import Surroundings

_FARTHEST = 100_000.0  # m. Jammers are few and can be loud, so they are followed further.


class Jamming:
    """Follows each jammer's signal by the run's own law, walls, vehicles and shadowing.

    It changes `budget`, so give it one of its own.
    """

    def __init__(self, budget: Budget, around: Surroundings, seed: int) -> None:
        budget.farthest = _FARTHEST
        budget.horizon = budget.horizon_at(budget.power)
        self._path_loss = PathLoss(budget, around, seed)
        # The prefix keeps a jammer apart from a radio of the same name.
        self._jammers = {f"\0{name}": jammer for name, jammer in around.jammers.items()}
        self._times = {name: jammer.switches for name, jammer in self._jammers.items()}
        self._switches = sorted({math.inf}.union(*self._times.values()))
        self._rosters: tuple[Roster, Roster] | None = None  # the radios, and they with the jammers

    def next_switch(self, moment: int) -> float:
        """Returns the first moment after this one at which a jammer starts or ends."""
        return self._switches[bisect.bisect(self._switches, moment)]

    def on_at(self, moment: int) -> list[str]:
        return [name for name, (start, end) in self._times.items() if start <= moment < end]

    def powers(self, radios: Layout, moment: int) -> Floats:
        """Returns the mW of all jammers together, at each row of the layout."""
        layout, on = self._with_jammers(radios), self.on_at(moment)
        self._path_loss.read_odometers(layout)
        powers = np.array([self._jammers[name].tx_power for name in on], float)
        ends, rows, losses = self._path_loss.of(layout, layout.roster.rows(on), powers)
        received = 10 ** ((np.repeat(powers, np.diff(ends, prepend=0)) - losses) / 10)
        totals = np.bincount(rows, received, len(layout.x)).astype(float)
        return totals[layout.roster.rows(radios.roster.names)]

    def _with_jammers(self, radios: Layout) -> Layout:
        names = radios.roster.names
        if not self._rosters or self._rosters[0] is not radios.roster:
            keys = dict(zip(names, radios.roster.keys.tolist(), strict=True))
            keys |= {name: radio_key(name) for name in self._jammers}
            self._rosters = radios.roster, Roster(keys)
        points = dict(zip(names, zip(radios.x, radios.y, strict=True), strict=True))
        points |= {name: (j.position.x, j.position.y) for name, j in self._jammers.items()}
        return Layout(self._rosters[1], lambda wanted: map(points.__getitem__, wanted))
