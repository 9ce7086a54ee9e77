// Recent events, and the dialog that plays one.

import { request } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { camera } from "./store.js";

export async function showEvents() {
  const key = camera()?.key;
  if (!key) return;
  const events = await request(`cameras/${key}/events`);
  if (key !== camera()?.key) return;
  // A card that has not changed is kept, so its picture is not fetched again.
  const old = new Map([...byId("events").children].map((card) => [card.shows, card]));
  const labelled = events.map((event) => ({ ...event, when: when(event), what: what(event) }));
  fill(byId("events"), labelled, () =>
    labelled.map((event) => old.get(JSON.stringify(event)) ?? card(key, event)),
  );
  byId("events-hint").textContent = hint(events);
}

function hint(events) {
  if (!events.length) return "None yet.";
  if (events.some(({ media }) => media.length)) return "";
  return "To keep pictures and clips, set save_snapshots or save_clips for this camera in the config.";
}

const began = (event) => new Date(Date.parse(event.time) - 1000 * (event.duration_s ?? 0));

function when(event) {
  const date = began(event);
  if (date.toDateString() === new Date().toDateString()) return date.toLocaleTimeString();
  return date.toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

function what({ duration_s: seconds, zones, media }) {
  const names = zones.map((key) => camera().settings.zones[key]?.name ?? key);
  const length = seconds === null ? "Going on" : `${Math.max(1, Math.round(seconds))} s`;
  return `${media.includes("clip") ? "▶ " : ""}${[length, ...names].join(" · ")}`;
}

function card(key, event) {
  const address = (kind) => `api/cameras/${key}/events/${event.id}/${kind}`;
  const still = ["best", "start"].find((kind) => event.media.includes(kind));
  const picture = () => html("img", { loading: "lazy", alt: "What moved", src: address(still) });
  const clip = () =>
    html("video", { src: address("clip"), controls: true, autoplay: true, muted: true, playsInline: true });
  const open = () => {
    byId("player-title").textContent = began(event).toLocaleString();
    byId("player-media").replaceChildren(event.media.includes("clip") ? clip() : picture());
    byId("player").showModal();
  };
  const button = html("button", { disabled: !event.media.length, onclick: open });
  if (still) button.append(picture());
  button.append(html("b", {}, event.when), html("small", {}, event.what));
  return html("li", { shows: JSON.stringify(event) }, button);
}

byId("player-close").onclick = () => byId("player").close();
byId("player").onclose = () => byId("player-media").replaceChildren();
