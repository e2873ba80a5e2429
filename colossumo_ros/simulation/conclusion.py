"""Ends SUMO, and finishes a run's summary and its tables."""

from colossumo_ros.results.limits import limits_of
from colossumo_ros.results.summary import VALID
from colossumo_ros.simulation.assembly import Parts
from colossumo_ros.traffic.sumo.log import unreported


def conclude(parts: Parts, step: int) -> None:
    """Concludes a run whose last step was `step`. Raises OSError if it cannot write the results."""
    log, clock = parts.log, parts.world.clock
    summary, tally, time = log.summary, log.tally, clock.time(step)
    sumo_log = parts.world.session.close(log.recorder.folder)
    _note_troubles(parts, step, sumo_log)
    if parts.capture:
        parts.capture.close()
    summary.simulated_time = round(time - clock.begin, 3)
    seconds = time - max(tally.since, clock.begin)
    parts.monitors.fill()
    tally.fill(summary, seconds)
    if summary.status in VALID:
        limits = limits_of(summary, tally, clock, parts.world.entries.configs_step)
        log.note_limits([*parts.monitors.limits(), *limits])
    figures, tables = parts.medium.results()
    summary.figures |= figures
    if parts.setup.cellular:
        summary.figures |= tally.messages.cellular_figures()
    for name, rows in tables.items():
        log.recorder.totals(name, rows)
    log.recorder.totals("messages", tally.messages.rows())
    header, *groups = tally.group_table(seconds)
    log.recorder.totals("groups", groups, header)
    if parts.inputs and log.recorder.folder:
        parts.inputs.mark(log.recorder.folder / "run.json", log.inputs, log.warn)
    log.recorder.close(summary, sumo_log)


def _note_troubles(parts: Parts, step: int, sumo_log: str) -> None:
    log, summary = parts.log, parts.log.summary
    for loss in parts.world.session.losses:
        if summary.status in VALID:
            summary.status, summary.error = "failed", loss
        else:
            log.warn(loss)
    if summary.status == "completed":
        for sentence in [*parts.world.absent_platoons(step), *parts.medium.warnings()]:
            log.warn(sentence)
    if warning := unreported(sumo_log):
        log.warn(warning)
    if 0 < step < parts.schedule.warm_step:
        log.warn("the run ended within its warm-up, so its figures are of that")
