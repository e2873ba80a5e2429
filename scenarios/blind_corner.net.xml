<?xml version="1.0" encoding="UTF-8"?>
<!-- A cycle path crosses a street at (0, 0). The junction is unregulated, so no SUMO driver looks. -->
<net version="1.20" limitTurnSpeed="5.50">
  <location netOffset="0.00,0.00" convBoundary="-200.00,-80.00,100.00,40.00" origBoundary="-200.00,-80.00,100.00,40.00" projParameter="!"/>
  <edge id=":corner_0" function="internal">
    <lane id=":corner_0_0" index="0" allow="bicycle" speed="8.33" length="5.20" width="1.50" shape="0.00,-2.60 0.00,2.60"/>
  </edge>
  <edge id=":corner_1" function="internal">
    <lane id=":corner_1_0" index="0" disallow="pedestrian bicycle" speed="13.89" length="3.50" shape="-1.75,0.00 1.75,0.00"/>
  </edge>
  <edge id="from_south" from="south" to="corner" priority="-1" spreadType="center">
    <lane id="from_south_0" index="0" allow="bicycle" speed="8.33" length="77.40" width="1.50" shape="0.00,-80.00 0.00,-2.60"/>
  </edge>
  <edge id="from_west" from="west" to="corner" priority="-1" spreadType="center">
    <lane id="from_west_0" index="0" disallow="pedestrian bicycle" speed="13.89" length="198.25" shape="-200.00,0.00 -1.75,0.00"/>
  </edge>
  <edge id="to_east" from="corner" to="east" priority="-1" spreadType="center">
    <lane id="to_east_0" index="0" disallow="pedestrian bicycle" speed="13.89" length="98.25" shape="1.75,0.00 100.00,0.00"/>
  </edge>
  <edge id="to_north" from="corner" to="north" priority="-1" spreadType="center">
    <lane id="to_north_0" index="0" allow="bicycle" speed="8.33" length="37.40" width="1.50" shape="0.00,2.60 0.00,40.00"/>
  </edge>
  <junction id="corner" type="unregulated" x="0.00" y="0.00" incLanes="from_south_0 from_west_0" intLanes=":corner_0_0 :corner_1_0" shape="-0.75,2.60 0.75,2.60 1.75,1.60 1.75,-1.60 0.75,-2.60 -0.75,-2.60 -1.75,-1.60 -1.75,1.60" radius="1.00"/>
  <junction id="east" type="dead_end" x="100.00" y="0.00" incLanes="to_east_0" intLanes="" shape="100.00,-1.60 100.00,1.60"/>
  <junction id="north" type="dead_end" x="0.00" y="40.00" incLanes="to_north_0" intLanes="" shape="0.75,40.00 -0.75,40.00"/>
  <junction id="south" type="dead_end" x="0.00" y="-80.00" incLanes="" intLanes="" shape="-0.75,-80.00 0.75,-80.00"/>
  <junction id="west" type="dead_end" x="-200.00" y="0.00" incLanes="" intLanes="" shape="-200.00,1.60 -200.00,-1.60"/>
  <connection from="from_south" to="to_north" fromLane="0" toLane="0" via=":corner_0_0" dir="s" state="M"/>
  <connection from="from_west" to="to_east" fromLane="0" toLane="0" via=":corner_1_0" dir="s" state="M"/>
  <connection from=":corner_0" to="to_north" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":corner_1" to="to_east" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
