// Modes, pets, the test alert, and removing the site.

import { call, mayAct, session } from "./api.js";
import { button, choice, field, form, toast } from "./controls.js";
import { card, el, quiet } from "./dom.js";
import { length, when } from "./words.js";

const MODES = {
  away: ["Away", "Nobody should be in. Movement seen by two sensors is an intrusion.", [12, 24, 72, 168, 336, 720], 72],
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

function pets({ site, path }) {
  const onchange = async ({ target }) => {
    try {
      await call("PATCH", `${path}/settings`, { pets: target.checked });
      toast("Saved. The home is being learned again.");
    } catch (error) {
      target.checked = !target.checked;
      toast(error.message);
    }
  };
  const tick = el("input", { type: "checkbox", checked: site.pets, onchange });
  return card("Pets", el("label.tick", null, tick, "An animal sets off the motion sensors"));
}

function drill({ path }) {
  const send = button("Send a test alert", () =>
    call("POST", `${path}/drill`).then(() => toast("Sent. It should arrive within seconds.")),
  );
  return card(
    "Test",
    quiet("It is marked as a test, and goes to everyone who would get a real one."),
    el("div", null, send),
  );
}

function removal({ site, path }) {
  const remove = form(
    "form.row",
    field(`Type “${site.id}” to confirm`, { name: "id", autocomplete: "off", autocapitalize: "none" }),
    "Remove",
    async ({ id }) => {
      if (id !== site.id) throw new Error("That is not the site’s id.");
      await call("DELETE", path);
      location.hash = "#/sites";
    },
  );
  remove.dataset.level = "alarm";
  return card("Remove this site", quiet("Its readings, alerts and what was learned are deleted for good."), remove);
}

export function settingsTab(body, context) {
  if (!mayAct()) return void body.append(card(null, quiet("Your account may look, but not change anything.")));
  const forms = Object.keys(MODES).map((mode) => modeForm(mode, context));
  const modes = card(
    "Modes",
    quiet("Each ends by itself, and nothing is learned while it lasts."),
    el("ul.list", null, forms),
  );
  const others = el(
    "div.stack",
    null,
    context.site.live && pets(context),
    drill(context),
    session.role === "admin" && removal(context),
  );
  body.append(el("div.columns", null, modes, others));
}
