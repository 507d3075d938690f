// Draw the page from the data and the view, and turn the controls into changes of the view.
const TYPING_PAUSE = 200; // milliseconds after a key before the filter applies
let listed = {}; // the runs that pass the filter, as `listRuns` last found them
let typing = null; // the timer of a filter that has been typed but not applied
let opener = null; // the key of the link that opened the sheet

function draw() {
  if (!data) return;
  byId("no-runs").hidden = data.runs.length > 0;
  byId("explorer").hidden = data.runs.length === 0;
  const inputs = JSON.stringify([data.live, view.study, view.sweep, view.runs, view.filter, view.sort, view.group, view.columns]);
  if (listed.inputs !== inputs) listed = { inputs, ...listRuns() };
  drawControls();
  drawAbout();
  drawList(drawCurves());
  drawTicked();
  drawSheet();
}

function listRuns() {
  const { ids } = scope();
  let found = { runs: data.runs, keys: [], error: "" };
  try {
    found = { ...select(view.filter), error: "" };
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
    found.error = error.message;
  }
  const wanted = new Set(ids);
  const runs = ids ? found.runs.filter((run) => wanted.has(run.id)) : found.runs;
  const total = ids ? runsWith(ids).length : data.runs.length;
  return { runs, total, error: found.error, rows: rowsOf(runs), columns: columnsOf(runs, found.keys) };
}

// The study, sweep or set of runs that the view is limited to. Without `ids`, there is no limit.
function scope() {
  const study = data.studies.find(({ name }) => name === view.study);
  const sweep = data.sweeps.find(({ name }) => name === view.sweep);
  if (view.study) return { study, value: `study=${view.study}`, ids: Object.keys(study?.runs ?? {}) };
  if (view.sweep) return { sweep, value: `sweep=${view.sweep}`, ids: sweep?.points.map((point) => point.id) ?? [] };
  return view.runs.length ? { value: "runs", ids: view.runs } : { value: "" };
}

const option = (value, label = value) => html("option", { value }, label);

function drawControls() {
  const { value, study, sweep } = scope();
  const studies = data.studies.filter(({ runs }) => Object.keys(runs).length); // a toy problem has none
  const names = (kind, sets) => sets.length > 0 && html("optgroup", { label: kind === "study" ? "Studies" : "Sweeps and searches" },
    sets.map(({ name }) => option(`${kind}=${name}`, name)));
  redraw(byId("scope"), [value, view.runs.length, [...studies, ...data.sweeps].map(({ name }) => name)], () => [
    option("", "All runs"),
    value && !studies.includes(study) && !sweep && option(value, view.study || view.sweep || counted(view.runs.length, "chosen run")),
    names("study", studies),
    names("sweep", data.sweeps),
  ].filter(Boolean));
  if (byId("scope").value !== value) byId("scope").value = value;

  if (!typing && byId("filter").value !== view.filter) byId("filter").value = view.filter;
  byId("filter").setAttribute("aria-invalid", Boolean(listed.error));
  redraw(byId("filter-error"), listed.error, () => listed.error || null);
  byId("group").checked = view.group;
  byId("log").checked = !view.linear;
  redraw(byId("add-column"), [allKeys, listed.columns], () => [
    option("", "Add a column"),
    allKeys.filter((key) => !own(TITLES, key) && key !== "id" && !listed.columns.includes(key)).sort(naturalOrder).map((key) => option(key)),
  ]);

  byId("sweeps").hidden = !data.sweeps.length;
  redraw(byId("sweeps"), [data.live], () => [
    html("summary", { "data-key": "summary" }, `Sweeps and searches (${data.sweeps.length})`), html("ul", {}, data.sweeps.map(sweepLink)),
  ]);
  byId("skipped").hidden = !data.skipped.length;
  redraw(byId("skipped"), data.skipped, () => [
    html("summary", {}, `${data.skipped.length} could not be read`), html("ul", { class: "notes" }, data.skipped.map((reason) => html("li", {}, reason))),
  ]);
}

