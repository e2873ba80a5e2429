"""Turns a scenario's name or file, and the user's changes to it, into a checked Scenario."""

import copy
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from colossumo_ros.code.plugins import bundled, source_file
from colossumo_ros.code.texts import with_texts_changed
from colossumo_ros.core.errors import InputError, suggestion
from colossumo_ros.core.radio_settings import PlatoonRadio, V2XSettings
from colossumo_ros.scenario.schema import DEFAULT_PARAMETERS, KnownParameters, Scenario
from colossumo_ros.scenario.validation import validated
from colossumo_ros.scenario.yaml_text import parse_yaml, read_limited
from colossumo_ros.system.folders import expanded

# The keys that name a file, and those that may name a class in one.
FILE_KEYS = (
    *("sumo.config", "sumo.network", "platoons.*.leader.file", "buildings"),
    *("v2x.trace", "cellular.trace"),
)
CLASS_KEYS = (
    "platoons.*.application",
    "platoons.*.controller",
    "traffic.*.platooning.controller",
    "equipped.platooning.controller",
    "platoons.*.cars.*.application",
    "platoons.*.cars.*.controller",
    "traffic.*.application",
    "roadside.*.application",
    "servers.*.application",
    "pedestrians.*.application",
    "equipped.application",
    "equipped.pedestrians.application",
    "attacks.*.kind",
    "v2x.model",
    "v2x.channel",
    "script",
)
_CARS_PARAMETERS = "platoons.*.cars.*.parameters"
_NAMED_SECTIONS = ("platoons", "traffic", "roadside", "pedestrians", "servers", "attacks")
_VEHICLE_KEYS = (
    "follow",
    "maneuvers.*.vehicle",
    "*.outages.*.vehicles.*",
    "attacks.*.vehicles.*",
)
# A folder or an extension. Without either, a word such as `fast` matches a file only by chance.
_LIKE_A_FILE = re.compile(r"/|\w\.[A-Za-z]\w*\Z")


def parse_setting(text: str) -> tuple[str, Any]:
    """Splits KEY=VALUE, whose value is YAML."""
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InputError(f"'{text}' is not KEY=VALUE")
    return key.strip(), parse_yaml(value, f"the value of {key}")


def find_scenario(name: str) -> Path:
    known = bundled("scenarios", ".yaml")
    if Path(name).is_file():
        return Path(name)
    if name in known:
        return known[name]
    if Path(name).suffix or "/" in name:
        raise InputError(f"there is no scenario file {name}")
    raise InputError(f"there is no bundled scenario '{name}'; {suggestion(name, known)}")


def title_of(source: str | dict[str, Any]) -> str:
    return Path(source).stem if isinstance(source, str) else "scenario"


def load_scenario(
    source: str | dict[str, Any], changes: Mapping[str, Any] | None = None
) -> Scenario:
    """Loads a bundled name, a file or its contents. `changes` maps dotted keys to new values."""
    if isinstance(source, str):
        file = find_scenario(source)
        data, folder = parse_yaml(read_limited(file), str(file)), file.resolve().parent
        if not isinstance(data, dict):
            raise InputError(f"{file} is not a scenario, which is YAML that has a `sumo:` section")
    else:
        data, folder = copy.deepcopy(source), Path.cwd()
    for holder, name in [*_places(data, "parameters"), *_places(data, _CARS_PARAMETERS)]:
        holder[name] = _with_files_found(holder[name], folder)
    changes = {
        key: _with_files_found(value, Path.cwd()) if "parameters" in key.split(".") else value
        for key, value in copy.deepcopy(dict(changes or {})).items()
    }
    try:
        return build_scenario(data, folder, changes)
    except InputError as error:
        raise InputError(f"{source}: {error}" if isinstance(source, str) else error) from None


def build_scenario(data: dict[str, Any], folder: Path, changes: Mapping[str, Any]) -> Scenario:
    """Applies the changes to a scenario's data, and checks the result.

    Paths in `data` are relative to `folder`, and those in `changes` to the working directory.
    """
    _fill_in(data)
    is_empty = data.keys().isdisjoint(["platoons", "traffic", "equipped", "script"])
    if is_empty:
        _add_default_vehicles(data, changes)
    _make_absolute(data, folder)
    for key, value in changes.items():
        _change(data, key, value)
        _default_parameters(data)  # the change may have replaced them all
    if is_empty and "equipped" not in data and _names_a_car_of_p(data):
        data.setdefault("platoons", {"p": {}})
    _make_absolute(data, Path.cwd())
    scenario = validated(data, Scenario)
    validated(scenario.parameters, KnownParameters, "parameters")
    for name, platoon in scenario.platoons.items():
        for place, car in platoon.cars.items():
            validated(car.parameters, KnownParameters, f"platoons.{name}.cars.{place}.parameters")
    return scenario


def _nest(data: dict[str, Any], heading: str, keys: tuple[str, ...]) -> None:
    """Puts keys back under their empty heading.

    The `v2x` block of the V2XManager document loses its indentation when it is copied from the web.
    """
    if heading in data and data[heading] is None:
        data[heading] = {key: data.pop(key) for key in keys if key in data}


