// The first thing on the page: all is well, or what is wrong.

import { actions, detailsLink, whenRaised } from "./alerts.js";
import { call, mayAct, session } from "./api.js";
import { button } from "./controls.js";
import { el, quiet } from "./dom.js";
import { badge } from "./icons.js";
import { ago, spaced, when } from "./words.js";

const MAX_PROBLEMS = 4;

function banner(level, headline, brief, ...rest) {
  const selector = brief ? "section.answer.brief" : "section.answer";
  return el(selector, { "data-level": level }, badge(level), el("h2", null, headline), rest);
}

export const checking = () => banner("paused", "Checking…", false);

export function unreachable(error) {
  if (error.status === 404)
    return banner("blind", "There is no such home", false, el("a", { href: "#/sites" }, "See your homes"));
  const advice = "This page cannot tell how things are. It keeps trying.";
  return banner("blind", "Can’t reach Hallwatch", false, el("p.reason", null, advice), quiet(error.message));
}

function lastSeen({ situation, clock }) {
  if (!situation?.last_movement) return null;
  const place = spaced(situation.room ?? situation.sensor);
  return el("p.reason", null, `Last movement: ${place}, ${ago(situation.last_movement, clock)}.`);
}

function modeNotice({ site, path, refresh }) {
  const { mode, mode_until: until } = site.situation ?? {};
  if (!mode || mode === "home") return null;
  const end = button("Back to normal", () => call("POST", `${path}/mode`, { mode: "home" }).then(refresh));
  const ends = until ? ` until ${when(until, site.timezone, site.clock)}` : "";
  return el("div.row", null, el("span", null, `The mode is “${mode}”${ends}. Learning is paused.`), mayAct() && end);
}

function nobodyTold({ id, live, notifies }) {
  const remedy = session.role === "admin" && el("a", { href: `#/start/${id}` }, "Say who is told.");
  return live && !notifies && el("p", null, "No phone will ring for this home. ", remedy);
}

export function answer(context, { brief }) {
  const { level, headline, alert, problems, id } = context.site;
  if (brief) return banner(level, level === "well" ? headline : el("a", { href: `#/sites/${id}` }, headline), true);
  const more = problems.length > MAX_PROBLEMS && `And ${problems.length - MAX_PROBLEMS} more: see Sensors.`;
  const trouble = [...problems.slice(0, MAX_PROBLEMS), more].map((text) => text && el("p", null, text));
  const about = alert && [
    el("p.reason", null, alert.reason),
    quiet(whenRaised(alert, context.site)),
    actions(alert, context),
    detailsLink(alert, context.site),
  ];
  const parts = level === "blind" ? [trouble, about] : [about ?? lastSeen(context.site), trouble];
  return banner(level, headline, false, parts, modeNotice(context), nobodyTold(context.site));
}
