<?xml version="1.0" encoding="UTF-8"?>
<!-- A straight motorway: three lanes, 50 km, west to east. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,0,50000,0" origBoundary="0,0,50000,0" projParameter="!"/>
  <edge id="freeway" from="west" to="east" priority="1">
    <lane id="freeway_0" index="0" speed="36.11" length="50000" shape="0,-8 50000,-8"/>
    <lane id="freeway_1" index="1" speed="36.11" length="50000" shape="0,-4.8 50000,-4.8"/>
    <lane id="freeway_2" index="2" speed="36.11" length="50000" shape="0,-1.6 50000,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-9.6"/>
  <junction id="east" type="dead_end" x="50000" y="0" incLanes="freeway_0 freeway_1 freeway_2" intLanes="" shape="50000,-9.6 50000,0"/>
</net>
