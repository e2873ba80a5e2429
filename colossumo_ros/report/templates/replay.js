// The map replay. Lengths are in decimetres, and a frame is a flat list of poses.
"use strict";
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("replay").textContent);
const [canvas, slider, follow] = ["map", "slider", "follow"].map(element);
const pen = canvas.getContext("2d");
const MOST_CHOICES = 2000;
const MOST_LABELS = 12;
const NAME_DISTANCES = [50, 68]; // pixels, in turn, so that two cars that crashed can be told apart
const LONGEST_PLAY = 60; // s: a longer run plays faster than real time
const view = { x: 0, y: 0, scale: 1 }; // the centre, and pixels for each decimetre
let player = null;

const roads = { paths: new Map(), lanes: new Map() }; // one outline for each width of lane
for (const [layer, widths] of Object.entries(roads)) {
  for (const [width, ...points] of data[layer]) {
    if (!widths.has(width)) widths.set(width, new Path2D());
    const path = widths.get(width);
    path.moveTo(points[0], points[1]);
    for (let i = 2; i < points.length; i += 2) path.lineTo(points[i], points[i + 1]);
  }
}

const buildings = new Path2D(); // a courtyard runs the other way round, and so stays empty
for (const ring of data.buildings) {
  buildings.moveTo(ring[0], ring[1]);
  for (let i = 2; i < ring.length; i += 2) buildings.lineTo(ring[i], ring[i + 1]);
}

function carsInFrame() {
  const frame = data.frames[slider.value];
  const cars = [];
  for (let i = 0; i < frame.length; i += 5) {
    const [place, x, y, yaw, speed] = frame.slice(i, i + 5);
    const [length, width] = data.sizes[place];
    cars.push({ place, x, y, yaw, speed: speed / 10, length, width });
  }
  return cars;
}

function onFoot(car) {
  return data.kinds[car.place] === "pedestrian";
}

function toScreen(x, y) {
  return [
    canvas.clientWidth / 2 + (x - view.x) * view.scale,
    canvas.clientHeight / 2 - (y - view.y) * view.scale,
  ];
}

function drawRoads() {
  pen.save();
  pen.translate(...toScreen(0, 0));
  pen.scale(view.scale, -view.scale);
  pen.fillStyle = "#e3d3c1";
  pen.fill(buildings);
  pen.lineJoin = "round";
  for (const [layer, widths] of Object.entries(roads)) {
    pen.strokeStyle = data.paints[layer];
    for (const [width, path] of widths) {
      pen.lineWidth = Math.max(width - 2, 1 / view.scale); // the rest shows as a lane marking
      pen.stroke(path);
    }
  }
  pen.restore();
}

function drawCar(car, time) {
  const kind = data.kinds[car.place];
  const length = Math.max(car.length * view.scale, 5);
  const width = Math.max(car.width * view.scale, kind === "pedestrian" ? 5 : 3);
  pen.save();
  pen.translate(...toScreen(car.x, car.y));
  pen.rotate((-car.yaw * Math.PI) / 180);
  pen.fillStyle = data.paints[data.crashed[car.place] <= time ? "crashed" : kind];
  pen.fillRect(-length, -width / 2, length, width); // x and y are the front bumper
  pen.restore();
}

function drawSignals() {
  for (const { lights, frames, states } of data.signals) {
    const state = states[frames.findLastIndex((frame) => frame <= slider.value)];
    lights.forEach(([, x, y], place) => {
      pen.fillStyle = data.paints[state[place]];
      pen.beginPath();
      pen.arc(...toScreen(x, y), Math.max(5 * view.scale, 1.5), 0, 2 * Math.PI);
      pen.fill();
    });
  }
}

// At the end of a line across the road: right beside its car, a name would lie on the next lane's.
function drawName(car) {
  const yaw = (car.yaw * Math.PI) / 180;
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  const [x, y] = toScreen(car.x - (car.length / 2) * cos, car.y - (car.length / 2) * sin);
  const reach = NAME_DISTANCES[car.place % 2];
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + reach * sin, y + reach * cos);
  pen.stroke();
  const name = data.names[car.place];
  const aside = pen.measureText(name).width / 2 + 4;
  pen.fillText(name, x + (reach + aside) * sin, y + (reach + 10) * cos + 4);
}

