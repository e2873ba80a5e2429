"""Describes the package to colcon and to pip."""

import os
import shutil
import sys
from pathlib import Path

from setuptools import Distribution, find_packages, setup

# `colcon build --symlink-install` runs a link to this file, in a folder that has only the code.
SOURCE = Path(__file__).resolve().parent


def requirements(*names: str) -> list[str]:
    """Lists what these files in requirements/ ask for, without comments and `-r` lines."""
    texts = [(SOURCE / "requirements" / name).read_text() for name in names]
    return [line for text in texts for line in text.splitlines() if line[:1].isalpha()]


class BuildCode(Distribution().get_command_class("build_py")):  # type: ignore[misc]
    """Starts from an empty folder, or an install after `git pull` would keep deleted modules."""

    def run(self) -> None:
        if Path(self.build_lib).resolve() != SOURCE:
            shutil.rmtree(Path(self.build_lib, "colossumo_ros"), ignore_errors=True)
        super().run()


class InstallData(Distribution().get_command_class("install_data")):  # type: ignore[misc]
    """Ties the nodes to the Python that builds them, so that nobody need activate its environment.

    An activated one would put its numpy 2 under the user's other nodes too.
    """

    def run(self) -> None:
        super().run()
        # A wheel is for any Python, and a script's first line cannot hold a space.
        if "bdist_wheel" in self.distribution.commands or " " in sys.executable:
            return
        for file in map(Path, self.get_outputs()):
            if file.parent.parts[-2:] == ("lib", "colossumo_ros"):
                _, rest = file.read_bytes().split(b"\n", 1)
                file.write_bytes(b"#!" + os.fsencode(sys.executable) + b"\n" + rest)


# These are installed inside the package, so that they take no top-level import name. The messages'
# definitions are there for the doctor, which compares them with those that were built.
FOLDERS = ["applications", "scenarios", "colossumo_msgs/msg", "colossumo_msgs/srv"]
BUNDLED = {f"colossumo_ros.{f.replace('/', '.')}": f for f in FOLDERS if Path(f).is_dir()}
DATA = ["typed", "rviz", "yaml", "xml", "csv", "html", "css", "js", "msg", "srv", "sh", "txt"]
# Plexe's API is on no package index. There, the name plexe belongs to another project.
PLEXE = "git+https://github.com/michele-segata/plexe-pyapi@b30d835bb32646c89f78d046a100a96faee344fe"

setup(
    name="colossumo_ros",
    version="0.5.1",
    description="Cooperative driving on SUMO, ROS 2 and the Colosseum wireless testbed",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=[*find_packages(include=["colossumo_ros*"]), *BUNDLED],
    package_dir=BUNDLED,
    package_data={"": [f"{folder}*.{suffix}" for folder in ("", "*/") for suffix in DATA]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/colossumo_ros"]),
        ("share/colossumo_ros", ["package.xml"]),
        ("share/colossumo_ros/launch", [str(file) for file in Path("launch").glob("*.*")]),
        ("share/colossumo_ros/rviz", ["colossumo_ros/ros/viz/colossumo.rviz"]),
        ("lib/colossumo_ros", [str(file) for file in Path("nodes").iterdir() if file.is_file()]),
    ],
    install_requires=requirements("node.in", "run.in"),
    extras_require={
        "test": ["pytest", "setuptools>=70.1", *requirements("test.in", "its.in")],
        "dask": ["distributed"],
        "learning": ["gymnasium>=1", "pettingzoo>=1.25", "pillow>=10.4"],
        "its": requirements("its.in"),
        "plexe": [f"PlexeAPI @ {PLEXE}"],
    },
    cmdclass={"build_py": BuildCode, "install_data": InstallData},
    entry_points={"console_scripts": ["colossumo = colossumo_ros.cli.main:main"]},
)
