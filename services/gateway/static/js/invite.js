// Inviting a relative, and what they see when they open the invitation.

import { call, get } from "./api.js";
import { ntfyServer, withLastContact } from "./contacts.js";
import { choice, field, form, tick } from "./controls.js";
import { card, el, quiet } from "./dom.js";
import { newPhone, pageAddress, phoneSteps, qrCode, secret } from "./phone.js";
import { accountName } from "./words.js";

const ROLES = [
  ["carer", "Answer alerts and set limits"],
  ["viewer", "Only look"],
];

const unreachable = () =>
  el(
    "p.problem",
    null,
    "This page’s address opens only here. First give one that their phone can open, under “Who is told”.",
  );

/** Everything is after the #, which a browser sends to no server and no proxy. */
export async function invitation(name, { page, feed } = {}) {
  const { code } = await call("POST", `/accounts/${name}/invitation`);
  const address = page ?? pageAddress();
  const base = address ? address.replace(/\/*(#.*)?$/, "/") : new URL(".", location).href;
  const link = new URL(`${base}#/join/${code}/${name}${feed ? `/${encodeURIComponent(feed)}` : ""}`).href;
  return [
    el("p", null, "Let them scan this with their phone, or send them the link. It works once, within a week."),
    await qrCode(link, "QR code of the invitation"),
    secret(link),
    !address && unreachable(),
  ];
}

export async function inviteSection(body, { site, path }) {
  const homes = (await get("/sites", { limit: 500 })).items.filter(({ live, id }) => live && id !== site.id);
  const reachable = pageAddress() ?? (await get(`${path}/settings`)).notify?.page;
  const home = ({ id, name }) => tick(name, { name: "site", value: id, checked: id === site.id });
  const fields = [
    field("Their name", { name: "name", required: true, maxlength: 48, autocomplete: "off" }),
    choice("They may", { name: "role" }, ROLES),
    el("fieldset", null, el("legend", null, "Homes that they see"), [site, ...homes].map(home)),
    tick(`Also ring their phone about ${site.name}`, { name: "ring", checked: true }),
    ntfyServer(),
  ];
  const invite = form("form", fields, "Invite", async (values, node) => {
    const [name, sites] = [values.name.trim(), new FormData(node).getAll("site")];
    const account = accountName(name) || `relative-${Date.now() % 1000}`;
    if (!sites.length) throw new Error("Tick at least one home.");
    const settings = await get(`${path}/settings`);
    const phone = values.ring && newPhone(values.server);
    const patch = phone && withLastContact({ name, url: phone.url })(settings);
    await call("POST", "/accounts", { name: account, role: values.role, sites });
    if (patch) await call("PATCH", `${path}/settings`, patch);
    const shown = await invitation(account, { page: settings.notify?.page, feed: phone?.feed });
    screen.replaceChildren(card(`Invitation for ${name}`, shown));
    screen.focus();
  });
  const screen = el("div.guide", { tabindex: -1 }, card("Invite a relative", !reachable && unreachable(), invite));
  body.append(screen);
}

/** `enter` gets the session once they are ready to go on. */
export function joinView(main, [code, name, feed], enter) {
  const fields = [
    field("You sign in as", { value: name, readonly: true, autocomplete: "username" }),
    field("Choose a password, of 10 characters or more", {
      name: "password",
      type: "password",
      minlength: 10,
      required: true,
      autocomplete: "new-password",
    }),
  ];
  const join = form("form", fields, "Join", async ({ password }) => {
    enter(await call("POST", "/session", { invitation: code, password, path: new URL(".", location).pathname }));
    const steps = feed && (await phoneSteps(decodeURIComponent(feed), { scan: false }));
    history.replaceState(null, "", "#/joined");
    const install = quiet("To keep Hallwatch on your phone, choose “Add to Home Screen” in the browser’s menu.");
    main.replaceChildren(
      el(
        "section.card.narrow",
        null,
        el("h1", null, steps ? "Let your phone ring" : "You are in"),
        steps,
        install,
        el("a.button.primary", { href: "#/" }, "See the home"),
      ),
    );
  });
  main.append(el("section.card.narrow", null, el("h1", null, "Welcome to Hallwatch"), join));
}
