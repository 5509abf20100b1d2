// The span that is searched, with a lane for each camera: its hits as bars, over its gaps.
import { byId, create, createSvg, set } from "./dom.js";
import { isWorthMarking } from "./entries.js";
import { change, isLocked, state } from "./state.js";
import { counted, joined, localSpan, localTime } from "./words.js";

const LEAST_BAR = 0.15; // of a lane's height, so that one hit shows beside a thousand
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };
const lanes = byId("lanes");
let drawn = null;

const nameOf = (lane) => (lane.camera ?? "Files") + (lane.is_removed ? " (removed)" : "");
const box = (left, right, height) => `M${left},1v${-height}H${right}V1Z`;

function spanOfStep({ since, until, lanes }, step) {
  const width = (until - since) / lanes[0].hits.length;
  return [since + step * width, since + (step + 1) * width];
}

function newLane(lane, { since, until }, most) {
  const steps = lane.hits.length;
  const place = (time) => Math.min(Math.max((time - since) / (until - since), 0), 1) * steps;
  const gaps = lane.gaps.filter(isWorthMarking);
  const bar = (hits, step) =>
    hits ? box(step + 0.1, step + 0.9, Math.max(hits / most, LEAST_BAR)) : "";
  const chart = createSvg("svg", { viewBox: `0 0 ${steps} 1`, preserveAspectRatio: "none" });
  chart.append(
    createSvg("path", {
      class: "gaps",
      d: gaps.map((gap) => box(place(gap.since), place(gap.until), 1)).join(""),
    }),
    createSvg("path", { class: "hits", d: lane.hits.map(bar).join("") }),
    createSvg("path", { class: "aim" }),
  );
  const hits = lane.hits.reduce((sum, count) => sum + count);
  const ariaLabel = `${nameOf(lane)}: ${counted(hits, "hit")}, ${counted(gaps.length, "gap")}`;
  return [
    create("span", { textContent: nameOf(lane), title: nameOf(lane) }),
    create("button", { ariaLabel, ariaDescription: "Left and Right choose a time" }, chart),
  ];
}

function captionOf(timeline, aim) {
  if (!aim) {
    return timeline.is_partial
      ? "Only the best 50,000 hits are counted."
      : "Bars are hits, and yellow is a gap. Click to look closer.";
  }
  const lane = timeline.lanes[aim.lane];
  const unwatched = Math.round(lane.unwatched[aim.step] * 100);
  return joined(
    localSpan(...spanOfStep(timeline, aim.step)),
    counted(lane.hits[aim.step], "hit"),
    unwatched && `${unwatched}% not watched`,
  );
}

export function drawTimeline(state) {
  const { source, aim } = state;
  const timeline = isLocked(state) ? null : source.timeline;
  // It keeps its room during a search, or the picture would jump at every keystroke.
  set(byId("timeline"), { hidden: source.kind !== "history" || isLocked(state) });
  byId("timeline").classList.toggle("empty", !timeline?.lanes.length);
  if (!timeline) return;
  if (timeline !== drawn) {
    const most = Math.max(...timeline.lanes.map((lane) => Math.max(...lane.hits)));
    lanes.replaceChildren(...timeline.lanes.flatMap((lane) => newLane(lane, timeline, most)));
    set(byId("first-time"), { textContent: localTime(timeline.since, null) });
    set(byId("last-time"), { textContent: localTime(timeline.until, null) });
    drawn = timeline;
  }
  const current = aim?.timeline === timeline ? aim : null;
  lanes.querySelectorAll(".aim").forEach((path, index) => {
    path.setAttribute("d", current?.lane === index ? box(aim.step, aim.step + 1, 1) : "");
  });
  set(byId("aimed"), { textContent: captionOf(timeline, current) });
}

// `stepIn` is given the lane's button and its number of steps.
function takeAim({ target }, stepIn) {
  const { timeline } = state.source;
  const button = target.closest("button");
  if (!button || !timeline) return change(state, { aim: null });
  const lane = [...lanes.querySelectorAll("button")].indexOf(button);
  const steps = timeline.lanes[lane].hits.length;
  const step = Math.min(Math.max(stepIn(button, steps), 0), steps - 1);
  change(state, { aim: { timeline, lane, step } });
}

export function listenToTimeline(refine) {
  const aimedStep = (steps) => state.aim?.step ?? steps - 1;
  lanes.onpointermove = (event) =>
    takeAim(event, (button, steps) => {
      const { left, width } = button.getBoundingClientRect();
      return Math.floor(((event.clientX - left) / width) * steps);
    });
  lanes.onpointerleave = () => change(state, { aim: null });
  lanes.onkeydown = (event) => {
    if (event.key in ARROWS) takeAim(event, (_, steps) => aimedStep(steps) + ARROWS[event.key]);
  };
  lanes.onclick = (event) => {
    const isKey = event.detail === 0;
    if (isKey) takeAim(event, (_, steps) => aimedStep(steps));
    else lanes.onpointermove(event);
    if (!state.aim) return;
    const { timeline, lane, step } = state.aim;
    const [since, until] = spanOfStep(timeline, step);
    refine({
      camera: timeline.lanes[lane].camera ?? "",
      since: String(Math.floor(since / 60) * 60), // whole minutes, as From and To show them
      until: String(Math.ceil(until / 60) * 60),
    });
  };
}
