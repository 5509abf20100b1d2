// What a camera or a file has reported so far: its rows, its frames and its lines.
import { fold } from "./words.js";

const LIVE_FRAMES = 50_000; // about half an hour
const LIVE_LINES = 10_000;

export const colourOf = (id) => `hsl(${(id * 137.5) % 360} 90% 65%)`;

// Several streams can feed one list, and each counts from 1. An id is kept unless it is taken.
class Ids {
  #taken = new Set();
  #highest = 0;

  // The translation for one more stream.
  forStream() {
    const own = new Map();
    return (id) => {
      if (!own.has(id)) {
        own.set(id, this.#taken.has(id) ? this.#highest + 1 : id);
        this.#taken.add(own.get(id));
        this.#highest = Math.max(this.#highest, own.get(id));
      }
      return own.get(id);
    };
  }
}

export class Results {
  frames = []; // of a file
  tracks = new Map();
  blocks = new Map(); // lines that are read as one text: { parts, trackIds }
  gaps = []; // of a camera: { since, until, reason }
  version = 0; // of the tracks and gaps
  dropped = 0; // frames that a camera's analysis left out
  forgotten = 0; // lines that made way for newer ones

  #rows = [];
  #liveFrames = 0;
  #trackIds = new Ids();
  #sightingIds = new Ids();
  #joinedLines = new Map(); // by frame number: the lines that were found by pointing
  #joinedRows = []; // their other rows, each with the frame that it comes before
  #earlierStarts = new Map(); // by id: the start row of a line that pointing traced further back

  constructor(isLive = false) {
    this.isLive = isLive;
  }

  get isEmpty() {
    return !this.#rows.length;
  }

  // A function that takes the messages of one stream, and gives each row back with its ids here.
  // A stream that `joins` goes over frames that another one reports.
  newStream(joins = false) {
    const [trackId, sightingId] = [this.#trackIds.forStream(), this.#sightingIds.forStream()];
    let nextFrame = 0;
    return ({ row, crop }) => {
      if (row.track_id) row.track_id = trackId(row.track_id);
      if (row.track_ids) [row.id, row.track_ids] = [sightingId(row.id), row.track_ids.map(trackId)];
      for (const line of row.lines ?? []) line.track_id = trackId(line.track_id);
      if (!joins) {
        this.#keep(row);
      } else if (row.type === "frame") {
        nextFrame = row.frame + 1;
        const lines = [...(this.#joinedLines.get(row.frame) ?? []), ...row.lines];
        if (lines.length) this.#joinedLines.set(row.frame, lines);
      } else if (row.type !== "summary") {
        if (row.type === "start") nextFrame = Math.max(nextFrame, row.first_frame);
        this.#joinedRows.push({ before: nextFrame, row });
      }
      this.#list(row, crop);
      return row;
    };
  }

  // Adds a picture's lines to those that it has, and gives their ids.
  addDetection(source, { row, crops }) {
    const trackId = this.#trackIds.forStream();
    const lines = row.lines.map((line, index) => ({ ...line, track_id: trackId(index + 1) }));
    this.#rows = [{ source, ...row, lines: [...(this.#rows[0]?.lines ?? []), ...row.lines] }];
    this.frames = [{ ...row, time: 0, lines: [...(this.frames[0]?.lines ?? []), ...lines] }];
    lines.forEach((line, index) => this.#list({ ...line, type: "track" }, crops[index]));
    const all = this.frames[0].lines;
    this.#addBlock(
      0,
      all.map(({ text }) => text ?? ""),
      all.map((line) => line.track_id),
    );
    return lines.map((line) => line.track_id);
  }

  // A line that was found by pointing turns out to be the beginning of one that is known.
  prepend(id, knownId) {
    for (const lines of this.#joinedLines.values()) {
      for (const line of lines) if (line.track_id === id) line.track_id = knownId;
    }
    const isOwn = ({ row }) => row.track_id === id || row.track_ids?.includes(id);
    const start = this.#joinedRows.find(isOwn);
    this.#joinedRows = this.#joinedRows.filter((each) => each === start || !isOwn(each));
    start.row.track_id = knownId;
    this.#earlierStarts.set(knownId, start.row);
    this.tracks.delete(id);
    this.update(knownId, {});
  }

  addGap(since, until, reason) {
    const last = this.gaps.at(-1);
    if (last?.reason === reason && since <= last.until + 1) last.until = until;
    else this.gaps.push({ since, until, reason });
    this.version++;
  }

  update(id, fields) {
    const track = { ...this.tracks.get(id), ...fields, ...this.#startOf(id), id };
    this.tracks.set(id, { ...track, folded: fold(track.text ?? "") });
    this.version++;
  }

  // The frame that shows at this time, or the last one before it that has been analysed.
  frameAt(time) {
    let [low, high] = [0, this.frames.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.frames[middle].time <= time + 0.002) low = middle + 1;
      else high = middle;
    }
    const frame = this.frames[Math.max(low - 1, 0)];
    return frame && this.#withJoined(frame);
  }

  // Everything, in the order of one stream.
  *rows() {
    for (const row of this.#interleaved()) {
      const earlier = this.#earlierStarts.get(row.track_id);
      if (row.type === "start" && earlier && earlier !== row) continue;
      if (row.type === "track") yield { ...row, ...this.#startOf(row.track_id) };
      else if (row.type === "sighting") yield this.#withEarlierStart(row);
      else yield row;
    }
  }

  #startOf(id) {
    const row = this.#earlierStarts.get(id);
    return row && { first_frame: row.first_frame, start: row.start };
  }

  #withEarlierStart(sighting) {
    const starts = sighting.track_ids.map((id) => this.#startOf(id)?.start ?? Infinity);
    return { ...sighting, start: Math.min(sighting.start, ...starts) };
  }

  *#interleaved() {
    const joined = this.#joinedRows.toSorted((a, b) => a.before - b.before);
    let next = 0;
    for (const row of this.#rows) {
      const reached = row.type === "summary" && !this.isLive ? Infinity : (row.frame ?? -1);
      while (joined[next]?.before <= reached) yield joined[next++].row;
      yield row.type === "frame" ? this.#withJoined(row) : row;
    }
    yield* joined.slice(next).map(({ row }) => row);
  }

  #withJoined(frame) {
    const joined = this.#joinedLines.get(frame.frame);
    return joined ? { ...frame, lines: [...frame.lines, ...joined] } : frame;
  }

  #keep(row) {
    this.#rows.push(row);
    if (row.type === "frame" && !this.isLive) this.frames.push(row);
    if (row.type === "frame" && this.isLive && ++this.#liveFrames > LIVE_FRAMES) {
      let spare = LIVE_FRAMES / 10;
      this.#liveFrames -= spare;
      this.#rows = this.#rows.filter(({ type }) => type !== "frame" || spare-- <= 0);
    }
    if (row.type === "gap" && row.reason === "dropped") this.dropped += row.frames;
    const lostOnlyOutlines = row.reason === "missed" && row.frames;
    if (row.type === "gap" && !lostOnlyOutlines && row.wall_time) {
      this.addGap(row.wall_time, row.wall_time + row.end - row.start, row.reason);
    }
  }

