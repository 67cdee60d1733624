// Alerts: what each one saw, what can be said about it, and the list of them.

import { call, get, mayAct } from "./api.js";
import { button, choice, field, form, toast } from "./controls.js";
import { deliveryList, isWaiting } from "./deliveries.js";
import { card, el, fold, pill, quiet, show } from "./dom.js";
import { questionsCard } from "./questions.js";
import { length, spaced, titled, when } from "./words.js";

const PAGE = 20;
const SENT = {
  acknowledge: "Sent. The alert will show that you are seeing to it.",
  resolve: "Sent. The alert will close.",
  normal: "Sent. It will take more than this to raise that alert again.",
  confirm: "Sent. This will not be learned as normal.",
};
const MEANINGS = {
  open: "Acknowledge says “I am seeing to it”, so nobody else is rung. Resolve says “it is over”, and closes the alert.",
  acknowledged: "Resolve says “it is over”, and closes the alert.",
};
const KINDS = {
  overstay: "A long stay",
  no_sign_of_person: "No sign of the person",
  abnormal_route: "Unusual routes",
  entry_search: "A search after coming in",
  outlier: "Unusual movement",
  bridge_down: "Sensors cut off",
  agent_down: "Part of Hallwatch stopped",
  downtime: "Hallwatch was off",
  drill: "Test alert",
};
const FROM_DEVICES = "sos fall smoke carbon_monoxide gas leak too_cold too_hot cooker_left_on tap_left_on".split(" ");

/** "That was normal" moves only a limit that was learned. */
function ringsAgain({ kind, evidence: { limit } }) {
  if (limit === "set")
    return "Sent. This limit was set for this home, so it will ring again until you change it under Settings.";
  return (limit || FROM_DEVICES.includes(kind)) && "Sent. The alert will close, but this will always ring.";
}

export function levelOf(alert) {
  if (alert.status === "resolved") return "past";
  return alert.status === "open" && alert.category !== "system" ? "alarm" : "attention";
}

export function whenRaised(alert, { timezone, clock }) {
  const { by, feedback, until } = alert.evidence;
  const said = { normal: "Marked as normal", confirm: "Marked as real" }[feedback];
  const ended = until && `Ended after ${length((new Date(until) - new Date(alert.time)) / 1000)}`;
  const seenTo = by && `${said ?? (until ? "Seen to" : titled(alert.status))} by ${by}`;
  return [`Raised ${when(alert.time, timezone, clock)}`, seenTo || said, ended].filter(Boolean).join(" · ");
}

export function actions(alert, { site, path, refresh }) {
  const needed = site.phone && alert.status !== "resolved" && alert.category !== "system";
  const ring =
    needed && el("a.button", { href: `tel:${site.phone.replace(/\(0\)|[^+0-9]/g, "")}` }, `Ring ${site.phone}`);
  if (!mayAct()) return ring && el("div.row.actions", null, ring);
  const say = (text, action, attributes) =>
    button(
      text,
      async () => {
        await call("POST", `${path}/alerts/${alert.id}/feedback`, { action });
        toast((action === "normal" && ringsAgain(alert)) || SENT[action]);
        refresh();
      },
      { "data-key": `${alert.id}/${action}`, ...attributes },
    );
  const unjudged = alert.category !== "system" && !alert.evidence.feedback;
  const buttons = [
    alert.status === "open" && say("Acknowledge", "acknowledge", { class: "primary" }),
    // It keeps its place, so that a second tap doesn't land on "Resolve".
    alert.status === "acknowledged" && el("button", { disabled: true }, "Being seen to"),
    ring,
    alert.status !== "resolved" && say("Resolve", "resolve"),
    unjudged && say("That was normal", "normal"),
    unjudged && alert.status !== "open" && say("That was real", "confirm"),
  ];
  return (
    buttons.some(Boolean) && [
      el("div.row.actions", null, buttons),
      MEANINGS[alert.status] && quiet(MEANINGS[alert.status]),
    ]
  );
}

/** Bars grow with the square root of the time, so that seconds still show beside hours. */
function routeColumn(selector, title, legs, longest) {
  const leg = ({ sensor, seconds }) =>
    el(
      "li",
      null,
      el("div.row.spread", null, el("span", null, spaced(sensor)), el("span.quiet", null, length(seconds))),
      el("div.length", { style: { width: `${Math.round(100 * Math.sqrt(seconds / longest))}%` } }),
    );
  return el(
    selector,
    null,
    el("h3", null, title),
    legs.length ? el("ol", null, legs.map(leg)) : quiet("None is near."),
  );
}

