// The configuration that makes a home's Mosquitto dial us.

import { call } from "./api.js";
import { field, form, tick } from "./controls.js";
import { card, el, quiet, show } from "./dom.js";

export function linkSection(body, { path }) {
  const result = el("div.stack");
  const plain = { autocapitalize: "none", spellcheck: "false" };
  const fields = [
    field("The broker’s address, as the home reaches it", {
      name: "address",
      required: true,
      value: `${location.hostname}:1884`,
      ...plain,
    }),
    field("Where the home keeps your certificate authority, if it is private", { name: "ca_file", ...plain }),
    tick("Make a new password, and lock the old one out", { name: "renew" }),
  ];
  const ask = form("form", fields, "Show its configuration", async ({ address, ca_file, renew }) => {
    const wanted = { address: address.trim(), ca_file: ca_file.trim() || null, renew: Boolean(renew) };
    const { configuration } = await call("POST", `${path}/link`, wanted);
    const text = field("hallwatch.conf", { readonly: true, rows: 24, wrap: "off", ...plain }, "textarea");
    text.lastChild.append(configuration);
    show(result, text);
  });
  const about = quiet("The home’s Mosquitto dials out over TLS, with a login that reaches this home alone.");
  body.append(card("Link from the home", about, ask, result));
}
