<?xml version="1.0" encoding="UTF-8"?>
<!-- A straight road with one lane: 3 km, west to east. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,0,3000,0" origBoundary="0,0,3000,0" projParameter="!"/>
  <edge id="road" from="west" to="east" priority="1">
    <lane id="road_0" index="0" speed="27.78" length="3000" shape="0,-1.6 3000,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-3.2"/>
  <junction id="east" type="dead_end" x="3000" y="0" incLanes="road_0" intLanes="" shape="3000,-3.2 3000,0"/>
</net>
