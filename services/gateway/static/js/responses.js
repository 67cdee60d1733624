// Alerts across sites, and how soon they were answered.

import { get, keepFresh, session } from "./api.js";
import { choice, toast } from "./controls.js";
import { card, el, quiet, show, table } from "./dom.js";
import { OUTCOMES } from "./jobs.js";
import { length } from "./words.js";

const PERIODS = [7, 30, 90, 365].map((days) => [days, `The last ${days} days`]);

function row(name, { alerts, answered, median_seconds, longest_seconds, outcomes }) {
  const waits = [median_seconds, longest_seconds].map((seconds) => (seconds === null ? "–" : length(seconds)));
  const ends = Object.entries(outcomes).map(([outcome, times]) => `${OUTCOMES[outcome]}: ${times}`);
  return [name, alerts, answered, ...waits, ends.join(", ")];
}

export function responsesView(main, signal) {
  const onchange = () => refresh();
  const filters = el("form.row", { onchange }, choice("Period", { name: "days" }, PERIODS, 30));
  const figures = el("div.stack");
  const meaning = quiet("Care and security alerts. The wait runs from the alert to a person’s first answer.");
  main.append(el("h1", null, "Response times"), card(null, filters, figures, meaning));

  async function load() {
    const { days, group } = Object.fromEntries(new FormData(filters));
    const { total, sites } = await get("/report", { since: new Date(Date.now() - days * 864e5).toISOString(), group });
    const each = Object.entries(sites).map(([id, its]) => row(el("a", { href: `#/sites/${id}/alerts` }, id), its));
    const heads = ["Home", "Alerts", "Answered", "Median wait", "Longest wait", "Outcomes"];
    show(figures, table(heads, [row(el("strong", null, "All"), total), ...each]));
  }

  const refresh = keepFresh(signal, 60, load, (error) => toast(error.message));
  if (session.role !== "admin") return;
  get("/groups").then((groups) => {
    const options = [["", "Every home"], ...groups.map(({ name }) => [name, name])];
    if (groups.length) filters.append(choice("Group", { name: "group" }, options));
  }, onchange);
}
