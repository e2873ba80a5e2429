"""A user's study that is like no bundled example: its own config, helpers, data and controller."""

from support import FREEWAY, write

_FILES = {
    "study/my run.yaml": """
        sumo: {config: "../road works/road.sumocfg", step: 0.05}
        time: 3
        platoons:
          p: {size: 2, speed: 20, position: 300, application: ../apps/teller.py,
              controller: ../apps/spring.py}
        parameters: {limits: ../data/limits.json, label: "1e3", tiny: 1.0e-7}
    """,
    "apps/teller.py": """
        import json
        from pathlib import Path

        from colossumo_ros import load_application
        from helpers.tables import FACTOR

        class Teller(load_application("cacc")):
            def on_start(self):
                super().on_start()
                limit = json.loads(Path(self.parameters["limits"]).read_text())["limit"]
                self.metric("product", FACTOR * limit)
                with open(f"notes/{self.vehicle.id}.csv", "w") as notes:
                    notes.write(self.vehicle.id)
    """,
    "apps/spring.py": """
        from colossumo_ros import Controller

        class Spring(Controller):
            def acceleration(self, state, radar, leader, front):
                return 0.3 * (radar.gap - self.spacing) + radar.relative_speed
    """,
    "apps/helpers/__init__.py": "",
    "apps/helpers/units.py": "DOZEN = 12\n",
    "apps/helpers/tables.py": """
        from pathlib import Path

        from .units import DOZEN

        FACTOR = DOZEN * int((Path(__file__).parent / "tables" / "factor one.txt").read_text())
    """,
    "apps/helpers/tables/factor one.txt": "2",
    "apps/unused.py": "",
    "data/limits.json": '{"limit": 5}',
    "notes/p.0.csv": "from an earlier run",
    "road works/extras.add.xml": '<additional><include href="more/loop.add.xml"/></additional>',
    "road works/more/loop.add.xml": """
        <additional>
          <inductionLoop id="a" lane="freeway_0" pos="320" period="100" file="counts/loop.xml"/>
        </additional>
    """,
    "road works/more/counts/.keep": "",
    "elsewhere/lorry.rou.xml": """
        <routes>
          <vType id="lorry" vClass="truck"/>
          <vehicle id="lorry" type="lorry" depart="0"><route edges="freeway"/></vehicle>
        </routes>
    """,
}
PRODUCT = 12 * 2 * 5  # the metric, which takes a number from each helper and each data file
CODE_FLAGS = ["--application", "apps/teller.py", "--controller", "apps/spring.py"]
SCENARIO = "study/my run.yaml"


def write_study(folder):
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(folder / name, text)
    (folder / "road works/road.net.xml").write_bytes(FREEWAY.read_bytes())
    config = f"""<configuration>
        <net-file value="road.net.xml"/>
        <route-files value="{folder / "elsewhere/lorry.rou.xml"}"/>
        <additional-files value="extras.add.xml"/>
    </configuration>"""
    write(folder / "road works/road.sumocfg", config)
    return folder
