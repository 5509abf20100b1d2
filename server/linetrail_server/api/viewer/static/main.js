// Controls change the address or the state, the address chooses the source, and the state is drawn.
import { readAddress, writeAddress } from "./address.js";
import * as api from "./api.js";
import { showCamera } from "./camera.js";
import { drawDays, listenToDays } from "./days.js";
import { byId } from "./dom.js";
import { download } from "./downloads.js";
import { listingOf } from "./entries.js";
import { showFile } from "./file.js";
import { showHistory } from "./history.js";
import { checkLink } from "./link.js";
import { drawList } from "./list.js";
import { linesMatching } from "./matching.js";
import { drawPage } from "./page.js";
import { listenToKeys, listenToPointers } from "./pointing.js";
import { drawRectangle, listenToRectangle } from "./rectangle.js";
import { drawStage } from "./stage.js";
import { PAGE, change, newSource, onChange, state } from "./state.js";
import { drawTimeline, listenToTimeline } from "./timeline.js";
import { counted } from "./words.js";

const LINK_SECONDS = 3;
const WELCOME = "Drop a video or a picture here, or choose a camera.";
let file = null; // the last one opened, for Back to return to
let showing = null;
let isTyping = false;

// The kind of source that an address stands for, its name, and what starts it.
function sourceFor({ view, camera }) {
  if (view === "file" && file) return ["video", file.name, (source) => showFile(source, file)];
  if (view !== "file" && state.hasStore && (view === "history" || !camera)) {
    return ["history", "", showHistory];
  }
  const isDecided = view === "history" ? state.link === "up" : state.link !== "connecting";
  if (camera && isDecided) return ["camera", camera, showCamera];
  return ["none", "", (source) => change(source, { curtain: WELCOME })];
}

function follow(afresh = false) {
  const address = readAddress();
  const [kind, name, start] = sourceFor(address);
  const isOther = afresh || showing !== `${kind} ${name}`;
  change(state, { address, ...((isOther || address.q !== state.address.q) && { listed: PAGE }) });
  if (isOther) {
    showing = `${kind} ${name}`;
    state.source.close();
    change(state, { source: newSource(kind, name) });
    start(state.source);
  }
  state.source.actions.navigate?.(address);
}

// All the keystrokes of one query are one step for Back.
function go(address, { afresh = false, typed = false } = {}) {
  writeAddress(address, !(typed && isTyping));
  isTyping = typed;
  follow(afresh);
}

function refine(values, how) {
  const view = state.source.kind === "history" ? "history" : state.address.view;
  go({ ...state.address, view, hit: "", ...values }, how);
}

function open(files) {
  if (!files.length) return;
  [file] = files;
  go({ view: "file" }, { afresh: true });
  if (files.length === 1) return;
  const others = counted(files.length - 1, "other");
  const notice = `Files are shown one at a time: ${file.name} was opened, and ${others} left out`;
  change(state.source, { notice });
}

// With `isBrowsing`, a run of choices is one step for Back.
function choose(id, isBrowsing = false) {
  const { source } = state;
  if (source.kind !== "history") change(source, { followed: id, news: "" });
  else if (String(id) === state.address.hit) source.actions.replay();
  else refine({ hit: String(id) }, { typed: isBrowsing && Boolean(state.address.hit) });
  source.actions.choose?.(id);
  byId("stage").scrollIntoView({ block: "nearest" });
}

function showAll() {
  if (state.source.results) change(state.source, { followed: null, news: "" });
}

// What the server offers decides what an address means, and what failed may work once it is back.
async function reconnect() {
  const before = state.link;
  await checkLink();
  const { kind, results, found } = state.source;
  const hasFailed = kind === "history" ? before === "refused" || !found : !results;
  follow(Boolean(before !== "up" && state.link === "up" && hasFailed));
}

