// Analyses a picture or a video, and looks for a line where the user points.
import * as api from "./api.js";
import { coincide, lineAt, middleOf } from "./geometry.js";
import { complain } from "./link.js";
import { openPlayer } from "./player.js";
import { Results } from "./results.js";
import { change } from "./state.js";
import { counted } from "./words.js";

const PICTURE = /\.(jpe?g|jfif|png|webp|bmp|tiff?|avif|hei[cf]|jp2|p[bgp]m)$/i;
const LARGEST_NAMELESS_PICTURE = 64 << 20; // bytes
const MISS_SECONDS = 1; // of video after a gesture, in which its line must turn up
const SIGHTING_SECONDS = 10; // of video after a line has ended, in which its sighting comes
const MEETING_SECONDS = 0.5; // after a known line starts, in which a new one on it is the same
const NO_TEXT = "No line was found there. If there is one, drag along it.";

export async function showFile(source, file) {
  change(source, { file });
  try {
    if (PICTURE.test(file.name)) await showPicture(source, file);
    else await showVideoOrStill(source, file);
  } catch (error) {
    if (!source.results?.frames.length) {
      const curtain = "Drop another video or picture here, or choose a camera.";
      change(source, { curtain, status: "", results: null, player: null, picture: null });
    }
    const onceBack = `the server was away, so ${file.name} was cut short; open it again`;
    await complain(source, `cannot go on with ${file.name}`, error, onceBack);
  }
}

// A name does not tell a still GIF from one that moves, and may have no extension at all.
async function showVideoOrStill(source, file) {
  const playing = new AbortController();
  source.signal.addEventListener("abort", () => playing.abort());
  let failure = null;
  await showVideo(source, file, playing.signal).catch((error) => (failure = error));
  const frames = source.results.frames.length;
  const mayBeStill = failure ? !frames && failure.code === "INVALID_ARGUMENT" : frames === 1;
  if (mayBeStill && file.size <= LARGEST_NAMELESS_PICTURE) {
    try {
      await showPicture(source, file);
      return playing.abort();
    } catch (error) {
      if (error.code !== "INVALID_ARGUMENT") failure = error;
    }
  }
  if (!frames) playing.abort();
  if (failure) throw failure;
}

// Reads the text if the server can, and otherwise goes on without.
async function withReading(source, call) {
  try {
    return await call({ read: source.reads, crops: true });
  } catch (error) {
    if (error.code !== "FAILED_PRECONDITION") throw error;
    change(source, { reads: false, notice: error.message });
    return call({ crops: true });
  }
}

async function showPicture(source, file) {
  if (!source.player) change(source, { curtain: "Looking for text…" });
  const find = (more) =>
    withReading(source, (options) => api.detect(file, { ...options, ...more }, source.signal));
  const answer = await find();
  // The server's copy: browsers lack some formats, and differ on rotation and transparency.
  const picture = await createImageBitmap(api.fromBase64(answer.picture));
  const results = new Results();
  const show = (detection) => {
    const ids = results.addDetection(file.name, detection);
    const status = results.tracks.size ? "done" : "no text found";
    change(source, { frame: results.frames[0], status });
    return ids;
  };
  async function lookAt(gesture) {
    const detection = await find({ gesture });
    const [line] = detection.row.lines;
    if (!line) return change(source, { news: NO_TEXT });
    const followed = lineAt(source.frame, middleOf(line))?.track_id ?? show(detection)[0];
    change(source, { followed, news: "" });
  }
  const fresh = { kind: "picture", player: null, curtain: "", unfinished: 0 };
  change(source, { ...fresh, picture, results, actions: { lookAt } });
  show(answer);
}

async function showVideo(source, file, signal) {
  const results = new Results();
  const started = performance.now();
  change(source, { kind: "video", results, status: "uploading", unfinished: 1 });
  const player = openPlayer(source, file, signal);
  const report = (progress) =>
    change(source, { status: `${progress} · ${counted(results.frames.length, "frame")}` });
  change(source.actions, {
    choose(id) {
      const track = results.tracks.get(id);
      const number = track.best_frame ?? track.first_frame;
      const best = results.frames.find(({ frame }) => frame === number);
      player.stopAt(best?.time ?? track.start);
    },
    async lookAt(gesture) {
      if (player.isAhead()) return change(source, { news: "The analysis is not this far yet." });
      await joinLine(source, file, gesture, player);
    },
  });
  const add = results.newStream();
  try {
    await withReading(source, (options) =>
      api.track(file, options, signal, (message) => {
        add(message);
        const rate = (results.frames.length * 1000) / (performance.now() - started);
        report(`analysing at ${rate.toFixed(0)} frames/s`);
        player.refresh();
      }),
    );
  } catch (error) {
    report("stopped early");
    throw error;
  }
  change(source, { unfinished: source.unfinished - 1 });
  report(results.tracks.size ? "done" : "no text found");
}

// The known line, if any, that has just begun where this one is.
function lineThatBegins(results, time, line) {
  const isNew = ({ track_id }) => time - results.tracks.get(track_id)?.start < MEETING_SECONDS;
  const frame = results.frameAt(time);
  if (frame.time !== time) return undefined; // the analysis is not this far yet
  return frame.lines.find((other) => isNew(other) && coincide(line, other));
}

// Tracks the line at a gesture. It joins the results, unless they turn out to have it already.
async function joinLine(source, file, gesture, player) {
  const { results, signal } = source;
  const held = [];
  let [add, id, endedAt, known] = [null, null, Infinity, null];
  function receive(message) {
    const { row } = message;
    held.push(message);
    const line = row.type === "frame" && row.lines[0];
    if (!add && !line) return row.time > gesture.time + MISS_SECONDS;
    if (!add) {
      known = lineAt(results.frameAt(row.time), middleOf(line));
      if (known) return true;
      add = results.newStream(true);
      held.splice(0).forEach(add); // which gives the line its id here
      id = line.track_id;
      change(source, { followed: id, news: "", unfinished: source.unfinished + 1 });
    } else if (line && (known = lineThatBegins(results, row.time, line))) {
      results.prepend(id, known.track_id);
      if (source.followed === id) change(source, { followed: known.track_id });
      const ticked = [...source.ticked].map((each) => (each === id ? known.track_id : each));
      change(source, { ticked: new Set(ticked) });
      player.refresh();
      return true;
    }
    held.splice(0).forEach(add);
    if (row.type === "track") endedAt = row.end;
    player.refresh();
    return row.type === "sighting" || row.time > endedAt + SIGHTING_SECONDS;
  }
  await withReading(source, (options) => api.track(file, { ...options, gesture }, signal, receive));
  if (add) change(source, { unfinished: source.unfinished - 1 });
  else change(source, { followed: known?.track_id ?? null, news: known ? "" : NO_TEXT });
}
