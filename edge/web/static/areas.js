// Adding, renaming and removing zones and ignore areas.

import { camera, change, state } from "./store.js";

const MAX_STEM = 56; // leaves room for a number within the 64 characters of a key

// A zone's key is its MQTT topic. It follows the zone's name only until the zone is saved.
const unsavedKeys = new Set();
const fullKey = (key) => `${camera().key}/${key}`;

export const settleKeys = () => unsavedKeys.clear();

export function areas() {
  return ["zones", "ignore"].flatMap((kind) =>
    Object.entries(camera().settings[kind]).map(([key, area]) => ({ kind, key, ...area })),
  );
}

export const isSelected = ({ kind, key }) =>
  state.selected?.kind === kind && state.selected.key === key;

export function add(kind, points, stem = kind === "zones" ? "zone" : "area") {
  const key = freeKey(kind, stem);
  if (kind === "zones") unsavedKeys.add(fullKey(key));
  state.selected = { kind, key };
  change({ [kind]: { ...camera().settings[kind], [key]: { points: rounded(points) } } });
}

export const reshape = (area, points) => edit(area, { points: rounded(points) });

export function edit({ kind, key }, values, newKey = key) {
  const entries = Object.entries(camera().settings[kind]).map(([other, area]) =>
    other === key ? [newKey, { ...area, ...values }] : [other, area],
  );
  state.selected = { kind, key: newKey };
  change({ [kind]: Object.fromEntries(entries) });
}

export function rename({ kind, key }, name) {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = (plain.match(/[a-z0-9-]+/g) ?? []).join("_").slice(0, MAX_STEM) || key;
  const follows = kind === "ignore" || unsavedKeys.has(fullKey(key));
  const newKey = follows && stem !== key ? freeKey(kind, stem) : key;
  if (kind === "zones" && unsavedKeys.delete(fullKey(key))) unsavedKeys.add(fullKey(newKey));
  const values = kind === "zones" ? { name: name && name !== newKey ? name : null } : {};
  edit({ kind, key }, values, newKey);
}

export function remove({ kind, key }) {
  const { [key]: _, ...rest } = camera().settings[kind];
  state.selected = null;
  change({ [kind]: rest });
}

function freeKey(kind, stem) {
  for (let number = 1; ; number++) {
    const key = number === 1 ? stem : `${stem}_${number}`;
    if (!Object.hasOwn(camera().settings[kind], key)) return key;
  }
}

const rounded = (points) => points.map((point) => point.map((part) => Number(part.toFixed(3))));
