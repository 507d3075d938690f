// Line and scatter charts in SVG, drawn at the width that they are shown at.
const DASHES = ["", "7 3", "2 3", "9 3 2 3"];
const stroke = (index) => ({
  stroke: `var(--c${index % 6})`,
  "stroke-dasharray": DASHES[index % 4],
  "stroke-width": 1.8,
  fill: "none",
});
const shortNumber = (value) =>
  value && Math.abs(value) < 1e-3 ? Number(value.toPrecision(3)).toExponential() : String(Number(value.toPrecision(8)));

// `names` makes an axis of categories, whose values are indices into it.
function axis(values, from, to, { log, names, whole, format = shortNumber }) {
  const warp = log ? Math.log10 : (value) => value;
  let low = values.reduce((a, b) => Math.min(a, warp(b)), Infinity);
  let high = values.reduce((a, b) => Math.max(a, warp(b)), -Infinity);
  const margin = names ? 0.5 : 0.04 * (high - low) || 0.1 * Math.abs(high) || 0.5;
  [low, high] = names ? [-margin, names.length - margin] : [low - margin, high + margin];
  const room = Math.max(2, Math.abs(to - from) / (from < to ? 85 : 45));

  let ticks = [];
  if (names) {
    ticks = names.map((_, index) => index);
  } else if (log && high - low > 0.7) {
    const multiples = 3 * (high - low) <= 1.5 * room ? [1, 2, 5] : [1];
    for (let power = Math.floor(low); power <= high; power += Math.ceil((high - low) / room / 1.5)) {
      ticks.push(...multiples.map((multiple) => multiple * 10 ** power));
    }
  } else {
    const [start, end] = log ? [10 ** low, 10 ** high] : [low, high];
    const rough = Math.max((end - start) / room, whole ? 1 : 0);
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find((multiple) => multiple * unit >= rough);
    for (let n = Math.ceil(start / step); n * step <= end; n += 1) ticks.push(n * step);
  }
  return {
    at: (value) => from + ((warp(value) - low) / (high - low)) * (to - from),
    ticks: ticks.filter((tick) => warp(tick) >= low && warp(tick) <= high),
    label: names ? (index) => names[index] : format,
  };
}

// A series is {label, points: [{x, y, low, high, title, run}], dots, style}.
function chart(series, xAxis, yAxis, height = 260) {
  const usable = (point) => point.y != null && (!yAxis.log || point.y > 0);
  const lines = series.map((line, index) => ({ style: index, ...line, points: line.points.filter(usable) }));
  const points = lines.flatMap((line) => line.points);
  if (!points.length) return html("p", { class: "quiet" }, `There is no ${yAxis.title} to draw.`);

  const holder = html("div");
  let drawnAt = 0;
  new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (!width || width === drawnAt) return;
    drawnAt = width;
    requestAnimationFrame(() => holder.replaceChildren(plot(lines, points, xAxis, yAxis, width, height), legend(lines)));
  }).observe(holder);
  holder.style.minHeight = `${height}px`;
  return holder;
}

function plot(lines, points, xAxis, yAxis, width, height) {
  const [left, bottom] = [56, height - 40];
  const x = axis(points.map((p) => p.x), left, width - 8, xAxis);
  const y = axis(points.flatMap((p) => [p.y, p.low ?? p.y, p.high ?? p.y]), bottom, 24, yAxis);
  const dot = (point, colour) =>
    svg("g", { "data-run": point.run?.id, onclick: () => point.run && showRun(point.run) },
      point.low != null && svg("path", { d: `M${x.at(point.x)} ${y.at(point.low)}V${y.at(point.high)}`, stroke: colour }),
      point.cross
        ? svg("path", { d: `M${x.at(point.x) - 4} ${y.at(point.y) - 4}l8 8m0 -8l-8 8`, stroke: colour, "stroke-width": 2 })
        : svg("circle", { cx: x.at(point.x), cy: y.at(point.y), r: point.radius ?? 4, fill: colour, opacity: 0.85 }),
      svg("title", {}, point.title ?? ""));
  return svg("svg", { class: "chart", height, role: "img", "aria-label": `${yAxis.title} against ${xAxis.title}` },
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y.at(tick)}H${width - 8}` }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, y.label(tick)),
    ]),
    x.ticks.map((tick) => svg("text", { x: x.at(tick), y: bottom + 16, "text-anchor": "middle" }, x.label(tick))),
    svg("text", { x: (left + width) / 2, y: height - 6, "text-anchor": "middle" }, xAxis.title),
    svg("text", { x: 0, y: 12 }, yAxis.title),
    lines.map((line) =>
      line.dots || line.points.length === 1
        ? line.points.map((point) => dot(point, stroke(line.style).stroke))
        : svg("polyline", { ...stroke(line.style), points: line.points.map((p) => `${x.at(p.x)},${y.at(p.y)}`).join(" ") },
            svg("title", {}, line.label ?? ""))));
}

function legend(lines) {
  const mark = ({ dots, style, points: [first] }) =>
    !dots ? svg("path", { ...stroke(style), d: "M0 5H30" })
    : first.cross ? svg("path", { d: "M20 1l8 8m0 -8l-8 8", stroke: stroke(style).stroke, "stroke-width": 2 })
    : svg("circle", { cx: 24, cy: 5, r: first.radius ?? 4, fill: stroke(style).stroke });
  const labelled = groupBy(lines.filter((line) => line.label && line.points.length), (line) => line.style);
  return html("p", { class: "legend" }, labelled.map(([line]) => html("span", {}, svg("svg", {}, mark(line)), line.label)));
}

const EPOCHS = { title: "epoch, over all phases", whole: true };
const percentTick = (fraction) => `${Number((100 * fraction).toPrecision(4))}%`;
const metricAxis = (title, log) => ({ title, log, format: title.endsWith("error") ? percentTick : undefined });
const curve = (run, metric) => (run.curves?.[metric] ?? []).map((y, i) => ({ x: run.epochs[i], y }));
