// Draws the plan that page.go embeds. Its text reaches the page only through textContent and fillText.
"use strict";

const byId = (id) => document.getElementById(id);
const plan = JSON.parse(byId("plan").textContent);
const buffers = plan.buffers;
const arena = byId("arena"), curve = byId("curve"), tip = byId("tip"), outline = byId("outline");
const margin = { left: 64, right: 8, top: 10, bottom: 24 };
const maxRows = 100;

const steps = buffers.reduce((most, b) => Math.max(most, b.upper), 1);
const ceiling = Math.max(plan.arenaBytes, 1);
const live = new Float64Array(steps + 1);
for (const b of buffers) {
  live[b.lower] += b.size;
  live[b.upper] -= b.size;
}
for (let step = 1; step <= steps; step++) live[step] += live[step - 1];

// What is shown, and which buffers stand out: those that match the query, or else those live at the step.
const view = { steps: [0, steps], bytes: [0, ceiling], step: plan.peakStep, query: "" };

function isChosen(b) {
  if (!view.query) return b.lower <= view.step && view.step < b.upper;
  b.words ??= `${b.name}\n${b.type}\n${b.source}`.toLowerCase();
  return b.words.includes(view.query);
}

function formatBytes(n, digits = 2) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${Number((n / 1024 ** power).toFixed(digits))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
const formatCount = (n) => n.toLocaleString("en");
const formatSteps = (b) => (b.upper - b.lower > 1 ? `${b.lower}–${b.upper - 1}` : `${b.lower}`);
const nameOf = (b) => b.name || `#${b.id}`;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// A frame maps steps and bytes to the pixels of a canvas, and back.
function frameOf(canvas, bytes) {
  const width = canvas.clientWidth - margin.left - margin.right, height = canvas.clientHeight - margin.top - margin.bottom;
  const perStep = width / (view.steps[1] - view.steps[0]), perByte = height / (bytes[1] - bytes[0]);
  return {
    bytes, width, height, perStep, perByte,
    left: margin.left, right: margin.left + width, top: margin.top, bottom: margin.top + height,
    x: (step) => margin.left + (step - view.steps[0]) * perStep,
    y: (byte) => margin.top + (bytes[1] - byte) * perByte,
    stepAt: (x) => view.steps[0] + (x - margin.left) / perStep,
    byteAt: (y) => bytes[1] - (y - margin.top) / perByte,
  };
}

// boxOf returns the part of a buffer that is in the frame, at least a pixel each way, or null.
function boxOf(b, f) {
  const left = Math.max(f.x(b.lower), f.left), right = Math.min(f.x(b.upper), f.right);
  const top = Math.max(f.y(b.offset + b.size), f.top), bottom = Math.min(f.y(b.offset), f.bottom);
  if (left >= right || top >= bottom) return null;
  return { left, top, width: Math.max(right - left, 1), height: Math.max(bottom - top, 1) };
}

function palette() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "ink", "quiet", "line", "tensor", "scratch", "chosen"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

// drawAxes clears a canvas, draws its grid, and returns its context.
function drawAxes(canvas, f, colours) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const c = canvas.getContext("2d");
  c.scale(devicePixelRatio, devicePixelRatio);
  c.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  c.textBaseline = "middle";
  c.textAlign = "right";
  const bytesApart = 2 ** Math.max(Math.ceil(Math.log2(32 / f.perByte)), 0);
  const digits = Math.max(Math.ceil(Math.log10(f.bytes[1] / bytesApart)), 2); // Enough to tell the lines apart.
  for (let i = 0, first = Math.ceil(f.bytes[0] / bytesApart); i < 64 && (first + i) * bytesApart <= f.bytes[1]; i++) {
    const byte = (first + i) * bytesApart;
    c.fillStyle = colours.line;
    c.fillRect(f.left, Math.round(f.y(byte)), f.width, 1);
    c.fillStyle = colours.quiet;
    c.fillText(formatBytes(byte, digits), f.left - 8, f.y(byte), f.left - 8);
  }
  c.textAlign = "center";
  const least = Math.max(60 / f.perStep, 1), decade = 10 ** Math.floor(Math.log10(least));
  const stepsApart = decade * [1, 2, 5, 10].find((n) => n * decade >= least);
  for (let step = Math.ceil(view.steps[0] / stepsApart) * stepsApart; step + 0.5 < view.steps[1]; step += stepsApart) {
    c.fillText(formatCount(Math.abs(step)), Math.min(f.x(step + 0.5), f.right - 12), f.bottom + 13);
  }
  return c;
}

function drawStep(c, f, colours) {
  const x = f.x(view.step + 0.5);
  if (view.query || x < f.left || x > f.right) return;
  c.strokeStyle = colours.ink;
  c.globalAlpha = 0.6;
  c.setLineDash([3, 3]);
  c.stroke(new Path2D(`M${x} ${f.top}V${f.bottom}`));
}

