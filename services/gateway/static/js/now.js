// The first tab: the few facts that matter, the live floorplan, and what is unresolved.

import { alertCard, levelOf, routes } from "./alerts.js";
import { get } from "./api.js";
import { card, el, line, quiet, show } from "./dom.js";
import { livePlan } from "./plan.js";
import { ago, count, day, spaced, titled, when } from "./words.js";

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
  const { progress, days, retraining } = learning;
  const basis = retraining
    ? "Learning again now"
    : days >= 1
      ? `From ${count(Math.round(days), "day")}`
      : "On built-in limits";
  if (progress >= 1) return fact("Learning", "100% learned", basis);
  const bar = el("progress", { value: progress, "aria-label": "Learning" });
  return fact("Learning", `${Math.floor(progress * 100)}% learned`, [basis, bar]);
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

export function nowTab(body, context) {
  const [facts, side] = [el("dl.facts"), el("div.stack")];
  const plan = livePlan(context.signal);
  body.append(facts, el("div.columns", null, card("The floorplan, live", plan.figure), side));

  async function update() {
    const { site, path } = context;
    const { sensors, movements, unresolved, resolved, summary } = await get(`${path}/glance`);
    show(facts, movementFact(site), personFact(site), sensorFact(site, sensors), learningFact(site));
    plan.update(site, sensors, movements, unresolved);
    const others = unresolved.filter((alert) => alert.id !== site.alert?.id);
    const told =
      summary &&
      card(day(summary.day, { weekday: "long", day: "numeric", month: "long" }), el("p", null, summary.text));
    show(
      side,
      evidence(site.alert),
      others.map((alert) => alertCard(alert, context)),
      told,
      recent(resolved, site),
    );
  }
  return { update, movement: plan.movement };
}
