// Searches the store for what the address says.
import * as api from "./api.js";
import { showHit } from "./hit.js";
import { complain, patiently } from "./link.js";
import { change } from "./state.js";

const TYPING_SECONDS = 0.2;
const TIMELINE_STEPS = 48; // half-hours of a day, and wide enough to tap on a phone

const queryOf = ({ q, camera, since, until }) => ({
  text: q,
  cameras: camera ? [camera] : [],
  since: since ? Number(since) : undefined,
  until: until ? Number(until) : undefined,
});

// A signal that ends with the source, or when the next one is asked for.
function takingTurns(source) {
  let turn = new AbortController();
  return () => {
    turn.abort();
    turn = new AbortController();
    return AbortSignal.any([source.signal, turn.signal]);
  };
}

export function showHistory(source) {
  const [nextSearch, nextHit] = [takingTurns(source), takingTurns(source)];
  let [asked, shownHit] = [null, null];
  change(source.actions, {
    navigate(address) {
      const query = queryOf(address);
      const wait = asked === null ? 0 : TYPING_SECONDS;
      if (JSON.stringify(query) !== asked) search(source, query, wait, nextSearch());
      if (address.hit !== shownHit) showHit(source, Number(address.hit), nextHit());
      [asked, shownHit] = [JSON.stringify(query), address.hit];
    },
    replay: () => showHit(source, Number(shownHit), nextHit()),
  });
}

async function search(source, query, wait, signal) {
  const found = { query, hits: [], gaps: [], next: "", version: 0, isLoading: false };
  async function more() {
    if (found.isLoading) return;
    found.isLoading = true;
    try {
      const page = await api.search({ query, pageToken: found.next }, signal);
      signal.throwIfAborted();
      if (!found.version) {
        const { gaps, more_gaps: moreGaps, store_is_empty: isStoreEmpty } = page;
        change(found, { gaps, moreGaps, isStoreEmpty });
      }
      found.hits.push(...page.hits);
      change(found, { next: page.next, version: found.version + 1 });
      change(source, { found, isSearching: false, problem: "" });
      for (const hit of page.hits) if (hit.has_pictures) fetchCrop(found, hit, signal);
    } catch (error) {
      if (signal.aborted) return;
      change(source, { isSearching: false });
      await complain(source, "cannot search", error);
    } finally {
      found.isLoading = false;
    }
  }
  // What an earlier search found must not pass for this one's answer.
  const problem = query.since >= query.until ? "From must be earlier than To" : "";
  change(source, { found: null, timeline: null, isSearching: !problem, problem });
  if (problem) return;
  change(source.actions, { more });
  await api.pause(wait);
  await more();
  if (source.found === found) await fetchTimeline(source, query, signal);
}

async function fetchTimeline(source, query, signal) {
  try {
    const timeline = await patiently(() => api.timeline(query, TIMELINE_STEPS, signal), signal);
    for (const lane of timeline.lanes) if (lane.is_removed) source.removed.add(lane.camera);
    if (!signal.aborted) change(source, { timeline });
  } catch (error) {
    if (!signal.aborted) await complain(source, "cannot show the timeline", error);
  }
}

// An <img> cannot send the token, so each picture is fetched.
async function fetchCrop(found, hit, signal) {
  const fetch = () => api.storedPicture(hit.id, "VIEW_CROP", signal);
  const jpeg = await patiently(fetch, signal).catch(() => null);
  if (!jpeg || signal.aborted) return;
  hit.crop = URL.createObjectURL(jpeg);
  signal.addEventListener("abort", () => URL.revokeObjectURL(hit.crop));
  change(found, { version: found.version + 1 });
}
