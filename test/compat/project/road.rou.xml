<routes>
  <vType id="close" carFollowModel="CC" lanesCount="3" length="4" minGap="0" decel="8" ploegH="0.8"/>
  <vType id="roomy" carFollowModel="CC" lanesCount="3" length="4" minGap="2" decel="8"/>
  <vType id="tuned" carFollowModel="CC" lanesCount="3" length="4" minGap="1" decel="8" flatbedKv="3"/>
  <route id="east" edges="freeway"/>
  <vehicle id="stranger" route="east" depart="0" departPos="5000" departLane="2"/>
</routes>
