// A sweep or search: its best settings, and its validation error against each key that it varied.
const BEST_SHOWN = 5;

const kindOf = (sweep) => (sweep.points.some((point) => point.stage != null) ? "Search" : "Sweep");
const sweptKeys = (sweep) => distinct(sweep?.points.flatMap((point) => Object.keys(point.values)) ?? []);
const sweptRuns = (sweep) => runsWith(sweep.points.map((point) => point.id));
const studyPage = (study) => `studies/${encodeURIComponent(study.name)}.html`;

const sweepLink = (sweep) =>
  html("li", {},
    html("a", linkTo(scopeOf({ sweep: sweep.name })), sweep.name),
    quiet(` over ${sweptKeys(sweep).join(", ") || "one setting"} `), tally(sweptRuns(sweep)));

// `runs` are those of the sweep that pass the filter.
function sweepSection(sweep, runs) {
  const ids = new Set(runs.map((run) => run.id));
  const points = sweep.points.filter((point) => ids.has(point.id)).map((point) => ({ ...point, run: runsById.get(point.id) }));
  const swept = sweptKeys(sweep);
  const keys = swept.filter((key) => key !== "seed");
  const waiting = distinct(sweep.points.map((point) => point.id)).length - sweptRuns(sweep).length;
  return [
    html("h2", {}, `${kindOf(sweep)} over ${swept.join(", ") || "one setting"}`),
    html("p", {}, tally(sweptRuns(sweep)), waiting > 0 && badge(`${waiting} not started`)),
    copyable(sweep.command, "Copy the command of the sweep"),
    points.length > 0 && [
      html("div", { class: "panels" }, (keys.length ? keys : swept).map((key) => sweepPanel(points, key))),
      sweepRanking(points, keys),
    ],
    sweep.winner && part("To train the best setting in full", copyable(sweep.winner, "Copy the command of the best setting")),
  ];
}

function sweepPanel(allPoints, key) {
  const points = allPoints.filter((point) => key in point.values);
  const values = distinct(points.map((point) => point.values[key]));
  const numeric = values.every((value) => typeof value === "number");
  const names = numeric ? undefined : distinct(values.map(shown));
  const sorted = numeric ? values.sort((a, b) => a - b) : [];
  const log = sorted[0] > 0 && sorted.at(-1) / sorted[0] > 8;
  const dot = ({ values: settings, run }, y = run.valid_error) => ({
    x: numeric ? settings[key] : names.indexOf(shown(settings[key])), y, run,
    title: `${Object.entries(settings).map(([k, v]) => `${k}=${shown(v)}`).join(" ")}: ${
      run.status === "diverged" ? "diverged" : percent(run.valid_error)}${run.blew_up ? ", and its loss blew up" : ""}`,
  });

  const sound = points.filter(({ run }) => run.status === "completed" && !run.blew_up);
  const series = [
    ...groupBy(sound, (point) => point.stage).map((stage) => ({
      label: stage[0].stage == null ? "completed" : `stage ${stage[0].stage}`,
      mark: "dot", radius: Math.min(2.5 + 1.25 * (stage[0].stage ?? 1), 7), points: stage.map((point) => dot(point)),
    })),
    { label: "loss blew up", mark: "triangle", points: points.filter(({ run }) => run.blew_up).map((point) => dot(point)) },
    { label: "diverged, drawn at 100%", mark: "cross", points: points.filter(({ run }) => run.status === "diverged").map((point) => dot(point, 1)) },
  ];
  return chart(series, { title: key, log, names }, metricAxis("validation error", true), 240);
}

// The best settings of a sweep, or of a search's last stage, and how sure their means are.
function sweepRanking(points, keys) {
  const { stage } = points.at(-1);
  const rows = groupBy(points.filter((point) => point.stage === stage), (point) => JSON.stringify(keys.map((key) => point.values[key]))).map((alike) => {
    const runs = distinct(alike.map((point) => point.run));
    return { values: alike[0].values, runs, valid: estimate(runs, "valid_error"), test: estimate(runs, "test_error") };
  });
  rows.sort((a, b) => (a.valid.mean ?? 2) - (b.valid.mean ?? 2));
  const [best, next] = rows.map((row) => row.valid);
  const sureness = next?.mean == null ? ""
    : best.low == null || next.low == null ? "One seed is not enough to tell whether the first is really better."
    : best.high < next.low ? "The first is ahead: its interval lies wholly under the second's."
    : "The intervals of the first two overlap, so more seeds might change their order.";
  const numbers = [
    ["Valid. error", (row) => percent(row.valid.mean)],
    ["95% interval", (row) => intervalText(row.valid)],
    ["Test error", (row) => percent(row.test.mean)],
  ].filter(([, text]) => rows.some(text));
  const link = (runs) => linkTo(runs.length === 1 ? { run: runs[0].id } : scopeOf({ runs: runs.map((run) => run.id) }));
  return part(`The best ${Math.min(BEST_SHOWN, rows.length)} of ${counted(rows.length, "setting")}${stage == null ? "" : ` in stage ${stage}`}, by validation error`,
    html("div", { class: "card" }, scrolling("Best settings", html("table", { id: "ranking" },
      html("thead", {}, html("tr", {}, keys.map((key) => html("th", {}, key)), numbers.map(([name]) => html("th", { class: "number" }, name)), html("th", {}, "Runs"))),
      html("tbody", {}, rows.slice(0, BEST_SHOWN).map((row) => html("tr", {},
        keys.map((key) => html("td", {}, shown(row.values[key]))),
        numbers.map(([, text]) => html("td", { class: "number" }, text(row))),
        html("td", {}, html("a", link(row.runs), counted(row.runs.length, "run")), " ",
          row.runs.some((run) => run.blew_up || run.status !== "completed") && tally(row.runs)))))))),
    html("p", { class: "quiet" }, sureness));
}
