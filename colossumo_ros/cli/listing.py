"""colossumo list"""

import argparse

from colossumo_ros.core.plugins import bundled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(_: argparse.Namespace) -> int:
    for title, suffix in (("Scenarios", ".yaml"), ("Applications and controllers", ".py")):
        print(f"{title}:")
        for name, file in bundled(title.split()[0].lower(), suffix).items():
            first_line = file.read_text(encoding="utf-8").partition("\n")[0]
            print(f"  {name:<14}{first_line.strip('# ').strip(chr(34))}")
    return 0
