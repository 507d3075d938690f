// Training curves: those of one run, and those of several runs in one chart.
const MOST_DRAWN = 60;
const USUAL_METRICS = ["valid/error", "train/error", "valid/loss", "train/loss", "lr"];
const EPOCHS = { title: "epoch, over all phases", whole: true };

const metricsOf = (runs) => distinct(runs.flatMap((run) => Object.keys(details.get(run.id)?.curves ?? {})));

function curve(run, metric) {
  const known = details.get(run.id);
  return (own(known?.curves, metric) ?? []).map((y, index) => ({ x: known.epochs[index], y }));
}

// A chart for each quantity. `train/error` and `valid/error` share one, for example.
function runCharts(run) {
  const marks = details.get(run.id).phase_starts.slice(1).map(([epoch, phase]) => [epoch - 0.5, phase]);
  const quantity = (metric) => (metric.endsWith("loss") ? "loss" : metric.split("/").at(-1));
  const rank = ([metric]) => ["loss", "error"].indexOf(quantity(metric));
  return groupBy(metricsOf([run]), quantity).sort((a, b) => rank(b) - rank(a)).map((metrics) => {
    const series = metrics.map((metric) => ({ label: metric.includes("/") ? metric : undefined, points: curve(run, metric) }));
    const isMain = rank(metrics) >= 0;
    return chart(series, { ...EPOCHS, marks }, metricAxis(quantity(metrics[0]), isMain), isMain ? 240 : 160);
  });
}

// Give each run a line style and a label that tells it from the others. If the list is grouped, the
// seeds of a group share both.
function lineStyles(runs, grouped) {
  const sets = groupBy(runs, (run) => (grouped ? run.group : run.id));
  const firsts = sets.map(([first]) => first);
  const telling = new Map(groupBy(firsts, groupName).map((namesakes) =>
    [groupName(namesakes[0]), data.keys.filter((key) => !(grouped && key === "seed") && varies(namesakes, key))]));
  return new Map(sets.flatMap((members, style) => {
    const [first] = members;
    const apart = telling.get(groupName(first)).map((key) => `${shortKey(key)}=${shown(field(first, key)) || "null"}`);
    // A name that all of them have tells nothing.
    const name = !apart.length && !grouped ? first.name : telling.size > 1 || !apart.length ? groupName(first) : null;
    const label = present([name, apart]).join(" ");
    const link = grouped ? undefined : { run: first.id };
    return members.map((run) => [run.id, { style, label, link, name: grouped ? `${label} seed=${run.seed}` : label }]);
  }));
}

// A key's last part, if a filter takes that for the key.
function shortKey(key) {
  const last = key.split(".").at(-1);
  return knownKey(last) === key ? last : key;
}

function overlay(runs, styles, metric, height) {
  const series = runs.map((run) => ({ ...styles.get(run.id), points: curve(run, metric) }));
  const reason = whyNoDetails(runs);
  return reason && !series.some((line) => line.points.length)
    ? noChart(reason, height)
    : chart(series, EPOCHS, metricAxis(metric, !view.linear), height);
}
