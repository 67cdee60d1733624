// Times, lengths and names in words. Times are the site's, wherever the reader is.

export function length(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / 1440)} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function ago(time, now) {
  const seconds = (new Date(now) - new Date(time)) / 1000;
  return seconds < 60 ? "just now" : `${length(seconds)} ago`;
}

const format = (time, timeZone, parts) => new Date(time).toLocaleString("en-GB", { timeZone, ...parts });
const DAY = { weekday: "short", day: "numeric", month: "short" };

export const clock = (time, zone) => format(time, zone, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** Such as `14:05` today, and `Mon 6 Jan, 14:05` on another day. */
export function when(time, zone, now = Date.now()) {
  const [then, today] = [time, now].map((moment) => format(moment, zone, { dateStyle: "short" }));
  if (then === today) return clock(time, zone);
  const year = then.slice(-4) === today.slice(-4) ? undefined : "numeric";
  return `${format(time, zone, { ...DAY, year })}, ${clock(time, zone)}`;
}

/** A date such as `2025-01-06`, which has no zone. */
export const day = (date, parts = DAY) => format(`${date}T12:00Z`, "UTC", parts);

export const shifted = (date, days) => new Date(Date.parse(date) + days * 86400000).toISOString().slice(0, 10);

export const spaced = (name) => name.replaceAll("_", " ");

export const titled = (name) => spaced(name).replace(/^./u, (first) => first.toUpperCase());

export const count = (number, noun) => `${number.toLocaleString("en-GB")} ${noun}${number === 1 ? "" : "s"}`;

/** A name as an account's or a site's id: `Zoë’s flat` is `zoes-flat`. It may come out empty. */
export const identifier = (name) =>
  name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^a-z0-9_\s-]/g, "")
    .replace(/^[^a-z0-9]+|\s+$/g, "")
    .replace(/\s+/g, "-");

/** A name that an account could have stays as it is. */
export const accountName = (name) => (/^[\w.-]*$/.test(name) ? name.toLowerCase() : identifier(name));
