// Read the page's data, and build elements. Text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const runsById = new Map(data.runs.map((run) => [run.id, run]));
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const percent = (fraction) => (fraction == null ? "" : `${(100 * fraction).toFixed(2)}%`);
const shown = (value) =>
  value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
const badge = (status) => html("span", { class: `badge ${status}` }, status);
const setting = (run, key) => (key in run.settings ? run.settings[key] : data.common[key]);
const allSettings = (run) =>
  Object.entries({ ...data.common, ...run.settings }).filter(([, value]) => value != null);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return [...groups.values()];
}

// The mean of a result over the completed runs, with its 95% t-interval.
function estimate(runs, metric) {
  const completed = runs.filter((run) => run.status === "completed");
  const values = completed.map((run) => run[metric]).filter((value) => value != null);
  const n = values.length;
  const mean = n ? values.reduce((a, b) => a + b) / n : null;
  if (n < 2) return { n, mean };
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (n - 1);
  const half = data.t[Math.min(n - 1, data.t.length) - 1] * Math.sqrt(variance / n);
  return { n, mean, low: mean - half, high: mean + half };
}
