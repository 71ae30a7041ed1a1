// Turns the page's figures into viewers. It draws on plain canvases, so it needs no WebGL.
"use strict";

const TURN = 2 * Math.PI;
const DEGREE = TURN / 360;
const MOST_PIXELS = 1.5e6; // of a canvas, which every frame computes in full
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const wrap = (angle) => angle - TURN * Math.round(angle / TURN);
const imageOf = (id) => document.getElementById(id).querySelector("img");

// The share of the sphere that the rig sees, and a field of view that a narrow rig roughly fills.
const seen = Number(document.getElementById("views").dataset.seen);
const fitted = (widest, aspect) => Math.min(widest, 1.8 * aspect * Math.acos(1 - 2 * seen));

function placeOf(row) {
  return {
    name: row.querySelector("button").textContent,
    blamed: row.classList.contains("blamed"),
    longitude: Number(row.dataset.longitude),
    latitude: Number(row.dataset.latitude),
  };
}

const decoded = new Map();

function pixelsOf(image) {
  if (!decoded.has(image)) {
    const { naturalWidth: width, naturalHeight: height } = image;
    const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
    pen.drawImage(image, 0, 0);
    const words = new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
    decoded.set(image, { width, height, words });
  }
  return decoded.get(image);
}

// Blends two channels at a time. The share is in 256ths.
function mix(a, b, share) {
  const even = (a & 0xff00ff) * (256 - share) + (b & 0xff00ff) * share;
  const odd = ((a >>> 8) & 0xff00ff) * (256 - share) + ((b >>> 8) & 0xff00ff) * share;
  return ((even >>> 8) & 0xff00ff) | (odd & 0xff00ff00);
}

function sample({ width, height, words }, longitude, latitude) {
  const u = ((longitude / TURN + 2.5) * width - 0.5) * 256;
  const v = clamp((latitude / Math.PI + 0.5) * height - 0.5, 0, height - 1) * 256;
  const left = (u >> 8) % width;
  const right = left + 1 < width ? left + 1 : 0;
  const top = (v >> 8) * width;
  const bottom = Math.min((v >> 8) + 1, height - 1) * width;
  const upper = mix(words[top + left], words[top + right], u & 255);
  return mix(upper, mix(words[bottom + left], words[bottom + right], u & 255), v & 255);
}

// One direction of view, shown on one or more canvases: the whole sphere, or through a lens.
class Viewer {
  constructor(canvases, settings) {
    Object.assign(this, { canvases, longitude: 0, latitude: 0, whole: false, labels: [] }, settings);
    for (const canvas of canvases) {
      this.listen(canvas);
      new ResizeObserver(() => this.set({})).observe(canvas);
    }
  }

