// A run's confusion matrix and its most confident mistakes.
function confusion({ classes, confusion: cells }) {
  const labelled = classes.length <= 20;
  const short = classes.map((name) => name.slice(0, 11));
  const longest = Math.max(...short.map((name) => name.length));
  const edge = 22 + (labelled ? 7 * longest : 0);
  const size = 340 / classes.length;
  // The diagonal is far larger than the mistakes, so the two have separate colour scales.
  const most = (right) => Math.max(1, ...cells.filter(([a, b]) => (a === b) === right).map((cell) => cell[2]));
  const scale = { true: most(true), false: most(false) };
  const middle = (index) => edge + (index + 0.5) * size;
  const text = (attributes, words) => svg("text", { "font-size": 11, "dominant-baseline": "central", ...attributes }, words);
  return svg("svg", { class: "confusion", viewBox: `0 0 ${edge + 342} ${edge + 342}`, role: "img", "aria-label": "Confusion matrix" },
    text({ x: edge + 170, y: 7, "text-anchor": "middle" }, "predicted"),
    text({ transform: `translate(7 ${edge + 170}) rotate(-90)`, "text-anchor": "middle" }, "true"),
    svg("rect", { x: edge, y: edge, width: 340, height: 340, fill: "var(--panel)" }),
    labelled && short.map((name, i) => [
      text({ x: edge - 4, y: middle(i), "text-anchor": "end" }, name),
      text(longest > 2 ? { transform: `translate(${middle(i)} ${edge - 4}) rotate(-90)` } : { x: middle(i), y: edge - 8, "text-anchor": "middle" }, name),
    ]),
    cells.map(([label, predicted, count]) =>
      svg("g", {},
        svg("rect", {
          x: edge + predicted * size, y: edge + label * size, width: size, height: size,
          fill: label === predicted ? "var(--c0)" : "var(--c1)",
          opacity: 0.08 + (labelled ? 0.45 : 0.9) * (count / scale[label === predicted]),
        }),
        classes.length <= 12 && text({ x: middle(predicted), y: middle(label), "text-anchor": "middle" }, String(count)),
        svg("title", {}, `${classes[label]} taken for ${classes[predicted]}: ${count}`))));
}

function mistakes({ evaluation: { classes, mistakes: worst }, mistakes: strip }) {
  // The pictures lie side by side in one PNG, and each view shows its own stretch of it.
  const picture = (index) =>
    svg("svg", { viewBox: `${index} 0 1 1`, role: "img", "aria-label": `Test image ${worst[index].index}` },
      svg("image", { href: `data:image/png;base64,${strip}`, width: worst.length, height: 1, preserveAspectRatio: "none" }));
  return html("div", { class: "mistakes" }, worst.map((mistake, index) =>
    html("div", { title: `Test example ${mistake.index}` },
      strip ? picture(index) : html("div", { class: "quiet" }, `Example ${mistake.index}`),
      html("b", {}, classes[mistake.label]), ` taken for ${classes[mistake.predicted]}`,
      html("div", { class: "quiet" }, `${(100 * mistake.confidence).toFixed(1)}% sure`))));
}
