// The ticked runs side by side: their curves, their results, and every setting in which they differ.

// Provenance that is a result, or that the settings have too.
const NOT_COMPARED = ["weights_sha256", "seconds", "ended", "data", "precision"];

function comparisonSheet(runs, leftOut) {
  const header = sheetHeader(`Comparing ${counted(runs.length, "run")}`);
  if (runs.length < 2) return [header, html("p", {}, "Tick at least two runs in the list.")];
  const styles = lineStyles(runs, false);
  const equal = html("input", { type: "checkbox", checked: view.equal, "data-key": "equal", onchange: () => go({ equal: !view.equal }, { replace: true }) });
  return [
    header,
    leftOut > 0 && html("p", { class: "advice" }, `These are the first ${runs.length} that were ticked, and ${leftOut} more are left out.`),
    html("div", { class: "controls" }, html("label", {}, equal, " Also show the settings that are equal")),
    scrolling("Comparison", html("table", { id: "comparison", class: "side-by-side" },
      html("thead", {}, html("tr", {}, html("td"), runs.map((run) =>
        html("th", { scope: "col" }, html("a", linkTo({ run: run.id }), run.name), html("small", {}, html("code", {}, run.id), swatch(styles.get(run.id))))))),
      comparisonSections(runs).map(([title, rows]) => rows.length > 0 && html("tbody", {},
        html("tr", { class: "section" }, html("th", { colspan: runs.length + 1, scope: "rowgroup" }, html("span", {}, title))), rows)))),
    html("p", { class: "quiet" }, "A bold value differs from the first run's. A dash means that the run does not set the key, so that any default of the class or function applied."),
    part("Curves", html("div", { class: "panels" }, USUAL_METRICS.map((metric) => overlay(runs, styles, metric, 240)))),
  ];
}

function comparisonSections(runs) {
  const row = (name, cells, isDifferent = () => false) =>
    html("tr", {}, html("th", { scope: "row" }, breakable(name)), cells.map((cell, index) => html("td", { class: isDifferent(index) && "differs" }, cell || "–")));
  const differences = (keys, read) =>
    keys.flatMap((key) => {
      const values = runs.map((run) => read(run, key) ?? null);
      const isDifferent = (index) => JSON.stringify(values[index]) !== JSON.stringify(values[0]);
      const isListed = view.equal ? values.some((value) => value !== null) : values.some((_, index) => isDifferent(index));
      return isListed ? [row(key, values.map((value) => value !== null && breakable(shown(value))), isDifferent)] : [];
    });

  const haveLayers = runs.every((run) => run.sections.has("layers"));
  const keys = keysOf(runs).filter((key) => isSetting(key) && !(haveLayers && isWrittenLayerKey(key))).sort(naturalOrder);
  const isIncidental = (key) => data.incidental.includes(key);
  const provenance = (run) => details.get(run.id)?.provenance ?? {};
  const recorded = distinct(runs.flatMap((run) => Object.keys(provenance(run))));
  // A run has no provenance until it has ended, and that is no difference.
  const ended = runs.filter((run) => run.ended);
  const machineKeys = recorded.filter((key) =>
    !NOT_COMPARED.includes(key) && (view.equal || distinct(ended.map((run) => shown(own(provenance(run), key)))).length > 1));
  return [
    ["Results", [
      row("status", runs.map(statusOf)),
      ...[...ERRORS, "parameters", "seconds"].map((key) => row(key, runs.map((run) => formatted(key, run[key])))),
    ]],
    ["Settings", differences(keys.filter((key) => !isLayerKey(key) && !isIncidental(key)), field)],
    ["Layers, as they were built", differences(keys.filter(isLayerKey), field)],
    ["Data files, paths and logging", differences(keys.filter(isIncidental), field)],
    ["Machine and software", differences(machineKeys, (run, key) => own(provenance(run), key))],
  ];
}
