"""Averages out the dawdling of SUMO's drivers, which changes their acceleration at every step."""

import math

import numpy as np

from colossumo_ros.traffic.road_users.survey import Floats, Roster, Survey

_STEPS, _LONGEST = 10, 1.0  # The mean is over so many steps, and over no more than these seconds.
_NOBODY = Roster([], [])


class Dawdling:
    def __init__(self, step_length: float, survey_steps: int) -> None:
        steps = min(_STEPS, _LONGEST / step_length) if step_length < _LONGEST else 0
        self._roster = _NOBODY
        # For each of the last surveys, oldest first, this has a row of times and one of speeds.
        self._past: Floats = np.empty((math.ceil(steps / survey_steps), 2, 0))

    def remember(self, survey: Survey) -> None:
        """Takes each survey, at a fixed rate. A newcomer's first stands for its earlier ones."""
        roster, past = survey.roster, self._past
        if not (roster.dawdles and len(past)):
            self._roster = _NOBODY
            return
        now = np.array([[survey.time] * len(roster.names), survey.speed])
        if roster is not self._roster:
            rows = self._roster.find(roster.names)
            past = np.tile(now, (len(past), 1, 1))
            past[:, :, rows >= 0] = self._past[:, :, rows[rows >= 0]]
        self._roster, self._past = roster, np.concatenate([past[1:], [now]])

    def smooth(
        self, time: float, roster: Roster, speeds: list[float], accelerations: list[float]
    ) -> list[float]:
        """Returns the mean of the last few steps, unless this step is further off than dawdling."""
        if not (roster.dawdles and self._roster.names):
            return accelerations
        rows = self._roster.find(roster.names)
        most = np.where(rows >= 0, roster.column("dawdling"), 0)
        most[[row for row in roster.automated if roster.controls[row].plexe]] = 0
        then, speed_then = self._past[0][:, rows]
        mean, now = (speeds - speed_then) / (time - then), np.array(accelerations)
        smoothed: list[float] = np.where(most > 0, mean.clip(now - most, now + most), now).tolist()
        return smoothed
