// Buttons and forms that call the API, and say so when it refuses.

import { el } from "./dom.js";

const TOAST_MS = 6000;
let fading;

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), TOAST_MS);
}

/** A disabled button would lose the focus, so a busy one is only marked. */
async function whileBusy(control, work, complain) {
  if (control.getAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  try {
    await work();
  } catch (error) {
    complain(error.message);
  } finally {
    control.removeAttribute("aria-disabled");
  }
}

export function button(text, work, attributes) {
  const onclick = () => whileBusy(node, work, toast);
  const node = el("button", { type: "button", "data-key": text, onclick, ...attributes }, text);
  return node;
}

/** `work` gets the fields' values by name. */
export function form(selector, fields, submitText, work) {
  const submit = el("button.primary", { type: "submit" }, submitText);
  const problem = el("p.problem", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    problem.replaceChildren();
    const values = Object.fromEntries(new FormData(node));
    whileBusy(
      submit,
      () => work(values, node),
      (text) => problem.append(text),
    );
  };
  const node = el(selector, { onsubmit }, fields, submit, problem);
  return node;
}

export const field = (label, attributes, tag = "input") => el("label", null, label, el(tag, attributes));

/** `options` are pairs of a value and its text. */
export function choice(label, attributes, options, chosen) {
  const listed = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("label", null, label, el("select", { "aria-label": label, ...attributes }, listed));
}

export const tick = (label, attributes) =>
  el("label.tick", null, el("input", { type: "checkbox", ...attributes }), label);

/** The numbers on offer, and in its place among them the one that is set, which may have come from a file. */
export const withCurrent = (offered, current) =>
  [...new Set([...offered, current ?? offered[0]])].sort((a, b) => a - b);

export function zoneChoice(current) {
  const zones = [...new Set([current, ...Intl.supportedValuesOf("timeZone")])].sort();
  return choice(
    "Its time zone",
    { name: "timezone" },
    zones.map((zone) => [zone, zone.replaceAll("_", " ")]),
    current,
  );
}