function drawLabel(c, b, box) {
  let text = b.name || b.type;
  const room = Math.floor((box.width - 12) / 6.5);
  if (text.length > room) text = b.name ? `…${text.slice(1 - room)}` : formatBytes(b.size);
  c.fillText(text, box.left + 6, box.top + box.height / 2, box.width - 12);
}

function drawArena(colours) {
  const f = frameOf(arena, view.bytes), c = drawAxes(arena, f, colours);
  c.textAlign = "left";
  for (const b of buffers) {
    const box = boxOf(b, f);
    if (!box) continue;
    const chosen = isChosen(b), gapX = box.width > 4 ? 1 : 0, gapY = box.height > 4 ? 1 : 0;
    c.fillStyle = chosen ? colours.chosen : b.name === "scratch" ? colours.scratch : colours.tensor;
    c.globalAlpha = view.query && !chosen ? 0.25 : 0.76 + 0.06 * ((b.id * 3) % 5); // Neighbours differ a little.
    c.fillRect(box.left, box.top + gapY, box.width - gapX, box.height - gapY);
    if (box.width > 64 && box.height > 16) {
      c.globalAlpha = 1;
      c.fillStyle = "#10161e";
      drawLabel(c, b, box);
    }
  }
  drawStep(c, f, colours);
}

function drawCurve(colours) {
  const f = frameOf(curve, [0, ceiling]), c = drawAxes(curve, f, colours);
  // Where several steps share a pixel, the highest stands for them.
  const stride = Math.max(Math.floor(1 / f.perStep), 1), line = new Path2D();
  for (let step = Math.floor(view.steps[0]); step < view.steps[1]; step += stride) {
    const y = f.y(live.subarray(step, step + stride).reduce((a, b) => Math.max(a, b), 0));
    line.lineTo(Math.max(f.x(step), f.left), y);
    line.lineTo(Math.min(f.x(step + stride), f.right), y);
  }
  c.strokeStyle = c.fillStyle = colours.tensor;
  c.lineWidth = 1.5;
  c.stroke(line);
  line.lineTo(f.right, f.bottom);
  line.lineTo(f.left, f.bottom);
  c.globalAlpha = 0.16;
  c.fill(line);
  c.globalAlpha = c.lineWidth = 1;
  const x = f.x(plan.peakStep + 0.5);
  if (buffers.length > 0 && x >= f.left && x <= f.right) {
    c.fillStyle = colours.chosen;
    c.beginPath();
    c.arc(x, f.y(live[plan.peakStep]), 4.5, 0, 2 * Math.PI);
    c.fill();
  }
  drawStep(c, f, colours);
}

function draw() {
  const colours = palette();
  drawArena(colours);
  drawCurve(colours);
  byId("whole").disabled = view.steps[1] - view.steps[0] >= steps && view.bytes[1] - view.bytes[0] >= ceiling;
  hideTip();
}

function rowOf(b, largest) {
  const row = element("tr"), share = element("td", "", "share");
  share.appendChild(element("div")).style.width = `${(100 * b.size) / Math.max(largest, 1)}%`;
  const text = (words) => Object.assign(element("td", words), { title: words });
  const number = (digits) => element("td", digits, "number");
  row.append(text(nameOf(b)), number(formatBytes(b.size)), share, number(formatCount(b.offset)), number(formatSteps(b)), text(b.type), text(b.source));
  row.onpointerenter = () => showOutline(b);
  row.onpointerleave = hideTip;
  return row;
}

function choose(step, query) {
  Object.assign(view, { step: Math.min(Math.max(step, 0), steps - 1), query: query.toLowerCase() });
  byId("find").value = query;
  const chosen = buffers.filter(isChosen).sort((a, b) => b.size - a.size), atPeak = !query && view.step === plan.peakStep;
  const where = query ? "found" : atPeak ? "live at the peak" : `live at step ${view.step}`;
  const sum = query ? "" : `: ${formatBytes(live[view.step])}${atPeak ? ` at step ${view.step}` : ""}`;
  byId("chosen-key").textContent = where;
  byId("list-title").textContent = `${formatCount(chosen.length)} ${chosen.length === 1 ? "buffer" : "buffers"} ${where}${sum}`;
  byId("list").replaceChildren(...chosen.slice(0, maxRows).map((b) => rowOf(b, chosen[0].size)));
  byId("more").textContent = chosen.length > maxRows ? `and ${formatCount(chosen.length - maxRows)} more` : "";
  byId("to-peak").hidden = atPeak;
  draw();
}

function hideTip() {
  tip.hidden = outline.hidden = true;
}

