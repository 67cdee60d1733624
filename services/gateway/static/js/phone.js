// Getting a phone ready: QR codes, and the ntfy app that makes it ring.

import { call } from "./api.js";
import { button, toast } from "./controls.js";
import { el, quiet, svg } from "./dom.js";

export const NTFY = "https://ntfy.sh";
const MARGIN = 4;

/** The address of this page, if it would open on another device. Home Assistant's frame has none that lasts. */
export function pageAddress() {
  const local = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
  return local || window !== top ? null : new URL(".", location).href;
}

/** Dark on white in either theme, which is what cameras expect. */
export async function qrCode(text, label) {
  const rows = await call("POST", "/qr", { text });
  const dots = rows.flatMap((row, y) => [...row].map((dark, x) => (dark === "1" ? `M${x} ${y}h1v1h-1z` : "")));
  const side = rows.length + 2 * MARGIN;
  const frame = { class: "qr", viewBox: `${-MARGIN} ${-MARGIN} ${side} ${side}`, role: "img", "aria-label": label };
  return svg("svg", frame, svg("path", { d: dots.join("") }));
}

/** The clipboard is there only over HTTPS; without it, a tap selects the text. */
export function secret(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  return el("div.copy", null, el("code.secret", null, text), navigator.clipboard && button("Copy", copy));
}

/** A topic that nobody can guess. `url` is for Hallwatch, and `feed`, which has no login, for the phone. */
export function newPhone(server) {
  const { protocol, username, password, host } = new URL(server);
  const topic = [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, 0))
    .join("");
  const login = username ? `${username}${password && `:${password}`}@` : "";
  const scheme = protocol === "https:" ? "ntfys" : "ntfy";
  return { url: `${scheme}://${login}${host}/${topic}`, feed: `${protocol}//${host}/${topic}` };
}

/** Only ntfy's Android app opens such a link, so the topic is also given to be pasted. */
export async function phoneSteps(feed, { scan }) {
  const { protocol, host, origin, pathname } = new URL(feed);
  const link = `ntfy://${host}${pathname}${protocol === "https:" ? "" : "?secure=false"}`;
  const server = origin === NTFY ? "" : `, with ${origin} as the server`;
  return el(
    "ol.steps",
    null,
    el("li", null, "Install the free app “ntfy” on the phone."),
    el(
      "li",
      null,
      el(
        "div.stack",
        null,
        el(
          "p",
          null,
          scan ? "On Android, scan this with its camera, or " : "On Android, ",
          el("a", { href: link }, "tap here"),
          scan ? " if this is the phone." : ".",
        ),
        scan && (await qrCode(link, "QR code for the ntfy app")),
        el("p", null, `On an iPhone, press + in the app and give it this topic${server}:`),
        secret(pathname.slice(1)),
        quiet("Whoever has this can read the alerts. It is not shown again."),
      ),
    ),
    el("li", null, "In the phone’s settings, let ntfy through Do Not Disturb. An iPhone set to silent stays silent."),
  );
}
