// Plays an indexed video from a hit on. The server cuts the next excerpt while one is playing.
import * as api from "./api.js";
import { byId } from "./dom.js";
import { complain, relent } from "./link.js";
import { change } from "./state.js";

const BROWSING_SECONDS = 0.3; // a hit that the arrow keys pass over is not worth encoding
const video = byId("video");

export async function playExcerpts(source, hit, signal) {
  const still = { frame: source.frame, curtain: source.curtain };
  const player = { time: hit.start, length: null, canPlay: true, isPlaying: true, isShown: false };
  let isUnderWay = false;

  // The outline belongs to the still, so it goes while the video shows.
  async function playToEnd(data, start) {
    const url = URL.createObjectURL(data);
    const playing = new AbortController();
    const until = { signal: AbortSignal.any([signal, playing.signal]) };
    const on = (type, listener) => video.addEventListener(type, listener, until);
    on("timeupdate", () => change(player, { time: start + video.currentTime }));
    on("loadeddata", () => {
      change(player, { isShown: true });
      change(source, { frame: still.frame && { ...still.frame, lines: [] }, curtain: "" });
      obey();
    });
    video.src = url;
    try {
      await new Promise((resolve, reject) => {
        on("ended", resolve);
        on("error", () => reject(new Error("this browser cannot play H.264")));
        until.signal.onabort = resolve;
      });
    } finally {
      playing.abort();
      URL.revokeObjectURL(url);
    }
  }

  // Null after the last.
  const excerptAfter = ({ end }) =>
    api.excerpt(hit.id, end, signal).catch((error) => {
      if (error.code !== "INVALID_ARGUMENT") throw error;
      return null;
    });

  async function playFromHit() {
    isUnderWay = true;
    relent(source, "cannot play");
    try {
      let [start, excerpt] = [hit.start, await api.excerpt(hit.id, hit.start, signal)];
      while (excerpt && !signal.aborted) {
        const [next] = await Promise.all([excerptAfter(excerpt), playToEnd(excerpt.data, start)]);
        [start, excerpt] = [excerpt.end, next];
      }
    } catch (error) {
      if (!signal.aborted) complain(source, "cannot play the video", error);
    }
    if (signal.aborted) return;
    isUnderWay = false;
    video.pause();
    change(player, { time: hit.start, isPlaying: false, isShown: false });
    change(source, still);
  }

  function obey() {
    if (!player.isPlaying) video.pause();
    else if (!isUnderWay) playFromHit();
    else if (player.isShown && !video.ended) video.play().catch(() => {}); // a pause came first
  }

  signal.addEventListener("abort", () => {
    video.removeAttribute("src");
    video.load();
  });
  change(source, { player });
  change(source.actions, {
    togglePlay() {
      change(player, { isPlaying: !player.isPlaying });
      obey();
    },
  });
  await api.pause(BROWSING_SECONDS);
  if (!signal.aborted) obey();
}
