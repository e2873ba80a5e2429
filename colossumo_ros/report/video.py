"""Draws the report's replay as an MP4 file, from the same data."""

import bisect
import cmath
import contextlib
import math
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from colossumo_ros.core.errors import InputError, RunError, suggestion
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import rendered, styled
from colossumo_ros.report.replay import replay
from colossumo_ros.results.reading import RunResults
from colossumo_ros.system.processes import children, how_it_ended, start_child
from colossumo_ros.system.whole_files import drafting

_WIDTH, _HEIGHT, _DPI = 1280, 720, 72  # so that a point is a pixel
_ACROSS = 1400  # dm of map in the picture, when it follows someone
_LONGEST_PLAY = 60.0  # s, as in the report: a longer run plays faster than real time
_LEAST_RATE = 10  # frames a second
_LONGEST_FINISH = 600.0  # s from the last frame until ffmpeg has ended
_SMALLEST = 6  # pixels, for a body
_MOST_NAMES = 12
_TEXT: dict[str, Any] = {"family": "DejaVu Sans", "color": "#1c1c1c"}


def write_video(folder: Path, follow: str | None = None) -> Path:
    if not shutil.which("ffmpeg"):
        raise InputError("a video needs ffmpeg; on Debian or Ubuntu: sudo apt-get install ffmpeg")
    digest = Digest(RunResults(folder))
    # The report also features cars for the sake of its plots, which a video does not have.
    if follow or not digest.platoons:
        digest.featured = [follow] if follow else []
    data = replay(digest)
    if data is None:
        raise InputError(f"{folder} has nobody on the road, so there is nothing to film")
    known = [*data["names"], *(name for name, *_ in data["stations"])]
    if follow is not None and follow not in known:
        raise InputError(f"there is no '{follow}' to follow; {suggestion(follow, known)}")
    times, file = data["times"], folder / "replay.mp4"
    rate = len(times) / min(max(times[-1] - times[0], 1), _LONGEST_PLAY)
    with styled():
        scene = _Scene(data, data["follow"] if follow is None else known.index(follow))
        _encode(map(scene.pixels, range(len(times))), rate, file)
    return file


def _encode(frames: Iterable[bytes], rate: float, file: Path) -> None:
    command = ["ffmpeg", "-loglevel", "error", "-xerror", "-f", "rawvideo", "-pix_fmt", "rgba"]
    command += ["-s", f"{_WIDTH}x{_HEIGHT}", "-framerate", str(rate), "-i", "pipe:"]
    # The pixel format and the frame rate are those that every player can show.
    command += ["-vcodec", "h264", "-pix_fmt", "yuv420p", "-preset", "veryfast"]
    command += ["-r", str(max(math.ceil(rate), _LEAST_RATE))]
    with drafting(file) as draft, children() as started:
        # ffmpeg is never told the folder's name, which it could take for a URL or a flag.
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(ffmpeg := start_child([*command, draft.name], cwd=draft.parent, **pipes))
        assert ffmpeg.stdin
        with contextlib.suppress(BrokenPipeError):  # ffmpeg has failed, and says why below.
            ffmpeg.stdin.writelines(frames)
        errors = ffmpeg.communicate(timeout=_LONGEST_FINISH)[1].decode(errors="replace").strip()
        # Some versions exit with 0 though they could not write the end of the file.
        if ffmpeg.returncode or errors:
            cause = errors.partition("\n")[0] or f"ffmpeg {how_it_ended(ffmpeg)}"
            raise RunError(f"cannot write {file}: {cause}")


