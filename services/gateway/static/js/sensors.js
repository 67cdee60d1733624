// Each sensor, its agent's health and table, and the services behind them.

import { get } from "./api.js";
import { kindText } from "./devices.js";
import { card, el, fold, line, pill, quiet, show, table } from "./dom.js";
import { ago, length, spaced, titled, when } from "./words.js";

const ROWS_SHOWN = 30;
const VERDICTS_SHOWN = 8;
const JOBS = {
  ingest: "Hearing sensors",
  agents: "Following routes",
  monitor: "Raising alerts",
  miner: "Learning",
  notifier: "Ringing phones",
  gateway: "This page",
};
const AGENT_TROUBLE = { away: "Not followed", updating: "Updating", unknown: "Not known" };

function health({ fault, agent, heard, level, evidence }) {
  if (fault) return pill("attention", titled(fault));
  if (agent && agent.state !== "running") return pill("attention", AGENT_TROUBLE[agent.state]);
  if (level && evidence.includes("temperature")) return pill("past", `${level}°`);
  if (level && evidence.includes("meter")) return level === "OFF" ? pill("well", "Off") : pill("paused", "On");
  if (!heard && evidence.some((it) => it === "alarm" || it === "button")) return pill("past", "Never set off");
  return heard ? pill("well", "Heard") : pill("past", "Not heard yet");
}

const routeText = (legs) => legs.map(([sensor, seconds]) => `${spaced(sensor)} (${length(seconds)})`).join(" → ");

function tableView({ rows, rule, functional, overstay_seconds: overstay }) {
  const commonest = [...rows].sort((a, b) => b[2] - a[2]).slice(0, ROWS_SHOWN);
  return [
    quiet(
      functional ? "Routes start and end here. " : "Routes pass through here. ",
      `A stay is short up to ${length(rule[0])}, and long from ${length(rule[3])}. `,
      overstay && `Past ${length(overstay)} it is unusual on any route.`,
    ),
    rows.length
      ? table(
          ["Start of a normal pattern", "Seen"],
          commonest.map(([route, , seen]) => [routeText(route), seen]),
        )
      : quiet("It has no patterns yet."),
    rows.length > ROWS_SHOWN && quiet(`The commonest ${ROWS_SHOWN} of ${rows.length}.`),
  ];
}

function verdictList(verdicts, { timezone, clock }) {
  const row = (verdict) =>
    line("li", {
      title: when(verdict.time, timezone, clock),
      note: routeText(verdict.route.map((leg) => [leg.sensor, leg.seconds])),
      after: verdict.degraded
        ? pill("past", "Not judged")
        : verdict.abnormal
          ? pill("paused", "Unusual")
          : pill("well", "Normal"),
    });
  const note = quiet("Every day has some unusual routes. One alone raises no alert.");
  return verdicts.length ? [note, el("ul.list", null, verdicts.map(row))] : quiet("None yet.");
}

export function sensorsTab(body, context) {
  const [list, side] = [el("div.list"), el("div.stack")];
  body.append(el("div.columns", null, card("Sensors", list), side));
  const tables = new Map();
  const tableKey = (sensor) => `${context.site.learning?.version}/${sensor.name}`;

  async function loadTable(sensor) {
    if (!sensor.agent || tables.has(tableKey(sensor))) return;
    tables.set(tableKey(sensor), await get(`${context.path}/sensors/${encodeURIComponent(sensor.name)}/table`));
  }

  function sensorRow(sensor) {
    const { name, kind, room, heard, agent } = sensor;
    const note = [kind && kindText(kind), room && spaced(room), heard && ago(heard, context.site.clock)]
      .filter(Boolean)
      .join(" · ");
    const head = line(
      "summary",
      { title: name, note, after: health(sensor) },
      { onclick: () => setTimeout(context.refresh) },
    );
    const counts = Object.entries(agent?.counts ?? {}).map(([what, number]) => ` ${titled(what)}: ${number}.`);
    const about = agent
      ? ["The usual routes past it are learned.", counts]
      : "It shows no movement, so it is on no route.";
    return fold(
      name,
      head,
      el("p", null, about),
      tables.has(tableKey(sensor)) && tableView(tables.get(tableKey(sensor))),
    );
  }

  async function update() {
    const [sensors, services, verdicts] = await Promise.all([
      get(`${context.path}/sensors`),
      get("/services"),
      get(`${context.path}/verdicts`, { limit: VERDICTS_SHOWN }),
    ]);
    const unfolded = [...list.querySelectorAll("details[open]")].map((node) => node.dataset.key);
    await Promise.allSettled(sensors.filter((sensor) => unfolded.includes(sensor.name)).map(loadTable));
    show(list, sensors.map(sensorRow));
    const states = services.map(({ name, up }) =>
      pill(
        up ? "well" : "attention",
        `${name.replace(/^[a-z]+/, (job) => JOBS[job] ?? titled(job))}: ${up ? "running" : "silent"}`,
      ),
    );
    show(
      side,
      card("Parts of Hallwatch", el("div.row", null, states)),
      card("Latest routes judged", verdictList(verdicts.items, context.site)),
    );
  }
  return { update };
}
