// The state of the camera, the broker and the board.

import { byId, fill, html } from "./dom.js";
import { health, onUpdate, state } from "./store.js";

/** Each is a label, a text and a mood. One with no text is left out. */
function rows() {
  if (!state.reachable) return [["Daemon", "does not answer", "bad"]];
  const { available, fps, dropped, cpu_percent: cpu, temperature_c: heat, throttled } = health();
  const { broker, outbox } = state.status.health;
  const problem = state.live?.problem;
  const mood = (fine) => (fine ? "good" : "bad");
  return [
    ["Camera", available ? "online" : "offline", mood(available)],
    ["View", available && (problem === "none" ? "clear" : problem), mood(problem === "none")],
    ["Background", available && state.live && (state.live.learning ? "learning" : "learned"), ""],
    ["Analysis", fps != null && `${fps} frames/s, ${dropped} dropped`, ""],
    broker
      ? ["Broker", broker.connected ? "connected" : broker.error || "connecting", mood(broker.connected)]
      : ["Broker", "none set", ""],
    ["Outbox", outbox?.waiting && `${outbox.waiting} waiting`, ""],
    ["Lost", outbox?.dropped && `${outbox.dropped} messages`, "bad"],
    ["Journal", outbox?.error, "bad"],
    ["CPU", cpu != null && `${cpu}% of a core`, ""],
    ["Temperature", heat != null && `${Math.round(heat)} °C`, ""],
    ["Board", throttled && "throttled: check power and cooling", "bad"],
  ].filter(([, text]) => text);
}

onUpdate(() => {
  const shown = rows();
  fill(byId("health"), shown, () =>
    shown.flatMap(([label, text, className]) => [html("dt", {}, label), html("dd", { className }, text)]),
  );
});