function drawAbout() {
  const { study, sweep, ids } = scope();
  const absent = ids && !study && !sweep ? ids.filter((id) => !runsById.has(id)) : [];
  const note = (text) => html("p", { class: "advice" }, text, " ", html("a", linkTo(scopeOf({})), "Show all runs"));
  // A sweep's plots do not change with each epoch of a running job.
  const states = sweep && [sweep.points.length, sweep.winner, listed.runs.map((run) => run.id + run.status + run.valid_error)];
  redraw(byId("about"), [view.study, view.sweep, Boolean(study), absent, states], () => {
    if (sweep) return sweepSection(sweep, listed.runs);
    if (study) return html("p", {}, "These are the runs of ", html("a", { href: studyPage(study) }, study.title), ".");
    if (view.study || view.sweep) return note(`This report has no ${view.study ? "study" : "sweep"} named ${view.study || view.sweep}.`);
    return absent.length > 0 && note(`This report lacks ${absent.length} of the chosen runs, such as ${absent[0]}.`);
  });
}

// Draw the ticked runs, or until there are some, the first rows. Returns each drawn run's style.
function drawCurves() {
  const ticked = runsWith(view.ticked);
  const first = listed.rows.slice(0, view.group ? 3 : 5);
  const wanted = ticked.length ? ticked : first.flat();
  const runs = wanted.slice(0, MOST_DRAWN);
  const styles = lineStyles(runs, view.group);
  redraw(byId("overlay"), [loadDetails(runs), view.metric, view.linear, view.group], () => overlay(runs, styles, view.metric, 260));

  const metrics = distinct([...USUAL_METRICS, ...metricsOf(runs), view.metric]);
  redraw(byId("metric"), metrics, () => metrics.map((metric) => option(metric)));
  if (byId("metric").value !== view.metric) byId("metric").value = view.metric;
  const which = ticked.length ? "The ticked runs." : "The first rows. Tick runs to choose.";
  byId("drawn").textContent = runs.length < wanted.length ? `${which} Only ${MOST_DRAWN} are drawn.` : which;
  return styles;
}

function drawList(styles) {
  const { runs, rows, total, columns, error } = listed;
  const count = runs.length < total ? `${runs.length.toLocaleString("en")} of ${counted(total, "run")}` : counted(total, "run");
  const groups = view.group ? ` in ${counted(rows.length, "group")}` : "";
  redraw(byId("count"), [count, groups, error], () => [
    html("b", {}, count + groups),
    error ? quiet(" The filter is not applied.") : view.group && quiet(" Means of the completed runs, with 95% intervals."),
  ]);
  byId("list").classList.toggle("unfiltered", Boolean(error));
  redraw(byId("list"), [listed.inputs, view.rows, view.ticked, view.open], () =>
    rows.length ? listing(rows.slice(0, view.rows), columns, styles) : html("p", { class: "empty quiet" }, total ? "No run passes this filter." : "There are no such runs yet."));
  byId("more").hidden = rows.length <= view.rows;
  byId("more").textContent = `Show more (${(rows.length - view.rows).toLocaleString("en")} left)`;
}

function drawTicked() {
  const ticked = runsWith(view.ticked);
  const passing = new Set(listed.runs);
  const hidden = ticked.filter((run) => !passing.has(run)).length;
  const text = `${ticked.length.toLocaleString("en")} ticked${hidden ? `, ${hidden} not in this list` : ""}`;
  byId("ticked").hidden = !ticked.length;
  redraw(byId("ticked").firstElementChild, text, () => text);
  byId("compare").disabled = ticked.length < 2;
}

