"""colossumo report, and the drawing that follows a run or a sweep."""

import argparse
import gc
from pathlib import Path
from typing import TYPE_CHECKING

from colossumo_ros.cli.messages import say, warn
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.results.reading import RunResults, caveats
from colossumo_ros.system.garbage import never_collected
from colossumo_ros.system.interrupts import uninterrupted

if TYPE_CHECKING:
    from colossumo_ros.cli.drawer import Drawer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's or a sweep's results")
    parser.add_argument(
        "--video", action="store_true", help="save a run's replay as an MP4 instead"
    )
    parser.add_argument(
        "--follow", metavar="ID", help="the vehicle or station that the video shows"
    )
    parser.add_argument(
        "--baseline", action="append", metavar="KEY=VALUE", help="give a sweep this baseline first"
    )


def main(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    if arguments.follow and not arguments.video:
        raise InputError("--follow is for --video; the report's replay has its own list")
    if arguments.baseline:
        if arguments.video or not _is_sweep(folder):
            raise InputError("--baseline is for the report of a sweep's folder")
        from colossumo_ros.studies.plan import parse_baseline
        from colossumo_ros.studies.sweep import set_baseline

        set_baseline(folder, parse_baseline(arguments.baseline))
    if arguments.video or not _is_sweep(folder):
        for caveat in caveats(RunResults(folder)):
            warn(caveat)
    if arguments.video:
        with uninterrupted:
            from colossumo_ros.report.video import write_video
        print(f"Video: {write_video(folder, arguments.follow)}")
    else:
        print(f"Report: {_draw(folder)}")
    return 0


def draw_afterwards(folder: Path, drawer: "Drawer | None" = None) -> None:
    """Draws the report of finished work. Only Ctrl-C and the disk can make it fail the command."""
    again = f"`colossumo report {folder}` draws it"
    try:
        say("drawing the report")
        # If the other process fails, drawing here shows why.
        page = folder / "report.html" if drawer and drawer.draw() else _draw(folder)
        print(f"Report: {page}", flush=True)
        gc.freeze()  # or Python, as it exits, would look through every object for cycles
    except KeyboardInterrupt:
        say(f"the report was skipped; {again}")
        raise
    except OSError as error:
        raise RunError(f"the report could not be written ({error}); {again}") from None
    except Exception as error:
        warn(f"the results are whole, but the report failed ({error!r}); {again}")


def _is_sweep(folder: Path) -> bool:
    return (folder / "sweep.json").is_file()


def _draw(folder: Path) -> Path:
    with never_collected():  # The search would take a quarter of the time.
        with uninterrupted:  # matplotlib, half imported, aborts the process as it ends
            if _is_sweep(folder):
                from colossumo_ros.studies.report import draw_sweep as draw
            else:
                from colossumo_ros.report.run_report import draw_run as draw
        return draw(folder)
