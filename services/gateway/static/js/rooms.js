// Rooms, and adding, replacing and removing sensors.

import { get, session } from "./api.js";
import { button, choice, field, form, tick } from "./controls.js";
import { KINDS, WALK_SECONDS, hearing, isHeard, isOfUse, kindText, opens, search } from "./devices.js";
import { card, el, fold, line, quiet } from "./dom.js";
import { editSettings } from "./editing.js";
import { spaced, titled } from "./words.js";

const ROOM_KINDS = ["bedroom", "bathroom", "kitchen", "living", "hall", "office", "other"];

const maySearch = ({ sources }) => session.role === "admin" && sources.length > 0;

/** Lists the devices that the site does not hear yet. `take` gets the one that is chosen. */
function devicePicker(path, settings, verb, take) {
  const found = el("div.stack", { "aria-live": "polite" });
  async function look(seconds) {
    found.replaceChildren(quiet(seconds ? "Listening for a minute. Set the new sensor off now." : "Looking…"));
    const devices = await search(path, {}, seconds).finally(() => found.replaceChildren());
    const row = (device) =>
      line("li", {
        title: device.name,
        note: [kindText(device.sensor.kind), device.doubt].filter(Boolean).join(": "),
        after: button(verb, () => take(device), { "aria-label": `${verb} ${device.name}` }),
      });
    const rows = devices.filter((device) => isOfUse(device) && !isHeard(settings, device)).map(row);
    const longer = el(
      "div",
      null,
      button("Listen for a minute", () => look(WALK_SECONDS)),
    );
    found.append(
      rows.length ? el("ul.list", null, rows) : quiet("Nothing new was found. Pair it with your hub first."),
      longer,
    );
  }
  return [
    el(
      "div",
      null,
      button("Look for new sensors", () => look(0)),
    ),
    found,
  ];
}

function replacement({ name }, settings, path, save) {
  const rename = ({ heir }) => save(() => ({ sensors: { [heir.trim()]: { formerly: [name] } } }));
  const take = (device) =>
    save(({ sources }) => ({
      sources: hearing(sources, sources[0].broker, name, device),
      sensors: { [name]: { kind: device.sensor.kind } },
    }));
  return fold(
    "replace",
    el("summary", null, "Replace it with a new one"),
    quiet("Put the new one in the same place. It takes over all that was learned."),
    maySearch(settings)
      ? devicePicker(path, settings, "Use", take)
      : form("form.row", field("The new one’s name, exactly", { name: "heir", required: true }), "Replace", rename),
  );
}

function sensorRow(sensor, sensors, settings, path, save) {
  const { name, kind, room, outer_door: outer } = sensor;
  const fields = [
    field("Room", { name: "room", value: room, list: "rooms", maxlength: 120 }),
    choice("It is", { name: "kind" }, Object.entries({ [kind ?? ""]: kindText(kind), ...KINDS }), kind),
    opens(kind) && tick("This door leads outside", { name: "outer", checked: outer }),
  ];
  const others = sensors.filter((other) => other.outer_door && other !== sensor).map((other) => other.name);
  const keep = (values) =>
    save(() => ({
      sensors: {
        [name]: {
          room: values.room.trim() || null,
          ...(values.kind !== (kind ?? "") ? { kind: values.kind } : values.outer && { kind: "door" }),
        },
      },
      ...(opens(kind) && Boolean(values.outer) !== outer && { outer_doors: values.outer ? [...others, name] : others }),
    }));
  const remove = () => confirm(`Stop listening to ${name}?`) && save(() => ({ sensors: { [name]: null } }));
  return fold(
    name,
    line("summary", {
      title: name,
      note: [outer ? "Door to outside" : kindText(kind), room && spaced(room)].filter(Boolean).join(" · "),
    }),
    form("form", fields, "Save", keep),
    replacement(sensor, settings, path, save),
    sensors.length > 1 && el("div", null, button("Remove this sensor", remove, { class: "danger" })),
  );
}

function addition(settings, sensors, path, save) {
  const outer = sensors.filter((sensor) => sensor.outer_door).map(({ name }) => name);
  const take = (device) =>
    save(({ sources, sensors: known }) => {
      const taken = (name) =>
        Object.hasOwn(known, name) || Object.values(known).some(({ formerly }) => formerly.includes(name));
      let name = device.name;
      for (let number = 2; taken(name); number++) name = `${device.name} ${number}`;
      return {
        sensors: { [name]: device.sensor },
        sources: hearing(sources, sources[0].broker, name, device),
        ...(device.outer_door && { outer_doors: [...outer, name] }),
      };
    });
  const byName = form("form.row", field("Its name, exactly", { name: "name", required: true }), "Add", ({ name }) =>
    save(() => ({ sensors: { [name.trim()]: {} } })),
  );
  return card("Add a sensor", maySearch(settings) ? devicePicker(path, settings, "Add", take) : byName);
}

function roomKinds(rooms, save) {
  const kinds = [
    ["", "Let Hallwatch work it out"],
    ...ROOM_KINDS.map((kind) => [kind, kind === "living" ? "Living room" : titled(kind)]),
  ];
  const fields = rooms.map(([room, kind], at) => choice(titled(room), { name: at }, kinds, kind));
  const keep = (values) =>
    save(() => ({ rooms: Object.fromEntries(rooms.map(([room], at) => [room, { kind: values[at] || null }])) }));
  return card(
    "What each room is",
    quiet("A long stillness is usual in a bedroom, and not in a bathroom."),
    form("form", fields, "Save rooms", keep),
  );
}

export function roomsSection(body, { path }) {
  editSettings(body, path, async (settings, save) => {
    // What has been learned fills the blanks, but lags behind a change that was just saved.
    const learned = new Map((await get(`${path}/sensors`)).map((sensor) => [sensor.name, sensor]));
    const sensors = Object.entries(settings.sensors).map(([name, stated]) => ({
      ...learned.get(name),
      ...stated,
      name,
      outer_door: settings.outer_doors?.includes(name) ?? learned.get(name)?.outer_door ?? false,
    }));
    const rooms = [...new Set(sensors.map(({ room }) => room).filter(Boolean))];
    const rows = sensors.map((sensor) => sensorRow(sensor, sensors, settings, path, save));
    const kinds =
      rooms.length > 0 &&
      roomKinds(
        rooms.map((room) => [room, settings.rooms[room]?.kind]),
        save,
      );
    return [
      el(
        "div.columns",
        null,
        el("div.stack", null, card("Sensors", el("div.list", null, rows)), addition(settings, sensors, path, save)),
        kinds,
      ),
      el(
        "datalist",
        { id: "rooms" },
        rooms.map((value) => el("option", { value })),
      ),
    ];
  });
}
