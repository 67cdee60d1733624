// Upload a log, see what Hallwatch would have made of it, and replay it beside the live site.

import { call, get, mayAct } from "./api.js";
import { button, choice, field, form } from "./controls.js";
import { card, el, fold, line, quiet, show, table } from "./dom.js";
import { count, day, length, titled, when } from "./words.js";

const MAX_MIB = 32;
const SPEEDS = [
  ["3600", "An hour a second"],
  ["600", "Ten minutes a second"],
  ["60", "A minute a second"],
  ["", "As fast as it can"],
];

function uploadForm({ path, refresh }) {
  const options = fold(
    "options",
    el("summary", null, "If the file is not understood"),
    choice("Dates such as 01/02", { name: "date_order" }, [
      ["", "Work it out"],
      ["dmy", "Day first"],
      ["mdy", "Month first"],
    ]),
    field("Columns", { name: "columns", placeholder: "time=When,sensor=Device,state=3" }),
  );
  const fields = [field("A log, such as a CSV file", { name: "file", type: "file", required: true }), options];
  const send = form("form", fields, "Upload and try it", async ({ file, ...rest }) => {
    if (file.size > MAX_MIB * 2 ** 20)
      throw new Error(`A log may be at most ${MAX_MIB} MiB. Compress it, or use “hallwatch evaluate”.`);
    const query = new URLSearchParams(
      Object.entries({ name: file.name.slice(-200), ...rest }).filter(([, value]) => value),
    );
    await call("PUT", `${path}/upload?${query}`, file);
    refresh();
  });
  return card(
    "Try it on past days",
    quiet("Hallwatch learns from its first days and is tested on the rest. The home itself is not touched."),
    send,
  );
}

/** Short enough for a cell on a phone: “1 h 05”. */
function wait(minutes) {
  if (minutes === null) return "over 24 h";
  return length(Math.max(1, minutes) * 60).replace(/h (\d+) min/, (_, rest) => `h ${rest.padStart(2, "0")}`);
}

function longLie({ headline, hours, rooms, cases, advice }) {
  const byRoom = rooms.map(({ room, waits }) => [
    titled(room),
    ...waits.map((cell) => (cell ? wait(cell.median_minutes) : "–")),
  ]);
  const byCase = cases.map((one) => [one.description, wait(one.median_minutes), wait(one.p90_minutes)]);
  return [
    el("h3", null, headline),
    quiet("The usual wait, by the room and the hour of a fall. A dash: nobody was there at those hours."),
    el("div.dense", null, table(["Room", ...hours], byRoom)),
    table(["What happens", "Usual wait", "9 in 10 within"], byCase),
    el("p", null, el("strong", null, advice)),
  ];
}

function result(backtest) {
  const { score, alerts, timezone } = backtest;
  const caught = score.kinds.map((kind) => [
    titled(kind.kind),
    `${kind.caught} of ${kind.planted}`,
    kind.median_minutes === null ? "–" : length(kind.median_minutes * 60),
  ]);
  const raised = alerts.map((alert) => line("li", { title: when(alert.time, timezone), note: alert.reason }));
  return [
    backtest.long_lie && longLie(backtest.long_lie),
    el(
      "p",
      null,
      `Learned from ${count(backtest.train_days, "day")}, and tested on ${backtest.test_days.toFixed(1)} from ${day(backtest.test_from)}.`,
    ),
    el(
      "h3",
      null,
      `It would have rung ${count(score.false_alerts, "time")}: ${score.false_per_week.toFixed(1)} a week`,
    ),
    raised.length > 0 && el("ul.list", null, raised),
    el("h3", null, `It caught ${Math.round(100 * score.mean_caught)}% of made-up incidents`),
    table(["Incident", "Caught", "Usually after"], caught),
    [...backtest.notes, backtest.caveat].map((note) => quiet(note)),
  ];
}

function findingsCard({ name, state, findings }) {
  if (!findings)
    return card(
      name,
      el("p", null, state === "waiting" ? "Waiting its turn…" : "Working through it. This can take a minute or two…"),
      el("progress", { "aria-label": "Working" }),
    );
  const foreign =
    findings.events > 0 &&
    !findings.of_this_site &&
    "Its sensors are not this home’s, so it got a floorplan of its own.";
  return card(
    `What Hallwatch made of ${name}`,
    findings.problem && el("p.problem", null, titled(findings.problem.slice(0, 1)) + findings.problem.slice(1)),
    [foreign, ...findings.notices].map((notice) => notice && quiet(notice)),
    findings.backtest && result(findings.backtest),
  );
}

function replayCard({ findings }, { path, refresh }) {
  const models = [
    findings?.backtest && ["backtest", "The file’s first days"],
    findings?.of_this_site && ["site", "This home as it is now"],
  ].filter(Boolean);
  if (!models.length) return null;
  const fields = [choice("Speed", { name: "speed" }, SPEEDS), choice("Judged by", { name: "model" }, models)];
  const start = form("form.row", fields, "Replay", ({ speed, model }) =>
    call("POST", `${path}/upload/replay`, { speed: Number(speed) || null, model }).then(refresh),
  );
  return card("Replay it", quiet("It plays in a copy of this home, and rings nobody."), start);
}

function progressCard({ replay }, { path, refresh }) {
  const words = { running: "Replaying…", done: "The replay has finished.", failed: replay.problem };
  return card(
    null,
    el("p", null, words[replay.state]),
    el("progress", { value: replay.sent, max: replay.total || 1, "aria-label": "Replayed" }),
    el(
      "div.row",
      null,
      el("a.button", { href: `#/sites/${replay.site}`, "data-key": "watch" }, "Watch the replay"),
      mayAct() && button("Discard", () => call("DELETE", `${path}/upload`).then(refresh)),
    ),
  );
}

export function backtestTab(body, context) {
  const [replaying, found] = [el("div.stack"), el("div.stack")];
  const upload = mayAct() ? uploadForm(context) : card(null, quiet("Your account may not upload a log."));
  body.append(el("div.columns", null, el("div.stack", null, upload, replaying), found));

  async function update() {
    const latest = await get(`${context.path}/upload`);
    show(found, latest && findingsCard(latest));
    show(replaying, latest && mayAct() && replayCard(latest, context), latest?.replay && progressCard(latest, context));
  }
  return { update };
}
