"""colossumo list: shows the bundled scenarios and applications."""

import argparse

from colossumo_ros.code.plugins import bundled

_SECTIONS = (
    ("Scenarios", "scenarios", ".yaml"),
    ("Applications and controllers", "applications", ".py"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds nothing, since this command has no flags."""


def main(_: argparse.Namespace) -> int:
    for title, folder, suffix in _SECTIONS:
        print(f"{title}:")
        files = bundled(folder, suffix)
        width = max(map(len, files), default=0)
        for name, file in files.items():
            first_line = file.read_text(encoding="utf-8").partition("\n")[0]
            description = first_line.strip("# ").strip('"')  # a comment, or a docstring
            print(f"  {name:<{width}}  {description}")
    return 0