export function routes({ evidence: { route, nearest } }) {
  if (!route?.length) return null;
  const longest = Math.max(1, ...[...route, ...(nearest ?? [])].map((leg) => leg.seconds));
  return el(
    "div.routes",
    null,
    routeColumn("div.seen", "This time", route, longest),
    routeColumn("div.usual", "Nearest normal", nearest ?? [], longest),
  );
}

function noteView({ text, account, time }, { timezone, clock }) {
  return el("p.note", null, text, el("span.quiet", null, `${account}, ${when(time, timezone, clock)}`));
}

export function alertCard(alert, context, { notes = [], linked = true } = {}) {
  const level = levelOf(alert);
  const also = Object.entries(alert.evidence).filter(([name]) => name.startsWith("also_"));
  const compared = routes(alert);
  return el(
    "article.card",
    { "data-level": level },
    el(
      "div.row.spread",
      null,
      el("h2", null, KINDS[alert.kind] ?? titled(alert.kind)),
      pill(level, `${titled(alert.status)} · ${alert.severity}`),
    ),
    el("p", null, alert.reason),
    also.map(([, reason]) => el("p", null, reason)),
    quiet(whenRaised(alert, context.site)),
    compared && fold(alert.id, el("summary", null, "Route and durations"), compared),
    notes.map((note) => noteView(note, context.site)),
    actions(alert, context),
    linked && detailsLink(alert, context.site),
  );
}

export const detailsLink = (alert, site) =>
  el(
    "p",
    null,
    el(
      "a",
      { href: `#/sites/${site.id}/alerts/${alert.id}`, "data-key": `${alert.id}/more` },
      "Notes, and who was told",
    ),
  );

/** One alert, which is where a notification's link leads. */
function oneAlert(body, context, id) {
  const path = `${context.path}/alerts/${id}`;
  const [shown, told] = [el("div.stack"), el("div.stack")];
  const text = field(
    "What happened, or what you did",
    { name: "text", class: "prose", rows: 3, maxlength: 2000, required: true },
    "textarea",
  );
  const write = form("form", text, "Add note", async (values, node) => {
    await call("POST", `${path}/notes`, values);
    node.reset();
    context.refresh();
  });
  const writing = el("div.stack", null, mayAct() && card("A note for the others", write));
  const back = el("a.back", { href: `#/sites/${context.site.id}/alerts` }, "‹ All alerts");
  body.append(back, el("div.columns", null, shown, el("div.stack", null, told, writing)));

  async function update() {
    const alert = await get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    writing.hidden = !alert;
    if (!alert) return show(shown, card(null, quiet("This alert is no longer kept.")));
    const [notes, deliveries] = await Promise.all([
      get(`${context.path}/notes`, { alert: id }),
      get(`${path}/deliveries`),
    ]);
    const waiting = mayAct() && deliveries.some((delivery) => isWaiting(delivery, context.site.clock));
    const hasten = button("Tell the others now", () => call("POST", `${path}/escalate`).then(context.refresh));
    show(shown, alertCard(alert, context, { notes, linked: false }));
    show(
      told,
      card(
        "Who was told",
        deliveries.length ? deliveryList(deliveries, context.site) : quiet("Nobody."),
        waiting && el("div", null, hasten),
      ),
    );
  }
  return { update };
}

export function alertsTab(body, context) {
  const id = location.hash.split("/")[4] ?? "";
  if (/^[\w-]{1,64}$/.test(id)) return oneAlert(body, context, id);
  const filter = { status: "", category: "", before: null, limit: PAGE };
  const onchange = ({ target }) => {
    Object.assign(filter, { [target.name]: target.value, before: null });
    context.refresh();
  };
  const options = (...values) => [["", "All"], ...values.map((value) => [value, titled(value)])];
  const [list, questions] = [el("div.stack"), questionsCard(context)];
  const filters = [
    choice("Status", { name: "status", onchange }, options("open", "acknowledged", "resolved")),
    choice("About", { name: "category", onchange }, options("care", "security", "system")),
  ];
  body.append(el("div.row", null, filters), list, questions.node);

  const turn = (text, before) =>
    button(
      text,
      () => {
        filter.before = before;
        context.refresh();
        scrollTo(0, 0);
      },
      { "data-from": before },
    );
  async function update() {
    const { items, next } = await get(`${context.path}/alerts`, filter);
    const notes = await get(`${context.path}/notes`, { alert: items.map(({ id }) => id) });
    const withNotes = (alert) => alertCard(alert, context, { notes: notes.filter((note) => note.alert === alert.id) });
    const none = card(
      null,
      quiet(filter.status || filter.category ? "No alert matches." : "There have been no alerts."),
    );
    const more = el("div.row", null, filter.before && turn("Newest", null), next && turn("Older", next));
    show(list, items.length ? items.map(withNotes) : none, more);
    await questions.update();
  }
  return { update };
}
