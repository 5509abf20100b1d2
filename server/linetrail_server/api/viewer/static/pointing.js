// Taps, swipes and the keyboard's pointer on the picture.
import { byId } from "./dom.js";
import { lineAt } from "./geometry.js";
import { complain, relent } from "./link.js";
import { dragRectangle } from "./rectangle.js";
import { canPoint, change, state } from "./state.js";

const LEAST_SWIPE = 8; // screen pixels; anything shorter is a tap
const [STEP, FINE_STEP] = [0.025, 0.005]; // of the frame
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const outlines = byId("outlines");

async function point(start, end) {
  const { source } = state;
  if (!canPoint(source)) return;
  const other = end ?? start;
  const line = lineAt(source.frame, { x: (start.x + other.x) / 2, y: (start.y + other.y) / 2 });
  if (line) return change(source, { followed: line.track_id, news: "" });
  const { lookAt } = source.actions;
  change(source, { followed: null, news: lookAt ? "Looking there…" : "No line is tracked there." });
  try {
    await lookAt?.({ start, end, time: source.frame.time });
    relent(source, "cannot look there");
  } catch (error) {
    change(source, { news: "" });
    await complain(source, "cannot look there", error);
  }
}

// Where an event is on the frame, or the nearest place that is on it.
function place({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
    outlines.getScreenCTM().inverse(),
  );
  const { width, height } = state.source.frame;
  const within = (value, size) => Math.min(Math.max(value, 0), size - 0.01);
  const isOutside = x < 0 || y < 0 || x >= width || y >= height;
  return { point: { x: within(x, width), y: within(y, height) }, isOutside };
}

export function listenToPointers() {
  let down = null;
  const release = () => {
    down = null;
    change(state, { stroke: null });
  };
  outlines.onpointerdown = (event) => {
    if (!canPoint(state.source) || event.button) return;
    const { point: start, isOutside } = place(event);
    if (isOutside && !state.source.rectangle) return;
    down = { event, start };
    outlines.setPointerCapture(event.pointerId);
    change(state, { cursor: null });
  };
  outlines.onpointermove = (event) => {
    if (!down || !canPoint(state.source)) return;
    const { clientX, clientY } = down.event;
    if (Math.hypot(event.clientX - clientX, event.clientY - clientY) < LEAST_SWIPE) return;
    change(state, { stroke: [down.start, place(event).point] });
    if (state.source.rectangle) dragRectangle(...state.stroke);
  };
  outlines.onpointercancel = release;
  outlines.onpointerup = () => {
    if (down && !state.source.rectangle) point(down.start, state.stroke?.[1]);
    release();
  };
}

export function listenToKeys() {
  const middle = { x: 0.5, y: 0.5 };
  const within = (share) => Math.min(Math.max(share, 0), 0.999);
  outlines.addEventListener("focus", () => {
    if (outlines.matches(":focus-visible")) change(state, { cursor: middle });
  });
  outlines.addEventListener("blur", () => change(state, { cursor: null }));
  outlines.onkeydown = (event) => {
    const { x, y } = state.cursor ?? middle;
    const { frame } = state.source;
    if (!canPoint(state.source) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      const [across, down] = ARROWS[event.key].map(
        (way) => way * (event.shiftKey ? FINE_STEP : STEP),
      );
      change(state, { cursor: { x: within(x + across), y: within(y + down) } });
    } else if (event.key === "Enter" || event.key === " ") {
      change(state, { cursor: { x, y } });
      point({ x: x * frame.width, y: y * frame.height });
    } else {
      return;
    }
    event.preventDefault();
  };
}
