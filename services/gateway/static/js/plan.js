// The floorplan, live: sensors light up, and the route grows as each agent hands it to the next.

import { el, svg } from "./dom.js";
import { CROWD, layOut, roomOf } from "./layout.js";
import { spaced, titled } from "./words.js";

/** Some sensors never report that they have gone off. Only a mat or a radar is lit for as long as it says so. */
const LIT_MS = 120000;
const KEPT = 60;
const LETTER_PX = 6.5;
/** Before anything is learned every sensor neighbours every other, and those lines would say nothing. */
const MAX_LINKS_PER_SENSOR = 2;

/** Cut in the middle, since names often differ only at the end. */
function clip(text, pixels) {
  const fits = Math.max(4, Math.floor(pixels / LETTER_PX));
  return text.length <= fits ? text : `${text.slice(0, fits - 3).trim()}…${text.slice(-2)}`;
}

/** Without its room's name, which is written above it. */
function shortName(sensor) {
  const [name, room] = [sensor.name, roomOf(sensor)].map((text) => text.replace(/[_/-]+/g, " "));
  const repeats = `${name} `.toLowerCase().startsWith(`${room} `.toLowerCase());
  return repeats ? name.slice(room.length).trim() : name;
}

/** A name keeps inside its room. It goes under its sensor, or over it where it would run into one already placed. */
function placeNames(sensors, { points, rooms }) {
  const placed = [];
  const clashes = (a) => placed.some((b) => Math.abs(a.y - b.y) < 13 && Math.abs(a.x - b.x) < a.half + b.half + 3);
  const within = ([low, high], value) => low <= value && value <= high;
  for (const sensor of [...sensors].sort((a, b) => points.get(b.name).x - points.get(a.name).x)) {
    const { x, y } = points.get(sensor.name);
    const [left, right] = rooms.find((room) => within(room.x, x) && within(room.y, y)).x;
    const text = clip(shortName(sensor), Math.min(115, right - left - 10));
    const half = (text.length * LETTER_PX) / 2;
    const middle = Math.max(left + half + 4, Math.min(right - half - 4, x));
    const label = { name: sensor.name, text, half, x: middle, aside: middle - x };
    const [under, over] = [22, -13].map((offset) => ({ ...label, offset, y: y + offset }));
    placed.push(clashes(under) ? over : under);
  }
  return new Map(placed.map((label) => [label.name, label]));
}

function drawRoom({ name, x, y }, named) {
  const [width, height] = [x[1] - x[0], y[1] - y[0]].map((size) => Math.max(0, size - 4));
  return [
    svg(
      "rect",
      { class: "room", "data-room": name, x: x[0] + 2, y: y[0] + 2, width, height, rx: 9 },
      svg("title", null, name),
    ),
    named &&
      width > Math.min(60, name.length * LETTER_PX + 10) &&
      svg("text", { class: "room-name", x: x[0] + 9, y: y[0] + 17 }, clip(titled(name), width - 10)),
  ];
}

const shows = (sensor, ...evidence) => evidence.some((it) => sensor.evidence.includes(it));

/** A button may be carried about, and a device in no known room would make a room of its own name. */
const hasPlace = (sensor, all) =>
  !all.some((other) => other.agent) ||
  all.some((other) => other.agent && roomOf(other) === roomOf(sensor)) ||
  (!shows(sensor, "button") && (sensor.room_kind ?? "other") !== "other");

function drawSensor(sensor, { x, y }, label) {
  const square = shows(sensor, "use", "passage", "alarm");
  const turn = shows(sensor, "alarm") && "rotate(45) scale(0.85)";
  return svg(
    "g",
    { class: "sensor", "data-sensor": sensor.name, transform: `translate(${x} ${y})` },
    svg("title", null, sensor.name),
    svg("circle", { class: "halo", r: 17 }),
    svg("rect", { class: "dot", x: -7, y: -7, width: 14, height: 14, rx: square ? 3 : 7, transform: turn }),
    svg("text", { x: label.aside, y: label.offset }, label.text),
  );
}

const between = (a, b) => ({ x1: a.x, y1: a.y, x2: b.x, y2: b.y });

function drawHop(from, to, latest) {
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const transform = `translate(${(from.x + to.x) / 2} ${(from.y + to.y) / 2}) rotate(${degrees})`;
  return [
    svg("line", { class: latest ? "hop latest" : "hop", pathLength: 1, ...between(from, to) }),
    svg("path", { class: "arrow", d: "M-5 -6L7 0L-5 6z", transform }),
  ];
}

/** The hand-overs of the route under way, oldest first. */
function currentRoute(movements) {
  const hops = movements.filter((movement) => movement.came_from);
  return hops.slice(
    Math.max(
      0,
      hops.findLastIndex((hop) => hop.new_route),
    ),
  );
}

