<?xml version="1.0" encoding="UTF-8"?>
<!-- West to east at 108 km/h: 700 m of two lanes, of which the right one ends, and 300 m of one. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,0,1000,0" origBoundary="0,0,1000,0" projParameter="!"/>
  <edge id="two_lanes" from="west" to="drop" priority="1">
    <lane id="two_lanes_0" index="0" speed="30" length="700" shape="0,-4.8 700,-4.8"/>
    <lane id="two_lanes_1" index="1" speed="30" length="700" shape="0,-1.6 700,-1.6"/>
  </edge>
  <edge id="one_lane" from="drop" to="east" priority="1">
    <lane id="one_lane_0" index="0" speed="30" length="300" shape="700,-1.6 1000,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-6.4"/>
  <junction id="drop" type="priority" x="700" y="0" incLanes="two_lanes_0 two_lanes_1" intLanes="" shape="700,0 700,-6.4">
    <request index="0" response="0" foes="0"/>
  </junction>
  <junction id="east" type="dead_end" x="1000" y="0" incLanes="one_lane_0" intLanes="" shape="1000,-3.2 1000,0"/>
  <connection from="two_lanes" to="one_lane" fromLane="1" toLane="0" dir="s" state="M"/>
</net>
