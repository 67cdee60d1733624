// Building the page. Strings only ever become text nodes, so a name can't become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An HTML element: `el("p.quiet", {title: "…"}, "text", child)`. Children that are false or null are left out. */
export function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  if (classes.length) node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replace what differs, and keep the focus and whatever was unfolded. Both are followed by `data-key`.
 * A node that looks the same keeps its old handlers, so whatever a handler closes over must show in an attribute.
 */
export function show(container, ...children) {
  const wanted = present(children);
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  const folds = new Map([...container.querySelectorAll("details")].map((fold) => [fold.dataset.key, fold.open]));
  for (const node of wanted) {
    for (const fold of [node, ...node.querySelectorAll("details")]) {
      if (fold.matches("details") && folds.has(fold.dataset.key)) fold.open = folds.get(fold.dataset.key);
    }
  }
  wanted.forEach((node, at) => {
    const old = container.children[at];
    if (!old) container.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (container.children.length > wanted.length) container.lastChild.remove();
  if (focused && !focused.isConnected) refocus(container, focused.dataset.key);
}

function refocus(container, key) {
  const heir = key && container.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!heir) container.tabIndex = -1;
  (heir || container).focus({ preventScroll: true });
}

export const card = (title, ...children) => el("section.card", null, title && el("h2", null, title), children);

export const quiet = (...text) => el("p.quiet", null, text);

export function fold(key, summary, ...children) {
  summary.dataset.key = `${key}/summary`;
  return el("details", { "data-key": key }, summary, el("div.stack", null, children));
}

export function table(heads, rows) {
  const head = el(
    "tr",
    null,
    heads.map((text) => el("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      null,
      cells.map((cell) => el("td", null, cell)),
    ),
  );
  return el("div.scroll", { tabindex: 0 }, el("table", null, el("thead", null, head), el("tbody", null, body)));
}

/** A row of a list: a title over a quiet line, with something on either side. */
export function line(selector, { before, title, note, after }, attributes) {
  const words = el("span.grow", null, el("strong", null, title), note && el("span.quiet", null, note));
  return el(`${selector}.line`, attributes, before, words, after);
}

export const pill = (level, text) => el("span.pill", { "data-level": level }, text);
