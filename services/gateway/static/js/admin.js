// For an admin: adding sites, accounts, groups, and the audit log.

import { call, get, keepFresh } from "./api.js";
import { button, choice, field, form, toast } from "./controls.js";
import { card, el, fold, line, pill, quiet, show, table } from "./dom.js";
import { invitation } from "./invite.js";
import { accountName, count, identifier, titled, when } from "./words.js";

const AUDIT_PAGE = 25;
const ROLES = [
  ["carer", "Carer: sees and acts"],
  ["viewer", "Viewer: only sees"],
  ["device", "Device: posts readings"],
  ["admin", "Admin: everything"],
];
const EXAMPLE = "site: flat-7\nname: Flat 7\ntimezone: Europe/London\nsensors: [hall, kitchen, bedroom, front_door]";

const siteIds = (text) => text.split(/[\s,]+/).filter(Boolean);
const identityField = (value) =>
  field("Work email, for single sign-on (optional)", { name: "identity", value, autocapitalize: "none" });

function newSite() {
  const text = field(
    "Its floorplan",
    { name: "floorplan", rows: 5, required: true, spellcheck: "false", placeholder: EXAMPLE },
    "textarea",
  );
  const add = form("form", text, "Add site", async (values) => {
    location.hash = `#/sites/${(await call("POST", "/sites", values)).id}`;
  });
  return card(
    "Add a home",
    el("div", null, el("a.button.primary", { href: "#/start" }, "Find its sensors")),
    fold("file", el("summary", null, "Or paste a floorplan"), add),
  );
}

function newAccount(reveal) {
  const fields = [
    field("Name", {
      name: "name",
      required: true,
      autocomplete: "off",
      autocapitalize: "none",
    }),
    choice("Role", { name: "role" }, ROLES),
    field("Sites", { name: "sites", placeholder: "flat-7, flat-8", autocapitalize: "none" }),
    identityField(),
    field("Password (optional, 10 or more characters)", {
      name: "password",
      type: "password",
      minlength: 10,
      autocomplete: "new-password",
    }),
  ];
  const add = form("form", fields, "Add account", async (values, node) => {
    const { token } = await call("POST", "/accounts", {
      ...values,
      name: accountName(values.name),
      sites: siteIds(values.sites),
      password: values.password || null,
    });
    node.reset();
    reveal(accountName(values.name), token);
  });
  return card("Add an account", add);
}

const knownPage = async ([site]) => ({ page: site && (await get(`/sites/${site}/settings`)).notify?.page });

function accountRow({ name, role, sites, identity }, reveal, invited, refresh) {
  const path = `/accounts/${name}`;
  const save = (change) =>
    call("PATCH", path, change)
      .then(() => toast("Saved."))
      .then(refresh);
  const password = field("New password", {
    name: "password",
    type: "password",
    minlength: 10,
    required: true,
    autocomplete: "new-password",
  });
  return fold(
    name,
    line("summary", {
      title: name,
      note: role === "admin" ? "Every site" : sites.join(", ") || "No sites of its own",
      after: pill("past", titled(role)),
    }),
    role !== "admin" &&
      form("form.row", field("Sites", { name: "sites", value: sites.join(", ") }), "Save", (values) =>
        save({ sites: siteIds(values.sites) }),
      ),
    role !== "device" && form("form.row", password, "Set", save),
    role !== "device" && form("form.row", identityField(identity), "Tie", save),
    el(
      "div.row",
      null,
      role !== "device" &&
        button("Invite again", async () =>
          invited.replaceChildren(el("div.stack", null, await invitation(name, await knownPage(sites)))),
        ),
      button("New token", async () => reveal(name, (await call("POST", `${path}/token`)).token)),
      button(
        "Remove account",
        () =>
          confirm(`Remove ${name}? To stop ringing their phone too, see “Who is told”.`) &&
          call("DELETE", path).then(refresh),
        {
          class: "danger",
        },
      ),
    ),
  );
}

function groupForm({ name, sites = [], accounts = [] }, refresh) {
  const list = (label, key, values) => field(label, { name: key, value: values.join(", "), autocapitalize: "none" });
  const fields = [
    !name && field("Group", { name: "group", required: true, placeholder: "elm-court", autocapitalize: "none" }),
    list("Its homes", "sites", sites),
    list("Its staff", "accounts", accounts),
  ];
  return form("form", fields, name ? "Save group" : "Add group", async (values, node) => {
    const change = { sites: siteIds(values.sites), accounts: siteIds(values.accounts) };
    const id = name ?? identifier(values.group);
    if (!name && (await get("/groups")).some((group) => group.name === id)) throw new Error("That group exists.");
    await call("PATCH", `/groups/${id}`, change);
    if (!name) node.reset();
    toast("Saved.");
    refresh();
  });
}

function groupRow(group, refresh) {
  const { name, sites, accounts, contacts } = group;
  const note = [count(sites.length, "home"), count(accounts.length, "account"), count(contacts.length, "contact")];
  const remove = () =>
    confirm(`Remove ${name}? Its contacts will no longer be told.`) && call("DELETE", `/groups/${name}`).then(refresh);
  return fold(
    `group/${name}`,
    line("summary", { title: name, note: note.join(", ") }),
    contacts.length > 0 && quiet(`Told of every home’s alerts: ${contacts.join(", ")}.`),
    groupForm(group, refresh),
    el("div", null, button("Remove group", remove, { class: "danger" })),
  );
}

export function adminView(main, signal) {
  const [list, secret, log] = [el("div.list"), el("div.stack"), el("div.stack")];
  const groupList = el("div.list");
  let before = null;

  function reveal(name, token) {
    show(secret, quiet(`The token of ${name}. Copy it now: it is not shown again.`), el("code.secret", null, token));
    secret.scrollIntoView({ block: "center" });
    refresh();
  }

  function turnTo(cursor) {
    before = cursor;
    refresh();
  }

  async function load() {
    const [accounts, groups, { items, next }] = await Promise.all([
      get("/accounts"),
      get("/groups"),
      get("/audit", { before, limit: AUDIT_PAGE }),
    ]);
    show(
      list,
      accounts.length
        ? accounts.map((account) => accountRow(account, reveal, secret, refresh))
        : quiet("None yet: only the owner’s token signs in."),
    );
    show(
      groupList,
      groups.map((group) => groupRow(group, refresh)),
    );
    const turn = (text, cursor) => button(text, () => turnTo(cursor), { "data-from": cursor });
    const rows = items.map((entry) => [
      when(entry.time),
      entry.account,
      titled(entry.action),
      entry.site,
      entry.detail,
    ]);
    show(
      log,
      table(["When", "Who", "What", "Site", "Detail"], rows),
      el("div.row", null, before && turn("Newest", null), next && turn("Older", next)),
    );
  }

  const newGroup = fold(
    "new-group",
    el("summary", null, "Add a group, such as a building"),
    groupForm({}, () => refresh()),
  );
  const columns = [
    el("div.stack", null, newSite(), card("Accounts", secret, list), card("Groups", groupList, newGroup)),
    newAccount(reveal),
  ];
  main.append(el("h1", null, "Manage"), el("div.columns", null, columns), card("Who did what", log));
  const refresh = keepFresh(signal, 30, load, (error) => toast(error.message));
}
