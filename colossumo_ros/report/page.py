"""Fills a template and writes it as report.html, one file with nothing to fetch."""

from pathlib import Path
from typing import Any

import jinja2

from colossumo_ros.results.quantities import counted, label, shown
from colossumo_ros.system.whole_files import write_whole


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