function showOutline(b) {
  const box = boxOf(b, frameOf(arena, view.bytes));
  outline.hidden = !box;
  for (const side in box) outline.style[side] = `${box[side]}px`;
}

function showTip(event, lines) {
  tip.replaceChildren(...lines.map((line) => element("div", line)));
  tip.hidden = false;
  const beside = (at, size, room) => `${at + 16 + size < room ? at + 16 : Math.max(at - 16 - size, 0)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, document.documentElement.clientHeight);
}

// bufferAt returns the buffer under a point, or failing that the nearest within two pixels.
function bufferAt(x, y) {
  const f = frameOf(arena, view.bytes);
  let nearest = null, least = 2;
  for (const b of buffers) {
    const distance = Math.max(f.x(b.lower) - x, x - f.x(b.upper), f.y(b.offset + b.size) - y, y - f.y(b.offset));
    if (distance < least && boxOf(b, f)) [nearest, least] = [b, distance];
  }
  return nearest;
}

function hover(canvas, event) {
  hideTip();
  const step = Math.floor(frameOf(canvas, view.bytes).stepAt(event.offsetX));
  if (event.offsetX < margin.left || step >= steps) return;
  if (canvas === curve) return showTip(event, [`Step ${step}`, `${formatBytes(live[step])} live`]);
  const b = bufferAt(event.offsetX, event.offsetY);
  if (!b) return;
  showOutline(b);
  showTip(event, [nameOf(b), b.type, b.source, `${formatBytes(b.size)} at offset ${formatCount(b.offset)}, steps ${formatSteps(b)}`]);
}

// moved returns a range of some length that starts at from, or as near as its limit allows.
function moved(from, length, limit) {
  from = Math.min(Math.max(from, 0), limit - length);
  return [from, from + length];
}

function zoomed([from, to], centre, factor, limit) {
  const length = Math.min(Math.max((to - from) * factor, 4), limit);
  return moved(centre - ((centre - from) * length) / (to - from), length, limit);
}

function zoom(inOffset, x, y, factor) {
  const f = frameOf(arena, view.bytes);
  if (inOffset) view.bytes = zoomed(view.bytes, f.byteAt(y), factor, ceiling);
  else view.steps = zoomed(view.steps, f.stepAt(x), factor, steps);
  draw();
}

function pan(dx, dy) {
  const f = frameOf(arena, view.bytes);
  view.steps = moved(view.steps[0] - dx / f.perStep, view.steps[1] - view.steps[0], steps);
  view.bytes = moved(view.bytes[0] + dy / f.perByte, view.bytes[1] - view.bytes[0], ceiling);
  draw();
}

for (const canvas of [arena, curve]) {
  let pressed = null; // Where the pointer last was, while it is down.
  canvas.onpointerdown = (event) => (pressed = { x: event.clientX, y: event.clientY, dragged: false });
  canvas.onpointermove = (event) => {
    if (!pressed) return hover(canvas, event);
    const dx = event.clientX - pressed.x, dy = event.clientY - pressed.y;
    if (!pressed.dragged && Math.hypot(dx, dy) < 4) return;
    pressed = { x: event.clientX, y: event.clientY, dragged: true };
    pan(dx, canvas === arena ? dy : 0);
  };
  canvas.onpointerup = (event) => {
    if (pressed && !pressed.dragged) choose(Math.floor(frameOf(canvas, view.bytes).stepAt(event.offsetX)), "");
    pressed = null;
  };
  canvas.onpointerleave = () => {
    pressed = null;
    hideTip();
  };
  canvas.onwheel = (event) => {
    const turn = event.deltaY || event.deltaX; // Shift turns one into the other on some systems.
    if (turn > 0 && byId("whole").disabled) return; // With nothing more to show, the page scrolls.
    event.preventDefault();
    zoom(event.shiftKey && canvas === arena, event.offsetX, event.offsetY, Math.exp(turn / 400));
  };
}

arena.onkeydown = (event) => {
  const f = frameOf(arena, view.bytes), by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || (!by && !factor)) return;
  event.preventDefault();
  if (by) choose(view.step + by, "");
  else zoom(false, f.x(view.step + 0.5), 0, factor);
};
byId("whole").onclick = () => {
  Object.assign(view, { steps: [0, steps], bytes: [0, ceiling] });
  draw();
};
byId("to-peak").onclick = () => choose(plan.peakStep, "");
byId("find").oninput = (event) => choose(view.step, event.target.value);
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;

byId("dimensions").textContent = plan.dimensions;
for (const { label, value, note } of plan.figures) {
  byId("figures").appendChild(element("div")).append(element("dt", label), element("dd", value), element("dd", note));
}
Object.assign(byId("caveat"), { textContent: plan.notes.join(" "), hidden: plan.notes.length === 0 });
choose(plan.peakStep, "");
