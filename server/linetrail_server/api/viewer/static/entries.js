// What the list says: an entry for each line, hit and gap, and their count.
import { linesMatching } from "./matching.js";
import { colourOf } from "./results.js";
import { PAGE, isFile, isLocked } from "./state.js";
import { clockTime, counted, fileAndFolder, joined, localSpan, localTime } from "./words.js";

const LEAST_DROP_SECONDS = 1;
const GAPS = {
  disconnected: "was not being watched",
  missed: "has no record",
  dropped: "was not fully analysed",
};

// A busy camera drops a frame here and there, which hides nothing.
export const isWorthMarking = ({ reason, since, until }) =>
  reason !== "dropped" || until - since >= LEAST_DROP_SECONDS;

function whenTracked({ start, end, wall_time }) {
  if (start === undefined) return "";
  if (end === undefined) return `since ${wall_time ? localTime(wall_time) : clockTime(start)}`;
  return wall_time
    ? localSpan(wall_time, wall_time + end - start)
    : `${clockTime(start)} – ${clockTime(end)}`;
}

const ofTrack = (track) => ({
  id: track.id,
  colour: colourOf(track.id),
  crop: track.crop,
  words: track.text || (track.unread ? "Could not be read" : `Line ${track.id}`),
  isWordless: !track.text,
  detail: joined(`#${track.id}`, whenTracked(track), !track.wall_time && track.kind),
  time: track.wall_time,
});

const ofHit = (hit) => ({
  id: hit.id,
  colour: colourOf(hit.id),
  crop: hit.crop,
  words: joined(hit.text, hit.edits && "near miss", ...(hit.lists ?? [])),
  detail: hit.camera
    ? joined(localTime(hit.wall_time, null), hit.camera)
    : joined(clockTime(hit.start), ...fileAndFolder(hit.source)),
  time: hit.camera ? hit.wall_time : undefined,
});

function ofGap({ camera, since, until, reason, ongoing }) {
  const gap = { id: `${camera} ${reason} ${since}`, isGap: true };
  if (ongoing && reason === "missed") {
    const detail = "as far back as the history goes";
    return { ...gap, words: `${camera} has not connected`, detail, time: Infinity };
  }
  const words = `${camera} ${GAPS[reason]}`;
  if (ongoing) return { ...gap, words, detail: `since ${localTime(since)}`, time: Infinity };
  return { ...gap, words, detail: localSpan(since, until), time: since };
}

// Both are newest first. Gaps older than the last entry wait until there are no more entries.
function withGaps(entries, gaps, hasMore) {
  const waiting = gaps
    .filter(isWorthMarking)
    .map(ofGap)
    .sort((a, b) => b.time - a.time || 0);
  const merged = [];
  for (const entry of entries) {
    while (waiting[0]?.time > entry.time) merged.push(waiting.shift());
    merged.push(entry);
  }
  return hasMore ? merged : [...merged, ...waiting];
}

function ofResults(source, query, listed) {
  const { name, results, unfinished, followed, ticked } = source;
  const tracks = linesMatching(results, query);
  if (results.isLive) tracks.reverse();
  const place = tracks.findIndex(({ id }) => id === followed);
  const most = Math.max(listed, Math.ceil((place + 1) / PAGE) * PAGE);
  const hasMore = tracks.length > most;
  const gaps = results.gaps.map((gap) => ({ ...gap, camera: name }));
  const total = counted(results.tracks.size, "line");
  let count = query ? `${tracks.length.toLocaleString()} of ${total}` : total;
  if (!results.tracks.size)
    count = results.isLive || unfinished ? "No lines yet." : "No text found.";
  if (ticked.size) count = joined(count, `${ticked.size.toLocaleString()} ticked`);
  const entries = tracks.slice(0, most).map(ofTrack);
  if (isFile(source)) for (const entry of entries) entry.isTicked = ticked.has(entry.id);
  return { entries: withGaps(entries, gaps, hasMore), count, hasMore, most };
}

function ofFound({ query, hits, gaps, moreGaps, next, isStoreEmpty }) {
  const hasMore = Boolean(next);
  // With a text, hits go by how well they match, so no gap has a place among them.
  const entries = query.text.trim()
    ? [...hits.map(ofHit), ...withGaps([], gaps, false)]
    : withGaps(hits.map(ofHit), gaps, hasMore);
  const found = `${hasMore ? "The first " : ""}${counted(hits.length, "hit")}`;
  const marked = gaps.filter(isWorthMarking).length;
  const count = joined(
    hits.length ? found : isStoreEmpty ? "Nothing is stored yet" : "Nothing was found",
    marked && `${moreGaps ? "at least " : ""}${counted(marked, "gap")} in the record`,
  );
  return { entries, count, hasMore };
}

export function listingOf(state) {
  const { source, address, listed } = state;
  const nothing = { entries: [], count: "", hasMore: false };
  if (isLocked(state)) return nothing;
  if (source.found) return ofFound(source.found);
  if (source.results) return ofResults(source, address.q.trim(), listed);
  return { ...nothing, count: source.isSearching ? "Searching…" : "" };
}
