// Finding sensors on the home's broker, and writing where each is heard.

import { call } from "./api.js";
import { titled } from "./words.js";

export const WALK_SECONDS = 60;
export const KINDS = {
  motion: "Motion sensor",
  presence: "Presence sensor",
  bed: "Bed mat",
  chair: "Chair mat",
  door: "Door",
  contact: "Cupboard or window",
  appliance: "Kettle or other appliance",
  cooker: "Cooker",
  sos: "SOS button",
  ok_button: "“I’m all right” button",
  other: "Something to ignore",
};

export const kindText = (kind) => (kind ? (KINDS[kind] ?? titled(kind)) : "Sensor");

export const opens = (kind) => kind === "door" || kind === "contact";

/** One that is left out, and of which not even the kind is known, would pass for movement. */
export const isOfUse = ({ doubt, sensor }) => !doubt || Boolean(sensor.kind);

/** With no `seconds`, only what the broker remembers. */
export const search = (path, given, seconds = 0) =>
  call("POST", `${path}/discovery`, { ...given, seconds }, { seconds: seconds + 30 });

const isSameSystem = (source, device) =>
  source.preset === device.source.preset && (source.base ?? null) === device.source.base;

/** Whether the site listens to this device already, under any name. */
export const isHeard = ({ sources, sensors }, device) =>
  sources.some(
    (source) =>
      isSameSystem(source, device) &&
      Object.keys(sensors).some((name) => {
        const { name: there = name, path } = source.sensors[name] ?? {};
        const [kind, found] = [sensors[name].kind, device.sensor.kind];
        return there === device.feed.name && path === device.feed.path && (kind === found || found !== "temperature");
      }),
  );

/** The sources, with the sensor `name` heard from `device` and from nothing else. */
export function hearing(sources, broker, name, device) {
  const without = ({ [name]: _, ...others }) => others;
  const changed = sources.map((source) => ({ ...source, sensors: without(source.sensors) }));
  let source = changed.find((other) => other.broker === broker && isSameSystem(other, device));
  if (!source) changed.push((source = { broker, ...device.source, sensors: {} }));
  source.sensors = { ...source.sensors, [name]: device.feed };
  return changed;
}
