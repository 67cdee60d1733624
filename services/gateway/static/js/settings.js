// The settings: modes and the test alert, and the way to the screens that change the rest.

import { call, mayAct, session } from "./api.js";
import { backtestTab } from "./backtest.js";
import { contactsSection } from "./contacts.js";
import { choice, field, form, tick, toast, zoneChoice } from "./controls.js";
import { drillCard } from "./deliveries.js";
import { card, el, line, quiet } from "./dom.js";
import { expectationsSection } from "./expectations.js";
import { inviteSection } from "./invite.js";
import { limitsSection } from "./limits.js";
import { linkSection } from "./link.js";
import { roomsSection } from "./rooms.js";
import { length, when } from "./words.js";

/** Each is at `#/sites/SITE/settings/KEY`, and is built as a tab is. */
const SECTIONS = {
  people: { title: "Who is told", note: "Phones, their order, and hours on duty", build: contactsSection },
  limits: { title: "When to ring", note: "Sensitivity, limits, curfew and check-ins", build: limitsSection },
  expect: { title: "What to expect", note: "Visits, getting up, and quiet messages", build: expectationsSection },
  rooms: { title: "Rooms and sensors", note: "Move, add or replace a sensor", build: roomsSection },
  invite: { title: "Invite a relative", note: "With a code for their phone", build: inviteSection, admin: true },
  link: { title: "Link from the home", note: "For a broker that dials out", build: linkSection, admin: true },
  log: { title: "Try it on past days", note: "See what Hallwatch would have told you", build: backtestTab },
};

const MODES = {
  away: ["Away", "Nobody should be in. Movement seen by two sensors is an intrusion.", [12, 24, 72, 168, 336, 720], 72],
  hospital: [
    "Hospital",
    "Nobody lives here for now, and a neighbour may come in. Watching resumes once somebody stays for an hour.",
    [24, 72, 168, 336, 720, 1440],
    336,
  ],
  guests: ["Guests", "Extra people and odd hours raise no alert. A long stillness still does.", [3, 6, 24, 72, 168], 6],
  snooze: ["Snooze", "No alerts about the person at all. Faults are still reported.", [0.5, 1, 2, 4, 8, 12], 1],
};

function modeForm(mode, context) {
  const [title, meaning, hours, usual] = MODES[mode];
  const lengths = choice(
    `${title} for`,
    { name: "hours" },
    hours.map((value) => [value, length(value * 3600)]),
    usual,
  );
  const start = form("form.row", lengths, `Start ${mode}`, async (values) => {
    const { until } = await call("POST", `${context.path}/mode`, { mode, hours: Number(values.hours) });
    toast(`${title} until ${when(until, context.site.timezone, context.site.clock)}.`);
    context.refresh();
  });
  return el("li", null, el("h3", null, title), quiet(meaning), start);
}

function about({ site, path }) {
  const onchange = async ({ target }) => {
    try {
      await call("PATCH", `${path}/settings`, { pets: target.checked });
      toast("Saved. The home is being learned again.");
    } catch (error) {
      target.checked = !target.checked;
      toast(error.message);
    }
  };
  const fields = [
    field("What to call it", { name: "name", value: site.name, required: true, maxlength: 120 }),
    zoneChoice(site.timezone),
  ];
  const rename = form("form", fields, "Save", (values) =>
    call("PATCH", `${path}/settings`, values).then(() => toast("Saved.")),
  );
  return card("This home", tick("An animal sets off the motion sensors", { checked: site.pets, onchange }), rename);
}

function menu({ id }, sections) {
  const link = ([key, words]) => el("li", null, line("a", words, { href: `#/sites/${id}/settings/${key}` }));
  return card(null, el("ul.list.menu", null, sections.map(link)));
}

function removal({ site, path }) {
  const remove = form(
    "form.row",
    field(`Type “${site.id}” to confirm`, { name: "id", autocomplete: "off", autocapitalize: "none" }),
    "Remove",
    async ({ id }) => {
      if (id !== site.id) throw new Error("That is not what was asked for.");
      await call("DELETE", path);
      location.hash = "#/sites";
    },
  );
  remove.dataset.level = "alarm";
  const copy = el("div", null, el("a.button", { href: `api${path}/export`, download: true }, "Export everything"));
  const warning = quiet("Its readings, alerts and what was learned are deleted for good.");
  return [card("A copy of its data", copy), card("Remove this home", warning, remove)];
}

export function settingsTab(body, context) {
  if (!mayAct()) return void body.append(card(null, quiet("Your account may look, but not change anything.")));
  const sections = Object.entries(SECTIONS).filter(
    ([, { admin }]) => context.site.live && (!admin || session.role === "admin"),
  );
  const [, chosen] = sections.find(([key]) => key === location.hash.split("/")[4]) ?? [];
  if (chosen) {
    body.append(el("a.back", { href: `#/sites/${context.site.id}/settings` }, "‹ All settings"));
    return chosen.build(body, context);
  }
  const forms = Object.keys(MODES).map((mode) => modeForm(mode, context));
  const modes = card(
    "Modes",
    quiet("Each ends by itself, and nothing is learned while it lasts."),
    el("ul.list", null, forms),
  );
  const others = el(
    "div.stack",
    null,
    drillCard(context),
    context.site.live && about(context),
    session.role === "admin" && removal(context),
  );
  body.append(
    el("div.columns", null, el("div.stack", null, context.site.live && menu(context.site, sections), modes), others),
  );
}