export function livePlan(signal) {
  const [canvas, caption] = [el("div"), el("figcaption.quiet")];
  const figure = el("figure.plan.stack", null, canvas, caption);
  let site, alarmed, sensors, points, routeLayer, drawnFor, routeDrawn, painting;
  let movements = [];

  function draw() {
    const width = canvas.clientWidth;
    const shape = JSON.stringify([width, sensors.map((it) => [it.name, it.kind, it.room, it.position, it.neighbours])]);
    if (!width || shape === drawnFor) return;
    const layout = layOut(sensors, width);
    const area = ({ x, y }) => (x[1] - x[0]) * (y[1] - y[0]);
    const isMain = (room) => layout.rooms.every((other) => other.name !== room.name || area(other) <= area(room));
    [drawnFor, routeDrawn, points, routeLayer] = [shape, null, layout.points, svg("g")];
    const links = sensors.flatMap(({ name, neighbours }) =>
      neighbours
        .filter((other) => name < other && points.has(other))
        .map((other) => svg("line", { class: "link", ...between(points.get(name), points.get(other)) })),
    );
    const frame = {
      viewBox: `0 0 ${width} ${layout.height}`,
      class: sensors.length > CROWD && "crowded",
      role: "img",
      "aria-label": "The floorplan",
    };
    const rooms = layout.rooms.map((room) => drawRoom(room, isMain(room)));
    const labels = placeNames(sensors, layout);
    const marks = sensors.map((it) => drawSensor(it, points.get(it.name), labels.get(it.name)));
    const telling = links.length <= MAX_LINKS_PER_SENSOR * sensors.length;
    canvas.replaceChildren(svg("svg", frame, rooms, telling && links, routeLayer, marks));
  }

  function paint() {
    painting = false;
    if (!sensors) return;
    draw();
    if (!points) return;
    const byName = new Map(sensors.map((sensor) => [sensor.name, sensor]));
    const latest = new Map(movements.map((movement) => [movement.sensor, movement]));
    const moved = movements.findLast((movement) => movement.state === "ON" && byName.get(movement.sensor)?.agent);
    const here = byName.get(moved?.sensor ?? site.situation?.sensor);
    for (const node of canvas.querySelectorAll(".sensor")) {
      const [sensor, last] = [byName.get(node.dataset.sensor), latest.get(node.dataset.sensor)];
      const fresh = last && (shows(sensor, "presence") || new Date(site.clock) - new Date(last.time) < LIT_MS);
      const on = sensor.level && shows(sensor, "running") ? sensor.level !== "OFF" : fresh && last.state === "ON";
      node.classList.toggle("lit", Boolean(on) && !shows(sensor, "alarm"));
      node.classList.toggle("alarmed", shows(sensor, "alarm", "running", "temperature") && alarmed.has(sensor.name));
      node.classList.toggle("here", sensor === here);
      node.classList.toggle("faulty", Boolean(sensor.fault));
    }
    for (const node of canvas.querySelectorAll(".room"))
      node.classList.toggle("here", Boolean(here) && node.dataset.room === roomOf(here));
    paintRoute(currentRoute(movements).filter((hop) => points.has(hop.sensor) && points.has(hop.came_from)));
  }

  function paintRoute(route) {
    if (routeDrawn === route.at(-1)?.seq) return;
    routeDrawn = route.at(-1)?.seq;
    routeLayer.replaceChildren(
      ...route.flatMap((hop) => drawHop(points.get(hop.came_from), points.get(hop.sensor), hop.seq === routeDrawn)),
    );
    const names = route.length ? [route[0].came_from, ...route.map((hop) => hop.sensor)] : [];
    caption.textContent = names.length ? `Latest route: ${names.map(spaced).join(" → ")}` : "No route yet.";
  }

  function take(fresh) {
    const bySeq = new Map([...movements, ...fresh].map((movement) => [movement.seq, movement]));
    const all = [...bySeq.values()].sort((a, b) => a.seq - b.seq);
    const route = currentRoute(all);
    movements = all.filter((movement, at) => at >= all.length - KEPT || route.includes(movement));
    painting ||= requestAnimationFrame(paint);
  }

  const resizing = new ResizeObserver(() => take([]));
  resizing.observe(canvas);
  signal.addEventListener("abort", () => resizing.disconnect());
  return {
    figure,
    movement: (movement) => take([movement]),
    update(overview, listed, stored, unresolved) {
      [site, sensors] = [overview, listed.filter((sensor) => hasPlace(sensor, listed))];
      alarmed = new Set(unresolved.filter((alert) => alert.category === "care").map((alert) => alert.sensor));
      take(stored);
    },
  };
}
