// Line and scatter charts in SVG, drawn at the width that they are shown at.
const DASHES = ["", "7 3", "2 3", "9 3 2 3", "12 4"];
const MOST_IN_A_READOUT = 10;
const stroke = (index) => ({
  stroke: `var(--c${index % 6})`,
  "stroke-dasharray": DASHES[index % 5],
  "stroke-linejoin": "round",
  "stroke-width": 1.8,
  fill: "none",
});
const shortNumber = (value) =>
  value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6) ? Number(value.toPrecision(3)).toExponential() : String(Number(value.toPrecision(8)));

const shortened = (text, letters) => (text.length > letters ? `${text.slice(0, Math.max(letters - 1, 1))}…` : text);

// `names` makes an axis of categories, whose values are indices into it.
function axis(values, from, to, { log: wantsLog, names, whole, format = shortNumber }) {
  // An error may well reach 0. On a log scale, that gets a place of its own under the other values.
  const least = values.reduce((a, b) => (b > 0 ? Math.min(a, b) : a), Infinity);
  const log = wantsLog && least < Infinity && values.every((value) => value >= 0);
  const hasZero = log && values.includes(0);
  const warp = log ? (value) => Math.log10(value || least / 3) : (value) => value;
  let low = values.reduce((a, b) => Math.min(a, warp(b)), Infinity);
  let high = values.reduce((a, b) => Math.max(a, warp(b)), -Infinity);
  const margin = names ? 0.5 : 0.04 * (high - low) || 0.1 * Math.abs(high) || 0.5;
  [low, high] = names ? [-margin, names.length - margin] : [low - margin, high + margin];
  const room = Math.max(3, Math.abs(to - from) / (from < to ? 85 : 32));

  let ticks = [];
  if (names) {
    ticks = names.map((_, index) => index).filter((index) => index % Math.ceil(names.length / (2 * room)) === 0);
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
  if (hasZero) ticks = [0, ...ticks.filter((tick) => tick >= least)];
  return {
    at: (value) => from + ((warp(value) - low) / (high - low)) * (to - from),
    ticks: ticks.filter((tick) => warp(tick) >= low && warp(tick) <= high),
    label: names ? (index) => shortened(names[index], Math.abs(to - from) / ticks.length / 7) : format,
  };
}

// A series is {label, link, style, mark, points: [{x, y, title, run}]}. With a `mark` ("dot",
// "cross" or "triangle") it is a scatter, and otherwise a line. `xAxis.marks` are [x, label] pairs.
function chart(series, xAxis, yAxis, height = 260) {
  const lines = series.map((line, index) => ({ style: index, ...line, points: line.points.filter((point) => point.y != null) }));
  if (!lines.some((line) => line.points.length)) return noChart(`There is no ${yAxis.title} to draw.`, height);

  const label = `${yAxis.title} against ${xAxis.title}`;
  const hasLines = lines.some((line) => !line.mark);
  const holder = html("div", { class: "plot", style: `height: ${height}px`, tabindex: hasLines && 0, role: "group", "aria-label": label, "data-key": label });
  const observer = new ResizeObserver(() => {
    if (!holder.isConnected) observer.disconnect();
    else if (holder.clientWidth) plot(holder, lines, xAxis, yAxis);
  });
  observer.observe(holder);
  return html("div", { class: "figure" }, holder, legend(lines, label));
}

const noChart = (text, height) =>
  html("div", { class: "figure" }, html("p", { class: "plot empty quiet", style: `height: ${height}px` }, text), html("div", { class: "legend" }));

function plot(holder, lines, xAxis, yAxis) {
  const [width, height] = [holder.clientWidth, holder.clientHeight];
  const [left, top, bottom] = [52, 24, height - 40];
  const points = lines.flatMap((line) => line.points);
  const x = axis(points.map((p) => p.x), left, width - 8, xAxis);
  const y = axis(points.map((p) => p.y), bottom, top, yAxis);
  const scatter = (line) => {
    // Of thousands of points most hide one another, and those are left out.
    const apart = line.points.length > 500 ? groupBy(line.points, (p) => `${x.at(p.x) >> 2} ${y.at(p.y) >> 2}`).map(([p]) => p) : line.points;
    return apart.map((point) =>
      svg("a", point.run ? { ...linkTo({ run: point.run.id }), tabindex: -1, "data-run": point.run.id, class: line.mark } : {},
        marker(line, x.at(point.x), y.at(point.y)), point.title && svg("title", {}, point.title)));
  };
  const picture = svg("svg", { class: "chart", height },
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y.at(tick)}H${width - 8}` }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, y.label(tick)),
    ]),
    x.ticks.map((tick) => svg("text", { x: x.at(tick), y: bottom + 16, "text-anchor": "middle" }, x.label(tick))),
    (xAxis.marks ?? []).filter(([at]) => x.at(at) > left && x.at(at) < width).map(([at, name]) => [
      svg("path", { class: "phase", d: `M${x.at(at)} ${top}V${bottom}` }),
      svg("text", { x: x.at(at), y: top - 4, "text-anchor": x.at(at) > width - 40 ? "end" : "middle" }, name),
    ]),
    svg("text", { x: (left + width) / 2, y: height - 6, "text-anchor": "middle" }, xAxis.title),
    svg("text", { x: 0, y: 12, class: "name" }, yAxis.title),
    lines.map((line) =>
      line.mark || line.points.length === 1
        ? scatter(line)
        : line.points.length > 0 && svg("polyline", { ...stroke(line.style), points: line.points.map((p) => `${x.at(p.x)},${y.at(p.y)}`).join(" ") })));
  holder.replaceChildren(picture);
  if (!lines.some((line) => line.mark)) addReadout(holder, lines, x, y, [top, bottom]);
}

function marker({ mark = "dot", style, radius = 4 }, x, y) {
  if (mark === "cross") return svg("path", { d: `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`, stroke: "var(--bad)", "stroke-width": 2.5 });
  if (mark === "triangle") return svg("path", { d: `M${x} ${y - 6}l6 10h-12z`, fill: "var(--bad)" });
  return svg("circle", { cx: x, cy: y, r: radius, fill: stroke(style).stroke, opacity: 0.85 });
}

const swatch = (line) =>
  svg("svg", { class: "swatch", "aria-hidden": "true" }, line.mark ? marker(line, 16, 6) : svg("path", { ...stroke(line.style), d: "M0 6H24" }));

let lastReadout = {}; // a chart that is drawn again for a running job keeps its readout

// Show the lines' values at the epoch that the pointer or the arrow keys choose.
function addReadout(holder, lines, x, y, [top, bottom]) {
  const stops = distinct(lines.flatMap((line) => line.points.map((p) => p.x))).sort((a, b) => a - b);
  const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  const cursor = svg("g");
  const box = html("div", { class: "readout card", hidden: true, "aria-live": "polite" });
  holder.firstChild.append(cursor);
  holder.append(box);
  let chosen = null;
  function show(stop) {
    chosen = stop;
    lastReadout = { key: holder.dataset.key, stop };
    box.hidden = stop === null;
    if (stop === null) return cursor.replaceChildren();
    // A thinned curve may lack this epoch. Then its nearest one is shown, and named.
    const found = lines.filter(({ points }) => points[0]?.x <= stop && stop <= points.at(-1).x)
      .map((line) => [line, nearest(line.points, (p) => Math.abs(p.x - stop))])
      .sort(([, a], [, b]) => b.y - a.y);
    cursor.replaceChildren(
      svg("path", { class: "phase", d: `M${x.at(stop)} ${top}V${bottom}` }),
      ...found.map(([line, point]) => marker({ ...line, radius: 3 }, x.at(point.x), y.at(point.y))));
    box.replaceChildren(...present([
      html("b", {}, `Epoch ${stop}`),
      found.slice(0, MOST_IN_A_READOUT).map(([line, point]) =>
        html("div", {}, swatch(line), html("b", {}, y.label(point.y)), point.x !== stop && ` at ${point.x}`, ` ${line.name ?? line.label ?? ""}`)),
      found.length > MOST_IN_A_READOUT && quiet(`and ${found.length - MOST_IN_A_READOUT} more`),
    ]));
    const start = x.at(stop) > holder.clientWidth / 2 ? x.at(stop) - 12 - box.offsetWidth : x.at(stop) + 12;
    box.style.left = `${Math.max(0, Math.min(start, holder.clientWidth - box.offsetWidth))}px`;
  }
  holder.onpointermove = holder.onpointerdown = (event) => {
    const at = event.clientX - holder.getBoundingClientRect().left;
    show(nearest(stops, (stop) => Math.abs(x.at(stop) - at)));
  };
  holder.onpointerleave = (event) => event.pointerType === "mouse" && show(null);
  holder.onblur = () => setTimeout(() => holder.isConnected && show(null));
  holder.onkeydown = (event) => {
    const place = stops.indexOf(chosen);
    const next = { ArrowLeft: place < 0 ? stops.length - 1 : place - 1, ArrowRight: place + 1, Home: 0, End: stops.length - 1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return; // Alt-Left is Back
    event.preventDefault();
    show(stops[next] ?? chosen);
  };
  if (lastReadout.key === holder.dataset.key && stops.includes(lastReadout.stop) && holder.matches(":focus, :hover")) show(lastReadout.stop);
}

function legend(lines, label) {
  const labelled = groupBy(lines.filter((line) => line.label && line.points.length), (line) => `${line.style} ${line.mark}`);
  return html("div", { class: "legend scroll", "data-key": `legend of ${label}` }, labelled.map(([line]) =>
    html("span", {}, swatch(line), line.link ? html("a", linkTo(line.link), line.label) : line.label)));
}

const percentTick = (fraction) => `${Number((100 * fraction).toPrecision(4))}%`;
const metricAxis = (title, log) => ({ title, log, format: title.endsWith("error") ? percentTick : undefined });
