<?xml version="1.0" encoding="UTF-8"?>
<additional>
  <poly id="house" type="building" shape="-30,-3.5 -2.5,-3.5 -2.5,-30 -30,-30"/>
</additional>