  #list(row, crop) {
    if (row.type === "text" && this.tracks.has(row.track_id)) {
      this.update(row.track_id, { text: row.text });
    } else if (row.type === "sighting") {
      this.#addBlock(row.id, row.cells?.map(({ text }) => text) ?? row.rows, row.track_ids);
    } else if (row.type === "discard") {
      this.tracks.delete(row.track_id);
      this.version++;
    } else if (row.type === "start" || row.type === "track") {
      const picture = crop && { crop: `data:image/jpeg;base64,${crop}` };
      this.update(row.track_id, { ...row, ...picture });
    }
    if (this.isLive && this.tracks.size > LIVE_LINES) this.#forgetOldest();
  }

  #addBlock(id, texts, trackIds) {
    if (texts.length > 1) this.blocks.set(id, { parts: texts.map(fold), trackIds });
    this.version++;
  }

  #forgetOldest() {
    const ended = [...this.tracks.values()].filter((track) => "end" in track);
    const oldest = ended.slice(0, LIVE_LINES / 10);
    if (!oldest.length) return;
    for (const { id } of oldest) this.tracks.delete(id);
    for (const [id, { trackIds }] of this.blocks) {
      if (!trackIds.some((trackId) => this.tracks.has(trackId))) this.blocks.delete(id);
    }
    this.forgotten += oldest.length;
    const edge = oldest.at(-1).wall_time;
    this.gaps = this.gaps.filter(({ until }) => until > edge);
    this.#rows = this.#rows.filter((row) => {
      const ids = row.track_ids ?? (row.track_id && [row.track_id]);
      return ids ? ids.some((id) => this.tracks.has(id)) : row.wall_time > edge;
    });
    this.#liveFrames = this.#rows.filter(({ type }) => type === "frame").length;
  }
}
