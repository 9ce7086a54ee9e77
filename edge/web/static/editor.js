// Drawing, moving and reshaping areas over the picture, by mouse, touch or keyboard.

import { add, areas, isSelected, remove, reshape } from "./areas.js";
import { byId, svg } from "./dom.js";
import { bounds, contains, middles, rectangle, shifted, size } from "./geometry.js";
import { onUpdate, state, update } from "./store.js";

const TAP_PX = 6; // a press that travels less is a tap
const EDGE_PX = 8; // a corner this near the view's edge lands on it
const DOUBLE_TAP_MS = 400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const surface = byId("shapes");
let sketch = null; // {kind, points} of the area being drawn
let gesture = null; // the press under way: drag(to) gives its shape, then release(shape) or tap()
let lastTap = { index: -1, time: 0 };

const selectedArea = () => areas().find(isSelected);
const inPixels = ([x, y]) => [x * surface.clientWidth, y * surface.clientHeight];
const apart = (a, b) => Math.hypot(...inPixels([a[0] - b[0], a[1] - b[1]]));
const reach = (event) => (event.pointerType === "mouse" ? 10 : 22);

function place(event) {
  const { left, top, width, height } = surface.getBoundingClientRect();
  const along = (px, length) => (px < EDGE_PX ? 0 : px > length - EDGE_PX ? 1 : px / length);
  return [along(event.clientX - left, width), along(event.clientY - top, height)];
}

/** What a press here would do, or null if it would leave the page to scroll. */
function gestureAt(event) {
  const at = place(event);
  if (sketch) return sketching(at, reach(event));
  const area = selectedArea();
  if (area) {
    const handles = [...area.points, ...middles(area.points)].map((point) => apart(point, at));
    const nearest = handles.indexOf(Math.min(...handles));
    if (handles[nearest] < reach(event)) return reshaping(area, nearest);
  }
  // The smallest wins, so one that lies inside another can be reached.
  const under = areas().filter(({ points }) => contains(points, at));
  under.sort((a, b) => size(a.points) - size(b.points));
  return under.length ? moving(under[0], at) : null;
}

function sketching(at, reachPx) {
  const { points } = sketch;
  const onAnEnd = points.length && [points[0], points.at(-1)].some((end) => apart(end, at) < reachPx);
  return {
    cursor: "crosshair",
    drag: (to) => (points.length ? [...points, to] : rectangle(at, to)),
    tap: () => (onAnEnd ? finish() : points.push(at)),
    release(shape) {
      const [left, top, right, bottom] = bounds(shape.map(inPixels));
      if (points.length) sketch.points = shape;
      else if (Math.min(right - left, bottom - top) > TAP_PX) finish(shape);
    },
  };
}

/** `handle` counts the corners and then the middles, which become corners when dragged. */
function reshaping(area, handle) {
  const { points } = area;
  const isCorner = handle < points.length;
  const index = isCorner ? handle : handle - points.length + 1;
  return {
    area,
    cursor: "pointer",
    drag: (to) => [...points.slice(0, index), to, ...points.slice(index + isCorner)],
    tap() {
      const again = lastTap.index === handle && performance.now() - lastTap.time < DOUBLE_TAP_MS;
      lastTap = { index: again ? -1 : handle, time: performance.now() };
      if (again && isCorner && points.length > 3) {
        reshape(area, points.filter((_, other) => other !== index));
      }
    },
    release: (shape) => reshape(area, shape),
  };
}

function moving(area, [x, y]) {
  return {
    area,
    cursor: "move",
    drag: (to) => shifted(area.points, to[0] - x, to[1] - y),
    tap() {},
    release: (shape) => reshape(area, shape),
  };
}

function finish(points = sketch.points) {
  if (points.length < 3) return;
  const { kind } = sketch;
  sketch = null;
  add(kind, points);
}

function setSketch(value) {
  sketch = value;
  gesture = null;
  update({ selected: null });
  if (value) surface.focus();
}

function drawArea(area, { handles, open = false }) {
  const corners = area.points.map(inPixels);
  const dot = (radius, kind) => ([cx, cy]) => svg("circle", { cx, cy, r: radius, class: kind });
  const [left, top] = corners.reduce((a, b) => (a[0] + a[1] <= b[0] + b[1] ? a : b));
  const on = area.kind === "zones" && state.live?.zones.includes(area.key);
  return svg(
    "g",
    { class: `${area.kind}${on ? " on" : ""}` },
    svg(open ? "polyline" : "polygon", { points: corners.join(" ") }),
    svg("text", { x: left + 9, y: top + 20 }, area.name ?? area.key ?? ""),
    ...(handles && !open ? middles(corners).map(dot(4, "middle")) : []),
    ...(handles ? corners.map(dot(6, "corner")) : []),
  );
}

function render() {
  const dragged = (area) => (gesture?.shape ? { ...area, points: gesture.shape } : area);
  const shapes = areas().map((area) =>
    drawArea(isSelected(area) ? dragged(area) : area, { handles: isSelected(area) }),
  );
  if (sketch && dragged(sketch).points.length) {
    shapes.push(drawArea(dragged(sketch), { handles: true, open: sketch.points.length > 0 }));
  }
  surface.replaceChildren(...shapes);
  byId("tools").hidden = Boolean(sketch);
  byId("drawing").hidden = !sketch;
  byId("finish").disabled = !(sketch?.points.length >= 3);
  byId("delete").hidden = !selectedArea();
}

surface.onpointerdown = (event) => {
  if (!event.isPrimary || event.button !== 0 || !state.status) return;
  gesture = gestureAt(event);
  if (gesture) {
    gesture.from = place(event);
    surface.setPointerCapture(event.pointerId);
  }
  update({ selected: gesture?.area ?? null });
};

// A finger on a shape moves the shape. Elsewhere it scrolls the page.
surface.addEventListener("touchstart", (event) => gesture && event.preventDefault(), {
  passive: false,
});

surface.onpointermove = (event) => {
  if (!event.isPrimary || !state.status) return;
  if (!gesture) {
    surface.style.cursor = gestureAt(event)?.cursor ?? "";
  } else if (gesture.shape || apart(gesture.from, place(event)) > TAP_PX) {
    gesture.shape = gesture.drag(place(event));
    render();
  }
};

surface.onpointerup = surface.onpointercancel = (event) => {
  if (!event.isPrimary || !gesture) return;
  const ended = gesture;
  gesture = null;
  if (event.type === "pointerup") ended.shape ? ended.release(ended.shape) : ended.tap();
  render();
};

surface.onkeydown = ({ key }) => {
  const area = selectedArea();
  if (key === "Escape") setSketch(null);
  else if (key === "Enter" && sketch) finish();
  else if (area && (key === "Delete" || key === "Backspace")) remove(area);
  else if (area && ARROWS[key]) reshape(area, shifted(area.points, ...ARROWS[key].map((n) => n / 100)));
  else return true;
  return false;
};

byId("add-zone").onclick = () => setSketch({ kind: "zones", points: [] });
byId("add-ignore").onclick = () => setSketch({ kind: "ignore", points: [] });
byId("finish").onclick = () => finish();
byId("cancel").onclick = () => setSketch(null);
byId("delete").onclick = () => remove(selectedArea());
addEventListener("hashchange", () => setSketch(null));
new ResizeObserver(() => update()).observe(surface);
onUpdate(render);
