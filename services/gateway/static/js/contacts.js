// Who is told, in what order, and when they are on duty.

import { session } from "./api.js";
import { button, choice, field, form, tick, withCurrent } from "./controls.js";
import { card, el, fold, line, quiet } from "./dom.js";
import { dutyEditor, dutyText } from "./duty.js";
import { editSettings } from "./editing.js";
import { NTFY, newPhone, pageAddress, phoneSteps } from "./phone.js";
import { length } from "./words.js";

const NEXT_MINUTES = 10;
const WAITS = [0, 5, 10, 20, 30, 60];
const SEVERITIES = [
  ["low", "Everything, even a low battery"],
  ["medium", "Anything unusual, and faults"],
  ["high", "Only what is urgent"],
];
const WAYS = [
  ["ntfy", "A phone, with the ntfy app"],
  ["url", "Mail, Telegram, Pushover or the like"],
  ["webhook", "A webhook"],
];

const waitText = (minutes) => (minutes ? `If nobody has answered in ${length(minutes * 60)}` : "At once");

/** One with no name goes by its number, which it keeps when the order changes. */
const inOrder = ({ notify }) =>
  (notify?.contacts ?? [])
    .map((contact, at) => ({ name: `contact ${at + 1}`, ...contact }))
    .sort((a, b) => a.after_minutes - b.after_minutes);

/** A change to the settings, from a change to the list of contacts. */
const changing = (change) => (settings) => {
  const contacts = change(inOrder(settings));
  if (new Set(contacts.map(({ name }) => name)).size < contacts.length) throw new Error("That name is already in use.");
  return { notify: { contacts, page: settings.notify?.page ?? pageAddress() } };
};

export const withLastContact = (contact) =>
  changing((contacts) => [...contacts, { after_minutes: nextWait(contacts), ...contact }]);

const nextWait = (contacts) => (contacts.length ? Math.min(contacts.at(-1).after_minutes + NEXT_MINUTES, 1440) : 0);

export const ntfyServer = () =>
  fold(
    "server",
    el("summary", null, "I run my own ntfy server"),
    field("Its address", { name: "server", type: "url", value: NTFY, required: true }),
  );

function addressFields(isNew) {
  const more = el("div.stack");
  const plain = { required: true, autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  const details = {
    ntfy: () => [ntfyServer()],
    url: () => [field("Its Apprise address", { name: "url", placeholder: "tgram://BOT-TOKEN/CHAT-ID", ...plain })],
    webhook: () => [field("Its address", { name: "webhook", type: "url", ...plain })],
  };
  const onchange = ({ target }) => more.replaceChildren(...(details[target.value]?.() ?? []));
  if (isNew) more.append(ntfyServer());
  return [choice("How", { name: "way", onchange }, isNew ? WAYS : [["", "The same way as now"], ...WAYS]), more];
}

/** `keep` gets the contact as edited. */
function contactForm(contact, submitText, keep, showPhone) {
  const duty = dutyEditor(contact.on_duty ?? []);
  const severity = contact.severity ?? (contact.after_minutes ? "medium" : "low");
  const isFiltered = contact.categories?.length || contact.kinds?.length || !["info", "low"].includes(severity);
  const news = contact.news ?? !(contact.after_minutes || isFiltered);
  const waits = withCurrent(WAITS, contact.after_minutes).map((minutes) => [minutes, waitText(minutes)]);
  const severities = SEVERITIES.some(([value]) => value === severity)
    ? SEVERITIES
    : [...SEVERITIES, [severity, `From “${severity}” up`]];
  const fields = [
    field("Name", { name: "name", value: contact.name, required: true, maxlength: 60, autocomplete: "off" }),
    addressFields(!contact.name),
    choice("When", { name: "after" }, waits, contact.after_minutes),
    choice("About", { name: "severity" }, severities, severity),
    tick("Also a quiet summary each day", { name: "summary", checked: contact.summary }),
    tick("Also changes in health, and quiet messages", { name: "news", checked: news }),
    duty.node,
  ];
  return form("form", fields, submitText, async (values) => {
    const phone = values.way === "ntfy" && newPhone(values.server);
    const address = values.way && { url: phone.url ?? values.url?.trim() ?? null, webhook: values.webhook ?? null };
    const name = values.name.trim();
    await keep({
      ...contact,
      ...address,
      name,
      after_minutes: Number(values.after),
      severity: values.severity === severity ? contact.severity : values.severity,
      summary: Boolean(values.summary),
      news: Boolean(values.news) === news ? contact.news : !news,
      on_duty: duty.read(),
    });
    if (phone) await showPhone(name, phone.feed);
  });
}

/** They change places, and each place keeps its wait. */
const movedUp = (name) => (contacts) => {
  const at = contacts.findIndex((contact) => contact.name === name);
  if (at < 1) return contacts;
  const [above, moved] = contacts.slice(at - 1);
  const swapped = [
    { ...moved, after_minutes: above.after_minutes },
    { ...above, after_minutes: moved.after_minutes },
  ];
  return contacts.toSpliced(at - 1, 2, ...swapped);
};

function contactRow(contact, at, save, showPhone) {
  const { name, after_minutes: wait, on_duty: shifts } = contact;
  const words = { title: name, note: waitText(wait) + (shifts.length ? ` · On duty ${dutyText(shifts)}` : "") };
  if (session.role !== "admin") return line("div", words);
  const keep = (edited) => save(changing((all) => all.map((other) => (other.name === name ? edited : other))));
  const remove = () =>
    confirm(`Stop telling ${name}?`) && save(changing((all) => all.filter((other) => other.name !== name)));
  return fold(
    name,
    line("summary", words),
    contactForm(contact, "Save", keep, showPhone),
    el(
      "div.row",
      null,
      at > 0 && button("Tell them earlier", () => save(changing(movedUp(name)))),
      button("Remove", remove, { class: "danger" }),
    ),
  );
}

function extras({ notify }, save) {
  const fields = [
    field("A number to ring, such as the home’s", { name: "phone", type: "tel", value: notify?.phone }),
    field("The address of this page, as a phone would open it", {
      name: "page",
      type: "url",
      value: notify?.page ?? pageAddress(),
    }),
  ];
  const keep = ({ phone, page }) => save(() => ({ notify: { phone: phone.trim() || null, page: page || null } }));
  return card("In each notification", form("form", fields, "Save these", keep));
}

export function contactsSection(body, { path }) {
  const setUp = el("div.stack", { tabindex: -1 });
  body.append(setUp);

  async function showPhone(name, feed) {
    const done = el(
      "div",
      null,
      button("Done", () => setUp.replaceChildren()),
    );
    setUp.replaceChildren(card(`Set up the phone of ${name}`, await phoneSteps(feed, { scan: true }), done));
    setUp.focus();
  }

  editSettings(body, path, (settings, save) => {
    const contacts = inOrder(settings);
    const rows = contacts.map((contact, at) => contactRow(contact, at, save, showPhone));
    const list = card(
      "Who is told",
      rows.length ? el("div.list", null, rows) : el("p", null, "Nobody yet. Alerts show only on this page."),
    );
    if (session.role !== "admin") return [list, quiet("Only an admin can change this.")];
    const adding = contactForm(
      { after_minutes: nextWait(contacts) },
      "Add",
      (contact) => save(withLastContact(contact)),
      showPhone,
    );
    list.append(rows.length ? fold("new", el("summary", null, "Add somebody"), adding) : adding);
    return el("div.columns", null, list, extras(settings, save));
  });
}
