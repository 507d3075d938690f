// Build elements, and format values. Text only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

// An attribute that is undefined or false is left out.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const byKey = (container, key) => container.querySelector(`[data-key="${CSS.escape(key)}"]`);
const drawnFrom = new WeakMap();

// Replace a container's content, unless it was built from the same inputs. The reader keeps their
// place: an element with a `data-key` hands its focus and its scrolling on to its successor.
function redraw(container, inputs, build) {
  if (drawnFrom.get(container) === JSON.stringify(inputs)) return;
  drawnFrom.set(container, JSON.stringify(inputs));
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = [...container.querySelectorAll(".scroll[data-key]")].map((e) => [e.dataset.key, e.scrollLeft, e.scrollTop]);
  container.replaceChildren(...present([build()]));
  for (const [key, left, top] of scrolled) byKey(container, key)?.scrollTo(left, top);
  if (focused) byKey(container, focused)?.focus({ preventScroll: true });
}

// A wide table scrolls by itself, also by keyboard.
const scrolling = (label, ...content) =>
  html("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label, "data-key": label }, content);
// A dotted name may wrap after its dots.
const breakable = (text) => text.split(/(?<=[a-z]\.|\d\.(?=\D))/).map((piece) => [piece, html("wbr")]);
const quiet = (...content) => html("span", { class: "quiet" }, content);

const percent = (fraction) => (fraction == null ? "" : `${(100 * fraction).toFixed(2)}%`);
const shown = (value) =>
  value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function duration(seconds) {
  if (seconds < 100) return `${Number(seconds.toPrecision(2))} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(0)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

// Format the value of a key for reading.
function formatted(key, value) {
  if (value == null) return "";
  if (key === "valid_error" || key === "test_error") return percent(value);
  if (key === "parameters") return value.toLocaleString("en");
  if (key === "seconds") return duration(value);
  if (key === "ended") return new Date(value).toLocaleString("sv").slice(0, 16); // 2013-02-18 09:30, local time
  return shown(value);
}

const badge = (status) => html("span", { class: `badge ${status}` }, status);
const statusOf = (run) => (run.blew_up ? html("span", { class: "badge blew-up", title: "It completed, but its loss blew up" }, "blew up") : badge(run.status));

function copyable(command, label) {
  const text = html("pre", {}, command);
  const button = html("button", { "data-key": label, "aria-label": label, onclick: copy }, "Copy");
  const outcome = html("span", { class: "quiet", role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      outcome.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      outcome.textContent = "Press Ctrl-C or ⌘C";
    }
  }
  return html("div", { class: "command" }, text, html("div", {}, button, outcome));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}
const distinct = (items) => [...new Set(items)];
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
