"""Fills a template and writes it as report.html, one file with nothing to fetch."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import jinja2

from colossumo_ros.monitors.catalogue import FIGURES, label
from colossumo_ros.results.figure import METRIC
from colossumo_ros.results.reading import RunResults
from colossumo_ros.results.text import counted, shown
from colossumo_ros.system.whole_files import write_whole


def figure_rows(runs: Sequence[RunResults], hide_zero: Collection[str]) -> dict[str, list[Any]]:
    """Returns each figure and metric that any of the runs has, with a cell for each run."""
    rows = {name: [run.summary.get(name) for run in runs] for name in FIGURES}
    metrics = [run.summary["metrics"] or {} for run in runs]
    for name in sorted({name for each in metrics for name in each}):
        rows[METRIC + name] = [each.get(name) for each in metrics]
    return {
        name: cells
        for name, cells in rows.items()
        if (any(cells) if name in hide_zero else set(cells) != {None})
    }


def write_page(folder: Path, template: str, **values: Any) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "label": label, "shown": shown}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    file = folder / "report.html"
    write_whole(file, environment.get_template(template).render(values))
    return file
