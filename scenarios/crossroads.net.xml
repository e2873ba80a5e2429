<?xml version="1.0" encoding="UTF-8"?>
<!-- Two streets with pavements cross at (0, 0), under a signal with a fixed cycle of 70 s. -->
<net version="1.20" junctionCornerDetail="2" junctionLinkDetail="3" walkingareas="true" limitTurnSpeed="5.50">
  <location netOffset="0.00,0.00" convBoundary="-500.00,-300.00,500.00,300.00" origBoundary="-500.00,-300.00,500.00,300.00" projParameter="!"/>
  <edge id=":centre_0" function="internal">
    <lane id=":centre_0_0" index="0" disallow="pedestrian" speed="6.45" length="4.64" shape="-1.60,7.20 -3.00,3.00 -3.20,2.93"/>
  </edge>
  <edge id=":centre_1" function="internal">
    <lane id=":centre_1_0" index="0" disallow="pedestrian" speed="13.89" length="14.40" shape="-1.60,7.20 -1.60,-7.20"/>
  </edge>
  <edge id=":centre_2" function="internal">
    <lane id=":centre_2_0" index="0" disallow="pedestrian" speed="7.74" length="2.36" shape="-1.60,7.20 -0.58,5.07"/>
  </edge>
  <edge id=":centre_12" function="internal">
    <lane id=":centre_12_0" index="0" disallow="pedestrian" speed="6.45" length="4.22" shape="-3.20,2.93 -7.20,1.60"/>
  </edge>
  <edge id=":centre_13" function="internal">
    <lane id=":centre_13_0" index="0" disallow="pedestrian" speed="7.74" length="10.84" shape="-0.58,5.07 1.24,1.24 7.20,-1.60"/>
  </edge>
  <edge id=":centre_3" function="internal">
    <lane id=":centre_3_0" index="0" disallow="pedestrian" speed="6.45" length="4.64" shape="7.20,1.60 3.00,3.00 2.93,3.20"/>
  </edge>
  <edge id=":centre_4" function="internal">
    <lane id=":centre_4_0" index="0" disallow="pedestrian" speed="13.89" length="14.40" shape="7.20,1.60 -7.20,1.60"/>
  </edge>
  <edge id=":centre_5" function="internal">
    <lane id=":centre_5_0" index="0" disallow="pedestrian" speed="7.74" length="2.36" shape="7.20,1.60 5.07,0.58"/>
  </edge>
  <edge id=":centre_14" function="internal">
    <lane id=":centre_14_0" index="0" disallow="pedestrian" speed="6.45" length="4.22" shape="2.93,3.20 1.60,7.20"/>
  </edge>
  <edge id=":centre_15" function="internal">
    <lane id=":centre_15_0" index="0" disallow="pedestrian" speed="7.74" length="10.84" shape="5.07,0.58 1.24,-1.24 -1.60,-7.20"/>
  </edge>
  <edge id=":centre_6" function="internal">
    <lane id=":centre_6_0" index="0" disallow="pedestrian" speed="6.45" length="4.64" shape="1.60,-7.20 3.00,-3.00 3.20,-2.93"/>
  </edge>
  <edge id=":centre_7" function="internal">
    <lane id=":centre_7_0" index="0" disallow="pedestrian" speed="13.89" length="14.40" shape="1.60,-7.20 1.60,7.20"/>
  </edge>
  <edge id=":centre_8" function="internal">
    <lane id=":centre_8_0" index="0" disallow="pedestrian" speed="7.74" length="2.36" shape="1.60,-7.20 0.58,-5.07"/>
  </edge>
  <edge id=":centre_16" function="internal">
    <lane id=":centre_16_0" index="0" disallow="pedestrian" speed="6.45" length="4.22" shape="3.20,-2.93 7.20,-1.60"/>
  </edge>
  <edge id=":centre_17" function="internal">
    <lane id=":centre_17_0" index="0" disallow="pedestrian" speed="7.74" length="10.84" shape="0.58,-5.07 -1.24,-1.24 -7.20,1.60"/>
  </edge>
  <edge id=":centre_9" function="internal">
    <lane id=":centre_9_0" index="0" disallow="pedestrian" speed="6.45" length="4.64" shape="-7.20,-1.60 -3.00,-3.00 -2.93,-3.20"/>
  </edge>
  <edge id=":centre_10" function="internal">
    <lane id=":centre_10_0" index="0" disallow="pedestrian" speed="13.89" length="14.40" shape="-7.20,-1.60 7.20,-1.60"/>
  </edge>
  <edge id=":centre_11" function="internal">
    <lane id=":centre_11_0" index="0" disallow="pedestrian" speed="7.74" length="2.36" shape="-7.20,-1.60 -5.07,-0.58"/>
  </edge>
  <edge id=":centre_18" function="internal">
    <lane id=":centre_18_0" index="0" disallow="pedestrian" speed="6.45" length="4.22" shape="-2.93,-3.20 -1.60,-7.20"/>
  </edge>
  <edge id=":centre_19" function="internal">
    <lane id=":centre_19_0" index="0" disallow="pedestrian" speed="7.74" length="10.84" shape="-5.07,-0.58 -1.24,1.24 1.60,7.20"/>
  </edge>
  <edge id=":centre_c0" function="crossing" crossingEdges="to_north from_north">
    <lane id=":centre_c0_0" index="0" allow="pedestrian" speed="2.78" length="6.40" width="4.00" shape="3.20,5.20 -3.20,5.20" outlineShape="3.20,7.20 -3.20,7.20 -7.20,3.20 -7.20,5.20 -5.20,7.20 -3.20,7.20 -7.20,3.20 7.20,3.20 4.98,3.64 3.64,4.98"/>
  </edge>
  <edge id=":centre_c1" function="crossing" crossingEdges="to_east from_east">
    <lane id=":centre_c1_0" index="0" allow="pedestrian" speed="2.78" length="6.40" width="4.00" shape="5.20,-3.20 5.20,3.20" outlineShape="7.20,-3.20 7.20,3.20 3.20,7.20 5.20,7.20 7.20,5.20 7.20,3.20 3.20,7.20 3.20,-7.20 3.64,-4.98 4.98,-3.64"/>
  </edge>
  <edge id=":centre_c2" function="crossing" crossingEdges="to_south from_south">
    <lane id=":centre_c2_0" index="0" allow="pedestrian" speed="2.78" length="6.40" width="4.00" shape="-3.20,-5.20 3.20,-5.20" outlineShape="-3.20,-7.20 3.20,-7.20 7.20,-3.20 7.20,-5.20 5.20,-7.20 3.20,-7.20 7.20,-3.20 -7.20,-3.20 -4.98,-3.64 -3.64,-4.98"/>
  </edge>
  <edge id=":centre_c3" function="crossing" crossingEdges="to_west from_west">
    <lane id=":centre_c3_0" index="0" allow="pedestrian" speed="2.78" length="6.40" width="4.00" shape="-5.20,3.20 -5.20,-3.20" outlineShape="-7.20,3.20 -7.20,-3.20 -3.20,-7.20 -5.20,-7.20 -7.20,-5.20 -7.20,-3.20 -3.20,-7.20 -3.20,7.20 -3.64,4.98 -4.98,3.64"/>
  </edge>
  <edge id=":centre_w0" function="walkingarea">
    <lane id=":centre_w0_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="-7.20,3.20 -7.20,5.20 -5.20,7.20 -3.20,7.20 -3.64,4.98 -4.98,3.64"/>
  </edge>
  <edge id=":centre_w1" function="walkingarea">
    <lane id=":centre_w1_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="3.20,7.20 5.20,7.20 7.20,5.20 7.20,3.20 4.98,3.64 3.64,4.98"/>
  </edge>
  <edge id=":centre_w2" function="walkingarea">
    <lane id=":centre_w2_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="7.20,-3.20 7.20,-5.20 5.20,-7.20 3.20,-7.20 3.64,-4.98 4.98,-3.64"/>
  </edge>
  <edge id=":centre_w3" function="walkingarea">
    <lane id=":centre_w3_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="-3.20,-7.20 -5.20,-7.20 -7.20,-5.20 -7.20,-3.20 -4.98,-3.64 -3.64,-4.98"/>
  </edge>
  <edge id=":east_w0" function="walkingarea">
    <lane id=":east_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.40" width="2.00" shape="500.00,3.20 500.00,5.20 500.00,-5.20 500.00,-3.20"/>
  </edge>
  <edge id=":north_w0" function="walkingarea">
    <lane id=":north_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.40" width="2.00" shape="-3.20,300.00 -5.20,300.00 5.20,300.00 3.20,300.00"/>
  </edge>
  <edge id=":south_w0" function="walkingarea">
    <lane id=":south_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.40" width="2.00" shape="3.20,-300.00 5.20,-300.00 -5.20,-300.00 -3.20,-300.00"/>
  </edge>
  <edge id=":west_w0" function="walkingarea">
    <lane id=":west_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.40" width="2.00" shape="-500.00,-3.20 -500.00,-5.20 -500.00,5.20 -500.00,3.20"/>
  </edge>
  <edge id="from_east" from="east" to="centre" priority="-1">
    <lane id="from_east_0" index="0" allow="pedestrian" speed="13.89" length="492.80" width="2.00" shape="500.00,4.20 7.20,4.20"/>
    <lane id="from_east_1" index="1" disallow="pedestrian" speed="13.89" length="492.80" shape="500.00,1.60 7.20,1.60"/>
  </edge>
  <edge id="from_north" from="north" to="centre" priority="-1">
    <lane id="from_north_0" index="0" allow="pedestrian" speed="13.89" length="292.80" width="2.00" shape="-4.20,300.00 -4.20,7.20"/>
    <lane id="from_north_1" index="1" disallow="pedestrian" speed="13.89" length="292.80" shape="-1.60,300.00 -1.60,7.20"/>
  </edge>
  <edge id="from_south" from="south" to="centre" priority="-1">
    <lane id="from_south_0" index="0" allow="pedestrian" speed="13.89" length="292.80" width="2.00" shape="4.20,-300.00 4.20,-7.20"/>
    <lane id="from_south_1" index="1" disallow="pedestrian" speed="13.89" length="292.80" shape="1.60,-300.00 1.60,-7.20"/>
  </edge>
  <edge id="from_west" from="west" to="centre" priority="-1">
    <lane id="from_west_0" index="0" allow="pedestrian" speed="13.89" length="492.80" width="2.00" shape="-500.00,-4.20 -7.20,-4.20"/>
    <lane id="from_west_1" index="1" disallow="pedestrian" speed="13.89" length="492.80" shape="-500.00,-1.60 -7.20,-1.60"/>
  </edge>
  <edge id="to_east" from="centre" to="east" priority="-1">
    <lane id="to_east_0" index="0" allow="pedestrian" speed="13.89" length="492.80" width="2.00" shape="7.20,-4.20 500.00,-4.20"/>
    <lane id="to_east_1" index="1" disallow="pedestrian" speed="13.89" length="492.80" shape="7.20,-1.60 500.00,-1.60"/>
  </edge>
  <edge id="to_north" from="centre" to="north" priority="-1">
    <lane id="to_north_0" index="0" allow="pedestrian" speed="13.89" length="292.80" width="2.00" shape="4.20,7.20 4.20,300.00"/>
    <lane id="to_north_1" index="1" disallow="pedestrian" speed="13.89" length="292.80" shape="1.60,7.20 1.60,300.00"/>
  </edge>
  <edge id="to_south" from="centre" to="south" priority="-1">
    <lane id="to_south_0" index="0" allow="pedestrian" speed="13.89" length="292.80" width="2.00" shape="-4.20,-7.20 -4.20,-300.00"/>
    <lane id="to_south_1" index="1" disallow="pedestrian" speed="13.89" length="292.80" shape="-1.60,-7.20 -1.60,-300.00"/>
  </edge>
  <edge id="to_west" from="centre" to="west" priority="-1">
    <lane id="to_west_0" index="0" allow="pedestrian" speed="13.89" length="492.80" width="2.00" shape="-7.20,4.20 -500.00,4.20"/>
    <lane id="to_west_1" index="1" disallow="pedestrian" speed="13.89" length="492.80" shape="-7.20,1.60 -500.00,1.60"/>
  </edge>
  <tlLogic id="centre" type="static" programID="0" offset="0">
    <phase duration="25" state="gGgrrrgGgrrrrGrG"/>
    <phase duration="5"  state="gGgrrrgGgrrrrrrr"/>
    <phase duration="3"  state="yyyrrryyyrrrrrrr"/>
    <phase duration="2"  state="rrrrrrrrrrrrrrrr"/>
    <phase duration="25" state="rrrgGgrrrgGgGrGr"/>
    <phase duration="5"  state="rrrgGgrrrgGgrrrr"/>
    <phase duration="3"  state="rrryyyrrryyyrrrr"/>
    <phase duration="2"  state="rrrrrrrrrrrrrrrr"/>
  </tlLogic>
  <junction id="centre" type="traffic_light" x="0.00" y="0.00" incLanes="from_north_0 from_north_1 from_east_0 from_east_1 from_south_0 from_south_1 from_west_0 from_west_1 :centre_w1_0 :centre_w2_0 :centre_w3_0 :centre_w0_0" intLanes=":centre_12_0 :centre_1_0 :centre_13_0 :centre_14_0 :centre_4_0 :centre_15_0 :centre_16_0 :centre_7_0 :centre_17_0 :centre_18_0 :centre_10_0 :centre_19_0 :centre_c0_0 :centre_c1_0 :centre_c2_0 :centre_c3_0" shape="-5.20,7.20 5.20,7.20 6.09,5.42 7.20,5.20 7.20,-5.20 5.42,-6.09 5.20,-7.20 -5.20,-7.20 -6.09,-5.42 -7.20,-5.20 -7.20,5.20 -5.42,6.09">
    <request index="0"  response="1001000000000000" foes="1001000100010000" cont="1"/>
    <request index="1"  response="0101101000100000" foes="0101111100110000" cont="0"/>
    <request index="2"  response="0011100011100000" foes="0011110011110000" cont="1"/>
    <request index="3"  response="0011000010000000" foes="0011100010000000" cont="1"/>
    <request index="4"  response="1010000110000111" foes="1010100110000111" cont="0"/>
    <request index="5"  response="0110011110000110" foes="0110011110000110" cont="1"/>
    <request index="6"  response="0110000000000000" foes="0110010000000100" cont="1"/>
    <request index="7"  response="0101100000101000" foes="0101110000111100" cont="0"/>
    <request index="8"  response="1100100000100011" foes="1100110000110011" cont="1"/>
    <request index="9"  response="1100000000000010" foes="1100000000100010" cont="1"/>
    <request index="10" response="1010000111000110" foes="1010000111100110" cont="0"/>
    <request index="11" response="1001000110011110" foes="1001000110011110" cont="1"/>
    <request index="12" response="0000000000000000" foes="0000100010001111" cont="0"/>
    <request index="13" response="0000000000000000" foes="0000010001111100" cont="0"/>
    <request index="14" response="0000000000000000" foes="0000001111100010" cont="0"/>
    <request index="15" response="0000000000000000" foes="0000111100010001" cont="0"/>
  </junction>
  <junction id="east" type="dead_end" x="500.00" y="0.00" incLanes="to_east_0 to_east_1" intLanes="" shape="500.00,0.00 500.00,-5.20 500.00,0.00"/>
  <junction id="north" type="dead_end" x="0.00" y="300.00" incLanes="to_north_0 to_north_1" intLanes="" shape="0.00,300.00 5.20,300.00 0.00,300.00"/>
  <junction id="south" type="dead_end" x="0.00" y="-300.00" incLanes="to_south_0 to_south_1" intLanes="" shape="0.00,-300.00 -5.20,-300.00 0.00,-300.00"/>
  <junction id="west" type="dead_end" x="-500.00" y="0.00" incLanes="to_west_0 to_west_1" intLanes="" shape="-500.00,0.00 -500.00,5.20 -500.00,0.00"/>
  <junction id=":centre_12_0" type="internal" x="-3.20" y="2.93" incLanes=":centre_0_0" intLanes=":centre_4_0 :centre_8_0 :centre_c0_0 :centre_c3_0"/>
  <junction id=":centre_13_0" type="internal" x="-0.58" y="5.07" incLanes=":centre_2_0 from_south_1" intLanes=":centre_4_0 :centre_5_0 :centre_6_0 :centre_7_0 :centre_10_0 :centre_11_0 :centre_c0_0 :centre_c1_0"/>
  <junction id=":centre_14_0" type="internal" x="2.93" y="3.20" incLanes=":centre_3_0" intLanes=":centre_7_0 :centre_11_0 :centre_c0_0 :centre_c1_0"/>
  <junction id=":centre_15_0" type="internal" x="5.07" y="0.58" incLanes=":centre_5_0 from_west_1" intLanes=":centre_1_0 :centre_2_0 :centre_7_0 :centre_8_0 :centre_9_0 :centre_10_0 :centre_c1_0 :centre_c2_0"/>
  <junction id=":centre_16_0" type="internal" x="3.20" y="-2.93" incLanes=":centre_6_0" intLanes=":centre_2_0 :centre_10_0 :centre_c1_0 :centre_c2_0"/>
  <junction id=":centre_17_0" type="internal" x="0.58" y="-5.07" incLanes=":centre_8_0 from_north_1" intLanes=":centre_0_0 :centre_1_0 :centre_4_0 :centre_5_0 :centre_10_0 :centre_11_0 :centre_c2_0 :centre_c3_0"/>
  <junction id=":centre_18_0" type="internal" x="-2.93" y="-3.20" incLanes=":centre_9_0" intLanes=":centre_1_0 :centre_5_0 :centre_c2_0 :centre_c3_0"/>
  <junction id=":centre_19_0" type="internal" x="-5.07" y="-0.58" incLanes=":centre_11_0 from_east_1" intLanes=":centre_1_0 :centre_2_0 :centre_3_0 :centre_4_0 :centre_7_0 :centre_8_0 :centre_c0_0 :centre_c3_0"/>
  <connection from="from_east" to="to_north" fromLane="1" toLane="1" via=":centre_3_0" tl="centre" linkIndex="3" dir="r" state="o"/>
  <connection from="from_east" to="to_west" fromLane="1" toLane="1" via=":centre_4_0" tl="centre" linkIndex="4" dir="s" state="o"/>
  <connection from="from_east" to="to_south" fromLane="1" toLane="1" via=":centre_5_0" tl="centre" linkIndex="5" dir="l" state="o"/>
  <connection from="from_north" to="to_west" fromLane="1" toLane="1" via=":centre_0_0" tl="centre" linkIndex="0" dir="r" state="o"/>
  <connection from="from_north" to="to_south" fromLane="1" toLane="1" via=":centre_1_0" tl="centre" linkIndex="1" dir="s" state="o"/>
  <connection from="from_north" to="to_east" fromLane="1" toLane="1" via=":centre_2_0" tl="centre" linkIndex="2" dir="l" state="o"/>
  <connection from="from_south" to="to_east" fromLane="1" toLane="1" via=":centre_6_0" tl="centre" linkIndex="6" dir="r" state="o"/>
  <connection from="from_south" to="to_north" fromLane="1" toLane="1" via=":centre_7_0" tl="centre" linkIndex="7" dir="s" state="o"/>
  <connection from="from_south" to="to_west" fromLane="1" toLane="1" via=":centre_8_0" tl="centre" linkIndex="8" dir="l" state="o"/>
  <connection from="from_west" to="to_south" fromLane="1" toLane="1" via=":centre_9_0" tl="centre" linkIndex="9" dir="r" state="o"/>
  <connection from="from_west" to="to_east" fromLane="1" toLane="1" via=":centre_10_0" tl="centre" linkIndex="10" dir="s" state="o"/>
  <connection from="from_west" to="to_north" fromLane="1" toLane="1" via=":centre_11_0" tl="centre" linkIndex="11" dir="l" state="o"/>
  <connection from=":centre_0" to="to_west" fromLane="0" toLane="1" via=":centre_12_0" dir="r" state="m"/>
  <connection from=":centre_12" to="to_west" fromLane="0" toLane="1" dir="r" state="m"/>
  <connection from=":centre_1" to="to_south" fromLane="0" toLane="1" dir="s" state="M"/>
  <connection from=":centre_2" to="to_east" fromLane="0" toLane="1" via=":centre_13_0" dir="l" state="m"/>
  <connection from=":centre_13" to="to_east" fromLane="0" toLane="1" dir="l" state="m"/>
  <connection from=":centre_3" to="to_north" fromLane="0" toLane="1" via=":centre_14_0" dir="r" state="m"/>
  <connection from=":centre_14" to="to_north" fromLane="0" toLane="1" dir="r" state="m"/>
  <connection from=":centre_4" to="to_west" fromLane="0" toLane="1" dir="s" state="M"/>
  <connection from=":centre_5" to="to_south" fromLane="0" toLane="1" via=":centre_15_0" dir="l" state="m"/>
  <connection from=":centre_15" to="to_south" fromLane="0" toLane="1" dir="l" state="m"/>
  <connection from=":centre_6" to="to_east" fromLane="0" toLane="1" via=":centre_16_0" dir="r" state="m"/>
  <connection from=":centre_16" to="to_east" fromLane="0" toLane="1" dir="r" state="m"/>
  <connection from=":centre_7" to="to_north" fromLane="0" toLane="1" dir="s" state="M"/>
  <connection from=":centre_8" to="to_west" fromLane="0" toLane="1" via=":centre_17_0" dir="l" state="m"/>
  <connection from=":centre_17" to="to_west" fromLane="0" toLane="1" dir="l" state="m"/>
  <connection from=":centre_9" to="to_south" fromLane="0" toLane="1" via=":centre_18_0" dir="r" state="m"/>
  <connection from=":centre_18" to="to_south" fromLane="0" toLane="1" dir="r" state="m"/>
  <connection from=":centre_10" to="to_east" fromLane="0" toLane="1" dir="s" state="M"/>
  <connection from=":centre_11" to="to_north" fromLane="0" toLane="1" via=":centre_19_0" dir="l" state="m"/>
  <connection from=":centre_19" to="to_north" fromLane="0" toLane="1" dir="l" state="m"/>
  <connection from=":centre_c0" to=":centre_w0" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_c1" to=":centre_w1" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_c2" to=":centre_w2" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_c3" to=":centre_w3" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_w0" to=":centre_c3" fromLane="0" toLane="0" tl="centre" linkIndex="15" dir="s" state="M"/>
  <connection from=":centre_w0" to="to_west" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="from_north" to=":centre_w0" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_w1" to=":centre_c0" fromLane="0" toLane="0" tl="centre" linkIndex="12" dir="s" state="M"/>
  <connection from=":centre_w1" to="to_north" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="from_east" to=":centre_w1" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_w2" to=":centre_c1" fromLane="0" toLane="0" tl="centre" linkIndex="13" dir="s" state="M"/>
  <connection from=":centre_w2" to="to_east" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="from_south" to=":centre_w2" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":centre_w3" to=":centre_c2" fromLane="0" toLane="0" tl="centre" linkIndex="14" dir="s" state="M"/>
  <connection from=":centre_w3" to="to_south" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="from_west" to=":centre_w3" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":east_w0" to="from_east" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="to_east" to=":east_w0" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":north_w0" to="from_north" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="to_north" to=":north_w0" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":south_w0" to="from_south" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="to_south" to=":south_w0" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from=":west_w0" to="from_west" fromLane="0" toLane="0" dir="s" state="M"/>
  <connection from="to_west" to=":west_w0" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