// The sheet lies over the list, and shows one run or the comparison.
function drawSheet() {
  const sheet = byId("sheet");
  const run = runsById.get(view.run);
  const subject = view.run || (view.compare ? "comparison" : "");
  document.title = [run?.name ?? (view.compare && "Comparison"), PAGE_TITLE].filter(Boolean).join(" · ");
  if (!subject) {
    if (!sheet.open) return;
    sheet.close();
    if (opener) byKey(byId("explorer"), opener)?.focus({ preventScroll: true });
    return;
  }
  if (!sheet.open) opener = document.activeElement.dataset.key;
  const ticked = runsWith(view.ticked);
  const runs = view.run ? [run].filter(Boolean) : ticked.slice(0, MOST_DRAWN);
  const isNew = !sheet.open || sheet.dataset.subject !== subject;
  const place = isNew ? 0 : sheet.scrollTop;
  const log = isNew ? null : byKey(sheet, "Log");
  const followsLog = !log || log.scrollTop + log.clientHeight >= log.scrollHeight - 2;
  redraw(sheet, [subject, loadDetails(runs), view.ticked, view.compare, view.equal, view.linear], () =>
    run ? runSheet(run)
    : view.run ? [sheetHeader("No such run"), html("p", {}, `This report has no run ${view.run}.`)]
    : comparisonSheet(runs, ticked.length - runs.length));
  sheet.dataset.subject = subject;
  if (!sheet.open) sheet.showModal();
  if (isNew) byKey(sheet, "close").focus();
  if (followsLog) byKey(sheet, "Log")?.scrollTo(0, 1e6);
  if (sheet.scrollTop !== place) sheet.scrollTop = place;
}

const PAGE_TITLE = document.title;
const closeSheet = () => go(view.run ? { run: "" } : { compare: false, equal: false });

function start() {
  const filter = byId("filter");
  let editedAddress = null; // one edit of the filter is one step for Back, however long it takes
  const applyFilter = () => {
    clearTimeout(typing);
    typing = null;
    if (filter.value === view.filter) return;
    go({ filter: filter.value, rows: DEFAULT_VIEW.rows }, { replace: location.hash === editedAddress });
    editedAddress = location.hash;
  };
  filter.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(applyFilter, TYPING_PAUSE);
    byId("completions").replaceChildren(...completions(filter.value).map((text) => option(text, "")));
  };
  filter.onchange = () => {
    applyFilter();
    editedAddress = null;
  };
  byId("scope").onchange = ({ target: { value } }) => {
    const [, kind, name] = value.match(/^(study|sweep)=(.*)$/s) ?? [];
    go(scopeOf({ filter: view.filter, ...(kind && { [kind]: name }) }));
  };
  byId("group").onchange = () => go({ group: !view.group, open: [] });
  byId("metric").onchange = ({ target }) => go({ metric: target.value });
  byId("log").onchange = () => go({ linear: !view.linear });
  byId("add-column").onchange = ({ target }) => go({ columns: [...view.columns, target.value] });
  byId("download").onclick = () => downloadCsv(listed.rows.flat(), listed.columns);
  byId("more").onclick = () => go({ rows: view.rows + 2 * DEFAULT_VIEW.rows }, { replace: true });
  byId("compare").onclick = () => go({ compare: true });
  byId("show-ticked").onclick = () => go(scopeOf({ runs: view.ticked }));
  byId("untick").onclick = () => {
    go({ ticked: [] });
    byKey(byId("list"), "tick all")?.focus({ preventScroll: true }); // the button has gone
  };
  // Escape, or a click beside the sheet, closes it without our help.
  byId("sheet").onclose = ({ target }) => {
    if (!target.open && (view.run || view.compare)) closeSheet();
  };
  addEventListener("keydown", (event) => {
    const shortcut = { "/": () => filter.focus(), c: () => byId("compare").click() }[event.key];
    const isBusy = byId("sheet").open || event.target.matches("input[type=search], select");
    if (!shortcut || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut();
  });
  byId("sweeps").open = location.hash === "#sweeps" || (data.sweeps.length <= 3 && innerWidth > 600);
  draw();
}
