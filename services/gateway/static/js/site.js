// One site: its answer, kept fresh, over one of the tabs.

import { alertsTab } from "./alerts.js";
import { answer, checking, unreachable } from "./answer.js";
import { follow, get, keepFresh } from "./api.js";
import { daysTab } from "./days.js";
import { el, pill, show } from "./dom.js";
import { icon } from "./icons.js";
import { sensorsTab } from "./sensors.js";
import { settingsTab } from "./settings.js";
import { todayTab } from "./today.js";
import { titled, when } from "./words.js";

const TABS = {
  today: todayTab,
  alerts: alertsTab,
  days: daysTab,
  sensors: sensorsTab,
  settings: settingsTab,
};
const POLL_SECONDS = 3;
/** A phone that wakes up must not show an old "all is well" while it asks again. */
const STALE_MS = 15000;

function tabs(id, current) {
  const link = (name) =>
    el("a", { href: `#/sites/${id}/${name}`, "aria-current": name === current && "page" }, icon(name), titled(name));
  return el("nav.tabs", { "aria-label": "Sections" }, Object.keys(TABS).map(link));
}

function heading(site) {
  const elsewhere = site.timezone !== Intl.DateTimeFormat().resolvedOptions().timeZone;
  const time = site.live ? elsewhere && `${when(site.clock, site.timezone)} there` : when(site.clock, site.timezone);
  return [el("h1", null, site.name), !site.live && pill("paused", "Replay"), time && el("span.quiet", null, time)];
}

/**
 * A tab is a function of its container and this context. It may return `update`, called with each new overview in
 * `context.site`, and `movement`, called with each reading. It is built again when the site is made anew.
 */
export function siteView(main, signal, id, tabName) {
  const name = Object.hasOwn(TABS, tabName) ? tabName : "today";
  const [title, top, body] = [el("div.row"), el("div", { id: "answer", "aria-live": "polite" }), el("div.stack")];
  main.append(el("div.row.spread", null, title, tabs(id, name)), top, body);
  const context = { path: `/sites/${id}` };
  let tab,
    builtFor,
    ending,
    heardAt = Date.now();

  function build(site) {
    ending?.abort();
    ending = new AbortController();
    context.signal = AbortSignal.any([signal, ending.signal]);
    body.replaceChildren();
    [builtFor, tab] = [site.run, TABS[name](body, context) ?? {}];
  }

  async function load() {
    if (Date.now() - heardAt > STALE_MS && !body.hidden) replaceAnswer(checking());
    const site = await get(context.path);
    if (signal.aborted) return;
    [context.site, heardAt, body.hidden] = [site, Date.now(), false];
    document.title = `${site.headline} · ${site.name}`;
    show(title, heading(site));
    show(top, answer(context, { brief: name !== "today" }));
    if (builtFor !== site.run) build(site);
    await tab.update?.();
  }

  function replaceAnswer(notice) {
    document.title = "Hallwatch";
    body.hidden = true;
    show(top, notice);
  }

  context.refresh = keepFresh(signal, POLL_SECONDS, load, (error) => replaceAnswer(unreachable(error)));
  follow(signal, `${context.path}/stream`, {
    open: context.refresh,
    alert: context.refresh,
    situation: context.refresh,
    activity: context.refresh,
    movement: (movement) => tab?.movement?.(movement),
  });
}
