const DASHES = ["", "7 3", "6 2 2 2", "2 2", "11 3 3 3"];
const LEADER = { fill: "none", stroke: "#000", "stroke-width": 2 };
const GUIDE_DASHES = { oracle: "", ceiling: "1 3", "Lai-Robbins": "6 4" };

const chosenStyle = (slot) => ({
  fill: "none",
  stroke: data.colours[slot % data.colours.length],
  "stroke-width": 2,
  "stroke-dasharray": DASHES[slot % DASHES.length],
});
const guideStyle = (name) => ({ fill: "none", stroke: "#5a626c", "stroke-width": 1.2, "stroke-dasharray": GUIDE_DASHES[name] });

function ticks(low, high) {
  const rough = (high - low || 1) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

// The curves of these entrants, and always that of the board's own leader.
function linesOf(board, chart, names) {
  const leader = board.rows[0].name;
  const lines = names.map((name, slot) => ({ name, style: chosenStyle(slot) }));
  if (!names.includes(leader)) lines.unshift({ name: leader, style: LEADER });
  return lines
    .map((line) => ({ ...line, leads: line.name === leader, points: chart.curves[placeOn(board, line.name)] }))
    .filter((line) => line.points);
}

function levelsOf(chart, lines) {
  const values = [0, ...lines.flatMap(({ points: [mean, half] }) => mean.flatMap((value, i) => [value, value + half[i]]))];
  const reach = Math.max(...values);
  for (const { name, points } of chart.guides) {
    // Between close arms this line lies far above every curve, and must not flatten them.
    if (name !== "Lai-Robbins" || points.at(-1) <= 3 * reach) values.push(...points);
  }
  return ticks(Math.min(...values), Math.min(Math.max(...values), chart.most ?? Infinity));
}

function drawChart(board, chart, names) {
  const [width, height, left, right, top, bottom] = [440, 250, 62, 22, 10, 38];
  const lines = linesOf(board, chart, names);
  const levels = levelsOf(chart, lines);
  const horizon = board.rounds.at(-1);
  const x = (round) => left + (round / horizon) * (width - left - right);
  const y = (value) => top + ((levels.at(-1) - value) / (levels.at(-1) - levels[0])) * (height - top - bottom);
  const trace = (series) => series.map((value, i) => `${x(board.rounds[i]).toFixed(1)},${y(value).toFixed(1)}`);
  const path = (points, style) => element("path", { d: `M${points.join("L")}h0.01`, "stroke-linecap": points.length > 1 ? false : "round", ...style });
  const tick = (value) => value.toLocaleString("en", { maximumSignificantDigits: 10 });

  const svg = element("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": chart.title });
  for (const level of levels) {
    svg.append(
      path([`${left},${y(level)}`, `${width - right},${y(level)}`], { stroke: "#e1e4e8" }),
      element("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, tick(level) + chart.suffix),
    );
  }
  for (const round of ticks(0, horizon).filter((round) => round <= horizon && Number.isInteger(round))) {
    svg.append(element("text", { x: x(round), y: height - 21, "text-anchor": "middle" }, tick(round)));
  }
  svg.append(element("text", { x: x(horizon / 2), y: height - 4, "text-anchor": "middle" }, "round"));
  for (const { name, points } of chart.guides) svg.append(path(trace(points), { ...guideStyle(name), "data-guide": name }));
  for (const { name, style, points: [mean, half] } of lines) {
    const edge = (side) => trace(mean.map((value, i) => Math.min(Math.max(value + side * half[i], levels[0]), levels.at(-1))));
    svg.append(
      path([...edge(1), ...edge(-1).reverse()], { fill: style.stroke, opacity: 0.15 }),
      path(trace(mean), { ...style, "data-entrant": name }),
    );
  }
  const key = (text, style) => element("li", {}, element("svg", {}, element("path", { d: "M0,5H30", ...style })), text);
  const legend = element("ul", { class: "legend" },
    ...lines.map(({ name, style, leads }) => key(leads ? `${name} (leads)` : name, style)),
    ...chart.guides.map(({ name }) => key(name, guideStyle(name))));
  return element("figure", { "data-board": board.name }, element("figcaption", {}, chart.title), svg, legend);
}

// A scenario's own charts or, for the overall board, the first chart of each scenario.
// Of a long sweep's hundreds, the later ones are drawn only when they are asked for.
function showCharts(id, board, names) {
  const hasCurve = (other) => other.charts[0]?.curves.length && (!names.length || names.some((name) => !rowOn(other, name).absence));
  const all = board.name === data.overall
    ? data.boards.filter(hasCurve).map((other) => [other, other.charts[0]])
    : board.charts.filter((chart) => chart.curves.length).map((chart) => [board, chart]);
  const charts = all.slice(0, current().params.get("charts") === "all" ? Infinity : data.overviewCharts);
  const onclick = () => go({ charts: "all" });
  const rest = element("p", { class: "tools" }, `These are ${charts.length} of ${all.length} charts. `, element("button", { type: "button", onclick }, `Show all ${all.length}`));
  const meanings = new Set(charts.flatMap(([, chart]) => chart.guides.map((guide) => guide.meaning)));
  const note = element("p", { class: "quiet" }, ["Shaded bands are 95% intervals.", ...meanings].join(" "));
  byId(id).replaceChildren(...charts.map(([other, chart]) => drawChart(other, chart, names)), ...(charts.length < all.length ? [rest] : []), ...(charts.length ? [note] : []));
  byId(id).hidden = !charts.length;
}
