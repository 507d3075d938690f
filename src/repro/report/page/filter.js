// The filter's grammar, which is that of runs/query.py. Both are tested on the examples in
// tests/runs/filter_examples.yaml.
const TEST = /^([\p{L}\p{N}_./]+)\s*(!=|<=|>=|==|=|<|>)\s*(.*)$/su;
const ORDERS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

class FilterError extends Error {}

// Split a filter into words as a shell does, but keep `lr = 0.1` and `seed=0, 1` whole.
function wordsOf(text) {
  const plain = text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"'); // a phone's keyboard curls quotes
  const joined = plain.replace(/('[^']*'|"[^"]*")|\s+(!=|<=|>=|==|=|<|>)\s*|(,)\s+/g, "$1$2$3");
  const words = joined.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

// Return the runs that pass a filter, and the whole keys that it tests. Throws a FilterError.
function select(text) {
  const words = wordsOf(text);
  const others = words.filter((word) => !TEST.test(word));
  const named = distinct(others.map(runNamed).filter(Boolean));
  const runs = named.length ? named : data.runs;
  const inName = others.filter((word) => !runNamed(word)).map((word) => {
    const holds = (run) => run.name.toLowerCase().includes(word.toLowerCase());
    if (!runs.some(holds)) throw new FilterError(`'${word}' is neither the start of an id nor part of a name. To test a setting, write KEY=VALUE.`);
    return holds;
  });
  const tests = words.map((word) => word.match(TEST)).filter(Boolean);
  const keys = tests.map(([, key]) => (key === "study" ? key : fullKey(key, named.length ? keysOf(named) : allKeys)));
  const passes = tests.map(([, ...test], index) => {
    const [read, holds] = [keys[index] === "study" ? studyNamesOf : reader(keys[index]), predicate(...test)];
    return (run) => holds(read(run));
  });
  const checks = [...inName, ...passes];
  return { runs: runs.filter((run) => checks.every((holds) => holds(run))), keys: keys.filter((key) => key !== "study") };
}

const studyNamesOf = (run) => data.studies.filter((study) => Object.hasOwn(study.runs, run.id)).map((study) => study.name);

// Find the run whose folder is `word`, or whose id starts with it.
function runNamed(word) {
  const folder = word.match(/(?:^|[/\\])runs[/\\]([^/\\]+)[/\\]?$/);
  if (folder) return runsById.get(folder[1]);
  const found = data.runs.filter((run) => run.id.startsWith(word));
  if (found.length < 2) return found[0];
  throw new FilterError(`'${word}' starts ${found.length} ids, such as ${found[0].id} and ${found[1].id}. Give more of it.`);
}

// Return the key that `key` is, or is the end of. Of several, the one with the fewest dots is meant.
function fullKey(key, known) {
  if (known.includes(key)) return key;
  const longer = known.filter((name) => name.endsWith(`.${key}`));
  if (!longer.length) throw new FilterError(`${key}: no run has this key. ${suggestKey(key, known)}`);
  const dots = (name) => name.split(".").length;
  const fewest = Math.min(...longer.map(dots));
  const meant = longer.filter((name) => dots(name) === fewest).sort();
  if (meant.length > 1) throw new FilterError(`${key}: could be ${meant.join(" or ")}. Give the whole key.`);
  return meant[0];
}

// Like fullKey for all the runs, but return null where that throws.
function knownKey(key) {
  try {
    return fullKey(key, allKeys);
  } catch (error) {
    if (error instanceof FilterError) return null;
    throw error;
  }
}

function suggestKey(key, known) {
  const names = key.includes(".") ? known : distinct(known.map((name) => name.split(".").at(-1)));
  const [[closeness, name]] = names.map((other) => [similarity(key, other), other]).sort((a, b) => b[0] - a[0]);
  return closeness >= 0.7 ? `Did you mean '${name}'?` : "“Add a column” lists the keys.";
}

// The share of two words' letters that are in their longest common subsequence.
function similarity(first, second) {
  let above = Array(second.length + 1).fill(0);
  for (const letter of first) {
    const row = [0];
    for (let i = 0; i < second.length; i += 1) row.push(letter === second[i] ? above[i] + 1 : Math.max(above[i + 1], row[i]));
    above = row;
  }
  return (2 * above.at(-1)) / (first.length + second.length);
}

function predicate(key, comparison, text) {
  if (comparison in ORDERS) {
    const threshold = numberOf(text);
    if (threshold === null) throw new FilterError(`${key}${comparison}${text}: needs a number, such as 0.02 or 2%.`);
    return (value) => typeof value === "number" && ORDERS[comparison](value, threshold);
  }
  const wanted = [text, ...text.split(",")];
  const numbers = wanted.map(numberOf);
  const isWanted = (value) =>
    Array.isArray(value) ? value.some(isWanted)
    : typeof value === "number" ? numbers.includes(value)
    : typeof value === "string" ? wanted.includes(value)
    : wanted.some((word) => word.toLowerCase() === JSON.stringify(value));
  return (value) => isWanted(value) !== (comparison === "!=");
}

// Read a number as Python's float does, or a percentage. Returns null for anything else.
function numberOf(text) {
  const digits = text.replace(/%$/, "").trim().replace(/(\d)_(?=\d)/g, "$1").replace(/inf(inity)?$/i, "Infinity");
  if (!/^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|Infinity|nan)$/i.test(digits)) return null;
  return text.endsWith("%") ? Number((Number(digits) / 100).toPrecision(15)) : Number(digits);
}

// Offer ways to finish the last word of a filter: a key, or after a key one of its values.
function completions(text) {
  const [, before, word] = text.match(/^(.*?)(\S*)$/s);
  const [, key, comparison, start] = word.match(TEST) ?? [];
  if (!key) {
    const keys = word.length < 2 ? [] : allKeys.filter((name) => name.includes(word));
    return keys.sort((a, b) => a.length - b.length).slice(0, 8).map((name) => `${before}${name}=`);
  }
  const values = knownKey(key) ? distinct(data.runs.map(reader(knownKey(key))).flat().map(shown)) : [];
  const fitting = values.filter((value) => value.startsWith(start) && value !== start && !/[\s'"]/.test(value));
  return fitting.sort(naturalOrder).slice(0, 8).map((value) => `${before}${key}${comparison}${value}`);
}