  set(changes) {
    Object.assign(this, changes);
    this.longitude = wrap(this.longitude);
    this.latitude = clamp(this.latitude, -TURN / 4, TURN / 4);
    this.field = clamp(this.field, 10 * DEGREE, 130 * DEGREE);
    this.changed?.();
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.canvases.forEach((canvas) => this.draw(canvas));
    });
  }

  lookAt({ longitude, latitude }) {
    this.set({ longitude, latitude, whole: false });
  }

  zoom(factor) {
    this.set(this.whole ? { whole: factor > 1 } : { field: this.field * factor });
  }

  focal(width) {
    return this.whole ? width / TURN : width / 2 / Math.tan(this.field / 2);
  }

  turn(right, down) {
    const latitude = this.whole ? this.latitude : this.latitude + down;
    this.set({ longitude: this.longitude + right, latitude });
  }

  // Where a point of the canvas looks. x and y are from its middle, in focal lengths.
  directionAt(x, y) {
    if (this.whole) return { longitude: this.longitude + x, latitude: y };
    const [sine, cosine] = [Math.sin(this.latitude), Math.cos(this.latitude)];
    const forward = cosine - y * sine;
    return {
      longitude: this.longitude + Math.atan2(x, forward),
      latitude: Math.atan2(sine + y * cosine, Math.hypot(x, forward)),
    };
  }

  // The reverse; null behind the viewer.
  pointOf({ longitude, latitude }) {
    const aside = wrap(longitude - this.longitude);
    if (this.whole) return [aside, latitude];
    const [sine, cosine] = [Math.sin(this.latitude), Math.cos(this.latitude)];
    const [down, ahead] = [Math.sin(latitude), Math.cos(latitude) * Math.cos(aside)];
    const depth = down * sine + ahead * cosine;
    if (depth < 0.01) return null;
    return [(Math.cos(latitude) * Math.sin(aside)) / depth, (down * cosine - ahead * sine) / depth];
  }

  listen(canvas) {
    let last = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      last = event;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (last?.pointerId !== event.pointerId) return;
      const focal = this.focal(canvas.clientWidth);
      this.dragging = true;
      this.turn((last.clientX - event.clientX) / focal, (last.clientY - event.clientY) / focal);
      last = event;
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      last = null;
      this.set({ dragging: false });
    };
    canvas.ondblclick = ({ offsetX, offsetY }) => {
      const { clientWidth: width, clientHeight: height } = canvas;
      const focal = this.focal(width);
      const target = this.directionAt((offsetX - width / 2) / focal, (offsetY - height / 2) / focal);
      this.zoom(0.7);
      this.lookAt(target);
    };
    // The wheel scrolls the page, until the reader has taken hold of the picture.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && (this.whole || document.activeElement !== canvas)) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.1 : 1 / 1.1);
    };
    canvas.onpointerleave = () => canvas.blur();
    canvas.onkeydown = (event) => {
      const step = this.field / 12;
      const action = {
        ArrowLeft: () => this.turn(-step, 0),
        ArrowRight: () => this.turn(step, 0),
        ArrowUp: () => this.turn(0, -step),
        ArrowDown: () => this.turn(0, step),
        "+": () => this.zoom(0.8),
        "-": () => this.zoom(1.25),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
  }

  draw(canvas) {
    const { clientWidth, clientHeight } = canvas;
    if (clientWidth < 4 || clientHeight < 4) return;
    const sharpest = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / clientWidth / clientHeight));
    const scale = this.dragging && !this.whole ? sharpest / 2 : sharpest;
    canvas.width = Math.ceil(clientWidth * scale);
    canvas.height = Math.ceil(clientHeight * scale);
    const pen = canvas.getContext("2d");
    const image = imageOf((canvas.dataset.prefix ?? "") + this.view);
    if (this.whole) this.drawWhole(pen, image);
    else this.drawThroughLens(pen, pixelsOf(image));
    pen.scale(scale, scale);
    for (const label of this.labels) this.drawLabel(pen, label, clientWidth, clientHeight);
  }

  drawWhole(pen, image) {
    const { width, height } = pen.canvas;
    const left = Math.round((-this.longitude / TURN) * width);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(image, left, 0, width, height);
    pen.drawImage(image, left - Math.sign(left || 1) * width, 0, width, height);
  }

  // As directionAt, for each pixel and its mirror image.
  drawThroughLens(pen, source) {
    const { width, height } = pen.canvas;
    const picture = pen.createImageData(width, height);
    const words = new Uint32Array(picture.data.buffer);
    const focal = this.focal(width);
    const [sine, cosine] = [Math.sin(this.latitude), Math.cos(this.latitude)];
    for (let row = 0; row < height; row++) {
      const y = (row + 0.5 - height / 2) / focal;
      const [down, forward] = [sine + y * cosine, cosine - y * sine];
      for (let column = 0; column < width / 2; column++) {
        const x = (column + 0.5 - width / 2) / focal;
        const aside = Math.atan2(x, forward);
        const latitude = Math.atan2(down, Math.sqrt(x * x + forward * forward));
        words[row * width + column] = sample(source, this.longitude + aside, latitude);
        words[(row + 1) * width - 1 - column] = sample(source, this.longitude - aside, latitude);
      }
    }
    pen.putImageData(picture, 0, 0);
  }

  drawLabel(pen, label, width, height) {
    const point = this.pointOf(label);
    if (!point) return;
    const focal = this.focal(width);
    const letters = [...label.name];
    const text = letters.length > 20 ? `${letters.slice(0, 19).join("")}…` : label.name;
    pen.font = "600 12px system-ui, sans-serif";
    const half = pen.measureText(text).width / 2 + 6;
    let [x, y] = [width / 2 + focal * point[0], height / 2 + focal * point[1] + 20 * label.line];
    if (this.whole) [x, y] = [clamp(x, half, width - half), clamp(y, 9, height - 9)];
    pen.fillStyle = label.blamed ? "#b84a00" : "#000a";
    pen.fillRect(x - half, y - 9, 2 * half, 18);
    Object.assign(pen, { fillStyle: "#fff", textAlign: "center", textBaseline: "middle" });
    pen.fillText(text, x, y + 1);
  }
}

