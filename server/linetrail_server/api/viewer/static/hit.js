// Shows one stored sighting: its scene, its caption and, if it is in a file, the video from there.
import * as api from "./api.js";
import { playExcerpts } from "./excerpts.js";
import { complain, patiently, relent } from "./link.js";
import { change } from "./state.js";
import { clockTime, fileAndFolder, joined, localSpan, localTime } from "./words.js";

const IN_VIEW_SECONDS = 2; // between asking whether a sighting has ended
const CHOOSE = "Choose a hit to see its picture.";

const isInView = (hit) => Boolean(hit?.camera) && hit.wall_end === null;

function captionOf(hit) {
  if (!hit.camera) return joined(hit.text, clockTime(hit.start), ...fileAndFolder(hit.source));
  const when = isInView(hit)
    ? `in view since ${localTime(hit.wall_time, null)}`
    : localSpan(hit.wall_time, hit.wall_end, null);
  return joined(hit.text, hit.camera, when);
}

export async function showHit(source, id, signal) {
  const show = (values) => signal.aborted || change(source, values);
  const blank = { picture: null, frame: null, player: null, status: "", notice: "" };
  show({ ...blank, followed: id || null, curtain: id ? "Fetching the picture…" : CHOOSE });
  relent(source, "cannot show the hit");
  if (!id) return;
  const fetchHit = async () =>
    (await patiently(() => api.search({ sightingId: id }, signal), signal)).hits[0];
  try {
    let hit = await fetchHit();
    if (!hit) return show({ curtain: "That hit is no longer stored." });
    show({ status: captionOf(hit) });
    show(await sceneOf(hit, signal));
    if (!hit.camera && !signal.aborted) playExcerpts(source, hit, signal);
    while (isInView(hit)) {
      await api.pause(IN_VIEW_SECONDS);
      hit = await fetchHit();
      show({ status: hit ? captionOf(hit) : "" });
    }
  } catch (error) {
    if (signal.aborted) return;
    show({ ...blank, curtain: CHOOSE });
    await complain(source, "cannot show the hit", error);
  }
}

async function sceneOf(hit, signal) {
  try {
    const jpeg = await patiently(() => api.storedPicture(hit.id, "VIEW_SCENE", signal), signal);
    const frame = { ...hit, lines: [{ track_id: hit.id, polygon: hit.polygon }] };
    return { picture: await createImageBitmap(jpeg), frame, curtain: "" };
  } catch (error) {
    if (error.code !== "NOT_FOUND") throw error;
    return { curtain: "No picture of this hit is stored." };
  }
}
