// Whether the server answers and takes the token, and what it offers.
import * as api from "./api.js";
import { change, state } from "./state.js";

const LONGEST_RETRY_SECONDS = 15;
let [begun, answered] = [0, 0]; // checks overlap, and an old one's failure is no news

export async function checkLink() {
  const mine = ++begun;
  try {
    const { cameras = [], hasStore = false } = await api.listCameras();
    answered = Math.max(answered, mine);
    const { source, link } = state;
    if (link !== "up" && source.problem && source.onceBack !== null) {
      change(source, { problem: source.onceBack, onceBack: null });
    }
    change(state, { link: "up", cameras, hasStore });
  } catch (error) {
    if (mine < answered) return;
    state.downloading?.abort(error); // its socket would wait for ever on a frozen server
    const isRefused = error.code === "UNAUTHENTICATED";
    change(state, isRefused ? { link: "refused", cameras: [] } : { link: "lost" });
  }
}

// A socket cannot tell a wrong token from a server that is away, so ask before complaining.
// If the server was the trouble, `onceBack` is what is left to say when it answers again.
export async function complain(source, what, error, onceBack = "") {
  if (source.signal.aborted) return;
  const isAway = error.code === "UNAVAILABLE";
  if (state.link !== "lost") await checkLink();
  if (state.link === "refused") return;
  const why = isAway && state.link === "lost" ? "the server cannot be reached" : error.message;
  change(source, { problem: `${what}: ${why}`, onceBack: isAway ? onceBack : null });
}

// Takes a complaint back, once the same thing has worked or is tried again.
export function relent(source, what) {
  if (source.problem.startsWith(what)) change(source, { problem: "" });
}

// Calls until it works, or fails in a way that another try would not mend.
export async function patiently(call, signal) {
  for (let wait = 0.5; ; wait = Math.min(2 * wait, LONGEST_RETRY_SECONDS)) {
    try {
      return await call();
    } catch (error) {
      if (signal.aborted || !api.mayPass(error)) throw error;
    }
    await api.pause(wait);
  }
}
