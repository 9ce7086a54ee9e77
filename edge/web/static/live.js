// The picture, what was found in it, and in words why it does or does not fire.

import { request } from "./api.js";
import { byId, svg } from "./dom.js";
import { drawGraph } from "./graph.js";
import { camera, health, onUpdate, state, update } from "./store.js";

const NOTICEABLE = 0.003; // of the view
const PROBLEMS = {
  covered: "The lens seems to be covered.",
  dark: "The picture is too dark to see motion.",
  blurred: "The picture has lost its focus.",
  moved: "The camera has been turned, so check the zones.",
  frozen: "The camera keeps sending the same frame.",
};

export async function showNextFrame() {
  const key = camera()?.key;
  if (!key) return;
  const before = state.live;
  const live = await request(`cameras/${key}/live${before ? `?after=${before.time_s}` : ""}`);
  if (!live) return;
  const [picture, mask] = await Promise.all([live.picture, live.mask].map(decode));
  if (key !== camera()?.key || before !== state.live) return;
  byId("stage").style.setProperty("--aspect", picture.width / picture.height);
  paint(byId("picture"), picture);
  live.foreground = tint(paint(byId("mask"), mask));
  const earlier = before?.time_s < live.time_s ? before.activity : [];
  live.activity = [...earlier, ...live.activity].filter(([time]) => time > live.time_s - 60);
  update({ live });
}

function decode(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return createImageBitmap(new Blob([bytes]));
}

function paint(canvas, bitmap) {
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  const context = canvas.getContext("2d", { willReadFrequently: canvas.id === "mask" });
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  return context;
}

/** From white on black to a colour on nothing. Returns the share that is coloured. */
function tint(context) {
  const { width, height } = context.canvas;
  const image = context.getImageData(0, 0, width, height);
  let sum = 0;
  for (let at = 0; at < image.data.length; at += 4) sum += image.data[at + 3] = image.data[at];
  context.putImageData(image, 0, 0);
  context.globalCompositeOperation = "source-in";
  context.fillStyle = getComputedStyle(context.canvas).getPropertyValue("--tint");
  context.fillRect(0, 0, width, height);
  return sum / (255 * width * height);
}

function verdict() {
  const { live } = state;
  const { zones } = camera().settings;
  if (!state.reachable) return ["alarm", "No connection", "The daemon does not answer. Trying again."];
  if (health().available === false) return ["alarm", "No picture", "The camera sends no frames. The log says why."];
  if (!live) return ["", "Starting", "Waiting for the first frame."];
  if (health().armed === false) return ["warning", "Disarmed", "Nothing fires until the camera is armed again."];
  if (live.motion) {
    const names = live.zones.map((key) => zones[key]?.name ?? key).sort();
    return ["alarm", "Motion", names.length ? `In ${names.join(", ")}.` : "An event is open."];
  }
  if (live.problem !== "none") return ["warning", "Problem", PROBLEMS[live.problem]];
  const recent = live.activity.filter(([time]) => time > live.time_s - 1);
  const level = Math.round(100 * Math.max(0, ...recent.map(([, activity]) => activity)));
  if (level) return ["warning", "Stirring", `Activity is at ${level}% of the trigger level.`];
  if (live.foreground > NOTICEABLE) return ["good", "Quiet", `The foreground is ${excuses()}.`];
  if (live.learning) return ["good", "Learning", "Motion is still detected while the background is learned."];
  return ["good", "Quiet", Object.keys(zones).length ? "Watching the zones." : "Watching the whole view."];
}

/** Why foreground can give no activity, with this camera's settings. */
function excuses() {
  const { zones, ignore, min_area: least, max_area: most } = camera().settings;
  const reasons = [
    "not moving",
    Object.keys(zones).length && "outside the zones",
    Object.keys(ignore).length && "ignored",
    (least > 0 || most < 1) && "the wrong size",
    state.live.restless.length && "restless",
  ];
  return new Intl.ListFormat("en", { type: "disjunction" }).format(reasons.filter(Boolean));
}

function boxes(kind) {
  if (!byId(`show-${kind}`).checked) return [];
  return (state.live?.[kind] ?? []).map((box) => {
    const [x, y, width, height] = box.map((part) => `${100 * part}%`);
    return svg("rect", { class: kind, x, y, width, height, rx: 3 });
  });
}

onUpdate(() => {
  const [className, textContent, why] = verdict();
  Object.assign(byId("state"), { className, textContent });
  byId("why").textContent = why;
  const stale = !state.reachable || !state.live || health().available === false;
  byId("stage").classList.toggle("stale", stale);
  byId("mask").hidden = !byId("show-mask").checked;
  byId("found").replaceChildren(...boxes("restless"), ...boxes("boxes"));
  drawGraph(byId("graph"), state.live?.activity ?? []);
});

for (const kind of ["mask", "boxes", "restless"]) byId(`show-${kind}`).onchange = () => update();
