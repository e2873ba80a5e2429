"""The mark that every plot over time has where the warm-up ends."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from colossumo_ros.report.digest import Digest

WARM_UP_CAPTION = " The dashed line ends the warm-up."


def mark_warm_up(axes: Axes, digest: Digest) -> Line2D | None:
    """Draws the line, if the run had a warm-up."""
    results = digest.results
    if results.measured_from <= results.run.get("begin", 0):
        return None
    return axes.axvline(results.measured_from, color="#c00000", linestyle="--", linewidth=0.8)
