// Elements are built from nodes and never from markup, so a name can only ever be text.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const filledFrom = new WeakMap();

/** Rebuild a list only when its data changes, so that focus and clicks under way survive. */
export function fill(parent, data, build) {
  const text = JSON.stringify(data);
  if (filledFrom.get(parent) === text) return;
  filledFrom.set(parent, text);
  parent.replaceChildren(...build());
}

let noticeTimer;

export function notify(text, { bad = false } = {}) {
  Object.assign(byId("notice"), { textContent: text, className: bad ? "bad" : "", hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), bad ? 10000 : 2500);
}
