// When to ring: sensitivity, limits of the user's own, and check-ins.

import { call, get } from "./api.js";
import { choice, field, form, withCurrent } from "./controls.js";
import { card, el, quiet } from "./dom.js";
import { editSettings } from "./editing.js";
import { count, length, spaced } from "./words.js";

const SENSITIVITY = { 0.5: "Calm", 1: "Usual", 2: "Watchful", 4: "Very watchful" };
const LIMITS = {
  max_still_minutes: ["No movement by day, for", [30, 60, 90, 120, 180, 240, 360]],
  max_still_minutes_at_night: ["No movement at night, for", [240, 360, 480, 600, 720]],
  max_door_open_minutes: ["A door to outside left open, for", [2, 5, 10, 30, 60]],
  max_cooker_minutes: ["The cooker left on, for", [30, 60, 90, 120, 180]],
  max_water_minutes: ["Water left running, for", [10, 20, 30, 60]],
  max_out_minutes: ["Out of the home, for", [30, 60, 120, 240, 360, 480, 720]],
};
const TEMPERATURES = {
  min_celsius: ["A room colder than", [12, 14, 16, 18]],
  max_celsius: ["A room hotter than", [26, 28, 30, 32]],
};
const STAYS = [15, 30, 45, 60, 90, 120, 240];
const CHECK_INS = [1, 2, 3];

const numberOrNone = (text) => (text ? Number(text) : null);

function limit(label, name, offered, current, text = (minutes) => length(minutes * 60)) {
  const options = withCurrent(offered, current).map((value) => [value, text(value)]);
  return choice(label, { name }, [["", "No limit of mine"], ...options], current);
}

function sensitivity(current) {
  const text = (rate) =>
    `${SENSITIVITY[rate] ?? "As set"}: about ${rate < 1 ? `one in ${count(Math.round(1 / rate), "week")}` : `${rate} a week`}`;
  const rates = withCurrent(Object.keys(SENSITIVITY).map(Number), current);
  return card(
    "Sensitivity",
    quiet(
      "Hallwatch learns what is usual here. The sooner it rings in an emergency, the more often it rings for nothing.",
    ),
    choice(
      "False alerts that you will put up with",
      { name: "rate" },
      rates.map((rate) => [rate, text(rate)]),
      current,
    ),
  );
}

function curfew({ from, until } = {}) {
  const time = (label, name, value) => field(label, { name, type: "time", value });
  return card(
    "Curfew",
    quiet("Going out between these times always rings. Leave them empty for none."),
    el("div.fields", null, time("From", "from", from), time("Until", "until", until)),
  );
}

function checkIns(current, sensors) {
  const options = withCurrent(CHECK_INS, current).map((times) => [
    times,
    `At most ${{ 1: "once", 2: "twice" }[times] ?? `${times} times`} a day`,
  ]);
  const hasButton = sensors.some(({ kind }) => kind === "ok_button");
  return card(
    "Check-ins",
    quiet("When it is in doubt, Hallwatch can first ask “Are you all right?”, and ring you if there is no answer."),
    choice("Ask", { name: "check_in" }, [["", "Never"], ...options], current),
    !hasButton &&
      quiet("There is no “I’m all right” button yet. Add a button under Rooms and sensors, and say that it is one."),
  );
}

export function limitsSection(body, context) {
  editSettings(body, context.path, async (settings, save) => {
    const [sensors, { alerts_per_week: rate }] = await Promise.all([get(`${context.path}/sensors`), get(context.path)]);
    const rooms = [...new Set([...sensors.map(({ room }) => room), ...Object.keys(settings.rooms)])].filter(Boolean);
    const stay = (room) => settings.rooms[room]?.max_stay_minutes ?? null;
    const mine = card(
      "Limits of your own",
      quiet("These ring whatever has been learned. Hallwatch may still ring sooner."),
      Object.entries(LIMITS).map(([name, [label, offered]]) => limit(label, name, offered, settings.limits[name])),
      Object.entries(TEMPERATURES).map(([name, [label, offered]]) =>
        limit(label, name, offered, settings.limits[name], (degrees) => `${degrees} °C`),
      ),
      rooms.map((room, at) => limit(`One stay in the ${spaced(room)}, for`, `room${at}`, STAYS, stay(room))),
    );
    const others = [sensitivity(rate), curfew(settings.limits.curfew), checkIns(settings.check_in?.per_day, sensors)];

    return form("form", el("div.columns", null, el("div.stack", null, others), mine), "Save", async (values) => {
      const { from, until } = values;
      if (Boolean(from) !== Boolean(until)) throw new Error("A curfew needs both of its times.");
      if (Number(values.rate) !== rate)
        await call("PUT", `${context.path}/sensitivity`, { alerts_per_week: Number(values.rate) });
      const limits = Object.fromEntries(
        Object.keys({ ...LIMITS, ...TEMPERATURES }).map((name) => [name, numberOrNone(values[name])]),
      );
      const stays = rooms.map((room, at) => [room, { max_stay_minutes: numberOrNone(values[`room${at}`]) }]);
      await save(() => ({
        limits: { ...limits, curfew: from ? { from, until } : null },
        rooms: Object.fromEntries(stays.filter(([room, chosen]) => chosen.max_stay_minutes !== stay(room))),
        check_in: values.check_in ? { per_day: Number(values.check_in) } : null,
      }));
    });
  });
}
