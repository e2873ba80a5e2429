<?xml version="1.0" encoding="UTF-8"?>
<!-- One lane, west to east: 300 m at 80 km/h, 80 m of roadworks at 20 km/h, and 60 m beyond. -->
<net version="1.20">
  <location netOffset="0,0" convBoundary="0,0,440,0" origBoundary="0,0,440,0" projParameter="!"/>
  <edge id="approach" from="west" to="sign" priority="1">
    <lane id="approach_0" index="0" speed="22.22" length="300" shape="0,-1.6 300,-1.6"/>
  </edge>
  <edge id="works" from="sign" to="clear" priority="1">
    <lane id="works_0" index="0" speed="5.56" length="80" shape="300,-1.6 380,-1.6"/>
  </edge>
  <edge id="beyond" from="clear" to="east" priority="1">
    <lane id="beyond_0" index="0" speed="22.22" length="60" shape="380,-1.6 440,-1.6"/>
  </edge>
  <junction id="west" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0 0,-3.2"/>
  <junction id="sign" type="priority" x="300" y="0" incLanes="approach_0" intLanes="" shape="300,0 300,-3.2">
    <request index="0" response="0" foes="0"/>
  </junction>
  <junction id="clear" type="priority" x="380" y="0" incLanes="works_0" intLanes="" shape="380,0 380,-3.2">
    <request index="0" response="0" foes="0"/>
  </junction>
  <junction id="east" type="dead_end" x="440" y="0" incLanes="beyond_0" intLanes="" shape="440,-3.2 440,0"/>
  <connection from="approach" to="works" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="works" to="beyond" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
