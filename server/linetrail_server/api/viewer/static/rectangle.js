// A rectangle on the picture: what is read in it, and the setting that makes it a field, a region
// or a mask.
import * as api from "./api.js";
import { byId, create, set } from "./dom.js";
import { canPoint, change, isLocked, state } from "./state.js";
import { sentence } from "./words.js";

const READING_SECONDS = 0.5; // between two readings of a picture that moves
const EDGES = ["left", "top", "right", "bottom"];
const form = byId("rectangle");
const { use, edges, label, pattern, setting } = form.elements;

const percent = (share) => `${Number((share * 100).toFixed(1))}%`;
const forShell = (text) =>
  /^[\w%,.=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
const forToml = (text) => (text.includes("'") ? JSON.stringify(text) : `'${text}'`);

// Shares of the picture, or null if the text is not four percentages that make a rectangle.
export function sharesOf(text) {
  const parts = text.split(",").map((part) => /^\s*(\d+(?:\.\d+)?(?=%)|0)%?\s*$/.exec(part));
  if (parts.length !== 4 || parts.includes(null)) return null;
  const [left, top, right, bottom] = parts.map((part) => part[1] / 100);
  const isRectangle = left < right && top < bottom && Math.max(right, bottom) <= 1;
  return isRectangle ? { left, top, right, bottom } : null;
}

// Shares suit every size of the picture, and a camera's is shown smaller than it is analysed.
export function dragRectangle(from, to) {
  const { frame, rectangle } = state.source;
  const [xs, ys] = [
    [from.x, to.x],
    [from.y, to.y],
  ];
  const pixels = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  const shares = pixels.map((value, index) => value / (index % 2 ? frame.height : frame.width));
  change(rectangle, { edges: shares.map(percent).join(","), reading: "" });
}

function problemOf({ use, edges, label }) {
  if (!edges) return "Drag across the picture, or type the edges.";
  if (!sharesOf(edges)) return "Give the left, top, right and bottom edges, as in 10%,20%,40%,30%.";
  if (use === "field" && !/^[A-Za-z0-9][\w.-]*$/.test(label)) {
    return "A name starts with a letter or digit, and may also have . - and _ in it.";
  }
  return "";
}

// A line of a camera's table, or options for the command.
function settingOf({ use, edges, label, pattern }, isCamera) {
  const shares = sharesOf(edges);
  const region = EDGES.map((edge) => percent(shares[edge])).join(",");
  if (use !== "field") return isCamera ? `${use}s = ["${region}"]` : `--${use} ${region}`;
  if (!isCamera) return `--field ${forShell(`${label}=${region}${pattern && `:${pattern}`}`)}`;
  const key = label.includes(".") ? `"${label}"` : label;
  return `fields.${key} = { region = "${region}"${pattern && `, pattern = ${forToml(pattern)}`} }`;
}

function optionsOf({ use, edges, label, pattern }, language) {
  const region = { ...sharesOf(edges), relative: true };
  return use === "field"
    ? { language, onlyFields: true, fields: [{ name: label, region, pattern: pattern || undefined }] }
    : { language, read: true, selection: { regions: [region] } };
}

function snapshot({ player, picture }) {
  const video = byId("video");
  const [shown, width, height] = player?.isShown
    ? [video, video.videoWidth, video.videoHeight]
    : [picture, picture.width, picture.height];
  const canvas = create("canvas", { width, height });
  canvas.getContext("2d").drawImage(shown, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
}

async function readingOf(source, options) {
  const { texts } = await api.read(await snapshot(source), options, source.signal);
  if (!texts.length) return "Nothing could be read there.";
  const heading = { field: "Value", region: "Keeps", mask: "Leaves out" }[source.rectangle?.use];
  return `${heading}: ${texts.join(" · ")}`;
}

// Reads again whenever the rectangle or the picture has changed, for as long as the form is open.
async function keepReading(source, rectangle) {
  const language = state.cameras.find(({ name }) => name === source.name)?.options?.language;
  const asked = () => JSON.stringify({ ...rectangle, reading: "" });
  let last = {};
  while (source.rectangle === rectangle && !source.signal.aborted) {
    const now = { asked: asked(), picture: source.picture, time: source.frame?.time };
    const isNew = Object.keys(now).some((key) => now[key] !== last[key]);
    const canRead = canPoint(source) && !problemOf(rectangle) && state.link === "up";
    if (isNew && canRead && !state.stroke && !document.hidden) {
      last = now;
      const reading = await readingOf(source, optionsOf(rectangle, language)).catch((error) => {
        if (api.mayPass(error)) last = {};
        return sentence(error.message);
      });
      if (asked() === now.asked) change(rectangle, { reading });
    }
    await api.pause(READING_SECONDS);
  }
}

export function drawRectangle(state) {
  const { source } = state;
  const rectangle = isLocked(state) ? null : source.rectangle;
  const isOffered = !isLocked(state) && (canPoint(source) || Boolean(rectangle));
  set(byId("draw"), { hidden: !isOffered, ariaPressed: String(Boolean(rectangle)) });
  set(form, { hidden: !rectangle });
  byId("stage").classList.toggle("drawing", Boolean(rectangle));
  if (!rectangle) return;
  for (const input of [use, edges, label, pattern]) set(input, { value: rectangle[input.name] });
  for (const input of [label, pattern]) set(input.parentNode, { hidden: use.value !== "field" });
  const problem = problemOf(rectangle);
  const isCamera = source.kind === "camera";
  set(byId("reading"), { textContent: problem || rectangle.reading || "Reading…" });
  set(setting, { value: problem ? "" : settingOf(rectangle, isCamera) });
  set(byId("copy"), { disabled: Boolean(problem) });
  const table = source.name.includes(".") ? `"${source.name}"` : source.name;
  set(byId("setting-place"), {
    textContent: isCamera ? `In [cameras.${table}]` : "For the command",
  });
}

export function listenToRectangle() {
  byId("draw").onclick = () => {
    const { source } = state;
    if (source.rectangle) return change(source, { rectangle: null });
    const rectangle = { use: "field", edges: "", label: "value", pattern: "", reading: "" };
    change(source, { rectangle, followed: null, news: "" });
    keepReading(source, rectangle);
  };
  form.oninput = ({ target }) =>
    change(state.source.rectangle, { [target.name]: target.value, reading: "" });
  form.onsubmit = (event) => event.preventDefault();
  byId("copy").onclick = () => {
    setting.select();
    document.execCommand("copy"); // navigator.clipboard is missing from pages served over HTTP
  };
}
