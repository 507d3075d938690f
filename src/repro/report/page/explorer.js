// The table of runs: filter, sort, group over seeds, and overlay the curves of those ticked.
const PAGE = 25;
const RESULTS = ["valid_error", "test_error"];
const view = { sort: "valid_error", descending: false, limit: PAGE, ticked: null };

const field = (run, key) => (["id", "name", "status", ...RESULTS].includes(key) ? run[key] : setting(run, key));

function matches(run, word) {
  const [, key, comparison, wanted] = word.match(/^([\w./]+)(<=|>=|!=|=|<|>)(.+)$/) ?? [];
  if (!key) {
    const text = [run.id, run.name, run.status, ...allSettings(run).map(([, value]) => shown(value))];
    return text.join(" ").toLowerCase().includes(word.toLowerCase());
  }
  const value = field(run, key);
  const number = wanted.endsWith("%") ? parseFloat(wanted) / 100 : Number(wanted);
  const equal = shown(value) === wanted || value === number;
  const order = { "<": value < number, "<=": value <= number, ">": value > number, ">=": value >= number };
  return comparison in order ? value != null && order[comparison] : equal === (comparison === "=");
}

function currentRows(grouped) {
  const words = byId("filter").value.split(/\s+/).filter(Boolean);
  const runs = data.runs.filter((run) => words.every((word) => matches(run, word)));
  const rows = groupBy(runs, (run) => (grouped ? run.group : run.id)).map((members) => {
    const [first] = members;
    const value = grouped && RESULTS.includes(view.sort) ? estimate(members, view.sort).mean : field(first, view.sort);
    const name = grouped ? first.name.replace(/-seed\d+$/, "") : first.name;
    return { name, key: grouped ? first.group : first.id, first, members, value };
  });
  const order = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : shown(a).localeCompare(shown(b), undefined, { numeric: true }));
  return rows.sort((a, b) =>
    a.value == null || b.value == null ? (a.value == null) - (b.value == null) : order(a.value, b.value) * (view.descending ? -1 : 1));
}

function cells({ name, first, members }, keys, grouped) {
  const status = !grouped
    ? [badge(first.status), first.blew_up && html("span", { class: "quiet" }, " loss blew up"), first.status !== "completed" && html("span", { class: "quiet" }, ` ${first.reached ?? ""}`)]
    : `n = ${members.filter((run) => run.status === "completed").length}${leftOut(members) && `; ${leftOut(members)}`}`;
  const result = (metric) => {
    const { mean, high } = grouped ? estimate(members, metric) : { mean: first[metric] };
    return [percent(mean), high != null && html("span", { class: "quiet" }, ` ± ${(100 * (high - mean)).toFixed(2)}`)];
  };
  return [
    html("td", {}, html("button", { class: "link", title: first.id, onclick: () => showRun(first) }, name)),
    RESULTS.map((metric) => html("td", { class: "number" }, result(metric))),
    html("td", {}, status),
    keys.map((key) => html("td", {}, shown(setting(first, key)))),
  ];
}

function heading(key) {
  const active = view.sort === key;
  const onclick = () => update({ sort: key, descending: active && !view.descending });
  return html("th", { class: RESULTS.includes(key) ? "number" : undefined, "aria-sort": active ? (view.descending ? "descending" : "ascending") : undefined },
    html("button", { onclick }, key, active && (view.descending ? " ↓" : " ↑")));
}

function update(changes = {}) {
  Object.assign(view, changes);
  const grouped = byId("group").checked;
  const rows = currentRows(grouped);
  const keys = data.keys.filter((key) => !(grouped && key === "seed") && rows.some((row) => setting(row.first, key) !== setting(rows[0].first, key)));
  // Until the reader ticks some, the first few rows are drawn.
  const ticked = view.ticked ?? new Set(rows.slice(0, grouped ? 3 : 5).map((row) => row.key));
  const tick = (row) => html("input", {
    type: "checkbox", "aria-label": `Draw ${row.first.name}`, checked: ticked.has(row.key) ? "" : undefined,
    onchange: () => {
      ticked.delete(row.key) || ticked.add(row.key);
      view.ticked = ticked;
      overlay(rows.filter((other) => ticked.has(other.key)), keys);
    },
  });
  byId("listing").replaceChildren(
    html("thead", {}, html("tr", {}, html("th"), ["name", ...RESULTS, "status", ...keys].map(heading))),
    html("tbody", {}, rows.slice(0, view.limit).map((row) => html("tr", {}, html("td", {}, tick(row)), cells(row, keys, grouped)))));
  byId("count").textContent = `${Math.min(view.limit, rows.length)} of ${rows.length} shown.${grouped ? " ± is the 95% interval of the mean." : ""}`;
  byId("more").hidden = rows.length <= view.limit;
  overlay(rows.filter((row) => ticked.has(row.key)), keys);
}

function overlay(rows, keys) {
  const metric = byId("metric").value;
  // A label is the run's name, plus the settings that tell it from others of that name.
  const label = (row) => {
    const namesakes = rows.filter((other) => other.name === row.name);
    const apart = keys.filter((key) => namesakes.some((other) => setting(other.first, key) !== setting(row.first, key)));
    return [row.name, ...apart.map((key) => `${key}=${shown(setting(row.first, key))}`)].join(" ");
  };
  const series = rows.flatMap((row, style) => row.members.map((run) => ({ label: label(row), style, points: curve(run, metric) })));
  byId("overlay").replaceChildren(chart(series, EPOCHS, metricAxis(metric, byId("log").checked), 300));
}

byId("filter").oninput = byId("group").onchange = () => update({ limit: PAGE, ticked: null });
byId("metric").onchange = byId("log").onchange = () => update();
byId("more").onclick = () => update({ limit: view.limit + 4 * PAGE });
for (const link of document.querySelectorAll(".claims a")) link.onclick = () => { byId(link.hash.slice(1)).open = true; };
update();
