// The runs. report/explorer.py writes scripts that call receiveIndex and receiveDetails.
const POLL_SECONDS = 2;
let data, runsById, allKeys;
const details = new Map(); // by run id
const files = new Map(); // of details: "loading", "loaded" or "missing"

function receiveIndex(index) {
  const isFirst = !data;
  data = index;
  runsById = new Map(data.runs.map((run) => [run.id, run]));
  const sections = data.parts.map((part) => sectionOf(Object.keys(part)[0]));
  for (const run of data.runs) run.sections = new Map(run.parts.map((number) => [sections[number], data.parts[number]]));
  allKeys = keysOf(data.runs);
  if (!isFirst) return; // `follow` draws
  start();
  if (data.live) follow();
}

function receiveDetails(some) {
  for (const [id, values] of Object.entries(some)) details.set(id, values);
}

const sectionOf = (key) => (key.includes(".") ? key.slice(0, key.indexOf(".")) : "");
const own = (values, key) => (values && Object.hasOwn(values, key) ? values[key] : null);

// Return a function that reads a setting or result from a run. It gives null if the run lacks it.
function reader(key) {
  const section = sectionOf(key);
  return data.own_fields.includes(key) ? (run) => run[key] : (run) => own(run.sections.get(section), key);
}
const field = (run, key) => reader(key)(run);

function keysOf(runs) {
  const parts = distinct(runs.flatMap((run) => run.parts));
  return distinct([...data.own_fields, ...parts.flatMap((number) => Object.keys(data.parts[number]))]);
}

function varies(runs, key) {
  const read = reader(key);
  const first = runs.length ? read(runs[0]) : null;
  return runs.some((run) => read(run) !== first && JSON.stringify(read(run)) !== JSON.stringify(first));
}

const runsWith = (ids) => distinct(ids).map((id) => runsById.get(id)).filter(Boolean);

const loadScript = (name) =>
  new Promise((resolve) => {
    const done = (isLoaded) => () => {
      script.remove();
      resolve(isLoaded);
    };
    const script = html("script", { src: `explorer/${name}`, onload: done(true), onerror: done(false) });
    document.head.append(script);
  });

// Load the details that these runs lack, and then draw again. Older details serve until then.
// Returns a value that changes whenever what is known of these runs does.
function loadDetails(runs) {
  const wanted = distinct(runs.map((run) => run.file)).filter((file) => !files.has(file));
  for (const file of wanted) files.set(file, "loading");
  if (wanted.length) {
    Promise.all(wanted.map(loadScript)).then((outcomes) => {
      wanted.forEach((file, index) => files.set(file, outcomes[index] ? "loaded" : "missing"));
      draw();
    });
  }
  return runs.map((run) => [run.id, run.file, files.get(run.file)]);
}

// Say why there are no details of some of these runs, or return null if there are.
function whyNoDetails(runs) {
  const lacking = runs.filter((run) => !details.has(run.id));
  if (!lacking.length) return null;
  const isMissing = lacking.some((run) => files.get(run.file) === "missing");
  return isMissing ? "The details could not be loaded. The report may have been written again, so reload this page." : "Loading…";
}

// Ask `repro report --serve` for news. It answers with an empty script if there are none.
async function follow() {
  const say = (text, kind) => redraw(byId("live"), text, () => html("span", { class: kind }, text));
  say("Live", "is-live");
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * POLL_SECONDS));
    if (document.hidden) continue; // a page that nobody sees costs the jobs nothing
    if (String(getSelection()) && !document.activeElement.matches("input")) {
      say("Paused while text is selected");
    } else if (await loadScript(`index.js?${data.live}`)) {
      say("Live", "is-live");
      for (const [file, state] of files) if (state === "missing") files.delete(file);
      draw();
    } else {
      say("The server is not answering, so this may be out of date.", "failed");
    }
  }
}

// The mean of a result over the completed runs, with its 95% t-interval.
function estimate(runs, key) {
  const values = runs.filter((run) => run.status === "completed").map((run) => run[key]).filter((value) => value != null);
  const n = values.length;
  const mean = n ? values.reduce((a, b) => a + b) / n : null;
  if (n < 2) return { n, mean };
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (n - 1);
  const half = data.t[Math.min(n - 1, data.t.length) - 1] * Math.sqrt(variance / n);
  return { n, mean, low: mean - half, high: mean + half, isTied: values.every((value) => value === values[0]) };
}

const intervalText = ({ low, high, isTied }) =>
  low == null ? "" : isTied ? "all equal" : `${percent(Math.max(low, 0))} to ${percent(Math.min(high, 1))}`;

// A badge with a count for each way in which some of these runs went.
const tally = (runs) =>
  groupBy(runs, (run) => run.blew_up || run.status).map((alike) => {
    const mark = statusOf(alike[0]);
    mark.prepend(`${alike.length.toLocaleString("en")} `);
    return [mark, " "];
  });
