// From and To: each is a day in the browser's time zone, with or without a time.
import { byId, set } from "./dom.js";

const ENDS = ["since", "until"];
const DAYS_AGO = { today: 0, yesterday: 1 };

const inputsOf = (end) => [byId(`${end}-day`), byId(`${end}-time`)];
const unixText = (date) => (date > 0 ? String(date / 1000) : "");

// Days are counted on the calendar, as those on which the clocks change are not 24 hours long.
const midnight = (date, daysLater = 0) =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater);

function dayAndTime(date) {
  const shifted = new Date(date - date.getTimezoneOffset() * 60_000).toISOString();
  return [shifted.slice(0, 10), shifted.slice(11, 19).replace(/:00$/, "")];
}

function spanOf(name) {
  if (!(name in DAYS_AGO)) return { since: "", until: "" };
  const [since, until] = [0, 1].map((days) => midnight(new Date(), days - DAYS_AGO[name]));
  return { since: unixText(since), until: unixText(until) };
}

// Without a time, To takes in all of its day. A time without a day is today's.
function read(end) {
  const [day, time] = inputsOf(end).map(({ value }) => value);
  if (!day && !time) return "";
  const date = new Date(`${day || dayAndTime(new Date())[0]}T${time || "00:00"}`);
  return unixText(end === "until" && !time ? midnight(date, 1) : date);
}

function valuesOf(end, unixTime) {
  const date = new Date(unixTime * 1000);
  if (!unixTime || !(date.getFullYear() < 10_000)) return ["", ""];
  if (date > midnight(date)) return dayAndTime(date);
  return [dayAndTime(end === "until" ? midnight(date, -1) : date)[0], ""];
}

export function drawDays({ source, address }) {
  set(byId("times"), { hidden: source.kind !== "history" });
  for (const end of ENDS) {
    const inputs = inputsOf(end);
    const values = valuesOf(end, address[end]);
    const isTyped = inputs.includes(document.activeElement) && read(end) === address[end];
    if (isTyped) continue;
    inputs.forEach((input, index) => {
      // One that was left half typed has no value, and must not look as if it counted.
      if (input.value !== values[index] || input.validity.badInput) input.value = values[index];
    });
  }
  for (const button of byId("spans").children) {
    const span = spanOf(button.value);
    set(button, { ariaPressed: String(ENDS.every((end) => span[end] === address[end])) });
  }
}

export function listenToDays(refine, redraw) {
  for (const end of ENDS) {
    const [day, time] = inputsOf(end);
    time.oninput = () => refine({ [end]: read(end) }, { typed: true });
    day.oninput = () => {
      if (!day.value && !day.validity.badInput) time.value = "";
      time.oninput();
    };
    day.onblur = time.onblur = redraw;
  }
  for (const button of byId("spans").children) button.onclick = () => refine(spanOf(button.value));
}
