"""Draws a comparison's report.html and figures, in a folder of its own."""

import csv
import io
from pathlib import Path

from colossumo_ros.report.comparison import Comparison, place_of
from colossumo_ros.report.comparison_figures import COMPARISON_FIGURES
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.drawing import COLOURS, save_all, styled
from colossumo_ros.report.page import write_page
from colossumo_ros.report.verdict import verdict
from colossumo_ros.results.recorder import new_folder
from colossumo_ros.results.text import escape
from colossumo_ros.system.whole_files import write_whole


def draw_comparison(comparison: Comparison, out: Path | None) -> Path:
    names = comparison.names
    digests = dict(zip(names, map(Digest, comparison.runs), strict=True))
    folder = new_folder(out, "comparison")
    (folder / "summary.json").unlink(missing_ok=True)  # it would pass for a run
    figures = comparison.figures()
    rows, table = [[escape(key), *cells] for key, cells in figures.items()], io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([["figure", *map(escape, names)], *rows])
    write_whole(folder / "comparison.csv", table.getvalue())
    with styled():
        drawings = {draw.__name__: each for draw in COMPARISON_FIGURES if (each := draw(digests))}
        pictures = save_all(drawings, folder)
    runs = [
        {
            "name": name,
            "colour": colour,
            "place": place_of(digest.results),
            "headline": verdict(digest)[0],
            "error": digest.results.summary.get("error"),
            "warnings": digest.results.summary.get("warnings") or [],
            "folder": digest.results.folder.resolve(),
        }
        for (name, digest), colour in zip(digests.items(), COLOURS, strict=False)
    ]
    return write_page(
        folder,
        "comparison.html",
        runs=runs,
        caveats=list(comparison.caveats()),
        notes=list(comparison.notes()),
        settings=comparison.settings(),
        figures=figures,
        pictures=pictures,
    )
