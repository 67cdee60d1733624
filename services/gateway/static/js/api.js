// The gateway's API. Addresses are relative, so the page also works under a proxy's prefix.

const TIMEOUT_SECONDS = 8;

export const session = { name: null, role: null, csrf_token: "" };

export const mayAct = () => session.role !== "viewer";

class Refusal extends Error {
  constructor(status, detail) {
    super(detail[0].toUpperCase() + detail.slice(1));
    this.status = status;
  }
}

/** `body` is a file, or else is sent as JSON. */
export async function call(method, path, body, { seconds = TIMEOUT_SECONDS } = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(`api${path}`, {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: { "X-CSRF-Token": session.csrf_token, "Content-Type": `application/${isFile ? "octet-stream" : "json"}` },
    signal: isFile ? null : AbortSignal.timeout(seconds * 1000),
  }).catch(() => {
    throw new Refusal(0, "Hallwatch is not answering.");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401 && path !== "/session") dispatchEvent(new Event("signed-out"));
  const answer = await response.json().catch(() => null);
  throw new Refusal(response.status, answer?.detail || response.statusText || `error ${response.status}`);
}

export function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const search = new URLSearchParams(given.filter(([, value]) => value != null && value !== "")).toString();
  return call("GET", search ? `${path}?${search}` : path);
}

const GAP_MS = 400;

/**
 * Run `load` now, every `seconds` while the page is in view, and soon after the returned function is called.
 * Runs never overlap. `signal` ends it.
 */
export function keepFresh(signal, seconds, load, onFailure = () => {}) {
  let timer, running, again;
  async function run() {
    if (signal.aborted) return;
    if (running) return void (again = true);
    clearTimeout(timer);
    [running, again] = [true, false];
    await load().catch((error) => signal.aborted || onFailure(error));
    setTimeout(() => {
      running = false;
      if (again) run();
      else timer = setTimeout(() => document.hidden || run(), seconds * 1000);
    }, GAP_MS);
  }
  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  run();
  return run;
}

const REOPEN_MS = 3000;

/** Follow a stream while the page is in view: a browser allows only six connections to one host. */
export function follow(signal, path, handlers) {
  let source;
  function sync() {
    source?.close();
    if (document.hidden || signal.aborted) return;
    source = new EventSource(`api${path}`);
    for (const [name, handle] of Object.entries(handlers)) {
      source.addEventListener(name, (event) => handle(event.data && JSON.parse(event.data)));
    }
    source.onerror = () => {
      source.close();
      setTimeout(sync, REOPEN_MS);
    };
  }
  document.addEventListener("visibilitychange", sync, { signal });
  signal.addEventListener("abort", sync);
  sync();
}
