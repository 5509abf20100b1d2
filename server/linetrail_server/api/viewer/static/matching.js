// Which of a camera's or file's lines a search finds.
import { fold } from "./words.js";

// The lines of a block that a phrase runs across. Each part is one line's folded text.
function across({ parts, trackIds }, wanted, tracks) {
  const whole = parts.join("");
  const touched = new Set();
  for (let at = whole.indexOf(wanted); at >= 0; at = whole.indexOf(wanted, at + 1)) {
    let end = 0;
    const spanned = parts.filter((part) => {
      end += part.length;
      return end > at && end - part.length < at + wanted.length;
    });
    if (spanned.length > 1) spanned.forEach((part) => touched.add(part));
  }
  if (!touched.size) return [];
  // A line's own reading may differ from its block's, and then it is counted in.
  const isElsewhere = (text) => parts.includes(text) && !touched.has(text);
  return trackIds.filter((id) => !isElsewhere(tracks.get(id)?.folded));
}

export function linesMatching({ tracks, blocks }, query) {
  const all = [...tracks.values()];
  const wanted = fold(query);
  if (!wanted) return all.filter((track) => (track.text ?? "").includes(query.trim()));
  const spanned = new Set([...blocks.values()].flatMap((block) => across(block, wanted, tracks)));
  return all.filter((track) => track.folded.includes(wanted) || spanned.has(track.id));
}
