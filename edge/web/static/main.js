import { repeat } from "./api.js";
import { byId, fill, html } from "./dom.js";
import "./editor.js";
import { showEvents } from "./events.js";
import "./health.js";
import { showNextFrame } from "./live.js";
import "./settings.js";
import { camera, onUpdate, refresh, state, update } from "./store.js";

const FRAME_MS = 125;
const STATUS_MS = 1500;

onUpdate(() => {
  const links = state.status.cameras.map(({ key, name }) => ({
    href: `#${key}`,
    textContent: name,
    ariaCurrent: String(key === camera().key),
  }));
  fill(byId("cameras"), links, () => links.map((link) => html("a", link)));
  document.title = `${state.live?.motion ? "● " : ""}${camera().name} · edge-motion`;
});

addEventListener("hashchange", () => {
  update({ live: null });
  showEvents();
});

repeat(() => refresh().then(showEvents), STATUS_MS, () => update({ reachable: false }));
repeat(showNextFrame, FRAME_MS);
