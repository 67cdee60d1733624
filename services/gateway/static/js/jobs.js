// The alerts to see to, across sites. One member of staff takes each, and closes it with an outcome.

import { call, get, mayAct, session } from "./api.js";
import { button, choice, field, form } from "./controls.js";
import { card, el, fold, line, pill, quiet, show } from "./dom.js";
import { ago } from "./words.js";

export const OUTCOMES = {
  emergency: "An emergency",
  helped: "Needed help",
  all_right: "All right this time",
  normal: "Normal for them",
  fault: "A fault in the equipment",
};

function closing(path, refresh) {
  const fields = [
    choice("Outcome", { name: "outcome", required: true }, [["", "Choose…"], ...Object.entries(OUTCOMES)]),
    field("Note", { name: "note", rows: 2, maxlength: 2000 }, "textarea"),
  ];
  const close = ({ outcome, note }) => call("POST", `${path}/close`, { outcome, note: note.trim() || null });
  return form("form", fields, "Close alert", (values) => close(values).then(refresh));
}

function job({ alert, site_name, holder, outcome }, refresh) {
  const [path, mine] = [`/sites/${alert.site}/alerts/${alert.id}`, holder === session.name];
  const take = (text, over) => button(text, () => call("POST", `${path}/take`, { over }).finally(refresh));
  const ringing = alert.status === "open" && !outcome;
  const state = outcome ? "Closed" : mine ? "Yours" : holder ? `With ${holder}` : "Not taken";
  const summary = {
    title: el("a", { href: `#/sites/${alert.site}` }, site_name),
    note: `${alert.reason} Raised ${ago(alert.time, Date.now())}${alert.status === "resolved" ? ", and over now" : ""}.`,
    after: pill(ringing && alert.category !== "system" ? "alarm" : "attention", state),
  };
  const head = line("div", summary);
  const offer = holder && !mine ? take("Take over", true) : (!holder || ringing) && take("Take", false);
  const open = mayAct() && !outcome;
  return { path, parts: [head, open && offer && el("div", null, offer)], closable: open && mine };
}

function fillRow(row, { path, parts, closable }, refresh) {
  show(row.firstChild, parts);
  if (!closable) row.children[1]?.remove();
  else if (!row.children[1]) row.append(fold(path, el("summary", null, "Close it"), closing(path, refresh)));
}

/** Each alert keeps its own row, so that a note which is being typed outlives the changes around it. */
export function jobList(container, refresh) {
  const [list, more] = [el("ul.list"), quiet()];
  container.append(card("Alerts to see to", list, more));
  let rows = new Map();
  return async function load() {
    const { items, total } = await get("/triage");
    const jobs = items.map((item) => job(item, refresh));
    const kept = new Map(jobs.map(({ path }) => [path, rows.get(path) ?? el("li.stack", null, el("div.stack"))]));
    for (const [path, row] of rows) if (!kept.has(path)) row.remove();
    jobs.forEach((shown, at) => {
      const row = kept.get(shown.path);
      fillRow(row, shown, refresh);
      if (list.children[at] !== row) list.insertBefore(row, list.children[at] ?? null);
    });
    rows = kept;
    more.textContent = total > items.length ? `And ${total - items.length} less urgent.` : "";
    [more.hidden, container.hidden] = [total <= items.length, !total];
  };
}
