// Line icons on a 24 by 24 grid. Each level has a shape of its own, so that colour is never the only sign.

import { el, svg } from "./dom.js";

const PATHS = {
  well: "M5 12.5l4.5 4.5L19 7.5",
  alarm: "M12 5v9M12 19v.1",
  attention: "M12 4l9 16H3zM12 11v3M12 17v.1",
  blind: "M3 12c5-8 13-8 18 0c-5 8-13 8-18 0zM5 20L19 4",
  paused: "M9 6v12M15 6v12",
  today: "M4 11l8-7l8 7v9H4zM12 14v.1",
  up: "M3 18h18M7 18a5 5 0 0 1 10 0M12 6v3M4.5 10.5l2 2M19.5 10.5l-2 2",
  night: "M19 14.5A8 8 0 1 1 9.5 5a6.5 6.5 0 0 0 9.5 9.5z",
  kitchen: "M5 9h11v6a4 4 0 0 1-4 4H9a4 4 0 0 1-4-4zM16 11h1.5a2 2 0 0 1 0 4H16M9 4v2M12 4v2",
  visits: "M12 11a3.5 3.5 0 1 0 0-7a3.5 3.5 0 0 0 0 7M5 20a7 6 0 0 1 14 0",
  out: "M12 4H5v16h7M10 12h10M17 8.5l3.5 3.5l-3.5 3.5",
  bed: "M3 6v13M3 15h18v4M21 15v-2a3 3 0 0 0-3-3h-7v5M7 12v.1",
  alerts: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10.5 20h3",
  days: "M4 6h16v14H4zM4 11h16M8 4v4M16 4v4",
  sensors: "M12 12v.1M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5.5 5.5a9 9 0 0 0 0 13M18.5 5.5a9 9 0 0 1 0 13",
  settings: "M4 7h16M4 17h16M9 4v6M15 14v6",
};

export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}

export const badge = (level) => el("span.badge", null, icon(level));
