// The first tab: what is unresolved, the answers to the day’s questions, and then the live floorplan.

import { alertCard, levelOf, routes } from "./alerts.js";
import { get, keepFresh } from "./api.js";
import { card, el, line, quiet, show } from "./dom.js";
import { icon } from "./icons.js";
import { livePlan } from "./plan.js";
import { dayInFull } from "./timeline.js";
import { ago, count, day, shifted, spaced, titled, when } from "./words.js";

const LONG_DAY = { weekday: "long", day: "numeric", month: "long" };
/** How often the day’s answers are fetched again. */
const [DAY_SECONDS, REPLAY_SECONDS] = [20, 3];
const WHEREABOUTS = { home: "At home", out: "Probably out", asleep: "Probably asleep", unknown: "Not known" };

function fact(name, value, note) {
  return el("div", null, el("dt", null, name), el("dd", null, el("strong", null, value), el("span.quiet", null, note)));
}

function movementFact({ situation, clock, timezone }) {
  const time = situation?.last_movement;
  if (!time) return fact("Last movement", "None heard");
  return fact(
    "Last movement",
    titled(situation.room ?? situation.sensor),
    `${when(time, timezone, clock)}, ${ago(time, clock)}`,
  );
}

function personFact({ situation, activity, level }) {
  if (level === "blind" || !situation) return fact("Now", WHEREABOUTS.unknown);
  const doing =
    situation.person === "home" && level !== "alarm" && activity && `Looks like: ${spaced(activity.activity)}`;
  return fact("Now", WHEREABOUTS[situation.person], doing);
}

function sensorFact({ level }, sensors) {
  if (level === "blind") return fact("Sensors", "Not known");
  const isQuietByNature = ({ evidence }) => evidence.includes("alarm") || evidence.includes("button");
  const missing = sensors.filter((sensor) => sensor.fault || !(sensor.heard || isQuietByNature(sensor)));
  const first = missing.find((sensor) => sensor.fault) ?? missing[0];
  const note = first && `${spaced(first.name)}${missing.length > 1 ? ` and ${missing.length - 1} more` : ""}`;
  if (!first) return fact("Sensors", `All ${sensors.length} heard`, "No faults");
  return fact(
    "Sensors",
    `${sensors.length - missing.length} of ${sensors.length} heard`,
    `${first.fault ? "Check" : "Not yet"}: ${note}`,
  );
}

function learningFact({ learning }) {
  if (!learning) return fact("Learning", "Starting");
  const { progress, days, retraining, sensors, waiting } = learning;
  const history = `From ${count(Math.round(days), "day")}, ${sensors - waiting.length} of ${count(sensors, "sensor")}`;
  const basis = retraining ? "Learning again now" : days >= 1 ? history : "On built-in limits";
  if (progress >= 1) return fact("Learning", "100% learned", basis);
  const bar = el("progress", { value: progress, "aria-label": "Learning" });
  return fact("Learning", `${Math.floor(progress * 100)}% learned`, [basis, bar]);
}

function dayHeading({ day: shown, today }, id) {
  const step = (days, text, name) => {
    const date = shifted(shown, days);
    return el("a.step", { href: `#/sites/${id}/today${date < today ? `/${date}` : ""}`, "aria-label": name }, text);
  };
  const title = shown === today ? "Today" : day(shown, LONG_DAY);
  const steps = el("div.row", null, step(-1, "‹", "The day before"), shown < today && step(1, "›", "The day after"));
  return el("div.row.spread", null, el("h2", null, title), steps);
}

function answers(told, id) {
  const row = ({ topic, text, usual }) =>
    line("li", { before: icon(topic), title: text, note: usual }, { "data-topic": topic });
  if (told.answers.length) return el("ul.list.answers", null, told.answers.map(row));
  const latest = told.latest && told.latest !== told.day && told.latest;
  const link = latest && el("a", { href: `#/sites/${id}/today/${latest}` }, `The last day with readings is ${day(latest)}.`);
  return el("p", null, "Nothing was heard on this day. ", link);
}

function changes(told) {
  const rows = Object.entries(told.changes).flatMap(([date, found]) =>
    found.map(({ text }) => line("li", { title: text, note: `As of ${day(date)}` })),
  );
  const advice = quiet("Sensors can’t say why. It may be worth asking how they are.");
  return rows.length > 0 && el("section.card.changes", { "data-level": "attention" }, el("h2", null, "A change"), el("ul.list", null, rows.reverse()), advice);
}

function recent(alerts, site) {
  const row = (alert) => line("li", { title: when(alert.time, site.timezone, site.clock), note: alert.reason });
  const all = el("a", { href: `#/sites/${site.id}/alerts` }, "All alerts");
  return card("Earlier alerts", alerts.length ? [el("ul.list", null, alerts.map(row)), all] : quiet("None so far."));
}

function evidence(alert) {
  const compared = alert && routes(alert);
  return (
    compared && el("section.card", { "data-level": levelOf(alert) }, el("h2", null, "The route to the alert"), compared)
  );
}

export function todayTab(body, context) {
  const { path, signal } = context;
  const [urgent, news, facts, side] = [el("div.stack"), el("div.stack"), el("dl.facts"), el("div.stack")];
  const [story, strip] = [el("section.card", { id: "day" }), el("section.card")];
  const plan = livePlan(signal);
  const floorplan = card("The floorplan, live", plan.figure);
  const columns = (...parts) => el("div.columns", null, parts);
  body.append(urgent, columns(story, el("div.stack", null, news, strip, facts)), columns(floorplan, side));

  async function loadDay() {
    const told = await get(`${path}/today`, { day: location.hash.split("/")[4] });
    show(news, changes(told));
    show(story, dayHeading(told, context.site.id), answers(told, context.site.id));
    strip.hidden = !told.timeline.rooms.length;
    show(strip, el("h2", null, "Room by room"), dayInFull(told.timeline));
  }
  const failed = (error) => show(story, el("p.problem", { role: "alert" }, error.message));
  keepFresh(signal, context.site.live ? DAY_SECONDS : REPLAY_SECONDS, loadDay, failed);

  async function update() {
    const { site } = context;
    const { sensors, movements, unresolved, resolved, summary } = await get(`${path}/glance`);
    show(facts, movementFact(site), personFact(site), sensorFact(site, sensors), learningFact(site));
    plan.update(site, sensors, movements, unresolved);
    const others = unresolved.filter((alert) => alert.id !== site.alert?.id);
    show(
      urgent,
      evidence(site.alert),
      others.map((alert) => alertCard(alert, context)),
    );
    show(side, summary && card(day(summary.day, LONG_DAY), el("p", null, summary.text)), recent(resolved, site));
  }
  return { update, movement: plan.movement };
}
