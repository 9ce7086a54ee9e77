// What the page knows, and the one way to change a setting.

import { request } from "./api.js";
import { notify } from "./dom.js";

export const state = {
  status: null, // the answer of api/status
  reachable: true,
  live: null, // what was found in the frame on show
  selected: null, // {kind, key} of an area; kind is "zones" or "ignore"
};

const listeners = [];

export const onUpdate = (listener) => listeners.push(listener);

export function update(values = {}) {
  Object.assign(state, values);
  if (camera()) for (const listener of listeners) listener();
}

export function camera() {
  const cameras = state.status?.cameras ?? [];
  return cameras.find(({ key }) => `#${key}` === location.hash) ?? cameras[0];
}

export const health = () => state.status.health.cameras[camera().key] ?? {};

// Writes go out one at a time and in order. An answer is stale if an edit came after its request.
let queue = Promise.resolve();
let edits = 0;
let unanswered = 0;
let waiting = null; // the last queued change, until it is sent

export async function refresh() {
  const editsBefore = edits;
  const idle = unanswered === 0;
  const status = await request("status");
  update(idle && edits === editsBefore ? { status, reachable: true } : { reachable: true });
}

function write(send) {
  edits += 1;
  unanswered += 1;
  queue = queue.then(async () => {
    const status = await send().catch((error) => notify(error.message, { bad: true }));
    unanswered -= 1;
    if (unanswered === 0) status ? update({ status }) : refresh().catch(() => {});
    return status;
  });
  return queue;
}

/** Show and apply settings at once. A moving slider's values join those not yet sent. */
export function change(values) {
  const { key, settings } = camera();
  Object.assign(settings, values);
  if (waiting?.key === key) {
    Object.assign(waiting.values, values);
  } else {
    const mine = (waiting = { key, values });
    write(() => {
      if (waiting === mine) waiting = null;
      return request(`cameras/${key}`, "PATCH", mine.values);
    });
  }
  update();
}

/** `action` is "save" or "discard". Resolves to the new status, unless it failed. */
export function conclude(action) {
  waiting = null;
  return write(() => request(action, "POST", {}));
}
