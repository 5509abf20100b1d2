// Watches a camera, and takes up where it left off after a break or a visit elsewhere.
import * as api from "./api.js";
import { checkLink, complain } from "./link.js";
import { Results } from "./results.js";
import { change, state } from "./state.js";
import { localTime } from "./words.js";

const REMEMBERED = 8; // cameras whose lines are kept while another is on show
const RATE_SECONDS = 2;
const THUMBNAIL_THICKNESS = 48; // pixels
const memories = new Map();

const now = () => Date.now() / 1000;

function memoryOf(name) {
  const results = new Results(true);
  const memory = memories.get(name) ?? { results, add: results.newStream(), bookmark: null };
  memories.delete(name);
  memories.set(name, memory);
  if (memories.size > REMEMBERED) memories.delete(memories.keys().next().value);
  return memory;
}

export async function showCamera(source) {
  const { name, signal } = source;
  const memory = memoryOf(name);
  const screen = new Screen(source);
  change(source, { results: memory.results });
  while (!signal.aborted) {
    try {
      await watchOnce(source, memory, screen);
    } catch (error) {
      if (signal.aborted) return;
      const isGone = error.code === "NOT_FOUND";
      screen.interrupt(
        `${name} is ${isGone ? "gone" : "out of reach"}: ${error.message}.` +
          (isGone ? "" : " Trying again…"),
      );
      if (!isGone && !api.mayPass(error)) await complain(source, `cannot watch ${name}`, error);
      else await checkLink();
      const isListed = () => state.cameras.some((camera) => camera.name === name);
      do {
        if (state.link === "refused") change(source, { picture: null, frame: null });
        await api.pause(1);
      } while (!signal.aborted && (state.link === "refused" || (isGone && !isListed())));
    }
  }
}

// Returns if the server has begun another stream, which is then to be watched from its start.
function watchOnce(source, memory, screen) {
  let held = []; // until a bookmark comes, or they would come again after a break
  let picture = null;
  return api.watch(source.name, memory.bookmark, source.signal, (message) => {
    if (message.bytes) picture = message.bytes;
    else if (!message.beat) held.push(message);
    if (!message.bookmark) return false;
    if (memory.bookmark && memory.bookmark.streamId !== message.bookmark.streamId) {
      endStream(memory);
      return true;
    }
    for (const { camera, ...event } of held) {
      if (camera) screen.describe(camera);
      if (!event.row) continue;
      const row = memory.add(event);
      noteTime(memory, row);
      noteSilence(memory, row, screen.patience);
      if (row.type === "frame") screen.show(row, picture);
    }
    [held, picture, memory.bookmark] = [[], null, message.bookmark];
    change(source);
    return false;
  });
}

// Keeps the latest moment that was heard of, and marks the time between two streams.
function noteTime(memory, row) {
  if (!row.wall_time) return;
  if (memory.brokeOffAt) {
    const began = row.wall_time - (row.start ?? row.time);
    if (began > memory.brokeOffAt) memory.results.addGap(memory.brokeOffAt, began, "missed");
  }
  memory.brokeOffAt = null;
  memory.heardOf = Math.max(memory.heardOf ?? 0, row.wall_time);
}

// A server that was frozen may not know it, and then only its frames' times tell of the gap.
function noteSilence(memory, row, patience) {
  if (!row.wall_time || !["frame", "gap"].includes(row.type)) return;
  const { results, accountedUntil } = memory;
  if (accountedUntil && row.wall_time - accountedUntil > patience) {
    results.addGap(accountedUntil, row.wall_time, "missed");
  }
  memory.accountedUntil = row.wall_time + (row.type === "gap" ? row.end - row.start : 0);
}

function endStream(memory) {
  const { results, bookmark, heardOf } = memory;
  for (const track of results.tracks.values()) {
    if (!("end" in track)) results.update(track.id, { end: bookmark.time ?? track.start });
  }
  const fresh = { add: results.newStream(), bookmark: null, accountedUntil: null };
  Object.assign(memory, { ...fresh, brokeOffAt: heardOf });
}

// The picture, and the curtain that falls whenever it is not the present.
class Screen {
  patience = api.SILENT_SECONDS; // for the next frame
  #source;
  #trouble;
  #shownAt = null;
  #arrivals = [];
  #isDrawing = false;

  constructor(source) {
    this.#source = source;
    this.interrupt(`Connecting to ${source.name}…`);
    const timer = setInterval(() => this.#review(), 500);
    source.signal.addEventListener("abort", () => clearInterval(timer));
  }

  interrupt(trouble) {
    this.#trouble = trouble;
    this.#review();
  }

  describe({ name, state, problem, options = {} }) {
    this.patience = Math.max(api.SILENT_SECONDS, 3 / (options.fps ?? Infinity));
    change(this.#source, { reads: Boolean(options.read), problem: "" });
    if (state === "CAMERA_STATE_DOWN") this.interrupt(`${name} is down: ${problem}. Trying again…`);
    else this.interrupt(state === "CAMERA_STATE_LIVE" ? "" : `Connecting to ${name}…`);
  }

  async show(frame, jpeg) {
    this.#arrivals.push({ at: now(), taken: frame.wall_time });
    if (!jpeg || this.#isDrawing) return; // a slow browser skips pictures, and does not queue them
    this.#isDrawing = true;
    const picture = await createImageBitmap(jpeg).finally(() => (this.#isDrawing = false));
    const { results, picture: earlier } = this.#source;
    for (const line of frame.lines) {
      const track = results.tracks.get(line.track_id);
      if (track && !track.crop) results.update(track.id, { crop: cutOut(picture, frame, line) });
    }
    this.#shownAt = now();
    change(this.#source, { picture, frame, curtain: this.#curtain() });
    earlier?.close();
  }

  #curtain() {
    if (this.#trouble) return this.#trouble;
    if (!this.#shownAt) return `Waiting for a picture from ${this.#source.name}…`;
    const isOld = now() - this.#shownAt > this.patience;
    return isOld ? `No new picture has come since ${localTime(this.#shownAt)}.` : "";
  }

  #review() {
    const last = this.#arrivals.at(-1);
    const recent = this.#arrivals.filter(({ taken }) => taken > last.taken - RATE_SECONDS);
    this.#arrivals = recent;
    const curtain = this.#curtain();
    let status = "";
    if (last && !curtain) {
      const rate = (recent.length - 1) / (last.taken - recent[0].taken || 1);
      const lag = Math.max(Math.round((last.at - last.taken) * 1000), 0);
      status = `${rate.toFixed(0)} frames/s · lag ${lag} ms · ${this.#source.results.dropped} dropped`;
    }
    change(this.#source, { curtain, status });
  }
}

// A line of the picture, as a small image.
function cutOut(picture, frame, line) {
  const scale = picture.width / frame.width;
  const [xs, ys] = [0, 1].map((axis) => line.polygon.map((point) => point[axis] * scale));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const size = [Math.max(...xs) - left + 1, Math.max(...ys) - top + 1];
  const shrink = Math.min(THUMBNAIL_THICKNESS / Math.min(...size), 1);
  const crop = document.createElement("canvas");
  [crop.width, crop.height] = size.map((side) => Math.ceil(side * shrink));
  crop.getContext("2d").drawImage(picture, left, top, ...size, 0, 0, crop.width, crop.height);
  return crop.toDataURL("image/jpeg");
}
