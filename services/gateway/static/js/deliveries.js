// Who has been told of an alert, and the test alert that tries them all.

import { call, get, keepFresh } from "./api.js";
import { button } from "./controls.js";
import { card, el, line, pill, quiet, show } from "./dom.js";
import { titled, when } from "./words.js";

const LOOK_SECONDS = 1;

export const isWaiting = ({ state, problem, due }, clock) =>
  state === "pending" && !problem && new Date(due) > new Date(clock);

function outcome(delivery, { timezone, clock }) {
  const { state, problem, due } = delivery;
  if (state === "sent") return ["well", "Sent"];
  if (state === "answered") return ["well", "Answered"];
  if (state === "dropped") return ["past", "Not told", titled(problem)];
  if (problem) return ["alarm", state === "failed" ? "Failed" : "Trying again", titled(problem)];
  if (!isWaiting(delivery, clock)) return ["paused", "Sending"];
  return ["paused", "Waiting", `At ${when(due, timezone, clock)}, unless somebody answers`];
}

export function deliveryList(deliveries, site) {
  const row = (delivery) => {
    const [level, word, note] = outcome(delivery, site);
    return line("li", { title: delivery.contact, note, after: pill(level, word) });
  };
  return el("ul.list", null, deliveries.map(row));
}

export function drillCard({ path, signal }) {
  const result = el("div.stack", { "aria-live": "polite" });
  const latest = async () => (await get(`${path}/alerts`, { kind: "drill", limit: 1 })).items[0];
  let following;

  async function report(before) {
    const [site, alert] = await Promise.all([get(path), latest()]);
    if (!site.notifies) return show(result, el("p.problem", null, "Nobody is told yet, so no phone will ring."));
    if (!alert || alert.id === before?.id) return show(result, quiet("Waiting for the test alert… ", site.problems[0]));
    const deliveries = await get(`${path}/alerts/${alert.id}/deliveries`);
    if (deliveries.some((delivery) => isWaiting(delivery, site.clock)))
      await call("POST", `${path}/alerts/${alert.id}/escalate`);
    const hint = quiet(
      "Sent, but the phone is silent? Check the topic in its app, and let the app run in the background.",
    );
    show(result, deliveryList(deliveries, site), deliveries.some(({ state }) => state === "sent") && hint);
    if (alert.status === "resolved") following.abort();
  }

  async function send() {
    const before = await latest();
    await call("POST", `${path}/drill`);
    following?.abort();
    following = new AbortController();
    keepFresh(
      AbortSignal.any([signal, following.signal]),
      LOOK_SECONDS,
      () => report(before),
      (error) => show(result, el("p.problem", null, error.message)),
    );
  }

  return card(
    "Test",
    quiet("It is marked as a test, and goes at once to everyone who is told, on duty or not."),
    el("div", null, button("Send a test alert", send)),
    result,
  );
}
