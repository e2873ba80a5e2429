<?xml version="1.0" encoding="UTF-8"?>
<!-- West to east at 108 km/h: 600 m of two lanes, of which the right one ends, and 600 m of one. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,0,1200,0" origBoundary="0,0,1200,0" projParameter="!"/>
  <edge id="two_lanes" from="west" to="drop" priority="1">
    <lane id="two_lanes_0" index="0" speed="30" length="600" shape="0,-4.8 600,-4.8"/>
    <lane id="two_lanes_1" index="1" speed="30" length="600" shape="0,-1.6 600,-1.6"/>
  </edge>
  <edge id="one_lane" from="drop" to="east" priority="1">
    <lane id="one_lane_0" index="0" speed="30" length="600" shape="600,-1.6 1200,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-6.4"/>
  <junction id="drop" type="priority" x="600" y="0" incLanes="two_lanes_0 two_lanes_1" intLanes="" shape="600,0 600,-6.4">
    <request index="0" response="0" foes="0"/>
  </junction>
  <junction id="east" type="dead_end" x="1200" y="0" incLanes="one_lane_0" intLanes="" shape="1200,-3.2 1200,0"/>
  <connection from="two_lanes" to="one_lane" fromLane="1" toLane="0" dir="s" state="M"/>
</net>
