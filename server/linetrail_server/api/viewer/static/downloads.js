// Saves what is on show. A file that does not cover all of its video says so in its name.
import * as api from "./api.js";
import { create } from "./dom.js";
import { complain, relent } from "./link.js";
import { linesMatching } from "./matching.js";
import { change, isFile, isLocked, state } from "./state.js";
import { clockTime, counted } from "./words.js";

const ROWS = { csv: "Table (CSV)", jsonl: "JSON Lines" };
const WORDS = {
  srt: "Subtitles (SRT)",
  vtt: "Subtitles (WebVTT)",
  ass: "Subtitles (ASS)",
  md: "Transcript (Markdown)",
};
const STYLES = { fill: "blacked out", erase: "erased" };

const stemOf = (name) => name.replace(/(?<=.)\.\w+$/, "");
const asLines = (rows) => new Blob(rows.map((row) => `${JSON.stringify(row)}\n`));

// Those that are ticked or, if none is, those that the search finds.
function linesToHide({ source: { results, ticked }, address }) {
  if (ticked.size) return [...ticked].filter((id) => results.tracks.has(id));
  return address.q.trim() ? linesMatching(results, address.q).map(({ id }) => id) : [];
}

function copiesOf(state) {
  const { kind, unfinished, ticked } = state.source;
  const refusal = (label) => [{ value: "", label }];
  if (unfinished) return refusal("A redacted copy needs the whole analysis");
  const { length } = linesToHide(state);
  if (!length) return refusal("For a redacted copy, tick lines or search");
  const lines = counted(length, ticked.size ? "ticked line" : "found line");
  return Object.entries(STYLES).map(([value, how]) => ({
    value,
    label: `The ${kind}, with ${lines} ${how}`,
  }));
}

export function hasDownloads(state) {
  const { results, found } = state.source;
  if (isLocked(state)) return false;
  return results ? !results.isEmpty : Boolean(found?.hits.length || found?.gaps.length);
}

// Each is a format or a style of redaction, with its label. One without a value is only advice.
export function choicesOf(state) {
  const { source } = state;
  if (!hasDownloads(state)) return [];
  const formats = source.kind === "video" && source.reads ? { ...WORDS, ...ROWS } : ROWS;
  const choices = Object.entries(formats).map(([value, label]) => ({ value, label }));
  return isFile(source) ? [...choices, ...copiesOf(state)] : choices;
}

export async function download(source, choice) {
  const downloading = new AbortController();
  const signal = AbortSignal.any([source.signal, downloading.signal]);
  change(state, { downloading });
  relent(source, "cannot download");
  try {
    const make = choice in STYLES ? ofCopy : source.kind === "history" ? ofHits : ofResults;
    const { data, name, warnings = [] } = await make(source, choice, signal);
    const href = URL.createObjectURL(data);
    if (data.size) create("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    change(source, {
      notice: warnings.join("; ") || (data.size ? "" : "there is nothing to save"),
    });
  } catch (error) {
    const cause = signal.aborted ? signal.reason : error;
    if (cause.name !== "AbortError") complain(source, "cannot download", cause);
  }
  change(state, { downloading: null });
}

async function ofHits({ found }, format, signal) {
  return { data: await api.allHits(found.query, format, signal), name: `hits.${format}` };
}

async function ofResults({ kind, name, results, unfinished }, format, signal) {
  let rows = [...results.rows()];
  const isCamera = kind === "camera";
  const stem = isCamera ? name : stemOf(name);
  const file = { name: `${stem}${unfinished ? ".partial" : ""}.${format}`, warnings: [] };
  if (isCamera) rows = rows.map((row) => ({ ...row, camera: name }));
  if (unfinished) {
    const { frames } = results;
    const summary = rows.find((row) => row.type === "summary") ?? { frames: frames.length };
    rows = [...rows.filter((row) => row !== summary), { type: "summary", ...summary }];
    rows.at(-1).complete = false;
    const reached = clockTime(frames.at(-1)?.time ?? 0);
    file.warnings.push(`the download is partial: the analysis is unfinished, at ${reached}`);
  }
  if (format === "jsonl") return { ...file, data: asLines(rows) };
  const query = { format, source: name, ...(isCamera && { camera: "" }) };
  const { data, warnings } = await api.exported(asLines(rows), query, signal);
  return { ...file, data, warnings: [...file.warnings, ...warnings] };
}

async function ofCopy({ kind, name, file, results, ticked }, style, signal) {
  const tracks = linesToHide(state);
  const extension = kind === "video" ? "mp4" : /\.jpe?g$/i.test(name) ? "jpg" : "png";
  const unread = ticked.size ? [] : [...results.tracks.values()].filter(({ text }) => !text);
  const query = { tracks, style, extension };
  const { data } = await api.redacted(asLines([...results.rows()]), file, query, signal);
  const left = `the copy still shows ${counted(unread.length, "line")} that could not be read`;
  return {
    data,
    name: `${stemOf(name)}.redacted.${extension}`,
    warnings: unread.length ? [left] : [],
  };
}
