// Screens that change a site's settings.

import { call, get } from "./api.js";
import { toast } from "./controls.js";
import { el } from "./dom.js";

/**
 * Fill `body` with `draw(settings, save)`, and again after each save. `save` takes a function from the settings, as
 * they are at that moment, to a merge patch: a list is replaced whole, so an old copy would undo somebody's change.
 */
export function editSettings(body, path, draw) {
  const screen = el("div.stack", { tabindex: -1 });
  body.append(screen);

  async function redraw(settings) {
    const parts = await draw(settings, save);
    screen.replaceChildren(el("div.stack", null, parts));
  }

  async function save(change) {
    const patch = change(await get(`${path}/settings`));
    await redraw(await call("PATCH", `${path}/settings`, patch));
    screen.focus({ preventScroll: true });
    toast("Saved.");
  }

  get(`${path}/settings`)
    .then(redraw)
    .catch((error) => screen.append(el("p.problem", { role: "alert" }, error.message)));
}
