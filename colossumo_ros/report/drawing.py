"""Gives all figures one look, and saves each as a PDF and a PNG."""

import base64
import contextlib
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from msgspec import Struct

from colossumo_ros.results.reading import RunResults
from colossumo_ros.system.processes import Fork, end_children
from colossumo_ros.system.whole_files import write_whole

# In inches: one column of a two-column paper, and both.
COLUMN, PAGE = 3.5, 7.16
# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
AGES = {"leader": "Leader's data age (s)", "front": "Front car's data age (s)"}
WARM_UP_CAPTION = " The dashed line ends the warm-up."
_DPI = 200
_LONGEST_SAVING = 1800.0  # s
_LONGEST_LABEL = 40
_STYLE: dict[str, Any] = {
    # A Times, as in most papers. It comes with matplotlib, and is quick to embed.
    "font.family": "STIXGeneral",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a user's name is a $
}
Drawn = tuple[Figure, str] | None  # with its caption; None if there are no data for it


class Picture(Struct, frozen=True):
    name: str
    caption: str
    wide: bool
    png: str  # base64


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Sets our style for making and saving figures, whatever the user's matplotlibrc says."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def sized(width: float, height: float, left: float, right: float, top: float) -> Figure:
    """Makes a figure with fixed margins in inches, since a layout engine draws it all twice."""
    figure = Figure((width, height))
    figure.subplots_adjust(left / width, 0.42 / height, 1 - right / width, 1 - top / height)
    return figure


def small_plot(
    x: str, y: str, left: float = 0.55, top: float = 0.1, height: float = 2.3
) -> tuple[Figure, Axes]:
    """Makes a figure of one column's width, with these labels on its axes."""
    figure = sized(COLUMN, height, left, 0.15, top)
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def stacked(panels: int, left: float, right: float, top: float) -> tuple[Figure, list[Axes]]:
    """Makes a figure of a page's width, whose panels share one axis of time."""
    figure = sized(PAGE, 0.42 + top + 1.4 * max(panels, 2), left, right, top)
    figure.subplots(panels, sharex=True, gridspec_kw={"hspace": 0.12})
    figure.axes[-1].set_xlabel("Time (s)")
    return figure, figure.axes


def finish_panel(axes: Axes, label: str, label_x: float) -> None:
    axes.set_ylabel(label)
    axes.yaxis.set_label_coords(label_x, 0.5)
    # Without a margin, the last digit of a steady value would fill the panel.
    low, high = axes.get_ylim()
    margin = max(0.1 - (high - low), 0) / 2
    axes.set_ylim(0 if label in AGES.values() else low - margin, high + margin)


def mark_warm_up(axes: Axes, results: RunResults) -> Line2D | None:
    """Draws a line where the warm-up ends, if the run had one."""
    if results.measured_from <= results.run["begin"]:
        return None
    return axes.axvline(results.measured_from, color="#c00000", linestyle="--", linewidth=0.8)


def shortened(text: str, most: int = _LONGEST_LABEL) -> str:
    return text if len(text) <= most else f"…{text[1 - most :]}"


def save_all(
    figures: Mapping[str, tuple[Figure, str]], folder: Path, may_fork: bool = False
) -> list[Picture]:
    """Saves each as a PDF and a PNG. With `may_fork`, a second process saves the PDFs meanwhile."""
    place = folder / "figures"
    if figures:
        place.mkdir(exist_ok=True)

    def save_pdfs() -> None:
        for name, (figure, _) in figures.items():
            pdf = rendered(figure, format="pdf", metadata={"CreationDate": None})
            write_whole(place / f"{name}.pdf", pdf)

    def save_pngs() -> list[Picture]:
        return [_picture(figure, place, name, text) for name, (figure, text) in figures.items()]

    if not may_fork:
        save_pdfs()
        return save_pngs()
    helper = Fork(save_pdfs)
    try:
        pictures = save_pngs()
        helper.join(_LONGEST_SAVING)
    finally:
        end_children([helper])  # It takes this as an interrupt, and removes its unfinished file.
    if helper.exitcode != 0:
        raise OSError("the figures' PDF files could not be saved")
    return pictures


def warm_up() -> None:
    """Draws a figure and keeps nothing, to load the fonts and the code that saving needs."""
    with styled():
        figure = sized(COLUMN, 1, 0.5, 0.1, 0.1)
        figure.subplots().set(xticks=[0], yticks=[])
        for kind in ("pdf", "png"):
            rendered(figure, format=kind)


def rendered(figure: Figure, **options: Any) -> bytes:
    """Returns what `savefig` would write."""
    content = io.BytesIO()
    figure.savefig(content, **options)
    return content.getvalue()


def _picture(figure: Figure, place: Path, name: str, caption: str) -> Picture:
    content = rendered(figure, format="png", dpi=_DPI)
    write_whole(place / f"{name}.png", content)
    png = base64.b64encode(content).decode()
    return Picture(name, caption, figure.get_figwidth() > COLUMN, png)