function listenToHeader() {
  const query = () => (state.address.view === "file" ? "" : state.address.q);
  byId("cameras").onchange = ({ target: { value: camera } }) =>
    state.source.kind === "history" ? refine({ camera }) : go({ camera });
  byId("to-live").onclick = () => go({ camera: state.address.camera || state.cameras[0].name });
  byId("to-history").onclick = () =>
    go({ view: "history", camera: state.address.camera, q: query() }, { afresh: true });
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    open([...target.files]);
    target.value = "";
  };
  byId("formats").onclick = ({ target, currentTarget }) => {
    currentTarget.hidePopover();
    if (target.value) download(state.source, target.value);
  };
  byId("cancel").onclick = () => state.downloading?.abort();
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    api.setToken(byId("token").value);
    event.target.reset();
    reconnect();
  };
}

function tick(ids, isTicked) {
  const ticked = new Set(state.source.ticked);
  for (const id of ids) ticked[isTicked ? "add" : "delete"](id);
  change(state.source, { ticked });
}

// Up and Down move through the list: from a row, from the search box, or with nothing in focus.
function browse(event) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const { target, altKey, ctrlKey, metaKey, isComposing } = event;
  if (!step || altKey || ctrlKey || metaKey || isComposing) return;
  if (!target.matches("body, #search, #tracks *")) return;
  const buttons = [...byId("tracks").querySelectorAll("button:enabled")];
  const from = target.matches("body")
    ? buttons.find(({ ariaPressed }) => ariaPressed === "true")
    : target.closest("li")?.querySelector("button");
  const next = buttons[buttons.indexOf(from) + step];
  if (!buttons.length) return;
  event.preventDefault();
  if (next) {
    next.focus();
    choose(Number(next.value), true);
  } else if (step < 0) {
    byId("search").focus();
  }
  if (step > 0 && (next ?? from) === buttons.at(-1) && !byId("more").hidden) byId("more").click();
}

function listenToList() {
  byId("search").oninput = ({ target }) => refine({ q: target.value }, { typed: true });
  byId("search").onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) refine({}, { afresh: state.source.kind === "history" });
  };
  document.addEventListener("keydown", browse);
  byId("skip").onclick = () => (byId("tracks").querySelector("button") ?? byId("search")).focus();
  byId("tracks").onchange = ({ target }) => tick([Number(target.value)], target.checked);
  byId("tick-all").onclick = () => {
    const { results, ticked } = state.source;
    if (ticked.size) tick(ticked, false);
    else
      tick(
        linesMatching(results, state.address.q).map(({ id }) => id),
        true,
      );
  };
  byId("tracks").onclick = ({ target }) => {
    const button = target.closest("button:enabled");
    if (button) choose(Number(button.value));
  };
  byId("more").onclick = () =>
    state.source.found
      ? state.source.actions.more()
      : change(state, { listed: listingOf(state).most + PAGE });
  byId("listing").onpointerenter = () => change(state, { isPointerOnList: true });
  byId("listing").onpointerleave = () => change(state, { isPointerOnList: false });
}

function listenToStage() {
  byId("play").onclick = () => state.source.actions.togglePlay();
  byId("seek").oninput = ({ target }) => state.source.actions.seek(target.valueAsNumber);
  byId("show-all").onclick = showAll;
  document.addEventListener("keydown", ({ key }) => key === "Escape" && showAll());
  document.ondragstart = (event) => event.preventDefault(); // a dragged crop would drop as a file
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    open([...event.dataTransfer.files]);
  };
  listenToPointers();
  listenToKeys();
}

[drawPage, drawDays, drawTimeline, drawRectangle, drawStage, drawList].forEach(onChange);
listenToHeader();
listenToList();
listenToStage();
listenToDays(refine, () => change(state));
listenToTimeline(refine);
listenToRectangle();
window.onresize = () => change(state);
window.onpopstate = () => {
  isTyping = false;
  follow();
};
follow();
for (;;) {
  if (state.link === "connecting" || (!document.hidden && state.link !== "refused")) {
    await reconnect();
  }
  await api.pause(LINK_SECONDS);
}
