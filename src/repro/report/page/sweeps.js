// Each sweep or search: its validation error against each key that it varied.
function sweepPanel(sweep, key) {
  const points = sweep.points.filter((p) => key in p.values && runsById.has(p.id)).map((p) => ({ ...p, run: runsById.get(p.id) }));
  const values = [...new Set(points.map((point) => point.values[key]))];
  const numeric = values.every((value) => typeof value === "number");
  const names = numeric ? undefined : [...new Set(values.map(shown))];
  const log = numeric && Math.min(...values) > 0 && Math.max(...values) / Math.min(...values) > 8;
  const x = (point) => (numeric ? point.values[key] : names.indexOf(shown(point.values[key])));
  const title = (point) => Object.entries(point.values).map(([k, v]) => `${k}=${shown(v)}`).join(" ");

  const completed = points.filter((point) => point.run.status === "completed" && point.run.valid_error != null);
  const errors = completed.map((point) => point.run.valid_error);
  const series = groupBy(completed, (point) => point.stage).map((stage) => ({
    label: stage[0].stage == null ? "a run" : `stage ${stage[0].stage}`,
    dots: true,
    points: stage.map((p) => ({
      x: x(p), y: p.run.valid_error, run: p.run, radius: 2.5 + 1.25 * (p.stage ?? 1),
      title: `${title(p)}: ${percent(p.run.valid_error)}`,
    })),
  }));
  series.push({
    label: "diverged", dots: true, style: 3,
    points: points.filter((p) => p.run.status === "diverged").map((p) => ({ x: x(p), y: 1, cross: true, run: p.run, title: title(p) })),
  });
  return chart(series, { title: key, log, names }, metricAxis("validation error", Math.min(...errors) > 0), 240);
}

// The best settings of a sweep, or of a search's last stage, and how sure their means are.
function sweepRanking(sweep, keys) {
  const last = sweep.points.filter((p) => p.stage === sweep.points.at(-1).stage && runsById.has(p.id));
  const rows = groupBy(last, (point) => keys.map((key) => shown(point.values[key])).join("\n")).map((points) => {
    const runs = [...new Set(points.map((point) => runsById.get(point.id)))];
    return { values: points[0].values, runs, valid: estimate(runs, "valid_error"), test: estimate(runs, "test_error") };
  });
  rows.sort((a, b) => (a.valid.mean ?? 2) - (b.valid.mean ?? 2));
  const [best, next] = rows.map((row) => row.valid);
  const sureness = next?.mean == null ? ""
    : best.low == null || next.low == null ? "One seed is not enough to tell whether the first is really better."
    : best.high < next.low ? "The first is ahead: its interval lies wholly under the second's."
    : "The intervals of the first two overlap, so more seeds might change their order.";
  const numbers = ["valid", "95% interval", "test", "n", "left out"];
  return [
    html("div", { class: "scroll" }, html("table", {},
      html("thead", {}, html("tr", {}, keys.map((key) => html("th", {}, key)), numbers.map((name) => html("th", { class: "number" }, name)))),
      rows.slice(0, 5).map((row, index) => html("tr", { class: index ? undefined : "ours" },
        keys.map((key) => html("td", {}, shown(row.values[key]))),
        [percent(row.valid.mean), intervalText(row.valid), percent(row.test.mean), String(row.valid.n), leftOut(row.runs)]
          .map((cell) => html("td", { class: "number" }, cell)))))),
    html("p", { class: "quiet" }, `The best ${Math.min(5, rows.length)} of ${rows.length}, by validation error. ${sureness}`),
  ];
}

const intervalText = ({ low, high }) => (low == null ? "" : `${percent(low)} to ${percent(high)}`);
const leftOut = (runs) =>
  groupBy(runs.filter((run) => run.status !== "completed"), (run) => run.status)
    .map((group) => `${group.length} ${group[0].status}`).join(", ");

for (const sweep of data.sweeps) {
  const swept = [...new Set(sweep.points.flatMap((point) => Object.keys(point.values)))];
  const keys = swept.filter((key) => key !== "seed");
  byId("sweeps").append(html("details", { open: data.sweeps.length <= 3 ? "" : undefined },
    html("summary", {}, html("h3", {}, sweep.name), html("span", { class: "quiet" }, ` ${sweep.points.length} runs over ${swept.join(", ")}`)),
    html("pre", {}, sweep.command),
    sweepRanking(sweep, keys),
    html("div", { class: "panels" }, (keys.length ? keys : swept).map((key) => sweepPanel(sweep, key))),
    sweep.winner && html("pre", {}, sweep.winner)));
}
