// How times, numbers and errors are put, and how texts are compared.
const PLAIN = { Đ: "D", Ð: "D", Ħ: "H", Ł: "L", Ø: "O", Æ: "AE", Œ: "OE" };
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const counted = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}.`;

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

// In this order, so that it is the folder that is cut off where room runs out.
export function fileAndFolder(path) {
  const slash = path.lastIndexOf("/");
  return [path.slice(slash + 1), path.slice(0, Math.max(slash, 0))];
}

export function clockTime(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// In the browser's time zone. The date is left out if it is that of `beside`.
export function localTime(unixTime, beside = Date.now() / 1000) {
  const [date, time] = [DATE, TIME].map((format) => format.format(unixTime * 1000));
  return beside !== null && date === DATE.format(beside * 1000) ? time : `${date}, ${time}`;
}

export const localSpan = (since, until, beside) =>
  `${localTime(since, beside)} – ${localTime(until, since)}`;

// Without case, accents, spaces or punctuation, as a store compares texts.
export const fold = (text) =>
  text
    .normalize("NFKD")
    .toUpperCase()
    .replace(/[^\p{L}\p{N}\p{Mc}]/gu, "")
    .replace(/[ĐÐĦŁØÆŒ]/g, (letter) => PLAIN[letter]);
