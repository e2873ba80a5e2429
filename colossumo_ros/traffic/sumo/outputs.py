"""Gathers the files that SUMO writes, so that each run keeps its own.

SUMO puts `output-prefix` between the folder and the name of every file that it writes, be it named
by an option, a detector or a device. A prefix that climbs to the root and goes down to a scratch
folder therefore catches them all, and the user's files need no edit.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from colossumo_ros.core.errors import InputError
from colossumo_ros.system.whole_files import drafting
from colossumo_ros.traffic.sumo.inputs import SumoInputs, elements_in, file_names
from colossumo_ros.traffic.sumo.options import is_output
from colossumo_ros.traffic.sumo.truncation import has_room, is_whole

_FOLDER = "sumo"  # in the results folder, so that SUMO's files cannot overwrite ours
_CUT = ".partial"  # ends the name of a file that SUMO did not finish
_TO_THE_ROOT = "../" * 64
_LOG = "colossumo-warnings"
_NOT_A_FILE = re.compile(r"stdout|stderr|-|nul|/dev/null|.*:\d+", re.IGNORECASE)
_NUMBERED = ("save-state.prefix", "vtk-output")  # SUMO adds the time to these names
# The elements of an additional file that write, each with the attribute that names its output.
_WRITERS = {"timedEvent": "dest", "calibrator": "output"} | dict.fromkeys(
    [
        *("inductionLoop", "laneAreaDetector", "entryExitDetector", "instantInductionLoop"),
        *("e1Detector", "e2Detector", "e3Detector"),
        *("edgeData", "laneData", "routeProbe", "vTypeProbe"),
    ],
    "file",
)


class _Output(Struct, frozen=True):
    folder: Path  # where a relative name starts
    name: str
    numbered: bool = False

    @property
    def path(self) -> Path:
        return self.folder / self.name


class SumoOutputs:
    """Collects SUMO's files, if it is started with `prefix` and with `log` as its error-log."""

    def __init__(self, inputs: SumoInputs, scratch: Path) -> None:
        given = inputs.options | inputs.flags
        # The results folder takes the place of any folder in the user's prefix.
        self._own_prefix = given.get("output-prefix", "").rpartition("/")[2]
        self._own_suffix = given.get("output-suffix", "")
        self._folder = scratch.absolute() / "outputs"
        self._folder.mkdir()
        outputs = [each for each in named_outputs(inputs) if not _NOT_A_FILE.fullmatch(each.name)]
        self._absolute = [each for each in outputs if Path(each.name).is_absolute()]
        for path in (each.path for each in self._absolute):
            # Replacing a file needs leave to write in its folder. A pipe or a device does not.
            needed = [path] if path.exists() else []
            if (path.is_file() and path.parent != Path("/dev")) or not path.exists():
                needed.append(path.resolve().parent)
            if path.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
                raise InputError(f"SUMO's output cannot be written to {path}")
        self.warnings: list[str] = []
        self.losses: list[str] = []  # what became of each output that is not whole in its place
        self._left_in_place: list[_Output] = []
        self.detour = f"{_TO_THE_ROOT}{self._folder.relative_to('/')}/"
        self.prefix: str | None = self.detour + self._own_prefix
        if obstacle := next(_obstacles(outputs), None):
            self._left_in_place, self.prefix = outputs, self._own_prefix or None
            self.warnings.append(
                "SUMO's output files are not kept with the results, and the next run will "
                f"overwrite them, because {obstacle}"
            )
        self.log = self._folder / _LOG

    def hand_over(self, results: Path | None) -> str:
        """Moves the files to the results, and returns SUMO's log. Call it once SUMO has ended."""
        if results:
            files = self._files()
            cut = [file for file in files if not is_whole(file)]
            self.losses += map(_cut_short, cut)
            for file in files:
                if file.parent == self._folder:
                    self._deliver(file, results, whole=file not in cut)
        return "".join(file.read_text(errors="replace") for file in self._logs())

    def packs_onto_a_full_disk(self) -> bool:
        return any(file.suffix == ".gz" and not has_room(file.parent) for file in self._files())

    def copy_now(self, name: str) -> None:
        """Copies a file that SUMO has just written to the place that it was asked to write it."""
        output = _Output(Path.cwd(), name)
        for file in self._written_for(output, self._folder):
            if not is_whole(file):
                raise OSError(_cut_short(file))
            _put(shutil.copyfile, file, output.path.with_name(file.name))

    def _logs(self) -> list[Path]:
        """Finds SUMO's log, whose name has the user's prefix and suffix too."""
        return list(self._folder.glob(f"*{_LOG}*"))

    def _files(self) -> list[Path]:
        files = sorted(set(self._folder.glob("*")).difference(self._logs()))
        for output in self._left_in_place:
            files += self._written_for(output, output.path.parent)
        return files

    def _deliver(self, file: Path, results: Path, whole: bool) -> None:
        """Moves a file to the results, and copies a whole one to its absolute name, if any."""
        for output in self._absolute:
            is_ours = output.path.parent.resolve().is_relative_to(results.resolve())
            if whole and not is_ours and self._is_from(output, file.name):
                with self._noting_loss(place := output.path.with_name(file.name)):
                    _put(shutil.copyfile, file, place)
        with self._noting_loss(place := results / _FOLDER / file.name):
            place.parent.mkdir(exist_ok=True)
            _put(shutil.move, file, place if whole else place.with_name(file.name + _CUT))

    @contextlib.contextmanager
    def _noting_loss(self, place: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.losses.append(f"cannot write SUMO's output {place}: {error.strerror or error}")

    def _written_for(self, output: _Output, folder: Path) -> list[Path]:
        files = [file for file in folder.glob("*") if self._is_from(output, file.name)]
        # A name in /dev, such as /dev/stdout, may lead to a file that others write too.
        return [file for file in files if file.is_file() and folder != Path("/dev")]

    def _is_from(self, output: _Output, name: str) -> bool:
        prefix, suffix = _pattern(self._own_prefix), _pattern(self._own_suffix)
        # The suffix goes before the extension, which may begin at any dot.
        stem = rf"(?:{suffix})?\.".join(map(_pattern, output.path.name.split(".")))
        number = "_.*" if output.numbered else ""
        return bool(re.fullmatch(f"{prefix}{stem}(?:{suffix})?{number}", name))


def _put(transfer: Callable[[Path, Path], object], file: Path, place: Path) -> None:
    """Copies or moves a file, so that it replaces an earlier one only once it is whole."""
    with drafting(place.resolve()) as draft:  # It is resolved so that a link stays a link.
        transfer(file, draft)


def _cut_short(file: Path) -> str:
    return (
        f"SUMO's output {file.name} is cut short: the disk of {file.parent} was full, "
        "or SUMO was ended before it had finished"
    )


def _pattern(text: str) -> str:
    """Makes a pattern for a name in which SUMO fills in TIME and ${VARIABLE}."""
    return ".+".join(map(re.escape, re.split(r"\$\{.*?\}|TIME", text)))


def _obstacles(outputs: list[_Output]) -> Iterator[str]:
    """Yields the reasons why the outputs cannot be gathered in one folder."""
    by_name: dict[str, Path] = {}
    for path in dict.fromkeys(output.path for output in outputs):
        if (other := by_name.setdefault(path.name, path)).resolve() != path.resolve():
            yield f"{other} and {path} have the same name; rename one"
        if path.is_fifo() or path.is_char_device() or path.parent == Path("/dev"):
            yield f"{path} is a pipe or a device, whose reader expects data during the run"


def named_outputs(inputs: SumoInputs) -> Iterator[_Output]:
    """Yields the outputs that the options and the additional files name."""
    for option in filter(is_output, inputs.options | inputs.flags):
        if option in inputs.flags:
            folder, names = Path.cwd(), file_names(inputs.flags[option])
        else:
            folder, names = Path(inputs.config or "").parent, inputs.names_in_config(option)
        yield from (_Output(folder, name, option in _NUMBERED) for name in names)
    files = inputs.files_of("additional-files")
    files += map(Path, file_names(inputs.flags.get("additional-files", "")))
    for file, element in elements_in({file.resolve(): file for file in files}.values()):
        if element.tag in _WRITERS and (name := element.get(_WRITERS[element.tag])):
            yield _Output(file.parent, os.path.expandvars(name))
