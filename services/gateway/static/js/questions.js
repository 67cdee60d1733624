// The latest check-ins: when the home asked whether all was well, and what came of it.

import { get } from "./api.js";
import { card, el, line, pill, show } from "./dom.js";
import { titled, when } from "./words.js";

const SHOWN = 5;
const STEPS_EACH = 3;
const OUTCOMES = {
  asked: ["paused", "Asking"],
  answered: ["well", "Answered"],
  unanswered: ["alarm", "No answer"],
  withdrawn: ["past", "Withdrawn"],
};

function row({ time, status, level, room, test }, site) {
  const note = [test && "A test", level > 1 && "Asked twice", room && `Last seen: ${titled(room)}`];
  const title = when(time, site.timezone, site.clock);
  return line("li", { title, note: note.filter(Boolean).join(" · "), after: pill(...OUTCOMES[status]) });
}

/** A `node`, which is hidden until the home has asked something, and the `update` that fills it. */
export function questionsCard(context) {
  const list = el("ul.list");
  const node = card("Check-ins", list);
  node.hidden = true;

  async function update() {
    const steps = await get(`${context.path}/questions`, { limit: SHOWN * STEPS_EACH });
    const latest = steps.filter((step, at) => step.id !== steps[at - 1]?.id).slice(0, SHOWN);
    node.hidden = !latest.length;
    show(
      list,
      latest.map((step) => row(step, context.site)),
    );
  }

  return { node, update };
}
