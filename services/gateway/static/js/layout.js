// Where to draw each room and sensor, in pixels: from the floorplan's positions, or else from who neighbours whom.

const MARGIN = { side: 32, top: 40, bottom: 34 };
const CELL = { width: 105, head: 20, row: 50, perSensor: 78, crowded: 32 };
/** With more sensors than this, names are shown only where the person is. */
export const CROWD = 20;

export const roomOf = (sensor) => sensor.room ?? sensor.name;

/** Gives `points` by sensor name, `rooms` as rectangles, and the `height`. */
export function layOut(sensors, width) {
  return sensors.every((sensor) => sensor.position) ? fromPositions(sensors, width) : fromNeighbours(sensors, width);
}

function fromPositions(sensors, width) {
  const [xs, ys] = [0, 1].map((axis) => sensors.map((sensor) => sensor.position[axis]));
  const share = (value, all) => (span(all) ? (value - Math.min(...all)) / span(all) : 0.5);
  const across = width - 2 * MARGIN.side;
  const roomy = (span(ys) ? 1 : 0.3) * Math.min(460, 78 * Math.sqrt(sensors.length)); // A phone has height to spare.
  const down = Math.max(roomy, across * Math.min(1.3, span(ys) / (span(xs) || 1)));
  const placed = sensors.map((sensor, at) => ({
    name: sensor.name,
    room: roomOf(sensor),
    x: MARGIN.side + share(xs[at], xs) * across,
    y: MARGIN.top + share(ys[at], ys) * down,
  }));
  const height = MARGIN.top + down + MARGIN.bottom;
  return {
    height,
    points: new Map(placed.map((point) => [point.name, point])),
    rooms: walls(placed, { x: [0, width], y: [0, height] }),
  };
}

const span = (values) => Math.max(...values) - Math.min(...values);

/** Divide the box again and again by the straight wall that splits the fewest rooms, and then has the widest berth. */
function walls(points, box) {
  const names = (some) => new Set(some.map((point) => point.room));
  let best = null;
  for (const axis of names(points).size > 1 ? ["x", "y"] : []) {
    const sorted = [...points].sort((a, b) => a[axis] - b[axis]);
    for (let at = 1; at < sorted.length; at++) {
      const [low, high] = [sorted.slice(0, at), sorted.slice(at)];
      const gap = high[0][axis] - low[at - 1][axis];
      const cost = (names(low).size + names(high).size) * 1e4 - gap;
      if (gap > 0 && !(best?.cost <= cost)) best = { cost, axis, low, high, wall: high[0][axis] - gap / 2 };
    }
  }
  if (!best) return [{ name: points[0].room, ...box }];
  const { axis, low, high, wall } = best;
  return [
    ...walls(low, { ...box, [axis]: [box[axis][0], wall] }),
    ...walls(high, { ...box, [axis]: [wall, box[axis][1]] }),
  ];
}

function fromNeighbours(sensors, width) {
  const members = new Map(sensors.map((sensor) => [roomOf(sensor), []]));
  for (const sensor of sensors) members.get(roomOf(sensor)).push(sensor);
  const columns = Math.max(1, Math.min(Math.ceil(Math.sqrt(members.size)), Math.floor(width / CELL.width)));
  const grid = arrange(sensors, members, columns);
  const [points, rooms] = [new Map(), []];
  const [spacing, rowHeight] = sensors.length > CROWD ? [CELL.crowded, CELL.crowded] : [CELL.perSensor, CELL.row];
  let top = 0;
  for (const row of grid) {
    const cell = width / row.length;
    const abreast = (name) => Math.min(members.get(name).length, Math.max(1, Math.floor(cell / spacing)));
    const deep = (name) => Math.ceil(members.get(name).length / abreast(name));
    const inner = Math.max(...row.map(deep)) * rowHeight + 14;
    row.forEach((name, column) => {
      rooms.push({ name, x: [column * cell, (column + 1) * cell], y: [top, top + CELL.head + inner] });
      members.get(name).forEach((sensor, at) => {
        const x = (column + ((at % abreast(name)) + 0.5) / abreast(name)) * cell;
        const y = top + CELL.head - 5 + ((Math.floor(at / abreast(name)) + 0.5) / deep(name)) * inner;
        points.set(sensor.name, { x, y });
      });
    });
    top += CELL.head + inner;
  }
  return { height: top, points, rooms };
}

/** Rows of room names. The best connected room goes in the middle, and each next one near those it adjoins. */
function arrange(sensors, members, columns) {
  const roomByName = new Map(sensors.map((sensor) => [sensor.name, roomOf(sensor)]));
  const adjoins = new Map(
    [...members].map(([room, inside]) => [
      room,
      new Set(inside.flatMap((it) => it.neighbours.map((name) => roomByName.get(name)))),
    ]),
  );
  const rows = Math.ceil(members.size / columns);
  const cells = Array.from({ length: rows * columns }, (_, at) => ({
    row: Math.floor(at / columns),
    column: at % columns,
  }));
  const middle = { row: (rows - 1) / 2, column: (columns - 1) / 2 };
  const apart = (a, b) => Math.hypot(a.row - b.row, a.column - b.column);
  const least = (items, cost) => items.map((item) => [cost(item), item]).reduce((a, b) => (b[0] < a[0] ? b : a))[1];
  const placed = new Map();
  const anchors = (room) => [...adjoins.get(room)].map((other) => placed.get(other)).filter(Boolean);
  while (placed.size < members.size) {
    const waiting = [...members.keys()].filter((name) => !placed.has(name));
    const room = least(waiting, (name) => -100 * anchors(name).length - adjoins.get(name).size);
    const near = anchors(room);
    const free = cells.filter((cell) => !cell.room);
    const cell = least(free, (it) => near.reduce((sum, other) => sum + apart(it, other), apart(it, middle) / 10));
    placed.set(room, Object.assign(cell, { room }));
  }
  const taken = cells.filter((cell) => cell.room);
  return Array.from({ length: rows }, (_, row) => taken.filter((cell) => cell.row === row).map((cell) => cell.room));
}
