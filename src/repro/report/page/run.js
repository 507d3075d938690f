// One run in full: results, curves, the command that repeats it, settings and provenance.
const ENDINGS = { patience: "early stopping", limit: "its limit of epochs", matched: "the loss matched that of the first phase" };
const part = (title, ...content) => html("section", {}, html("h3", {}, title), content);

const sheetHeader = (title, back) =>
  html("header", {},
    html("h2", { id: "sheet-title" }, title),
    html("button", { "data-key": "close", onclick: closeSheet }, back ?? "Close"));

function runSheet(run) {
  const known = details.get(run.id);
  const tick = html("input", {
    type: "checkbox", checked: view.ticked.includes(run.id), "data-key": "tick",
    onchange: () => go({ ticked: toggled(view.ticked, run.id) }, { replace: true }),
  });
  return [
    sheetHeader(run.name, view.compare ? "Back to the comparison" : undefined),
    html("div", { class: "controls" },
      badge(run.status), run.blew_up && statusOf(run), html("code", {}, run.id), html("label", {}, tick, " Tick to compare")),
    belonging(run),
    headline(run),
    known ? runBody(run, known) : html("p", { class: "quiet" }, whyNoDetails([run])),
  ];
}

// Links to the studies and sweeps that asked for a run, and to its other seeds.
function belonging(run) {
  const seeds = data.runs.filter((other) => other.group === run.group);
  const studies = data.studies.filter((study) => own(study.runs, run.id) !== null);
  const links = [
    studies.length > 0 && [studies.length > 1 ? "Studies: " : "Study: ", studies.map((study, index) =>
      [index > 0 && " · ", html("a", { href: studyPage(study), title: `Arm ${study.runs[run.id]}`, "data-key": study.name }, study.title)])],
    ...data.sweeps.filter((sweep) => sweep.points.some((point) => point.id === run.id)).map((sweep) =>
      [`${kindOf(sweep)}: `, html("a", linkTo(scopeOf({ sweep: sweep.name })), sweep.name)]),
    seeds.length > 1 && ["One of ", html("a", linkTo(scopeOf({ runs: seeds.map((seed) => seed.id) })), counted(seeds.length, "seed"))],
  ].filter(Boolean);
  return links.length > 0 && html("ul", { class: "belonging" }, links.map((link) => html("li", {}, link)));
}

function headline(run) {
  const numbers = [
    ["Validation error", percent(run.valid_error)],
    ["Best validation error so far", run.valid_error == null && percent(run.best_so_far)],
    ["Test error", percent(run.test_error)],
    ["Reached", run.reached],
    ["Parameters", formatted("parameters", run.parameters)],
    ["Training time", run.seconds && duration(run.seconds)],
  ];
  return html("dl", { class: "headline" }, numbers.filter(([, value]) => value).map(([name, value]) =>
    html("div", { class: "card" }, html("dt", { class: "quiet" }, name), html("dd", {}, value))));
}

function runBody(run, known) {
  const phases = known.phases.map((p) =>
    `Phase ${p.phase}: ${counted(p.epochs ?? 0, "epoch")}${p.best_epoch ? `, the best being ${p.best_epoch}` : ""} (${own(ENDINGS, p.stopped) ?? p.stopped}).`);
  const hasLayers = keysOf([run]).some(isLayerKey);
  const settings = keysOf([run]).filter((key) => isSetting(key) && !isLayerKey(key) && !(hasLayers && isWrittenLayerKey(key)));
  const isIncidental = (key) => data.incidental.includes(key);
  const table = (keys) => facts(keys.map((key) => [key, field(run, key)]));
  return [
    known.messages.map((message) => html("p", { class: "advice fault" }, message)),
    known.advice.map((advice) => html("p", { class: "advice" }, advice)),
    part("To repeat it", copyable(known.command, "Copy the command"), known.command_note && html("p", { class: "quiet" }, known.command_note)),
    part("Curves",
      phases.length > 0 && html("p", { class: "quiet" }, phases.join(" ")),
      known.epochs?.length ? html("div", { class: "panels" }, runCharts(run)) : html("p", { class: "quiet" }, "No epoch has ended.")),
    known.log && part("The end of its log", scrolling("Log", html("pre", { class: "log" }, known.log))),
    html("div", { class: "panels" },
      known.evaluation && part("Confusion matrix on the test set", confusion(known.evaluation)),
      known.evaluation?.mistakes?.length > 0 && part("Most confident mistakes", mistakes(known)),
      Object.keys(known.layers ?? {}).length > 0 && part("Layer statistics, when last measured", layerStatistics(known.layers)),
      known.probes?.length > 0 && part("Probes", facts(known.probes))),
    hasLayers && part("Layers, as they were built", layerSettings(run)),
    html("div", { class: "panels" },
      part("Settings", table(settings.filter((key) => !isIncidental(key)))),
      html("div", {},
        part("Provenance", facts([["overrides", known.overrides.join(" ") || null], ...Object.entries(known.provenance)])),
        part("Data files, paths and logging", table(settings.filter(isIncidental))))),
  ];
}

const isSetting = (key) => key === "seed" || !data.own_fields.includes(key);
const isLayerKey = (key) => key.startsWith("layers.");
// What the architecture's file said of a layer, before width, dropout and the like changed it.
const isWrittenLayerKey = (key) => key.startsWith("architecture.layers.");

const facts = (pairs) =>
  html("table", { class: "facts" }, pairs.filter(([, value]) => value != null).map(([key, value]) =>
    html("tr", {}, html("th", { scope: "row" }, breakable(key)), html("td", {}, breakable(shown(value))))));

function layerSettings(run) {
  const keys = keysOf([run]).filter(isLayerKey).map((key) => key.split("."));
  const layers = distinct(keys.map(([, layer]) => layer));
  const names = distinct(keys.map(([, , ...name]) => name.join(".")));
  return scrolling("Layers", html("table", { class: "side-by-side" },
    html("thead", {}, html("tr", {}, html("td"), layers.map((layer) => html("th", {}, `layers.${layer}`)))),
    names.map((name) =>
      html("tr", {}, html("th", { scope: "row" }, breakable(name)), layers.map((layer) => html("td", {}, breakable(shown(field(run, `layers.${layer}.${name}`)))))))));
}

function layerStatistics(layers) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const figure = (value) => (value == null ? "" : value.toPrecision(2));
  return html("table", { class: "facts" },
    html("thead", {}, row("th", ["Layer", "Gradient norm", "Update ÷ weight", "Dead, saturated"])),
    Object.entries(layers).map(([name, read]) =>
      row("td", [name, figure(read.gradient_norm), figure(read.update_ratio), read.dead == null ? "" : percent(read.dead)])));
}
