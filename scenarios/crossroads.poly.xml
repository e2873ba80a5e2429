<?xml version="1.0" encoding="UTF-8"?>
<additional>
  <poly id="north_east" type="building" shape="8,8 150,8 150,150 8,150"/>
  <poly id="north_west" type="building" shape="-8,8 -150,8 -150,150 -8,150"/>
  <poly id="south_east" type="building" shape="8,-8 150,-8 150,-150 8,-150"/>
  <poly id="south_west" type="building" shape="-8,-8 -150,-8 -150,-150 -8,-150"/>
</additional>
