"""The station type that a CAM gives for each of SUMO's vehicle classes."""

from sumolib.net.lane import SUMO_VEHICLE_CLASSES, SUMO_VEHICLE_CLASSES_DEPRECATED

from support import write

RIGHT = {
    "unknown": "subway rail rail_electric rail_fast cable_car ship aircraft drone container",
    "pedestrian": "pedestrian wheelchair",
    "cyclist": "bicycle scooter",
    "moped": "moped",
    "motorcycle": "motorcycle",
    "passenger_car": "passenger private vip hov taxi evehicle custom1 custom2 ignoring",
    "bus": "bus coach",
    "light_truck": "delivery",
    "heavy_truck": "truck trailer",
    "special_vehicle": "emergency authority army",
    "tram": "tram rail_urban",
}
NETWORK = """
    <net version="1.20">
      <location netOffset="0,0" convBoundary="0,0,20000,0" origBoundary="0,0,20000,0"
                projParameter="!"/>
      <edge id="e" from="a" to="b">
        <lane id="e_0" index="0" speed="15" length="20000" shape="0,0 20000,0"/>
      </edge>
      <junction id="a" type="dead_end" x="0" y="0" incLanes="" intLanes=""/>
      <junction id="b" type="dead_end" x="20000" y="0" incLanes="e_0" intLanes=""/>
    </net>
"""
TELL = """
    from colossumo_ros import Application

    class Tell(Application):
        def on_start(self):
            self.its.listen("cam")

        def on_message(self, message):
            self.record("cam", sender=message.sender_id, type=message.content.station_type)
"""


def test_every_class(simulate, tmp_path):
    right = {name: kind for kind, names in RIGHT.items() for name in names.split()}
    assert right.keys() >= SUMO_VEHICLE_CLASSES - SUMO_VEHICLE_CLASSES_DEPRECATED
    types = {name: f'vClass="{name}"' for name in right} | {"lorry": 'mass="12000" length="12"'}
    vehicles = "".join(
        f'<vType id="{name}" {keys}/><vehicle id="{name}" type="{name}" depart="0" '
        f'departPos="{500 * place}"><route edges="e"/></vehicle>'
        for place, (name, keys) in enumerate(types.items(), 1)
    )
    write(tmp_path / "r.rou.xml", f"<routes>{vehicles}</routes>")
    write(tmp_path / "n.net.xml", NETWORK)
    write(tmp_path / "tell.py", TELL)
    files = '<net-file value="n.net.xml"/><route-files value="r.rou.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = """
        sumo: {config: c.sumocfg, step: 0.1}
        time: 0.5
        equipped: {application: cam}
        roadside: {s: {position: {x: 0, y: 9}, application: tell.py}}
    """
    cams = simulate(write(tmp_path / "s.yaml", scenario)).events("cam")
    assert {cam["sender"]: cam["type"] for cam in cams} == right | {"lorry": "heavy_truck"}
