// Every site that the account has, worst first.

import { unreachable } from "./answer.js";
import { follow, get, keepFresh, session } from "./api.js";
import { button } from "./controls.js";
import { card, el, pill, quiet, show } from "./dom.js";
import { badge } from "./icons.js";
import { jobList } from "./jobs.js";
import { ago, count, spaced } from "./words.js";

const PAGE = 50;
const LEVEL_WORDS = {
  alarm: "with an alert",
  blind: "not watched",
  attention: "to look at",
  paused: "paused",
  well: "well",
};

function siteRow(site) {
  const moved = site.live && site.situation?.last_movement;
  const place = site.situation?.room ?? site.situation?.sensor;
  const wrong = (site.level === "blind" && site.problems[0]) || site.alert?.reason || site.problems[0];
  const words = el(
    "span.grow",
    null,
    el("strong", null, site.name),
    el("span.headline", null, site.headline),
    wrong && el("span.quiet", null, wrong),
    moved && el("span.quiet", null, `Last movement: ${spaced(place)}, ${ago(moved, Date.now())}`),
  );
  const attributes = { href: `#/sites/${site.id}`, "data-level": site.level, "data-key": site.id };
  return el("li", null, el("a.line", attributes, badge(site.level), words, !site.live && pill("past", "Replay")));
}

function noSites() {
  const add = el("a", { href: "#/start" }, "Set one up.");
  return card("No homes yet", quiet(session.role === "admin" ? add : "Ask whoever runs Hallwatch to give you one."));
}

export function triageView(main, signal, { skipIfAlone }) {
  let offset = 0;
  const oninput = () => turnTo(0);
  const search = el("input", {
    type: "search",
    "aria-label": "Find a home",
    placeholder: "Find a home",
    maxlength: 120,
    oninput,
  });
  const [tally, list, pager] = [el("div.row"), el("ul.sites"), el("div.row")];
  const head = el("div.row.spread", { hidden: true }, el("h1", null, "Homes"), search);
  const jobs = el("div", { hidden: true });
  const loadJobs = jobList(jobs, () => refresh());
  const report = el("p", { hidden: true }, el("a", { href: "#/responses" }, "Alerts and response times"));
  main.append(head, tally, jobs, list, pager, report);

  function turnTo(start) {
    offset = start;
    refresh();
  }

  async function load() {
    const { items, total, levels } = await get("/sites", { search: search.value, offset, limit: PAGE });
    if (signal.aborted) return;
    const homes = items.filter((site) => site.live || !site.id.endsWith("-replay"));
    if (skipIfAlone && homes.length === 1 && total <= 2) return location.replace(`#/sites/${homes[0].id}`);
    if (skipIfAlone && !total && session.role === "admin") return location.replace("#/start");
    if (offset && !items.length) return turnTo(0);
    [skipIfAlone, head.hidden, report.hidden] = [false, false, !total];
    document.title = `${levels.alarm ? `${count(levels.alarm, "alert")} · ` : ""}Homes · Hallwatch`;
    show(
      tally,
      Object.entries(levels).map(([level, sites]) => sites > 0 && pill(level, `${sites} ${LEVEL_WORDS[level]}`)),
    );
    show(list, total ? items.map(siteRow) : el("li", null, search.value ? quiet("No home matches.") : noSites()));
    show(
      pager,
      offset > 0 && button("Previous", () => turnTo(Math.max(0, offset - PAGE))),
      offset + PAGE < total && button("Next", () => turnTo(offset + PAGE)),
      total > PAGE && quiet(`${offset + 1} to ${offset + items.length} of ${total}`),
    );
    await loadJobs();
  }

  const refresh = keepFresh(signal, 5, load, (error) => {
    show(tally);
    show(list, el("li", null, unreachable(error)));
  });
  follow(signal, "/stream", { alert: refresh });
}
