// All that the reader has chosen is in the address, after the #. So reload, Back and links work.
const DEFAULT_VIEW = {
  study: "", sweep: "", runs: [], // which runs there are to filter
  filter: "",
  sort: "", // a key, with a minus before it for the largest first
  group: false,
  open: [], // the groups that show their seeds
  columns: [], // those that the reader added
  rows: 50,
  ticked: [],
  metric: "valid/error",
  linear: false,
  compare: false,
  equal: false, // whether a comparison also shows the settings that are equal
  run: "",
};
let view = readAddress();

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = (text, usual) =>
    text === null ? usual
    : Array.isArray(usual) ? distinct(text.split(",").filter(Boolean))
    : typeof usual === "boolean" ? text !== "0"
    : typeof usual === "number" ? Math.max(Math.floor(Number(text)) || usual, 1)
    : text;
  return Object.fromEntries(Object.entries(DEFAULT_VIEW).map(([key, usual]) => [key, read(given.get(key), usual)]));
}

function addressOf(values) {
  const encoded = (value) =>
    value === true ? "1" : encodeURIComponent(value).replace(/%2C|%3D|%2F/g, decodeURIComponent);
  const changed = Object.entries(values).filter(([key, value]) => String(value) !== String(DEFAULT_VIEW[key]));
  return `#${changed.map(([key, value]) => `${key}=${encoded(value)}`).join("&")}`;
}

// Change the view. With `replace`, Back will skip the view that is being left.
function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...view, ...changes });
  if (address !== addressOf(view)) history[replace ? "replaceState" : "pushState"](null, "", address);
  view = readAddress();
  draw();
}

addEventListener("popstate", () => {
  view = readAddress();
  draw();
});

// The attributes of a link. A click keeps the rest of the view, and a copied link has only `changes`.
const linkTo = (changes) => ({
  href: addressOf(changes),
  "data-key": addressOf(changes),
  onclick: (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes);
  },
});

// The changes that show another set of runs, from its start.
const scopeOf = (scope) => ({ study: "", sweep: "", runs: [], filter: "", run: "", compare: false, rows: DEFAULT_VIEW.rows, ...scope });
const toggled = (items, item) => (items.includes(item) ? items.filter((other) => other !== item) : [...items, item]);
