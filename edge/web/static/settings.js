// The controls beside the picture, and saving.

import { add, areas, edit, isSelected, remove, rename, settleKeys } from "./areas.js";
import { byId, fill, html, notify } from "./dom.js";
import { clamp, contains, rectangle } from "./geometry.js";
import { camera, change, conclude, onUpdate, state, update } from "./store.js";

const RESTLESS_MARGIN = 0.02;

/** Leave a field alone while somebody is typing in it. */
function show(id, value) {
  const field = byId(id);
  if (field.type !== "number" || field !== document.activeElement) field.value = value;
}

function areaRow(area) {
  const noun = area.kind === "zones" ? "zone" : "ignore area";
  const row = html(
    "li",
    { className: area.kind },
    html("i", { className: "swatch", title: noun }),
    html("input", {
      type: "text",
      value: area.name ?? area.key,
      maxLength: 64,
      ariaLabel: `Name of the ${noun}`,
      onfocus: () => update({ selected: area }),
      onchange: ({ target }) => rename(area, target.value.trim()),
    }),
  );
  if (area.kind === "zones") {
    const title = "This zone's own sensitivity; empty for the camera's";
    row.append(
      html("input", {
        ...{ type: "number", min: 1, max: 100, placeholder: "sens.", title, ariaLabel: title },
        value: area.sensitivity ?? "",
        onchange: ({ target }) => edit(area, { sensitivity: target.value ? +target.value : null }),
      }),
    );
  }
  row.append(html("button", { ariaLabel: `Delete the ${noun}`, onclick: () => remove(area) }, "×"));
  return row;
}

function offers() {
  const ignored = areas().filter(({ kind }) => kind === "ignore");
  return (state.live?.restless ?? []).filter(
    ([x, y, width, height]) =>
      !ignored.some(({ points }) => contains(points, [x + width / 2, y + height / 2])),
  );
}

function offerRow(place, index) {
  const ignore = () => {
    const [x, y, width, height] = offers()[index];
    const from = [x, y].map((side) => clamp(side - RESTLESS_MARGIN));
    const to = [x + width, y + height].map((side) => clamp(side + RESTLESS_MARGIN));
    add("ignore", rectangle(from, to), "restless");
  };
  return html(
    "li",
    { className: "restless" },
    html("i", { className: "swatch" }),
    html("span", {}, `Never rests: ${place}`),
    html("button", { onclick: ignore }, "Ignore"),
  );
}

function placeName([x, y, width, height]) {
  const third = (start, length) => Math.min(2, Math.floor(3 * (start + length / 2)));
  const row = ["top", "middle", "bottom"][third(y, height)];
  return `${row} ${["left", "centre", "right"][third(x, width)]}`;
}

function areasHint() {
  const area = areas().find(isSelected);
  if (area) {
    const topic = area.kind === "zones" ? `Topic: ${camera().key}/zone/${area.key}/motion. ` : "";
    return `${topic}Drag it, a corner or a dot between corners. Double-tap a corner to remove it.`;
  }
  return areas().some(({ kind }) => kind === "zones")
    ? "Only motion in a zone counts. Ignore areas win over zones."
    : "With no zone, the whole view counts.";
}

onUpdate(() => {
  const { settings } = camera();
  show("sensitivity", settings.sensitivity);
  show("sensitivity-value", settings.sensitivity);
  if (byId("detector").value !== settings.detector) show("detector", settings.detector);
  for (const id of ["min_area", "max_area"]) show(id, Number((100 * settings[id]).toFixed(4)));

  const all = areas();
  const rows = all.map(({ kind, key, name, sensitivity }) => [kind, key, name ?? "", sensitivity ?? 0]);
  fill(byId("areas"), [camera().key, rows], () => all.map(areaRow));
  all.forEach((area, at) => byId("areas").children[at].classList.toggle("selected", isSelected(area)));
  const places = offers().map(placeName);
  fill(byId("offers"), places, () => places.map(offerRow));
  byId("areas-hint").textContent = areasHint();

  const { unsaved, cannot_save: reason } = state.status;
  byId("unsaved").hidden = !unsaved;
  byId("save").disabled = Boolean(reason);
  byId("unsaved-text").textContent = reason
    ? `In force, but cannot be saved: ${reason}.`
    : "In force, not yet saved.";
});

byId("sensitivity").oninput = ({ target }) => change({ sensitivity: target.valueAsNumber });
byId("detector").onchange = ({ target }) => change({ detector: target.value });
for (const [id, unlimited] of [["min_area", 0], ["max_area", 1]]) {
  byId(id).onchange = ({ target }) =>
    change({ [id]: target.value ? Number((target.valueAsNumber / 100).toFixed(6)) : unlimited });
}

for (const [action, done] of [["save", "Saved."], ["discard", "Changes discarded."]]) {
  byId(action).onclick = async () => {
    const status = await conclude(action);
    if (!status) return;
    settleKeys();
    update({ selected: null });
    notify(status.warning ?? done, { bad: Boolean(status.warning) });
  };
}

addEventListener("beforeunload", (event) => {
  if (state.reachable && state.status?.unsaved && !state.status.cannot_save) event.preventDefault();
});