// Returns what marks the button of the view that is shown.
function addSwitch(section, viewer, views) {
  const buttons = views.map((view) => {
    const button = section.querySelector(".switch").appendChild(document.createElement("button"));
    button.textContent = imageOf(view).alt;
    button.dataset.view = view;
    button.onclick = () => viewer.set({ view });
    return button;
  });
  return () => buttons.forEach((b) => b.setAttribute("aria-pressed", b.dataset.view === viewer.view));
}

function setUpViews(section) {
  const views = all(".source", section).map((figure) => figure.id);
  const rows = all("#cameras tbody tr");
  const labels = rows.map(placeOf);
  // Cameras that look the same way get a line each.
  const near = (a, b) => Math.hypot(wrap(a.longitude - b.longitude), a.latitude - b.latitude) < 0.15;
  labels.forEach((label, i) => (label.line = labels.slice(0, i).filter((l) => near(l, label)).length));

  const start = { view: views[0], field: fitted(100 * DEGREE, 2), whole: seen > 0.25, labels };
  const viewer = new Viewer(all("canvas", section), start);
  const markSwitch = addSwitch(section, viewer, views);
  const caption = section.querySelector(".caption");
  const tool = (id) => document.getElementById(id);
  viewer.changed = () => {
    markSwitch();
    tool("whole").setAttribute("aria-pressed", viewer.whole);
    tool("around").setAttribute("aria-pressed", !viewer.whole);
    if (caption.dataset.view !== viewer.view) {
      caption.dataset.view = viewer.view;
      caption.replaceChildren(tool(viewer.view).querySelector("figcaption").cloneNode(true));
    }
  };
  tool("whole").onclick = () => viewer.set({ whole: true });
  tool("around").onclick = () => viewer.set({ whole: false });
  tool("in").onclick = () => viewer.zoom(0.8);
  tool("out").onclick = () => viewer.zoom(1.25);

  const show = (camera, changes) => {
    viewer.set({ longitude: labels[camera].longitude, latitude: labels[camera].latitude, ...changes });
    section.scrollIntoView();
  };
  rows.forEach((row, camera) => (row.querySelector("button").onclick = () => show(camera, {})));
  for (const chip of all(".chip")) {
    const view = chip.closest(".finding").dataset.kind === "exposure" ? "exposure" : "error";
    chip.onclick = () => show(Number(chip.dataset.camera), { view });
  }
  viewer.set({});
}

function setUpSeams(section) {
  const canvases = all("canvas", section);
  const field = canvases.length > 1 ? fitted(60 * DEGREE, 4 / 3) : fitted(100 * DEGREE, 2);
  const viewer = new Viewer(canvases, { view: "checker", field });
  viewer.changed = addSwitch(section, viewer, ["checker", "pair"]);
  const rows = all("#pairs tbody tr");
  const seams = rows.map(placeOf);
  const select = section.querySelector("select");
  select.append(...seams.map((seam) => new Option(seam.name)));
  select.parentElement.hidden = seams.length === 0;
  const show = (index) => {
    select.selectedIndex = index;
    viewer.lookAt(seams[index] ?? viewer);
  };
  select.onchange = () => show(select.selectedIndex);
  rows.forEach((row, index) => {
    row.querySelector("button").onclick = () => {
      show(index);
      section.scrollIntoView();
    };
  });
  show(Math.max(seams.findIndex((seam) => seam.blamed), 0));
}

document.body.classList.add("scripted");
addEventListener("load", () => {
  if (document.getElementById("count")) setUpViews(document.getElementById("views"));
  if (document.getElementById("seams")) setUpSeams(document.getElementById("seams"));
});
