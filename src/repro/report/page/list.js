// The list of runs: its order, its groups of seeds, its columns, and its download.
const ERRORS = ["valid_error", "test_error"];
const LAST_COLUMNS = ["seconds", "ended"];
const TITLES = { name: "Run", status: "Status", valid_error: "Valid. error", test_error: "Test error", seconds: "Time", ended: "Ended" };

const groupName = (run) => run.name.replace(/-seed\d+$/, "");

// The key that orders the list. Without one, running jobs come first, and then the newest runs.
function ordering() {
  const sort = view.sort || (view.study || view.sweep ? "valid_error" : "");
  const key = sort && knownKey(sort.replace(/^-/, ""));
  return key ? { key, descending: sort.startsWith("-") } : { key: "", descending: true };
}

// Sort runs into rows, each of which has one run or a group's seeds. Rows without the key come last.
function rowsOf(runs) {
  const { key, descending } = ordering();
  const read = key ? reader(key) : (run) => `${Number(run.status === "running")} ${run.ended ?? run.started ?? ""}`;
  const order = (a, b) =>
    typeof a === "number" && typeof b === "number" ? a - b
    : key && key !== "ended" ? naturalOrder(shown(a), shown(b))
    : Number(a > b) - Number(a < b);
  const sorted = (items, valueOf) =>
    items.map((item) => [valueOf(item), item])
      .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : descending ? order(b, a) : order(a, b)))
      .map(([, item]) => item);
  const rows = groupBy(sorted(runs, read), (run) => (view.group ? run.group : run.id));
  return view.group && ERRORS.includes(key) ? sorted(rows, (members) => estimate(members, key).mean) : rows;
}

// The settings that tell the runs apart, after those that the reader added, tests or sorts by.
function columnsOf(runs, tested) {
  const swept = sweptKeys(data.sweeps.find((sweep) => sweep.name === view.sweep));
  const differing = distinct([...swept, ...data.keys]).filter((key) => allKeys.includes(key) && varies(runs, key));
  const keys = distinct([...view.columns, ...differing, ...tested, ordering().key]);
  const isShownAnyway = (key) => key in TITLES || key === "id" || key === "blew_up";
  return [...keys.filter((key) => allKeys.includes(key) && !isShownAnyway(key)), ...LAST_COLUMNS];
}

function listing(rows, columns, styles) {
  const ticked = new Set(view.ticked);
  const tickBox = (runs, label, key) => {
    const ids = new Set(runs.map((run) => run.id));
    const count = runs.filter((run) => ticked.has(run.id)).length;
    const isWhole = count === runs.length;
    const box = html("input", {
      type: "checkbox", checked: isWhole, "aria-label": label, "data-key": `tick ${key}`,
      onchange: () => go({ ticked: isWhole ? view.ticked.filter((id) => !ids.has(id)) : distinct([...view.ticked, ...ids]) }),
    });
    box.indeterminate = count > 0 && !isWhole;
    return html("label", {}, box);
  };
  const line = (run) => styles.has(run.id) && swatch(styles.get(run.id));
  const arms = data.studies.find(({ name }) => name === view.study)?.runs;
  const arm = (run) => arms && html("small", {}, `arm ${arms[run.id]}`);
  const cell = (key, content) => html("td", { class: isNumeric(key) && "number" }, content);

  const runRow = (run, kind) =>
    html("tr", { class: kind, "data-run": run.id },
      html("td", { class: "tick" }, tickBox([run], `Tick ${run.name}, ${run.id}`, run.id)),
      html("th", { scope: "row" }, html("a", linkTo({ run: run.id }), run.name), arm(run), html("small", {}, html("code", {}, run.id), line(run))),
      html("td", { class: "status" }, statusOf(run), run.reached && html("small", {}, run.reached)),
      cell("valid_error", run.valid_error == null && run.best_so_far != null
        ? [quiet(percent(run.best_so_far)), html("small", {}, "best so far")]
        : percent(run.valid_error)),
      ["test_error", ...columns].map((key) => cell(key, clipped(formatted(key, field(run, key))))));

  const groupRows = (members) => {
    const [first] = members;
    const isOpen = view.open.includes(first.group);
    const toggle = { class: "link", "aria-expanded": String(isOpen), "data-key": `open ${first.group}`, onclick: () => go({ open: toggled(view.open, first.group) }) };
    return [
      html("tr", { class: "group" },
        html("td", { class: "tick" }, tickBox(members, `Tick the seeds of ${groupName(first)}`, first.group)),
        html("th", { scope: "row" }, html("button", toggle, groupName(first)), arm(first), html("small", {}, counted(members.length, "seed"), line(members.find(line) ?? first))),
        html("td", { class: "status" }, tally(members)),
        ERRORS.map((key) => estimate(members, key)).map((found) =>
          html("td", { class: "number" }, percent(found.mean), html("small", {}, intervalText(found)))),
        columns.map((key) => cell(key, clipped(
          key === "seed" ? members.map((run) => run.seed).sort((a, b) => a - b).join(", ")
          : varies(members, key) ? "" : formatted(key, field(first, key)))))),
      isOpen && members.map((run) => runRow(run, "seed")),
    ];
  };

  return scrolling("Runs", html("table", { id: "listing" },
    html("thead", {}, html("tr", {},
      html("td", { class: "tick" }, tickBox(rows.flat(), "Tick all that are shown", "all")),
      ["name", "status", ...ERRORS, ...columns].map(heading))),
    html("tbody", {}, rows.map((members) => (view.group ? groupRows(members) : runRow(members[0]))))));
}

const isNumeric = (key) => [...ERRORS, "seconds", "parameters"].includes(key);
const clipped = (text) => (text.length > 32 ? html("span", { title: text }, shortened(text, 32)) : text);

function heading(key) {
  const { key: sorted, descending } = ordering();
  const isActive = sorted === key;
  const onclick = () => go({ sort: isActive && !descending ? `-${key}` : key });
  const remove = () => go({ columns: toggled(view.columns, key) });
  const section = sectionOf(key);
  const title = own(TITLES, key) ?? [section && html("small", {}, `${section}.`), section ? key.slice(section.length + 1) : key];
  return html("th", { scope: "col", class: isNumeric(key) && "number", "aria-sort": isActive && (descending ? "descending" : "ascending") },
    html("button", { onclick, title: `Sort by ${key}`, "data-key": `sort ${key}` }, title),
    view.columns.includes(key) && html("button", { class: "remove", "aria-label": `Remove the column ${key}`, onclick: remove }, "×"));
}

// Save every run that passes the filter, with the list's columns.
function downloadCsv(runs, columns) {
  const keys = ["id", "name", "status", "blew_up", ...ERRORS, ...columns];
  const cell = (value) => {
    // A spreadsheet would run text that starts like a formula.
    const text = typeof value === "string" && /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : shown(value);
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const readers = keys.map(reader);
  const lines = [keys, ...runs.map((run) => readers.map((read) => read(run)))].map((row) => `${row.map(cell).join(",")}\n`);
  html("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: "runs.csv" }).click();
}
