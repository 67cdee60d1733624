// The first-run guide: find the sensors, check them, say who is told, and ring their phones.

import { call, get } from "./api.js";
import { contactsSection } from "./contacts.js";
import { button, field, form, tick, zoneChoice } from "./controls.js";
import { drillCard } from "./deliveries.js";
import { WALK_SECONDS, hearing, isOfUse, kindText, opens, search } from "./devices.js";
import { card, el, fold, line, quiet } from "./dom.js";
import { identifier, titled } from "./words.js";

const STEPS = ["Find the sensors", "Check the sensors", "Say who is told", "Ring the phones"];

function step(main, number, ...parts) {
  const heading = el(
    "div",
    null,
    quiet(`Step ${number} of ${STEPS.length}`),
    el("h1", { tabindex: -1 }, STEPS[number - 1]),
  );
  main.replaceChildren(el("div.stack.guide", null, heading, parts));
  main.querySelector("h1").focus();
}

function brokerUrl({ host, user, password }) {
  const [, scheme = "mqtt", place] = host.trim().match(/^(?:(mqtts?):\/\/)?(.*)$/i);
  const login = user.trim() && `${encodeURIComponent(user.trim())}${password && `:${encodeURIComponent(password)}`}@`;
  return `${scheme}://${login}${place}`;
}

async function findSensors(main) {
  const { broker: offered } = await call("GET", "/discovery");
  const plain = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  const fields = [
    field("Its address", { name: "host", required: true, placeholder: "192.168.1.10", value: offered ?? "", ...plain }),
    field("User name", { name: "user", ...plain }),
    field("Password", { name: "password", type: "password", autocomplete: "new-password" }),
  ];
  const find = form("form", fields, "Find my sensors", async (values) => {
    const broker = brokerUrl(values);
    checkSensors(main, broker, await search("", { broker }));
  });
  step(
    main,
    1,
    card(
      null,
      el(
        "p",
        null,
        "Hallwatch listens to the sensors that you already have, through the MQTT broker that Zigbee2MQTT, Home Assistant or ESPHome uses.",
      ),
      quiet(
        offered
          ? "Your broker has been found, and needs no login."
          : "With Home Assistant’s Mosquitto add-on, give Home Assistant’s address and the login of one of its users.",
      ),
      find,
    ),
  );
}

function deviceRow({ name, sensor, outer_door: outer, doubt }, at) {
  return el(
    "li.stack.tight",
    null,
    tick(el("span", null, el("strong", null, name), " ", el("span.quiet", null, kindText(sensor.kind))), {
      name: `use${at}`,
      checked: !doubt,
    }),
    doubt && quiet(`${titled(doubt)}.`),
    opens(sensor.kind) &&
      tick("It is a door to outside", {
        name: `outer${at}`,
        checked: outer,
        "aria-label": `${name} is a door to outside`,
      }),
    field("Room", {
      name: `room${at}`,
      value: sensor.room,
      placeholder: "Learned, if left empty",
      "aria-label": `Room of ${name}`,
    }),
  );
}

async function freeId(name) {
  const stem =
    identifier(name)
      .slice(0, 40)
      .replace(/-replay$/, "") || "home";
  const taken = (await get("/sites", { search: stem, limit: 500 })).items.map(({ id }) => id);
  return [stem, ...taken.map((_, at) => `${stem}-${at + 2}`)].find((id) => !taken.includes(id));
}

async function addSite(broker, devices, values) {
  const used = [...devices.entries()].filter(([at]) => values[`use${at}`]);
  if (!used.length) throw new Error("Tick at least one sensor.");
  const sensor = (at, device) => ({
    ...device.sensor,
    room: values[`room${at}`].trim() || null,
    ...(values[`outer${at}`] && { kind: "door" }),
  });
  const outer = used.filter(([at]) => values[`outer${at}`]).map(([, { name }]) => name);
  const floorplan = {
    site: await freeId(values.name),
    name: values.name.trim(),
    timezone: values.timezone,
    pets: Boolean(values.pets),
    sensors: Object.fromEntries(used.map(([at, device]) => [device.name, sensor(at, device)])),
    outer_doors: outer.length ? outer : null,
    sources: used.reduce((sources, [, device]) => hearing(sources, broker, device.name, device), []),
  };
  return call("POST", "/sites", { floorplan: JSON.stringify(floorplan, (_, value) => value ?? undefined) });
}

function checkSensors(main, broker, found) {
  const devices = found.filter(isOfUse);
  const others = found
    .filter((device) => !isOfUse(device))
    .map(({ name, doubt }) => line("li", { title: name, note: titled(doubt) }));
  const list = el("ul.list", null, devices.map(deviceRow));
  const news = el("p", { role: "status" }, !devices.length && "The broker answered, but it remembers no sensors.");
  async function walk() {
    news.textContent = "Listening for a minute. Walk past each sensor, and open each door.";
    const heard = await search("", { broker }, WALK_SECONDS).finally(() => news.replaceChildren());
    const fresh = heard.filter(isOfUse).filter(({ name }) => !devices.some((known) => known.name === name));
    list.append(...fresh.map((device) => deviceRow(device, devices.push(device) - 1)));
    news.textContent = `Found ${fresh.length || "no"} more.`;
  }
  const sensors = card(
    "Its sensors",
    quiet(
      "Tick each door to outside, or an outing will look like somebody lying still. Leave out any sensor that sees the street or garden.",
    ),
    list,
    others.length > 0 && fold("others", el("summary", null, "Devices that are left out"), el("ul.list", null, others)),
    news,
    el("div", null, button("One is missing: listen while I walk round", walk)),
  );
  const home = card(
    "The home",
    field("What to call it", { name: "name", required: true, placeholder: "Mum’s flat", maxlength: 120 }),
    zoneChoice(Intl.DateTimeFormat().resolvedOptions().timeZone),
    quiet("Where the home is, which may not be where you are. Nights are judged differently from days."),
    tick("An animal sets off the motion sensors", { name: "pets" }),
  );
  const start = form("form", [home, sensors], "Start watching", async (values) => {
    location.hash = `#/start/${(await addSite(broker, devices, values)).id}`;
  });
  step(main, 2, start);
}

/** The site exists from the third step on, so those steps have addresses and survive a reload. */
export function startView(main, signal, site, stage) {
  if (!site) return findSensors(main);
  const context = { path: `/sites/${site}`, signal };
  const go = (selector, text, href) => el(selector, { href }, text);
  if (stage === "test") {
    const then = el(
      "p",
      null,
      "Hallwatch starts on built-in limits, and learns the home’s habits over the next three weeks.",
    );
    const ways = [go("a.button", "Back", `#/start/${site}`), go("a.button.primary", "Finish", `#/sites/${site}`)];
    return step(main, 4, drillCard(context), then, el("div.row", null, ways));
  }
  const people = el("div.stack");
  contactsSection(people, context);
  const advice = el("p", null, "Add yourself first. A second person is rung if you don’t answer.");
  step(main, 3, advice, people, go("a.button.primary", "Next", `#/start/${site}/test`));
}
