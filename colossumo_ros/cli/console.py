"""What a run shows in the terminal: its progress, then its summary."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from colossumo_ros.cli.messages import ProgressLine, say, wipe_progress
from colossumo_ros.monitors.catalogue import FIGURES, INCIDENTS
from colossumo_ros.results.summary import NodesSummary, Summary
from colossumo_ros.results.text import shown
from colossumo_ros.simulation.run import Attachment, Run

EXIT_STATUS = {"completed": 0, "stopped": 0, "interrupted": 130}


class Progress(Attachment):
    """Shows how far a run has come, and remembers its folder."""

    folder: Path

    def on_start(self, run: Run) -> None:
        assert run.simulation.folder
        self.folder = run.simulation.folder
        self._line = ProgressLine()

    def on_tick(self, run: Run) -> None:
        if not self._line.due or not (run.simulation.step or run.paused):
            return
        simulation = run.simulation
        done = simulation.time - simulation.clock.begin
        line = f"{done:.1f} s"
        if simulation.duration:
            filled = int(20 * done / simulation.duration)
            line = f"[{'#' * filled:<20}] {done:.1f} of {simulation.duration:g} s"
        line += f", {len(simulation.view.cars)} vehicles"
        if run.paused:
            line += ", paused"
        elif factor := run.real_time_factor:
            line += f", {factor:.3g}x real time"
        self._line.show(line)

    def on_end(self, run: Run) -> None:
        wipe_progress()


def print_summary(name: str, summary: Summary, folder: Path) -> None:
    pace = f", {summary.real_time_factor:.3g}x real time" if summary.real_time_factor else ""
    print(f"{name}: {summary.status} after {summary.simulated_time:g} simulated seconds{pace}")
    figures = summary.figures
    rows = [
        ("vehicles", figures["vehicles"], "{}"),
        ("never entered", figures["unserved"] or None, "{}"),
        ("collisions", figures["collisions"], "{}"),
        *[(f"{kind.NOUN}s", figures[kind.COUNTER] or None, "{}") for kind in INCIDENTS[1:]],
        ("smallest gap", figures["min_gap"], "{:.2f} m"),
        ("largest gap error", figures["max_gap_error"], "{:.2f} m"),
        ("amplitude ratio", figures["amplitude_ratio"], "{:.3f}"),
        ("largest gain", figures["string_gain"], "{:.3f}"),
        ("throughput", figures["throughput"], "{:.0f} vehicles/h"),
        ("fuel", figures["fuel_per_100km"], "{:.2f} l/100 km"),
        ("packets sent", figures["packets_sent"], "{}"),
        ("kept off the air", figures["packets_sent"] - figures["packets_on_air"] or None, "{}"),
        ("delivered", figures["delivery_ratio"], "{:.1%}"),
        ("cellular packets", figures["cellular_packets_sent"], "{}"),
        ("cellular delivered", figures["cellular_delivery_ratio"], "{:.1%}"),
        ("awareness", figures["awareness_ratio"], "{:.1%}"),
        ("detection precision", figures["detection_precision"], "{:.1%}"),
        ("detection recall", figures["detection_recall"], "{:.1%}"),
        ("junction splits", figures["junction_splits"] or None, "{}"),
        ("manoeuvres done", figures["maneuvers_completed"] or None, "{}"),
        ("manoeuvres aborted", figures["maneuvers_aborted"] or None, "{}"),
        ("fallbacks", figures["fallbacks"] or None, "{}"),
        *_declared_rows(figures),
        ("steps behind pace", summary.overruns or None, "{}"),
        *(_node_rows(summary.colosseum) if summary.colosseum else []),
        *[(metric, value, "{:.6g}") for metric, value in summary.metrics.items()],
        ("repeatable", None if summary.repeatable else "no: it had outside input", "{}"),
        ("warnings", len(summary.warnings) or None, "{}, above and in summary.json"),
    ]
    for label, value, form in rows:
        if value is not None:
            print(f"  {label:<19} {form.format(value)}")
    for sentence in summary.limits.values():
        if sentence not in summary.warnings:
            print(textwrap.fill(sentence, 100, initial_indent="Note: ", subsequent_indent="  "))
    print(f"Results: {folder}", flush=True)
    if summary.error:
        say(summary.error)


def _declared_rows(figures: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    for name, figure in FIGURES.items():
        value = figures[name]
        if figure.in_terminal and value is not None and (value or not figure.hide_zero):
            yield figure.title.lower(), f"{shown(value)} {figure.unit}".rstrip(), "{}"


def _node_rows(nodes: NodesSummary) -> list[tuple[str, Any, str]]:
    failed = f", {nodes.failed_calls} with an error" if nodes.failed_calls else ""
    return [
        ("calls answered", nodes.calls, "{}" + failed),
        ("waited for a node", nodes.waited or None, "{}" + f", {nodes.unserved} in vain"),
        ("silent nodes", ", ".join(nodes.silent) or None, "{}"),
        ("messages dropped", sum(nodes.dropped.values()) or None, "{}"),
        ("broker outages", nodes.broker_outages or None, "{}"),
    ]
