// The one state that the page is drawn from. Only `change` alters it.

export const PAGE = 200; // lines that the list shows before "Show more"

// What is on show. Work for one that has been replaced can change it without harm.
export function newSource(kind = "none", name = "") {
  const life = new AbortController();
  return {
    kind, // "none", "camera", "picture", "video" or "history"
    name,
    signal: life.signal,
    close: () => life.abort(),
    file: null,
    results: null, // the lines of a camera or file
    found: null, // the hits and gaps of a search
    isSearching: false,
    timeline: null, // of a search
    removed: new Set(), // cameras that the store knows and the server no longer has
    ticked: new Set(), // the ids of a file's lines that are to be redacted
    rectangle: null, // while one is being made: { use, edges, label, pattern, reading }
    picture: null, // an ImageBitmap
    frame: null, // the size and outlines that go with the picture, or with the video
    player: null, // of a video: { time, length, canPlay, isPlaying, isShown }
    curtain: "", // why there is no picture, or why it is old
    status: "",
    news: "", // what came of pointing at the picture
    problem: "",
    onceBack: null, // what replaces the problem once the server answers again
    notice: "",
    reads: true,
    unfinished: 0, // analyses that are running, or that stopped early
    followed: null, // a line's id
    actions: {}, // what it can do: navigate, more, replay, choose, lookAt, seek, togglePlay
  };
}

export const state = {
  link: "connecting", // to the server; then "up", "lost" or "refused"
  cameras: [],
  hasStore: false,
  address: {}, // what the URL says
  source: newSource(),
  listed: PAGE,
  isPointerOnList: false,
  downloading: null, // the AbortController of a download that is being prepared
  aim: null, // the step of the timeline that is pointed at: { timeline, lane, step }
  stroke: null, // of a swipe, in the frame's pixels
  cursor: null, // the keyboard's pointer, in shares of the frame
};

const painters = [];
let isDue = false;

export const onChange = (paint) => painters.push(paint);

// `part` is the state or something in it. The page is drawn at most once a frame.
export function change(part, values = {}) {
  Object.assign(part, values);
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    for (const paint of painters) paint(state);
  });
}

export const isFile = ({ kind }) => kind === "video" || kind === "picture";

// Without the token, the page shows nothing that came from the server's cameras or store.
export const isLocked = ({ link, source }) => link === "refused" && !isFile(source);

export const canPoint = ({ frame, results, curtain }) => Boolean(frame && results && !curtain);

// The followed line, if it is on the frame that shows. Otherwise nothing is being followed.
export const followedLine = ({ frame, followed, curtain }) =>
  curtain ? undefined : frame?.lines.find((line) => line.track_id === followed);
