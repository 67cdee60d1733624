// Days as strips from midnight to midnight, coloured by room or by activity, and a day as a list.

import { el, fold, line, quiet, svg } from "./dom.js";
import { day, length, titled } from "./words.js";

const HUES = 16;
const OUT = null;
const DAY_MINUTES = 1440;
const EVERY_THREE_HOURS = ["00", "03", "06", "09", "12", "15", "18", "21", "24"];

const nameOf = (stretch) => stretch.activity ?? stretch.room;
const label = (name) => (name === OUT ? "Out" : titled(name));

function time(minutes) {
  const ofDay = (minutes + 2 * DAY_MINUTES) % DAY_MINUTES;
  return [Math.floor(ofDay / 60), ofDay % 60].map((part) => String(part).padStart(2, "0")).join(":");
}

function colours(stretches) {
  const names = [...new Set(stretches.map(nameOf))].sort();
  const indoors = names.filter((name) => name !== OUT);
  const hue = (name) => (name === OUT || !names.includes(name) ? "hue-out" : `hue-${indoors.indexOf(name) % HUES}`);
  const key = (name) => el("li", { class: hue(name) }, label(name));
  return { hue, legend: el("ul.row.legend", null, names.map(key)) };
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
  const frame = { class: "strip", viewBox: `0 0 ${DAY_MINUTES} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", frame, stretches.map(block));
}

function hours(marks) {
  const mark = (hour) => el("span", null, hour);
  return el("div.hours", { "aria-hidden": "true" }, marks.map(mark));
}

function entryList(entries, hue) {
  const row = ({ what, start, end, text, room }) =>
    line(
      "li",
      {
        before: el("time", null, time(start)),
        title: text,
        after: end !== null && el("span.quiet", null, `${length((end - start) * 60)}, to ${time(end)}`),
      },
      { class: room ? hue(room) : false, "data-what": what },
    );
  return entries.length ? el("ol.entries", null, entries.map(row)) : quiet("Nothing was heard.");
}

const FAINT = "Faint is where the person is thought to have been, with no movement.";

/** One day, as wide as there is room for, and then in words. */
export function dayInFull({ rooms, entries }) {
  const { hue, legend } = colours(rooms);
  const list = fold("entries", el("summary", null, "The day as a list"), entryList(entries, hue));
  return [el("div", null, strip(rooms, hue), hours(EVERY_THREE_HOURS)), legend, quiet(FAINT), list];
}

/** `by` is `rooms` or `activities`. Each day unfolds into the same facts in words. */
export function timeline(days, by, summaries, site) {
  const { hue, legend } = colours(days.flatMap((it) => it[by]));
  const row = (it) => {
    const summary = summaries.find((other) => other.day === it.day);
    const name = el("span", null, day(it.day, { day: "numeric", weekday: "short" }));
    const node = fold(
      it.day,
      el("summary", null, name, strip(it[by], hue)),
      el("div", null, strip(it[by], hue), hours(EVERY_THREE_HOURS)),
      summary && el("p", null, summary.text),
      entryList(it.entries, hue),
      el("a", { href: `#/sites/${site}/today/${it.day}` }, `${day(it.day)} beside what is usual`),
    );
    node.classList.add("day");
    return node;
  };
  const period = `${day(days.at(-1).day)} to ${day(days[0].day)}.`;
  const key = legend.children.length ? `${by === "rooms" ? FAINT : ""} Open a day to read it.` : "Nothing was recorded.";
  return [el("div.week-of-days", null, days.map(row), hours(["00", "06", "12", "18", "24"])), legend, quiet(`${period} ${key}`)];
}
