// Draws the list. Its rows are all of one height, and none moves while the pointer is over them.
import { byId, create, set } from "./dom.js";
import { listingOf } from "./entries.js";
import { isLocked } from "./state.js";
import { counted } from "./words.js";

const [list, count, more] = ["tracks", "count", "more"].map(byId);
const rows = new Map(); // by entry id
let drawn = { subject: [], details: [] };

const differ = (a, b) => a.length !== b.length || a.some((value, index) => value !== b[index]);

function newRow({ id, isGap, colour, isTicked }) {
  const [words, detail] = [create("span", { dir: "auto" }), create("small")];
  const [frame, picture] = [create("i"), create("img", { alt: "" })];
  const body = isGap
    ? create("p", { className: "gap" }, create("strong", {}, words), detail)
    : create("button", { value: id }, frame, words, detail);
  body.style.setProperty("--colour", colour ?? "");
  const tick = isTicked !== undefined && create("input", { type: "checkbox", value: id });
  const item = create("li", {}, body, ...(tick ? [create("label", {}, tick)] : []));
  return { item, body, frame, picture, words, detail, tick };
}

function drawRow(row, entry, followed) {
  const className = entry.isWordless ? "wordless" : "";
  set(row.words, { textContent: entry.words, title: entry.words, className });
  set(row.detail, { textContent: entry.detail, title: entry.detail });
  if (entry.isGap) return;
  set(row.body, { ariaPressed: String(entry.id === followed), disabled: false });
  if (row.tick) set(row.tick, { checked: entry.isTicked, ariaLabel: `Redact ${entry.words}` });
  if (entry.crop) set(row.picture, { src: entry.crop });
  if (entry.crop && !row.picture.parentNode) row.frame.append(row.picture);
}

export function drawList(state) {
  const { source, address, listed, isPointerOnList } = state;
  const { results, found, followed, unfinished, isSearching, ticked } = source;
  // The user asked for a change of subject, so rows may then move even under the pointer.
  const subject = [
    results,
    found,
    isLocked(state),
    isSearching,
    found?.hits.length,
    address.q,
    listed,
  ];
  const details = [(results ?? found)?.version, followed, unfinished, isPointerOnList, ticked];
  const isNewSubject = differ(subject, drawn.subject);
  if (!isNewSubject && !differ(details, drawn.details)) return;
  if (differ(subject.slice(0, 3), drawn.subject.slice(0, 3))) {
    rows.clear();
    list.replaceChildren();
  }
  const hasNewChoice = followed !== drawn.details[1];
  drawn = { subject, details };

  const listing = listingOf(state);
  const entries = new Map(listing.entries.map((entry) => [entry.id, entry]));
  const isHeld = isPointerOnList && !isNewSubject && rows.size > 0;
  for (const [id, row] of rows) {
    if (entries.has(id)) continue;
    if (isHeld) {
      row.body.disabled = !results?.tracks.has(id);
    } else {
      row.item.remove();
      rows.delete(id);
    }
  }
  let [waiting, next] = [0, list.firstChild];
  for (const [id, entry] of entries) {
    if (!rows.has(id) && isHeld && results?.isLive) {
      waiting += !entry.isGap;
      continue;
    }
    if (!rows.has(id)) rows.set(id, newRow(entry));
    const row = rows.get(id);
    drawRow(row, entry, followed);
    if (isHeld) row.item.parentNode || list.append(row.item);
    else if (row.item === next) next = next.nextSibling;
    else list.insertBefore(row.item, next);
  }
  const held = waiting ? ` · ${counted(waiting, "new line")} waiting` : "";
  set(count, { textContent: listing.count + held });
  set(more, { hidden: !listing.hasMore });
  if (hasNewChoice && !isHeld) reveal(rows.get(followed)?.item);
}

// Scrolls only the list: on a phone, scrolling the page would take the user away from the picture.
function reveal(item) {
  if (!item) return;
  const [box, pane] = [item, list.parentNode].map((element) => element.getBoundingClientRect());
  list.parentNode.scrollTop +=
    Math.min(box.top - pane.top, 0) + Math.max(box.bottom - pane.bottom, 0);
}
