// What should happen each day, and the quiet messages about getting up, going out and coming back.

import { get } from "./api.js";
import { button, choice, form, tick } from "./controls.js";
import { card, el, line, quiet } from "./dom.js";
import { DAYS, daysText, readShift, shiftFields } from "./duty.js";
import { editSettings } from "./editing.js";
import { spaced } from "./words.js";

const MESSAGES = { up: "They are up", gone_out: "They have gone out", back: "They are back" };
const USUAL_HOURS = { visit: ["07:30", "09:00"], up: ["04:00", "10:00"], used: ["04:00", "14:00"] };

const what = ({ that, place }) => (that === "used" ? `The ${spaced(place)} is used` : { visit: "A visit", up: "They are up" }[that]);

function expected(expectation, save) {
  const without = ({ expect }) => ({ expect: expect.filter((it) => JSON.stringify(it) !== JSON.stringify(expectation)) });
  const note = `Between ${expectation.from} and ${expectation.until}, ${daysText(expectation.days)}`;
  const after = button("Remove", () => save(without), { "aria-label": `Remove: ${what(expectation)}. ${note}` });
  return line("li", { title: what(expectation), note, after });
}

function adding(sensors, save) {
  const seeing = sensors.filter((sensor) => sensor.agent && !sensor.outer_door);
  const things = seeing.filter((sensor) => sensor.evidence.includes("use")).map((sensor) => sensor.name);
  const places = [...new Set([...seeing.map((sensor) => sensor.room ?? sensor.name), ...things])];
  const offered = [
    ...(sensors.some((sensor) => sensor.outer_door) ? [{ that: "visit" }] : []),
    { that: "up" },
    ...places.map((place) => ({ that: "used", place })),
  ];
  const hours = el("div");
  function offerHours({ that }) {
    const [from, until] = USUAL_HOURS[that];
    hours.replaceChildren(shiftFields({ days: DAYS, from, until }, { removable: false }));
  }
  offerHours(offered[0]);
  const onchange = ({ target }) => offerHours(offered[target.value]);
  const options = offered.map((it, at) => [at, what(it)]);
  return form("form", [choice("Expect", { name: "at", onchange }, options), hours], "Add", ({ at }) =>
    save(({ expect }) => ({ expect: [...expect, { ...offered[at], ...readShift(hours) }] })),
  );
}

function messages({ announce }, save) {
  const ticks = Object.entries(MESSAGES).map(([name, text]) => tick(text, { name, checked: announce.includes(name) }));
  return card(
    "Quiet messages",
    quiet("These make no sound, and need no answer. Choose who gets them under Who is told."),
    form("form", ticks, "Save", (values) => save(() => ({ announce: Object.keys(values) }))),
  );
}

export function expectationsSection(body, context) {
  editSettings(body, context.path, async (settings, save) => {
    const sensors = await get(`${context.path}/sensors`);
    const listed = settings.expect.map((it) => expected(it, save));
    const mine = card(
      "What should happen",
      quiet("You are told when one of these has not happened in its hours."),
      el("ul.list", null, listed),
      adding(sensors, save),
    );
    return el("div.columns", null, mine, messages(settings, save));
  });
}
