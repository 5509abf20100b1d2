// Text from a video or a file's name only ever goes into textContent and title.

export const byId = (id) => document.getElementById(id);

// Sets only what differs: a screen reader repeats a text that is set again.
export function set(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (element[name] !== value) element[name] = value;
  }
}

export const say = (element, text) => set(element, { textContent: text, hidden: !text });

export function createSvg(name, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function create(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}
