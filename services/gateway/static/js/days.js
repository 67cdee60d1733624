// How the days go: the timeline, trends, routines, and the names of activities.

import { call, get, keepFresh, mayAct } from "./api.js";
import { button, choice, field, form, toast } from "./controls.js";
import { card, el, line, quiet, show } from "./dom.js";
import { timeline } from "./timeline.js";
import { trends } from "./trends.js";
import { length, shifted, titled } from "./words.js";

const WEEK = 7;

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

function reportCard(path, last) {
  const date = (label, name, value) => field(label, { type: "date", name, value, required: true });
  const dates = el("div.fields", null, date("From", "from", shifted(last, 1 - 4 * WEEK)), date("Until", "until", last));
  const open = form("form", dates, "Open the report", (values) => {
    if (values.from > values.until) throw new Error("It would start after it ends.");
    location.assign(`api${path}/report?${new URLSearchParams(values)}`);
  });
  return card("Report", quiet("A page to print, for a doctor or a care assessment."), open);
}

export function daysTab(body, context) {
  const { path, signal } = context;
  const [chart, left, right] = [el("section.card"), el("div.stack"), el("div.stack")];
  body.append(chart, el("div.columns", null, left, right));
  let [by, until, today, days, summaries] = ["rooms", null, null, [], []];

  let report;

  function colourBy(name) {
    by = name;
    drawChart();
  }

  function move(count, from = until ?? today) {
    const last = shifted(from, count);
    until = last < today ? last : null;
    refresh();
  }

  function drawChart() {
    const view = (name) => button(titled(name), () => colourBy(name), { "aria-pressed": String(by === name) });
    show(
      chart,
      el("div.row.spread", null, el("h2", null, "Day by day"), el("div.row", null, view("rooms"), view("activities"))),
      timeline(days, by, summaries, context.site.id),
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
    if (!today) {
      today = days[0].day;
      // A home whose history was imported opens on that history.
      if (summaries.length && !days.some((it) => it.movements)) return move(0, summaries[0].day);
    }
    if (!asked) today = days[0].day;
    report ??= reportCard(path, summaries[0]?.day ?? today);
    drawChart();
    show(left, card("Trends", trends(summaries)));
    show(
      right,
      report,
      card("Routines", routineList(routines)),
      mayAct() && activities.names.length > 0 && naming(activities.names, path, refresh),
    );
  }

  const refresh = keepFresh(signal, context.site.live ? 60 : 5, load, (error) => toast(error.message));
}
