// The days and hours at which a contact is on duty.

import { button, field } from "./controls.js";
import { el, quiet } from "./dom.js";
import { titled } from "./words.js";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const OFFICE_HOURS = { days: DAYS.slice(0, 5), from: "09:00", until: "17:00" };

export function daysText(days) {
  const week = DAYS.map((day) => Number(days.includes(day))).join("");
  const named = { 1111111: "every day", 1111100: "weekdays", "0000011": "weekends" }[week];
  return (
    named ??
    DAYS.filter((day) => days.includes(day))
      .map(titled)
      .join(", ")
  );
}

export const dutyText = (shifts) =>
  shifts.map(({ days, from, until }) => daysText(days) + (from === until ? "" : ` ${from} to ${until}`)).join("; ");

export function shiftFields({ days, from, until }, { removable = true } = {}) {
  const day = (value) =>
    el("label", null, el("input", { type: "checkbox", value, checked: days.includes(value) }), titled(value));
  const time = (label, value) => field(label, { type: "time", value, required: true });
  const remove = button("Remove", () => shift.remove(), { "aria-label": "Remove these hours" });
  const shift = el(
    "div.shift",
    null,
    el("div.week", { role: "group", "aria-label": "Days" }, DAYS.map(day)),
    el("div.fields", null, time("From", from), time("Until", until), removable && remove),
  );
  return shift;
}

export function readShift(fields) {
  const days = [...fields.querySelectorAll(":checked")].map((box) => box.value);
  const [from, until] = [...fields.querySelectorAll("[type=time]")].map((time) => time.value);
  if (!days.length) throw new Error("Tick at least one day, or remove those hours.");
  return { days, from, until };
}

/** `read` gives the shifts as they have been edited. */
export function dutyEditor(shifts) {
  const list = el("div.stack", null, shifts.map((shift) => shiftFields(shift)));
  const node = el(
    "fieldset",
    null,
    el("legend", null, "On duty"),
    quiet("With no hours, always. Off duty, they hear of an urgent alert only if nobody on duty answers."),
    list,
    el(
      "div",
      null,
      button("Add days and hours", () => list.append(shiftFields(OFFICE_HOURS))),
    ),
  );
  return { node, read: () => [...list.children].map(readShift) };
}
