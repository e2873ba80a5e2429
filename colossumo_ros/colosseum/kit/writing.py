"""Puts a kit together."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from colossumo_ros.colosseum.job.layout import PASSWORD_FILE, SET_UP_SECONDS, Job, Kit
from colossumo_ros.colosseum.job.trial import load_in_sumo
from colossumo_ros.colosseum.kit import batch, libraries
from colossumo_ros.colosseum.kit.project import Project
from colossumo_ros.colosseum.relay.nodes import Node
from colossumo_ros.colosseum.relay.preflight import checked_pool, code_for_nodes
from colossumo_ros.core.errors import InputError, RunError, naming
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.results.recorder import write_json
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.scenario.provenance import versions
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.trial import Trial, try_run
from colossumo_ros.system.folders import working_in
from colossumo_ros.system.hashing import sha256_of
from colossumo_ros.system.whole_files import drafting

_SCRIPTS = Path(__file__).with_name("scripts")
_IMAGE = re.compile(r"[A-Za-z0-9-]{1,32}")
_TRIAL_SECONDS = 300  # of wall time


class KitSettings(Struct, frozen=True):
    name: str
    nodes: Sequence[Node]
    image: str | None = None
    rf_scenario: int = batch.TEST_SCENARIO
    traffic_scenario: int = batch.TEST_TRAFFIC
    hook: Path | None = None
    more_files: Sequence[Path] = ()
    more_libraries: Sequence[str] = ()
    run_flags: Sequence[str] = ()


class KitWriter:
    """Checks and writes a kit. Raises InputError for whatever it can tell would fail on a node."""

    def __init__(
        self, scenario: Scenario, settings: KitSettings, warn: Callable[[str], None]
    ) -> None:
        self._scenario = scenario
        self._settings = settings
        self._warn = warn
        self._name = re.sub(r"[^A-Za-z0-9]+", "-", settings.name).strip("-")[:22] or "run"
        self.image = settings.image or f"colossumo-{self._name}"
        if not _IMAGE.fullmatch(self.image):
            raise InputError(
                "--image takes up to 32 letters, digits and hyphens, as Colosseum does"
            )
        if EXTERNAL in scenario.applications:
            raise InputError("`application: external` is a ROS node, and a kit has no ROS graph")
        self._agents = [node for node in settings.nodes if node.agent]
        checked_pool(scenario, self._agents, test=False)
        self.channel = batch.CONSTANT_CHANNELS.get(settings.rf_scenario)
        self._hook = _read_hook(settings.hook or _SCRIPTS / "radio.sh")
        self._project = Project(scenario, settings.more_files)
        self._project.check_code()

    def write(self, out: Path, say: Callable[[str], None]) -> Job:
        """Builds the kit aside and then renames it, so that no half of a kit reaches a node."""
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not empty; remove it, or give another --out")
        settings, target = self._settings, out.resolve()
        if not (duration := load_in_sumo(self._scenario)):
            raise InputError("a batch job must know how long the run is; give --time")
        trial = self._try_here(say) if self._project.classes else Trial()
        self._project.lay_out(trial)
        self._project.check_code()
        target.parent.mkdir(parents=True, exist_ok=True)
        with drafting(target) as kit:
            (kit / "runtime").mkdir(parents=True)
            job = self._write_job(kit, duration)
            self._try_copy(Kit(kit, job), trial)
            try:
                self._write_runtime(kit, say)
            except shutil.Error as error:  # it lists every file that a full disk has refused
                cause = error.args[0][0][2].partition(": ")[0]
                raise RunError(f"cannot write {out}: {cause}") from None
            scenarios = settings.rf_scenario, settings.traffic_scenario
            batch.write_batch(kit, job, settings.nodes, self.image, *scenarios)
            batch.write_radio_map(kit, settings.nodes, settings.rf_scenario)
        for text in [*self._project.warnings(), *self._warnings()]:
            self._warn(text)
        return job

    def _try_here(self, say: Callable[[str], None]) -> Trial:
        say("running the scenario once, to see which files your code opens")
        trial = try_run(self._scenario, _TRIAL_SECONDS)
        advice = "so list under `include` any file that the code opens later"
        if trial.error:  # the code may need a node's hardware
            self._warn(f"the trial run failed here, {advice}: {trial.error}")
        elif trial.stopped_at is not None:
            self._warn(f"the trial run had time for only {trial.stopped_at:g} s, {advice}")
        return trial

    def _try_copy(self, kit: Kit, original: Trial) -> None:
        """Runs the kit's own copy, which shows a missing file even if compiled code opens it."""
        lacks = "the kit lacks a file; list it under `include`, or give --include"
        with working_in(kit.working_folder):
            with naming(lacks):
                scenario = load_scenario(str(kit.folder / kit.job.scenario))
                load_in_sumo(scenario)
            if not self._project.classes:
                return
            path = [kit.folder / folder for folder in kit.job.python_path]
            copy = try_run(scenario, _TRIAL_SECONDS, path)
        if copy.error and not original.error:
            raise InputError(
                f"the scenario runs here, but not from the kit, so {lacks}: {copy.error}"
            )
        both_whole = copy.stopped_at is None and original.stopped_at is None
        if both_whole and copy.outcome != original.outcome:
            self._warn(f"the kit's copy gives other results; if your code repeats, then {lacks}")
        for name in copy.read:
            if not Path(name).is_relative_to(kit.folder):
                self._warn(f"the code reads {name}, which no node has; name it in a parameter")

    def _write_job(self, kit: Path, duration: float) -> Job:
        project, runtime = self._project, Path("runtime")
        project.copy_to(kit)
        scenario = runtime / f"{self._name}.yaml"
        # JSON is YAML too, and its quotes keep a text such as 1e3 from being read as a number.
        write_json(kit / scenario, project.scenario(runtime))
        # Each agent tells the run its own address, which radio.sh may have changed.
        listed = [replace(node, address=None) for node in self._agents]
        write_json(kit / "runtime/nodes.json", listed)
        (kit / PASSWORD_FILE).touch(0o600)
        (kit / PASSWORD_FILE).write_text(secrets.token_hex(16))
        home = project.place(Path.cwd())
        applications, controllers = (
            [project.class_name(name, home) for name in names]
            for names in code_for_nodes(self._scenario)
        )
        ids = [node.id for node in self._settings.nodes]
        job = Job(
            name=self._name,
            identity="",
            duration=duration,
            bridge=ids[0],
            nodes=ids,
            agents=[node.id for node in self._agents],
            scenario=str(scenario),
            working_folder=str(home),
            python_path=[str(project.place(folder)) for folder in project.python_path],
            applications=applications,
            controllers=controllers,
            outputs=[str(project.place(file)) for file in project.written],
            run_flags=list(self._settings.run_flags),
            lead_in=0 if self.channel else SET_UP_SECONDS,
        )
        files = sorted(file for file in kit.rglob("*") if file.is_file())
        contents = [(str(file.relative_to(kit)), sha256_of(file)) for file in files]
        parts = job, contents, versions()["source"], self._hook, self._settings.more_libraries
        job = replace(job, identity=hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:8])
        write_json(kit / "runtime/job.json", job)
        return job

    def _write_runtime(self, kit: Path, say: Callable[[str], None]) -> None:
        site = kit / "runtime/site-packages"
        if not libraries.add_system_libraries(kit / "runtime/system"):
            self._warn(
                "this machine's programs do not run on a node, so the first node's image needs "
                "these packages: mosquitto libgl1 libx11-6 libxext6 libxrender1 libatomic1"
            )
        libraries.add_python_libraries(site, self._settings.more_libraries, say)
        for module, required in self._project.libraries().items():
            if not PathFinder.find_spec(module, [str(site)]):
                text = (
                    f"the code imports {module}, which the kit lacks; name its package with --with"
                )
                if required:
                    raise InputError(text)
                self._warn(text)
        sumo = self._project.sumo
        if sumo.network and sumo.network != sumo.source:  # a node has no netconvert
            (kit / "runtime/cache/colossumo").mkdir(parents=True)
            shutil.copy(sumo.network, kit / "runtime/cache/colossumo")
        shutil.copy(Path(__file__).with_name("boot.py"), kit / "runtime")
        (kit / "radio.sh").write_bytes(self._hook)
        (kit / "radio.sh").chmod(0o755)
        for name in ("colossumo", "install.sh", "runtime/launch.sh"):
            shutil.copyfile(_SCRIPTS / f"{Path(name).stem}.sh", kit / name)
            (kit / name).chmod(0o755)

    def _warnings(self) -> Iterator[str]:
        settings, v2x = self._settings, self._scenario.v2x
        nodes = len(settings.nodes)
        if not settings.hook:
            yield "the kit's radio.sh sets up no radio yet; fill it in, or give yours with --radio"
        if self.channel and nodes > self.channel.nodes:
            yield (
                f"RF scenario {settings.rf_scenario} has {self.channel.nodes} nodes; "
                "choose a larger one with --rf-scenario"
            )
        if settings.traffic_scenario == batch.TEST_TRAFFIC and nodes > batch.TEST_TRAFFIC_NODES:
            yield (
                f"traffic scenario {batch.TEST_TRAFFIC} has {batch.TEST_TRAFFIC_NODES} nodes; "
                "for a batch job, choose a larger one with --traffic-scenario"
            )
        if v2x.message_loss_rate or v2x.time_delay:
            yield "the scenario's v2x loss and delay will be added to the real radio's"


def _read_hook(file: Path) -> bytes:
    """Reads radio.sh, and gives it the line ends and the first line that Linux needs."""
    with naming(f"--radio: cannot read {file}", OSError, UnicodeError):
        text = file.read_text(encoding="utf-8-sig")
    return (text if text.startswith("#!") else f"#!/bin/sh\n{text}").encode()
