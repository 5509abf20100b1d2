// The server's calls. A call that fails throws a Failure.
const CHUNK_BYTES = 256 * 1024;
const WINDOW_BYTES = 4 * CHUNK_BYTES; // sent and not yet taken: a close must not wait behind more
export const SILENT_SECONDS = 5; // a watch has a beat every second
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const PASSING = ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"];

export class Failure extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const lost = () =>
  new Failure({ code: "UNAVAILABLE", message: "the connection to the server broke" });
export const mayPass = ({ code }) => PASSING.includes(code);
const orLost = (promise) => promise.catch(() => Promise.reject(lost()));
const withQuery = (path, query) => `viewer/${path}?${new URLSearchParams(query)}`;
export const token = () => sessionStorage.getItem("token") ?? "";
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
export const fromBase64 = (text) =>
  new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);

export function setToken(text) {
  sessionStorage.setItem("token", text.replace(/[^!-~]/g, ""));
}

// `form` is "json" or "blob".
async function request(form, path, query, init) {
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  const response = await orLost(
    fetch(withQuery(path, query), { ...init, headers, cache: "no-store" }),
  );
  if (response.status === 401) {
    throw new Failure({ code: "UNAUTHENTICATED", message: "the server needs its token" });
  }
  if (response.status === 422) throw new Failure((await orLost(response.json())).failure);
  if (!response.ok) throw lost();
  return orLost(response[form]());
}

// `receive` gets each message, and the means to answer it or to end the call.
function converse(path, query, signal, receive, { opening, silentSeconds } = {}) {
  signal.throwIfAborted();
  const url = new URL(withQuery(path, query), location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const hex = [...token()].map((letter) => letter.charCodeAt(0).toString(16)).join("");
  const socket = new WebSocket(url, hex ? ["linetrail", `bearer.${hex}`] : ["linetrail"]);
  let resolve, reject;
  const promise = new Promise((...ends) => ([resolve, reject] = ends));
  const abort = () => reject(signal.reason);
  let watchdog;
  const expectMore = () => {
    clearTimeout(watchdog);
    if (silentSeconds) watchdog = setTimeout(() => reject(lost()), silentSeconds * 1000);
  };
  expectMore();
  signal.addEventListener("abort", abort);
  socket.onopen = () => opening && socket.send(JSON.stringify(opening));
  socket.onclose = () => reject(lost());
  socket.onmessage = ({ data }) => {
    expectMore();
    const message = data instanceof Blob ? { bytes: data } : JSON.parse(data);
    if (message.failure) reject(new Failure(message.failure));
    else receive(message, { socket, resolve, reject });
  };
  return promise.finally(() => {
    clearTimeout(watchdog);
    signal.removeEventListener("abort", abort);
    socket.onmessage = null;
    socket.close();
  });
}

function upload(path, query, file, signal, receive, opening) {
  let taken = 0;
  let onTaken = () => {};
  async function send(socket) {
    const isOpen = () => socket.readyState === WebSocket.OPEN;
    for (let sent = 0; sent < file.size && isOpen(); sent += CHUNK_BYTES) {
      while (sent - taken >= WINDOW_BYTES) await new Promise((resolve) => (onTaken = resolve));
      const chunk = await file.slice(sent, sent + CHUNK_BYTES).arrayBuffer();
      if (isOpen()) socket.send(chunk);
    }
    if (isOpen()) socket.send(JSON.stringify({ end: { byteCount: file.size } }));
  }
  function route(message, call) {
    if (message.accepted) send(call.socket).catch(call.reject);
    else if (message.taken) onTaken((taken += message.taken));
    else receive(message, call);
  }
  return converse(path, query, signal, route, { opening });
}

// The answer's `data` comes within it or, if it is large, in parts before it.
function ask(path, query, file, signal) {
  const parts = [];
  return upload(path, query, file, signal, ({ bytes, answer }, { resolve }) => {
    if (bytes) parts.push(bytes);
    else resolve({ ...answer, data: answer.data ? fromBase64(answer.data) : new Blob(parts) });
  });
}

export const listCameras = () =>
  request("json", "cameras", {}, { signal: AbortSignal.timeout(SILENT_SECONDS * 1000) });

export const detect = (body, options, signal) =>
  request("json", "detect", { options: JSON.stringify(options) }, { method: "POST", body, signal });

export const search = (asked, signal) =>
  request("json", "search", { request: JSON.stringify(asked) }, { signal });

export const allHits = (query, format, signal) =>
  request("blob", "hits", { query: JSON.stringify(query), format, zone: ZONE }, { signal });

export const timeline = (query, steps, signal) =>
  request("json", "timeline", { query: JSON.stringify(query), steps }, { signal });

export const excerpt = (hit, start, signal) => ask("excerpt", { hit, start }, new Blob(), signal);

export const storedPicture = (sightingId, view, signal) =>
  request("blob", "picture", { request: JSON.stringify({ sightingId, view }) }, { signal });

export const frameAt = (file, time, signal) => ask("frame", { time }, file, signal);

export const exported = (rows, query, signal) => ask("export", query, rows, signal);

export const redacted = (rows, file, query, signal) =>
  ask("redact", { ...query, rows: rows.size }, new Blob([rows, file]), signal);

export const read = (picture, options, signal) =>
  ask("read", { options: JSON.stringify(options) }, picture, signal);

// Without a bookmark, it starts with all that the server holds. `receive` returns true to end it.
export const watch = (name, bookmark, signal, receive) =>
  converse(
    "watch",
    { name, after: JSON.stringify(bookmark ?? {}) },
    signal,
    (message, { resolve }) => receive(message) && resolve(),
    { silentSeconds: SILENT_SECONDS },
  );

// Resolves after a complete summary, or once `receive` returns true.
export const track = (file, options, signal, receive) =>
  upload(
    "track",
    {},
    file,
    signal,
    (message, { resolve }) => (receive(message) || message.row.complete) && resolve(),
    { config: { options } },
  );
