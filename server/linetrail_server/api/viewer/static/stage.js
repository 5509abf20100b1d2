// Draws the picture, the outlines over it, and the player's controls.
import { byId, createSvg, say, set } from "./dom.js";
import { widened } from "./geometry.js";
import { sharesOf } from "./rectangle.js";
import { colourOf } from "./results.js";
import { followedLine, isLocked } from "./state.js";
import { clockTime } from "./words.js";

const CURSOR_ARM = 0.025; // of the frame's longer side
const [MARGIN, FOLLOWED_MARGIN] = [1, 3]; // screen pixels that keep an outline off its text
const [stage, outlines, lines, canvas] = ["stage", "outlines", "lines", "canvas"].map(byId);
let drawnPicture = null;

export function drawStage(state) {
  const { source, stroke, cursor } = state;
  const { picture, frame, player } = source;
  const isHidden = isLocked(state);
  const isPlayed = Boolean(player?.isShown) && !isHidden;
  set(byId("video"), { hidden: !isPlayed });
  set(canvas, { hidden: !picture || isPlayed || isHidden });
  if (picture && picture !== drawnPicture) {
    set(canvas, { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
  }
  drawnPicture = picture;
  const curtain = isHidden ? "Sign in to go on." : source.curtain;
  say(byId("curtain"), curtain);
  if (frame) {
    outlines.setAttribute("viewBox", `0 0 ${frame.width} ${frame.height}`);
    stage.style.setProperty("--aspect", frame.width / frame.height);
  }
  drawOutlines(curtain ? [] : (frame?.lines ?? []), followedLine(source));
  const swipe = stroke && !source.rectangle && `M${stroke.map(({ x, y }) => [x, y]).join(" ")}`;
  byId("stroke").setAttribute("d", swipe || "");
  const shares = frame && !curtain && source.rectangle && sharesOf(source.rectangle.edges);
  byId("drawn").setAttribute("d", shares ? box(shares, frame) : "");
  byId("cursor").setAttribute("d", cursor && frame ? cross(cursor, frame) : "");
  set(byId("player"), { hidden: !player || isHidden });
  if (player) drawPlayer(player);
}

function drawOutlines(all, followed) {
  const shown = followed && all.length ? [followed] : all;
  while (lines.children.length > shown.length) lines.lastChild.remove();
  const scale = shown.length && outlines.getScreenCTM().a;
  shown.forEach((line, index) => {
    const polygon = lines.children[index] ?? lines.appendChild(createSvg("polygon"));
    const margin = (line === followed ? FOLLOWED_MARGIN : MARGIN) / (scale || 1);
    polygon.setAttribute("points", widened(line.polygon, margin).join(" "));
    polygon.style.setProperty("--colour", colourOf(line.track_id));
    polygon.classList.toggle("followed", line === followed);
  });
}

const box = ({ left, top, right, bottom }, { width, height }) =>
  `M${left * width},${top * height}H${right * width}V${bottom * height}H${left * width}Z`;

function cross(cursor, { width, height }) {
  const [x, y, arm] = [cursor.x * width, cursor.y * height, CURSOR_ARM * Math.max(width, height)];
  return `M${x - arm},${y}h${2 * arm}M${x},${y - arm}v${2 * arm}`;
}

function drawPlayer({ time, length, canPlay, isPlaying }) {
  set(byId("play"), { hidden: !canPlay, textContent: isPlaying ? "Pause" : "Play" });
  set(byId("seek"), { hidden: length === null });
  if (length === null) return set(byId("clock"), { textContent: clockTime(time) });
  set(byId("seek"), { max: String(length), value: String(time), ariaValueText: clockTime(time) });
  set(byId("clock"), { textContent: `${clockTime(time)} / ${clockTime(length)}` });
}
