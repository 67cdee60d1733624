// How the days go: the timeline, trends, routines, and the names of activities.

import { call, get, keepFresh, mayAct } from "./api.js";
import { button, choice, field, form, toast } from "./controls.js";
import { card, el, line, quiet, show } from "./dom.js";
import { timeline } from "./timeline.js";
import { trends } from "./trends.js";
import { length, titled } from "./words.js";

const WEEK = 7;

function shifted(date, days) {
  return new Date(Date.parse(date) + days * 86400000).toISOString().slice(0, 10);
}

function routineList(routines) {
  if (!routines.length) return quiet("None yet. Routines appear after a week or two.");
  const row = (routine) =>
    line("li", {
      before: el("time", null, routine.usual_time),
      title: titled(routine.name),
      note: `${length(routine.usual_minutes * 60)}, on ${routine.days_done} of ${routine.days_seen} ${routine.days === "daily" ? "days" : routine.days}`,
    });
  return el("ul.list", null, routines.map(row));
}

function naming(names, path, refresh) {
  const fields = [
    choice(
      "Activity",
      { name: "old" },
      names.map((name) => [name, titled(name)]),
    ),
    field("Call it", { name: "new", required: true, maxlength: 120 }),
  ];
  const rename = form("form.row", fields, "Rename", async (values) => {
    await call("POST", `${path}/activities/rename`, values);
    toast("Renamed.");
    refresh();
  });
  return card("Name an activity", quiet("Hallwatch finds activities by itself, but you know what they are."), rename);
}

export function daysTab(body, context) {
  const { path, signal } = context;
  const [chart, left, right] = [el("section.card"), el("div.stack"), el("div.stack")];
  body.append(chart, el("div.columns", null, left, right));
  let [by, until, today, days, summaries] = ["rooms", null, null, [], []];

  function colourBy(name) {
    by = name;
    drawChart();
  }

  function move(count) {
    const last = shifted(until ?? today, count);
    until = last < today ? last : null;
    refresh();
  }

  function drawChart() {
    const view = (name) => button(titled(name), () => colourBy(name), { "aria-pressed": String(by === name) });
    show(
      chart,
      el("div.row.spread", null, el("h2", null, "Day by day"), el("div.row", null, view("rooms"), view("activities"))),
      timeline(days, by, summaries),
      el(
        "div.row",
        null,
        button("Earlier", () => move(-WEEK)),
        until && button("Later", () => move(WEEK)),
      ),
    );
  }

  async function load() {
    const asked = until;
    let routines, activities;
    [days, summaries, routines, activities] = await Promise.all([
      get(`${path}/timeline`, { days: WEEK, until }),
      get(`${path}/summaries`),
      get(`${path}/routines`),
      get(`${path}/activities`),
    ]);
    if (!asked) today = days[0].day;
    drawChart();
    show(left, card("Routines", routineList(routines)));
    show(
      right,
      card("Trends", trends(summaries)),
      mayAct() && activities.names.length > 0 && naming(activities.names, path, refresh),
    );
  }

  const refresh = keepFresh(signal, context.site.live ? 60 : 5, load, (error) => toast(error.message));
}
