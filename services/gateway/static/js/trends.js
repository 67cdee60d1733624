// Slow changes, from the daily summaries: one bar a day for each measure.

import { el, pill, quiet, svg } from "./dom.js";
import { day, length } from "./words.js";

const MEASURES = {
  night_toilet_visits: ["Night visits to the toilet", (mean) => `${mean.toFixed(1)} a night`],
  outings: ["Outings", (mean) => `${mean.toFixed(1)} a day`],
  minutes_in_bed: ["Time in bed", (mean) => length(mean * 60)],
};
const MIN_BARS = 14;

function chart(measure, summaries) {
  const [title, say] = MEASURES[measure];
  const values = summaries.map((summary) => summary[measure]).filter((value) => value !== null);
  if (!values.length) return null;
  const [top, slots] = [Math.max(1, ...values), Math.max(MIN_BARS, summaries.length)];
  const bar = (summary, back) => {
    const height = Math.max(0.03, summary[measure] / top);
    const shape = { x: slots - back - 0.85, width: 0.7, y: 1 - height, height };
    return (
      summary[measure] !== null &&
      svg("rect", shape, svg("title", null, `${day(summary.day)}: ${say(summary[measure])}`))
    );
  };
  const trend = summaries[0].trends.find((it) => it.measure === measure);
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const verdict = trend
    ? pill(
        "attention",
        `${trend.recently > trend.before ? "Up" : "Down"} from ${say(trend.before)} to ${say(trend.recently)}`,
      )
    : el("span.quiet", null, `${say(mean)} on average`);
  return el(
    "div.trend",
    null,
    el("div.row.spread", null, el("h3", null, title), verdict),
    svg("svg", { viewBox: `0 0 ${slots} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, summaries.map(bar)),
  );
}

/** `summaries` are newest first. */
export function trends(summaries) {
  const charts = Object.keys(MEASURES).map((measure) => chart(measure, summaries));
  if (!charts.some(Boolean)) return quiet("Nothing yet. Each day is summed up at noon on the next.");
  return [charts, quiet(`One bar a day, up to ${day(summaries[0].day)}.`)];
}
