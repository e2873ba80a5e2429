<?xml version="1.0" encoding="UTF-8"?>
<!-- One lane at 108 km/h, which a ramp at 80 km/h joins along an acceleration lane of 250 m. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,-30,1250,0" origBoundary="0,-30,1250,0" projParameter="!"/>
  <edge id="main" from="west" to="nose" priority="2">
    <lane id="main_0" index="0" speed="30" length="400" shape="0,-1.6 400,-1.6"/>
  </edge>
  <edge id="ramp" from="south" to="nose" priority="1">
    <lane id="ramp_0" index="0" speed="22.22" length="251.3" shape="150,-30 400,-4.8"/>
  </edge>
  <edge id="two_lanes" from="nose" to="drop" priority="2">
    <lane id="two_lanes_0" index="0" speed="30" length="250" shape="400,-4.8 650,-4.8"/>
    <lane id="two_lanes_1" index="1" speed="30" length="250" shape="400,-1.6 650,-1.6"/>
  </edge>
  <edge id="one_lane" from="drop" to="east" priority="2">
    <lane id="one_lane_0" index="0" speed="30" length="600" shape="650,-1.6 1250,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-3.2"/>
  <junction id="south" type="dead_end" x="150" y="-28.4" incLanes="" intLanes="" shape="150,-28.4 150,-31.6"/>
  <junction id="nose" type="priority" x="400" y="0" incLanes="ramp_0 main_0" intLanes="" shape="400,0 400,-6.4">
    <request index="0" response="00" foes="00"/>
    <request index="1" response="00" foes="00"/>
  </junction>
  <junction id="drop" type="priority" x="650" y="0" incLanes="two_lanes_0 two_lanes_1" intLanes="" shape="650,0 650,-6.4">
    <request index="0" response="0" foes="0"/>
  </junction>
  <junction id="east" type="dead_end" x="1250" y="0" incLanes="one_lane_0" intLanes="" shape="1250,-3.2 1250,0"/>
  <connection from="ramp" to="two_lanes" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="main" to="two_lanes" fromLane="0" toLane="1" dir="s" state="M"/>
  <connection from="two_lanes" to="one_lane" fromLane="1" toLane="0" dir="s" state="M"/>
</net>
