// Days as strips from midnight to midnight, coloured by room or by activity.

import { el, fold, quiet, svg } from "./dom.js";
import { count, day, length, titled } from "./words.js";

const HUES = 16;
const OUT = null;

const nameOf = (stretch) => stretch.activity ?? stretch.room;
const label = (name) => (name === OUT ? "Out" : titled(name));
const time = (minutes) =>
  [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(":");

function totals(stretches) {
  const minutes = new Map();
  for (const it of stretches) minutes.set(nameOf(it), (minutes.get(nameOf(it)) ?? 0) + it.end - it.start);
  return [...minutes].sort((a, b) => b[1] - a[1]);
}

function strip(stretches, hue) {
  const block = (it) =>
    svg(
      "rect",
      {
        class: `${hue(nameOf(it))}${it.moving === false ? " still" : ""}`,
        x: it.start,
        width: it.end - it.start,
        height: 1,
      },
      svg("title", null, `${label(nameOf(it))}, ${time(it.start)} to ${time(it.end)}`),
    );
  return svg(
    "svg",
    { viewBox: "0 0 1440 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    stretches.map(block),
  );
}

/** `by` is `rooms` or `activities`. Each day unfolds into the same facts in words. */
export function timeline(days, by, summaries) {
  const names = [...new Set(days.flatMap((it) => it[by].map(nameOf)))].sort();
  const indoors = names.filter((name) => name !== OUT);
  const hue = (name) => (name === OUT ? "hue-out" : `hue-${indoors.indexOf(name) % HUES}`);
  const row = (it) => {
    const spent = totals(it[by]).map(([name, minutes]) => `${label(name)} ${length(minutes * 60)}`);
    const summary = summaries.find((other) => other.day === it.day);
    const head = el(
      "summary",
      null,
      el("span", null, day(it.day, { day: "numeric", weekday: "short" })),
      strip(it[by], hue),
    );
    const node = fold(
      it.day,
      head,
      summary && el("p", null, summary.text),
      quiet([count(it.movements, "movement"), ...spent].join(" · ")),
    );
    node.classList.add("day");
    return node;
  };
  const hours = el(
    "div.hours",
    { "aria-hidden": "true" },
    el(
      "div",
      null,
      ["00", "06", "12", "18", "24"].map((hour) => el("span", null, hour)),
    ),
  );
  const legend = el(
    "ul.row.legend",
    null,
    names.map((name) => el("li", { class: hue(name) }, label(name))),
  );
  const key = by === "rooms" ? " Faint is where the person was last seen, with no movement." : "";
  const period = `${day(days.at(-1).day)} to ${day(days[0].day)}.`;
  return [
    el("div", null, days.map(row), hours),
    legend,
    quiet(names.length ? `${period}${key} Open a day for its summary.` : `${period} Nothing was recorded.`),
  ];
}
