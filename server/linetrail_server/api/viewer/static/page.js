// Draws the controls and the messages.
import { token } from "./api.js";
import { byId, create, say, set } from "./dom.js";
import { choicesOf, hasDownloads } from "./downloads.js";
import { followedLine, isFile, isLocked } from "./state.js";
import { counted, sentence } from "./words.js";

const KEEP_MORE = "Only recent lines are held. To keep more, serve with --store history.db.";

export function drawPage(state) {
  const { source, address, link, hasStore } = state;
  const { kind, name } = source;
  const isHistory = kind === "history";
  set(document, { title: name ? `${name} · linetrail` : "linetrail" });
  set(byId("views"), { hidden: !hasStore });
  set(byId("to-live"), { ariaPressed: String(kind === "camera"), disabled: !state.cameras.length });
  set(byId("to-history"), { ariaPressed: String(isHistory) });
  drawCameras(state);
  drawDownloads(state);

  set(byId("sign-in"), { hidden: link !== "refused" });
  const why = token() ? "The server does not take that token" : "This server needs its token";
  say(byId("why-sign-in"), link === "refused" ? why : "");
  // A camera's curtain already says that the server is away.
  const lost = link === "lost" && kind !== "camera" ? "the server does not answer" : "";
  say(byId("problem"), link === "refused" ? "" : sentence(source.problem || lost));
  const notice = isLocked(state) ? "" : source.notice;
  say(byId("notice"), notice && `${notice}.`.replace(/^the/, "The"));

  const status = [isFile(source) && source.status && name, source.status].filter(Boolean);
  set(byId("status"), { textContent: link === "refused" ? "" : status.join(" · ") });
  set(byId("hint"), { textContent: isLocked(state) ? "" : hintOf(state) });
  set(byId("show-all"), { hidden: isHistory || isLocked(state) || !followedLine(source) });

  const placeholder = isHistory ? "Search the history" : "Search these lines";
  set(byId("search"), { value: address.q, placeholder });
  const tickAll = source.ticked.size ? "Untick all" : address.q.trim() ? "Tick these" : "Tick all";
  const canTick = isFile(source) && source.results?.tracks.size;
  set(byId("tick-all"), { hidden: !canTick, textContent: tickAll });
  say(byId("note"), isLocked(state) ? "" : notesOf(state).filter(Boolean).join(" "));
}

function drawCameras({ cameras, source, address, link }) {
  const labels = new Map([["", cameras.length ? "Choose a camera" : "No cameras"]]);
  if (source.kind === "history") labels.set("", "All cameras");
  for (const { name, state } of cameras) {
    labels.set(name, state?.endsWith("DOWN") ? `${name} (down)` : name);
  }
  for (const name of link === "refused" ? [] : source.removed)
    labels.set(name, `${name} (removed)`);
  const chosen = address.camera;
  if (!labels.has(chosen)) labels.set(chosen, link === "up" ? `${chosen} (removed)` : chosen);
  const select = byId("cameras");
  if ([...labels.values()].join() !== [...select.options].map(({ text }) => text).join()) {
    select.replaceChildren(...[...labels].map(([name, label]) => new Option(label, name)));
  }
  set(select.options[0], { disabled: source.kind !== "history" });
  set(select, { value: chosen, disabled: labels.size === 1 });
}

function drawDownloads(state) {
  const { source, downloading } = state;
  const label = source.unfinished ? "Download so far" : "Download";
  set(byId("download"), {
    textContent: label,
    hidden: Boolean(downloading),
    disabled: !hasDownloads(state),
  });
  set(byId("cancel"), { hidden: !downloading });
  const [menu, choices] = [byId("formats"), choicesOf(state)];
  if (menu.textContent === choices.map(({ label }) => label).join("")) return;
  menu.replaceChildren(
    ...choices.map(({ value, label }) =>
      create("button", { value, textContent: label, disabled: !value }),
    ),
  );
}

function hintOf({ source, cursor }) {
  const { results, followed, player } = source;
  if (!results || source.curtain || source.rectangle) return "";
  if (source.news) return source.news;
  if (followedLine(source)) return `Following line ${followed}.`;
  if (followed !== null) {
    const track = results.tracks.get(followed);
    const isGone = !track || (results.isLive && "end" in track);
    return `Line ${followed} ${isGone ? "has gone" : "is not on this frame"}.`;
  }
  if (cursor) return "Arrow keys move the pointer, and Enter follows the line there.";
  if (player && !player.canPlay)
    return "This browser cannot play the file. Click a line to see it.";
  return results.tracks.size ? "Click or drag on a line to follow it." : "";
}

function notesOf({ source, address, cameras, hasStore }) {
  const { kind, name, results, reads } = source;
  if (kind === "history") {
    const blind = cameras
      .filter((camera) => !camera.options?.read && [camera.name, ""].includes(address.camera))
      .map((camera) => camera.name);
    return [blind.length && `Text is not read on ${blind.join(", ")}, so none is stored.`];
  }
  if (kind === "none") return [cameras.length && !hasStore && KEEP_MORE];
  if (kind !== "camera") return [!reads && "The text was not read, so it cannot be searched."];
  return [
    !reads && `${name} does not read its text, so it cannot be searched: set read = true for it.`,
    results?.forgotten && `The oldest ${counted(results.forgotten, "line")} have left this list.`,
    hasStore ? "These are the recent lines. History has all that is stored." : KEEP_MORE,
  ];
}
