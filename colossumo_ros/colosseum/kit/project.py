"""The user's files, copied into a kit in the same places relative to each other."""

import ast
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from colossumo_ros.code.plugins import source_file
from colossumo_ros.code.sources import Sources
from colossumo_ros.code.texts import files_named_in, texts_in, with_texts_changed
from colossumo_ros.colosseum.kit import sumo_files
from colossumo_ros.colosseum.kit.libraries import PYTHON
from colossumo_ros.core.errors import InputError, naming
from colossumo_ros.scenario.loading import FILE_KEYS, values_at
from colossumo_ros.scenario.provenance import included_files, sources_of
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.simulation.trial import Trial
from colossumo_ros.system.folders import tidy
from colossumo_ros.traffic.sumo.inputs import SumoInputs
from colossumo_ros.traffic.sumo.installation import BUNDLED

FOLDER = "project"
_NETWORK = Path("runtime/network")
_QUOTED_PATH = re.compile(r"""["']([./]*\w[\w./ -]{0,200})""")


class Project:
    """The files that a scenario needs, and the files and folders that the user adds in `more`."""

    def __init__(self, scenario: Scenario, more: Sequence[Path]) -> None:
        self._data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(scenario))
        self._parameters = scenario.all_parameters
        self._more = [tidy(Path(path)) for path in [*map(str, more), *scenario.include]]
        self.sumo = SumoInputs(scenario.sumo)
        self.classes = sources_of(scenario)
        self._sources = list(self.classes.values())
        self._named = [text for text in files_named_in(self._parameters) if text[0] == "/"]
        keys = [key for key in FILE_KEYS if not key.startswith("sumo.")]
        # A bundled file goes with the package.
        named = [name for key in keys for name in values_at(self._data, key)]
        self._named += [name for name in named if not name.startswith(BUNDLED)]
        self._outputs: set[str] = set()  # the files that parameters name, and the code only writes
        # The scenario's own network names no other file, and may lie in SUMO's installation.
        self._files = [f for f in sumo_files.files_read(self.sumo) if f is not self.sumo.source]
        self._files += included_files([*more, *scenario.include])
        self._folders = [Path.cwd(), *sumo_files.folders_written(self.sumo)]
        self._folders += [path for path in self._more if path.is_dir()]
        self.python_path = [folder for each in self._sources for folder in each.on_path]

    def lay_out(self, trial: Trial) -> None:
        """Adds what the code opened in a trial run, and settles where each file's copy goes."""
        read, self.written = self._near(trial.read), self._near(trial.written)
        only_written = set(map(Path, trial.written)) - set(map(Path, trial.read))
        self._sources += [Sources(str(file)) for file in read if file.suffix == ".py"]
        self._outputs = {name for name in self._named if tidy(Path(name)) in only_written}
        self._named = [name for name in self._named if name not in self._outputs]
        self._files += [*self._code(), *read, *map(Path, self._named)]
        self._folders += [
            f.parent for f in [*self._files, *self.written, *map(Path, self._outputs)]
        ]
        self._folders = [tidy(folder) for folder in [*self._folders, *self.python_path]]
        self._root = Path(os.path.commonpath(self._folders))

    def _near(self, names: list[str]) -> list[Path]:
        return [f for f in map(Path, names) if any(each.is_near(f) for each in self._sources)]

    def _code(self) -> list[Path]:
        return [file for each in self._sources for file in each.code.values()]

    def place(self, path: Path) -> Path:
        """Returns the path of a file's copy, relative to the kit."""
        return FOLDER / tidy(path).relative_to(self._root)

    def class_name(self, name: str, start: Path) -> str:
        """Returns a class's name in the kit, as seen from the kit's folder `start`."""
        if not (file := source_file(name)):
            return name
        return os.path.relpath(self.place(file.resolve()), start) + name[len(str(file)) :]

    def check_code(self) -> None:
        """Raises InputError for code that is missing, or too new for a node's Python."""
        for file in [file for file in self._code() if file.suffix == ".py"]:
            with naming(f"{file} is not Python 3.10, which nodes have", SyntaxError, ValueError):
                ast.parse(file.read_bytes(), str(file), feature_version=PYTHON)
        for name, sources in self.classes.items():
            if not sources.code and not name.startswith("colossumo_ros."):
                raise InputError(f"the code of {name} is not on this machine")

    def libraries(self) -> dict[str, bool]:
        """Returns the installed modules that the code imports, and whether loading needs each."""
        pairs = [pair for sources in self._sources for pair in sources.libraries.items()]
        return dict(sorted(pairs))  # of two for one name, True comes last

    def warnings(self) -> Iterator[str]:
        for file in self._left_behind():
            yield f"the trial run did not open {file}; if a node may need it, `include` it"
        for text in sorted(set(texts_in(self._parameters))):
            if os.path.isdir(text) and not self._is_included(text):  # noqa: PTH112
                yield f"a parameter names the folder {text}; to copy all of it, `include` it"

    def _left_behind(self) -> list[Path]:
        """Finds files that the code mentions and the kit lacks, such as one for a rare case."""
        known = {*map(tidy, self._files), *self.written}
        places = {
            tidy(start / text)
            for code in self._code()
            for text in _QUOTED_PATH.findall(code.read_text(errors="ignore"))
            for start in (code.parent, Path.cwd())
        }
        places -= {file.parent for file in self.written}
        near = self._near([str(place) for place in sorted(places)])
        # os.path's test, because the text may be anything, and Path's raises on a long one.
        lacking = ({*included_files([place])} - known for place in near if os.path.exists(place))  # noqa: PTH110
        return sorted({min(files) for files in lacking if files})

    def copy_to(self, kit: Path) -> None:
        for folder in self._folders:
            (kit / self.place(folder)).mkdir(parents=True, exist_ok=True)
        for file in set(map(tidy, self._files)):
            shutil.copyfile(file, kit / self.place(file))
            if os.access(file, os.X_OK):
                (kit / self.place(file)).chmod(0o755)
        if network := self.sumo.source:
            (kit / _NETWORK).mkdir()
            shutil.copyfile(network, kit / _NETWORK / network.name)
        if self.sumo.config and (text := sumo_files.portable_config(self.sumo)):
            (kit / self.place(self.sumo.config)).write_bytes(text)

    def scenario(self, start: Path) -> dict[str, Any]:
        """Returns the scenario's data, with paths that suit a file in the kit's folder `start`."""
        texts = {name: self.class_name(name, start) for name in self.classes}
        texts |= {file: os.path.relpath(self.place(Path(file)), start) for file in self._named}
        # What is not a file that the loader will find is taken from the working folder.
        texts |= {file: os.path.relpath(file) for file in self._outputs}

        def moved(text: str) -> str:
            is_folder = text[:1] == "/" and self._is_included(text) and Path(text).is_dir()
            return os.path.relpath(text) if is_folder else texts.get(text, text)

        data: dict[str, Any] = with_texts_changed(self._data, moved)
        data["include"] = [
            os.path.relpath(self.place(Path(p)), start) for p in self._data["include"]
        ]
        config, network = self.sumo.config, self.sumo.source
        data["sumo"]["config"] = config and os.path.relpath(self.place(config), start)
        data["sumo"]["network"] = network and os.path.relpath(_NETWORK / network.name, start)
        data["sumo"]["sha256"] = None  # it is for a download
        data["sumo"]["options"] = sumo_files.portable_flags(self._data["sumo"]["options"])
        return data

    def _is_included(self, text: str) -> bool:
        return any(tidy(Path(text)).is_relative_to(path) for path in self._more)