class _Scene:
    """Draws the frames of the data that `replay` gives, whose lengths are in decimetres."""

    def __init__(self, data: dict[str, Any], follow: int | None) -> None:
        self._data, self._follow = data, follow
        self.figure = Figure((_WIDTH / _DPI, _HEIGHT / _DPI), _DPI, facecolor="white")
        self._axes = axes = self.figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        width, height = data["extent"]
        self._centre = complex(width, height) / 2
        whole = min(_WIDTH / (width + 400), _HEIGHT / (height + 400))
        self._scale = whole if follow is None else _WIDTH / _ACROSS
        if follow is not None and follow >= len(data["names"]):
            self._centre = complex(*data["stations"][follow - len(data["names"])][1:])
        self._draw_map()
        self._bodies = PolyCollection([], linewidths=0, zorder=3)
        axes.add_collection(self._bodies)
        lights = [light[1:] for signal in data["signals"] for light in signal["lights"]]
        size = max(9 * self._scale, 4) ** 2
        x, y = np.reshape(lights, (-1, 2)).T
        self._lights = axes.scatter(x, y, s=size, linewidths=0, zorder=4)
        self._names = [axes.text(0, 0, "", size=13, zorder=5, **_TEXT) for _ in range(_MOST_NAMES)]
        self._clock = self.figure.text(0.015, 0.95, "", size=22, **_TEXT)

    def pixels(self, frame: int) -> bytes:
        data, time = self._data, self._data["times"][frame]
        poses = np.reshape(data["frames"][frame], (-1, 5)).tolist()
        fronts = {place: complex(x, y) for place, x, y, *_ in poses}
        self._centre = centre = fronts.get(self._follow, self._centre)
        half = complex(_WIDTH, _HEIGHT) / 2 / self._scale
        self._axes.set_xlim((centre - half).real, (centre + half).real)
        self._axes.set_ylim((centre - half).imag, (centre + half).imag)
        self._bodies.set_verts([self._corners(p, fronts[p], yaw) for p, _, _, yaw, _ in poses])
        crashed = {place for place, when in data["crashed"].items() if when <= time}
        paints = data["paints"]
        self._bodies.set_facecolor(
            [paints["crashed" if p in crashed else data["kinds"][p]] for p in fronts]
        )
        self._lights.set_facecolor(self._colours(frame))
        self._name(fronts, half)
        self._clock.set_text(f"{time:.1f} s")
        return rendered(self.figure, format="rgba", dpi=_DPI)

    def _name(self, fronts: dict[int, complex], half: complex) -> None:
        """Labels only the featured cars, since on a slide more names would hide the traffic."""
        chosen = [p for p in fronts if p == self._follow or self._data["kinds"][p] == "featured"]
        for number, label in enumerate(self._names):
            label.set_visible(number < len(chosen) and half.real <= _ACROSS)
            if number < len(chosen):
                spot = fronts[chosen[number]] + (10 + 25j)
                label.set(text=self._data["names"][chosen[number]], x=spot.real, y=spot.imag)

    def _colours(self, frame: int) -> list[str]:
        colours = []
        for signal in self._data["signals"]:
            change = bisect.bisect_right(signal["frames"], frame) - 1
            colours += [self._data["paints"][letter] for letter in signal["states"][change]]
        return colours

    def _corners(self, place: int, front: complex, yaw: float) -> list[tuple[float, float]]:
        length, width = (max(side, _SMALLEST / self._scale) for side in self._data["sizes"][place])
        sides = [0.5j * width, -0.5j * width, -0.5j * width - length, 0.5j * width - length]
        corners = [front + side * cmath.rect(1, math.radians(yaw)) for side in sides]
        return [(corner.real, corner.imag) for corner in corners]

    def _draw_map(self) -> None:
        data, axes = self._data, self._axes
        if data["buildings"]:
            axes.add_artist(PathPatch(_outline(data["buildings"]), color="#e3d3c1", linewidth=0))
        lanes = defaultdict(list)
        for layer in ("paths", "lanes"):
            for width, *points in data[layer]:
                lanes[data["paints"][layer], width].append(points)
        for (paint, width), lines in lanes.items():
            pen = max((width - 2) * self._scale, 1)  # the rest shows as a lane marking
            style: dict[str, Any] = {"fill": False, "color": paint, "joinstyle": "round"}
            axes.add_artist(PathPatch(_outline(lines), linewidth=pen, zorder=2, **style))
        for name, x, y in data["stations"]:
            axes.plot(x, y, "^", color="#1c1c1c", markersize=11, zorder=5)
            axes.text(x + 10 / self._scale, y, name, size=13, zorder=5, **_TEXT)
        metres = 10 ** math.floor(math.log10(20 / self._scale))
        bar = [0.015, 0.015 + metres * 10 * self._scale / _WIDTH], [0.03, 0.03]
        axes.plot(*bar, color="#1c1c1c", linewidth=2, transform=axes.transAxes, zorder=5)
        self.figure.text(0.015, 0.042, f"{metres:g} m", size=13, **_TEXT)


def _outline(lines: list[list[int]]) -> Outline:
    return Outline.make_compound_path(*(Outline(np.reshape(line, (-1, 2))) for line in lines))