function drawScale() {
  const metres = 10 ** Math.floor(Math.log10(20 / view.scale));
  const pixels = metres * 10 * view.scale;
  pen.fillRect(12, canvas.clientHeight - 14, pixels, 2);
  pen.textAlign = "left";
  pen.fillText(`${metres} m`, 12, canvas.clientHeight - 20);
}

function draw() {
  const time = data.times[slider.value];
  const cars = carsInFrame();
  const followed = cars.find((car) => String(car.place) === follow.value);
  if (followed) Object.assign(view, { x: followed.x, y: followed.y });
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawRoads();
  const visible = cars.filter((car) => {
    const [x, y] = toScreen(car.x, car.y);
    return x > -50 && x < canvas.clientWidth + 50 && y > -50 && y < canvas.clientHeight + 50;
  });
  if (data.warnings.length) drawWarning(cars, time);
  for (const car of visible) drawCar(car, time);
  drawSignals();
  pen.font = "12px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillStyle = "#1c1c1c";
  pen.strokeStyle = "#777777";
  pen.lineWidth = 1;
  const chosen = (car) => car === followed || data.featured.includes(car.place);
  const drivers = visible.filter((car) => car === followed || !onFoot(car));
  const named = drivers.length <= MOST_LABELS ? drivers : drivers.filter(chosen);
  if (view.scale > 0.3) named.forEach(drawName);
  for (const [name, ...point] of data.stations) {
    const [x, y] = toScreen(...point);
    pen.fillText("▲", x, y + 4);
    pen.fillText(name, x, y + 18);
  }
  for (const [name, east, north, start, end] of data.jammers) {
    const [x, y] = toScreen(east, north);
    const on = start <= time && time < (end ?? Infinity);
    pen.fillStyle = on ? data.paints.crashed : "#777777";
    pen.fillText("◆", x, y + 4);
    pen.fillText(`${name} (${on ? "jamming" : "off"})`, x, y + 18);
  }
  pen.fillStyle = "#1c1c1c";
  drawScale();
  element("clock").textContent = `${time} s`;
  const walkers = cars.filter(onFoot).length;
  let readout = `Vehicles on the road: ${cars.length - walkers}.`;
  if (data.kinds.includes("pedestrian")) readout += ` Pedestrians, in pink: ${walkers}.`;
  if (data.kinds.includes("cyclist")) readout += " Cyclists are purple.";
  if (followed) readout += ` ${data.names[followed.place]}: ${followed.speed.toFixed(1)} m/s.`;
  element("readout").textContent = `${readout} Red ones have collided. Drag to move the map.`;
}

function resetView() {
  const [width, height] = data.extent;
  const whole = Math.min(canvas.clientWidth / (width + 400), canvas.clientHeight / (height + 400));
  const scale = follow.value ? canvas.clientWidth / 1800 : whole;
  const station = follow.value && data.stations[follow.value - data.names.length];
  const [, x, y] = station || ["", width / 2, height / 2];
  Object.assign(view, { x, y, scale });
  draw();
}

function zoom(factor) {
  view.scale = Math.min(Math.max(view.scale * factor, 1e-4), 10);
  draw();
}

function playOrPause() {
  const { times } = data;
  if (player) {
    clearInterval(player);
    player = null;
  } else {
    if (slider.value === slider.max) slider.value = 0;
    const seconds = Math.min(times.at(-1) - times[0], LONGEST_PLAY);
    player = setInterval(() => {
      slider.stepUp();
      draw();
      if (slider.value === slider.max) playOrPause();
    }, (1000 * seconds) / times.length);
  }
  element("play").textContent = player ? "Pause" : "Play";
}

const choices = [...data.names, ...data.stations.map(([name]) => name)];
const first = [...data.featured, ...data.stations.map((_, place) => data.names.length + place)];
const order = new Set([...first, data.follow ?? 0, ...choices.keys()]);
for (const place of [...order].slice(0, MOST_CHOICES)) {
  follow.add(new Option(choices[place], place));
}
follow.value = data.follow ?? "";
slider.max = data.times.length - 1;
slider.oninput = window.onresize = draw;
follow.onchange = resetView;
if (data.warnings.length) {
  element("warning").onchange = showWarning;
  slider.value = frameOfWarning();
}
element("play").onclick = playOrPause;
element("closer").onclick = () => zoom(2);
element("farther").onclick = () => zoom(0.5);
canvas.onpointermove = (event) => {
  if (!event.buttons) return;
  follow.value = "";
  view.x -= event.movementX / view.scale;
  view.y += event.movementY / view.scale;
  draw();
};
resetView();
