// Slow changes, from the daily summaries: one bar a day for each measure, over its dates and beside its scale.

import { el, pill, quiet, svg } from "./dom.js";
import { day, length, shifted } from "./words.js";

const hoursText = (minutes) => (minutes ? length(minutes * 60) : "none");
/** `per` is how many of the measure make one `unit` of the scale. */
const MEASURES = {
  night_toilet_visits: { title: "Night trips to the toilet", say: (mean) => `${mean.toFixed(1)} a night` },
  minutes_in_bed: { title: "Time in bed", say: hoursText, unit: " h", per: 60 },
  movement: { title: "Moving about", say: (mean) => `${mean.toFixed(0)} min an hour`, unit: " min" },
  kitchen_minutes: { title: "Use of the kitchen", say: hoursText, unit: " min" },
  outings: { title: "Outings", say: (mean) => `${mean.toFixed(1)} a day` },
};
const MIN_BARS = 15;

function chart(measure, summaries) {
  const { title, say, unit = "", per = 1 } = MEASURES[measure];
  const measured = summaries.filter((summary) => summary[measure] !== null);
  if (!measured.length) return null;
  const values = measured.map((summary) => summary[measure]);
  const back = (summary) => (Date.parse(summaries[0].day) - Date.parse(summary.day)) / 86400000;
  const slots = Math.max(MIN_BARS, back(summaries.at(-1)) + 1);
  const most = Math.max(1, Math.max(...values) / per);
  const step = most > 20 ? 20 : 2;
  const top = step * Math.ceil(most / step);
  const bar = (summary) => {
    const height = Math.max(0.02, summary[measure] / per / top);
    const shape = { x: slots - back(summary) - 0.85, width: 0.7, y: 1 - height, height };
    return svg("rect", shape, svg("title", null, `${day(summary.day)}: ${say(summary[measure])}`));
  };
  const trend = summaries[0].trends.find((it) => it.measure === measure);
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const verdict = trend
    ? pill(
        "attention",
        `${trend.recently > trend.before ? "Up" : "Down"} from ${say(trend.before)} to ${say(trend.recently)}`,
      )
    : el("span.quiet", null, `${say(mean)} on average`);
  const mark = (text) => el("span", null, text);
  const dateAt = (ago) => mark(day(shifted(summaries[0].day, -Math.round(ago)), { day: "numeric", month: "short" }));
  return el(
    "div.trend",
    null,
    el("div.row.spread", null, el("h3", null, title), verdict),
    el("div.scale", null, mark(top + unit), mark(top / 2 + unit), mark("0")),
    svg("svg", { viewBox: `0 0 ${slots} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, measured.map(bar)),
    el("div.dates", null, [slots - 1, (slots - 1) / 2, 0].map(dateAt)),
  );
}

/** `summaries` are newest first. */
export function trends(summaries) {
  const charts = Object.keys(MEASURES).map((measure) => chart(measure, summaries));
  if (!charts.some(Boolean)) return quiet("Nothing yet. Each day is summed up at noon on the next.");
  return [charts, quiet("One bar a day. A day with none could not be measured.")];
}
