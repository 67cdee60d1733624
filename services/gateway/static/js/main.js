// Signing in, and choosing the view from the address. Each view gets a signal that ends it.

import { adminView } from "./admin.js";
import { call, get, session } from "./api.js";
import { button, field, form } from "./controls.js";
import { card, el, quiet } from "./dom.js";
import { joinView } from "./invite.js";
import { responsesView } from "./responses.js";
import { siteView } from "./site.js";
import { startView } from "./start.js";
import { triageView } from "./triage.js";
import { accountName } from "./words.js";

const RETRY_MS = 3000;
const REFUSALS = {
  "#/sign-in/unknown": "That work account has no access to Hallwatch. Ask an admin for it.",
  "#/sign-in/failed": "Signing in with your work account failed. Try again, or tell an admin.",
};
const main = document.getElementById("main");
let leaving = new AbortController();

function clear() {
  leaving.abort();
  leaving = new AbortController();
  main.replaceChildren();
  document.title = "Hallwatch";
  document.getElementById("menu").replaceChildren(...menu());
}

function menu() {
  if (!session.name) return [];
  const signOut = button("Sign out", () => call("DELETE", "/session").then(askToSignIn));
  const manage = session.role === "admin" ? [el("a", { href: "#/manage" }, "Manage")] : [];
  return [el("a", { href: "#/sites" }, "Homes"), ...manage, signOut];
}

function route() {
  const [, view, ...rest] = location.hash.split("/");
  if (!session.name && view !== "join") return askToSignIn();
  const [site, tab] = /^[a-z0-9_-]+$/.test(rest[0] ?? "") ? rest : [];
  clear();
  if (view === "join") joinView(main, rest, (opened) => Object.assign(session, opened));
  else if (view === "sites" && site) siteView(main, leaving.signal, site, tab);
  else if (view === "responses") responsesView(main, leaving.signal);
  else if (view === "start" && session.role === "admin") startView(main, leaving.signal, site, tab);
  else if (view === "manage" && session.role === "admin") adminView(main, leaving.signal);
  else triageView(main, leaving.signal, { skipIfAlone: view !== "sites" });
}

function enter(opened) {
  Object.assign(session, opened);
  route();
}

function askToSignIn() {
  session.name = null;
  clear();
  const fields = [
    field("Name", { name: "name", autocomplete: "username", autocapitalize: "none", spellcheck: "false" }),
    field("Password or token", {
      name: "password",
      type: "password",
      autocomplete: "current-password",
      required: true,
    }),
  ];
  const signIn = form("form", fields, "Sign in", ({ name, password }) => {
    return call("POST", "/session", { name: accountName(name), password, path: new URL(".", location).pathname }).then(
      enter,
    );
  });
  const hint = quiet("First time? Leave the name empty, and paste the token from the file “token” in the data folder.");
  const title = el("h1", null, "Sign in");
  main.append(el("section.card.narrow", null, title, signIn, hint));
  get("/oidc").then(
    ({ start }) => {
      const refusal = REFUSALS[location.hash] && el("p.problem", { role: "alert" }, REFUSALS[location.hash]);
      title.after(el("div.stack", null, refusal, el("a.button.primary", { href: start }, "Use your work account")));
    },
    () => {}, // There is no identity provider.
  );
}

function start() {
  get("/session").then(enter, (error) => {
    if (error.status === 401) return route();
    main.replaceChildren(card("Can’t reach Hallwatch", quiet(error.message)));
    setTimeout(start, RETRY_MS);
  });
}

addEventListener("hashchange", () => {
  route();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("signed-out", () => session.name && askToSignIn());
start();
