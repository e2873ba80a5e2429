// The replay's layer for warnings. It uses the names that replay.js declares.
"use strict";
// A warning crosses a town between two frames, so a disc's colour says how long it took.
const DELAYS = [
  [0.02, "#fde725", "within 20 ms"],
  [0.1, "#7ad151", "within 100 ms"],
  [0.3, "#22a884", "within 300 ms"],
  [1, "#2a788e", "within 1 s"],
  [Infinity, "#9a86b8", "later"],
];
const SENDER = "#ff7a00";

function chosenWarning() {
  return data.warnings[element("warning").selectedIndex];
}

// Returns the first frame by which the warning is a second old, and half of its receivers have it.
function frameOfWarning() {
  const { start, end, had } = chosenWarning();
  const receptions = Object.values(had).sort((one, other) => one - other);
  const median = receptions[Math.floor(receptions.length / 2)] ?? start;
  const wanted = data.times.findIndex((time) => time >= Math.max(start + 1, median));
  const last = data.times.findLastIndex((time) => time < (end ?? Infinity));
  return Math.max(wanted < 0 ? last : Math.min(wanted, last), 0);
}

function showWarning() {
  slider.value = frameOfWarning();
  draw();
}

function drawDisc(x, y, radius, paint) {
  pen.fillStyle = paint;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawWarning(cars, time) {
  const { sender, start, end, areas, had, held } = chosenWarning();
  if (time < start || time >= (end ?? Infinity)) {
    const text = time < start ? `The warning comes at ${start} s.` : `It ended at ${end} s.`;
    element("warned").textContent = text;
    return;
  }
  const area = areas.findLast(([from]) => from <= time);
  if (area) {
    drawDisc(...toScreen(area[1], area[2]), area[3] * view.scale, `${SENDER}12`);
    pen.strokeStyle = SENDER;
    pen.stroke();
  }
  const stations = data.stations.map(([, x, y], n) => ({ place: data.names.length + n, x, y }));
  const holds = ({ place }) => held[place]?.some(([from, until]) => from <= time && time < until);
  const warned = [...cars, ...stations].filter(holds);
  warned.sort((one, other) => had[other.place] - had[one.place]); // the earliest go on top
  for (const { place, x, y, yaw = 0, length = 0 } of warned) {
    const [, paint] = DELAYS.find(([limit]) => had[place] - start <= limit + 1e-6);
    const [angle, back] = [(yaw * Math.PI) / 180, length / 2];
    const middle = toScreen(x - back * Math.cos(angle), y - back * Math.sin(angle));
    drawDisc(...middle, Math.max(25 * view.scale, 7), place === sender ? SENDER : paint);
  }
  drawKey();
  const others = warned.filter(({ place }) => place !== sender);
  let text = `Others that have the warning: ${others.length}.`;
  const followed = others.find(({ place }) => String(place) === follow.value);
  if (followed) {
    const delay = (had[followed.place] - start).toFixed(3);
    text += ` ${choices[followed.place]} had it after ${delay} s.`;
  }
  element("warned").textContent = area ? `${text} The circle is its area.` : text;
}

function drawKey() {
  const rows = [[0, SENDER, "its sender"], ...DELAYS];
  pen.fillStyle = "#ffffffd0";
  pen.fillRect(6, 6, 118, 18 * rows.length + 8);
  pen.font = "12px system-ui, sans-serif";
  rows.forEach(([, paint, label], row) => {
    drawDisc(18, 19 + 18 * row, 6, paint);
    pen.fillStyle = "#1c1c1c";
    pen.fillText(label, 30, 23 + 18 * row);
  });
}