def _fill_in(data: dict[str, Any]) -> None:
    _nest(data, "platoon", PlatoonRadio.__struct_fields__)
    _nest(data, "v2x", V2XSettings.__struct_fields__)
    # In YAML a heading with nothing under it is null.
    for section in [*_NAMED_SECTIONS, "maneuvers", "parameters", "v2x", "sensor", "include"]:
        if section in data and data[section] is None:
            del data[section]
    for key in ("platoons.*", "traffic.*", "pedestrians.*", "equipped.pedestrians"):
        for holder, name in _places(data, key):
            holder[name] = {} if holder[name] is None else holder[name]
    _default_parameters(data)


def _add_default_vehicles(data: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Gives a config radios and a map a platoon, where there would be nothing else to study."""
    if any(_places(data, "sumo.config")):
        data["equipped"] = {}
        return
    # Pedestrians make a study of their own, and so do stations that have each other to talk to.
    has_others = data.get("pedestrians") or len(list(_places(data, "roadside.*"))) > 1
    if not has_others or any(key.split(".")[:2] == ["platoons", "p"] for key in changes):
        data["platoons"] = {"p": {}}


def _names_a_car_of_p(data: dict[str, Any]) -> bool:
    """Says whether a key names such a vehicle as p.1, and that is no station or pedestrian."""
    if any(_places(data, "pedestrians.p")) or any(_places(data, "traffic.p")):
        return False
    names = {name for key in _VEHICLE_KEYS for name in values_at(data, key)}
    names -= {station for _, station in _places(data, "roadside.*")}
    return any(re.fullmatch(r"p\.\d+", name) for name in names)


def _default_parameters(data: dict[str, Any]) -> None:
    if isinstance(data.setdefault("parameters", {}), dict):
        data["parameters"] = DEFAULT_PARAMETERS | data["parameters"]


def _change(data: dict[str, Any], key: str, value: Any) -> None:
    """Sets one dotted key, and refuses a parameter, platoon, flow or station that is undeclared."""
    *path, last = key.split(".")
    holder: Any = data
    for depth, name in enumerate([*path, last]):
        if isinstance(holder, list) and name.isdecimal() and int(name) < len(holder):
            index: Any = int(name)
        elif isinstance(holder, dict):
            index = name
            declared = _declared(data, holder, path[:depth], is_last=depth == len(path))
            if declared is not None and name not in declared:
                raise InputError(
                    f"cannot set {key}: it is not declared; {suggestion(name, declared)}"
                )
        else:
            raise InputError(f"cannot set {key}: {'.'.join(path[:depth])} has no '{name}'")
        if depth == len(path):
            holder[index] = value
        else:
            if isinstance(holder, dict) and holder.get(name) is None:
                holder[name] = {}
            elif path[0] == "traffic" and path[2:] == [name] == ["driver"]:
                holder[name] = _as_section(holder[name])
            holder = holder[index]


def _declared(
    data: dict[str, Any], holder: dict[str, Any], above: list[str], is_last: bool
) -> dict[str, Any] | None:
    """Returns the names that may be set below the keys `above`, or None to leave it to the schema.

    Users choose these names, so only this check can tell a slip from a new one.
    """
    match above:
        case ["parameters", *_]:
            return holder
        case ["platoons", _, "cars", _, "parameters", *inner]:
            return _part_of(data["parameters"], inner) | holder
        case [section] if section in _NAMED_SECTIONS and not is_last:
            return holder
    return None


def _as_section(driver: Any) -> Any:
    return {"model": driver} if isinstance(driver, str) else driver


def _part_of(data: Any, path: list[str]) -> dict[str, Any]:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _make_absolute(data: dict[str, Any], folder: Path) -> None:
    for key in (*FILE_KEYS, "include.*", *CLASS_KEYS):
        for holder, name in _places(data, key):
            value = holder[name]
            if not isinstance(value, str) or "://" in value:
                continue
            if key not in CLASS_KEYS or source_file(value):
                holder[name] = str(folder / expanded(value.replace("\\", "/")))
            else:
                module, _, class_name = value.rpartition(".")
                if module and (folder / f"{module}.py").is_file():
                    holder[name] = f"{folder / module}.py:{class_name}"


def _with_files_found(parameters: Any, folder: Path) -> Any:
    """Returns the parameters, with an absolute path for each text that names a file in `folder`."""

    def found(text: str) -> str:
        name = text.replace("\\", "/")
        # os.path's test, because a parameter may be any text, and Path's raises on a long one.
        is_file = _LIKE_A_FILE.search(name) and os.path.isfile(folder / name)  # noqa: PTH113
        return str(folder / name) if is_file else text

    return with_texts_changed(parameters, found)


def values_at(data: dict[str, Any], key: str) -> list[str]:
    """Returns the texts that a key such as those in FILE_KEYS has in a scenario's data."""
    return [holder[name] for holder, name in _places(data, key) if isinstance(holder[name], str)]


def _places(data: Any, key: str) -> Iterator[tuple[Any, Any]]:
    """Yields each (holder, name) that a dotted key stands for. A `*` stands for every item."""
    first, _, rest = key.partition(".")
    names: Iterable[Any] = ()
    if isinstance(data, dict):
        names = list(data) if first == "*" else {first} & data.keys()
    elif isinstance(data, list) and first == "*":
        names = range(len(data))
    for name in names:
        yield from _places(data[name], rest) if rest else [(data, name)]
