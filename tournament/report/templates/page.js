"use strict";
// Entrants' names reach the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const NAME = 2;
const SCORE = 3;
const DASHES = ["", "7 3", "6 2 2 2", "2 2", "11 3 3 3"];
const byId = (id) => document.getElementById(id);
const state = { board: data.boards[0], column: 0, direction: 1, chosen: new Map() };

function element(tag, attributes = {}, ...children) {
  const drawn = ["svg", "path", "text"].includes(tag);
  const node = document.createElementNS(`http://www.w3.org/${drawn ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node[key] = value;
    else if (value !== false) node.setAttribute(key, value);
  }
  node.append(...children);
  return node;
}

function format(value, metric) {
  const shown = metric.percent ? 100 * value : value;
  const size = Math.abs(shown);
  const digits = metric.percent ? 2 : size >= 1000 ? 0 : size >= 10 ? 1 : size >= 2 ? 2 : 3;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "exceptZero" };
  return shown.toLocaleString("en", options) + (metric.percent ? " pt" : "");
}

function choose(name, wanted) {
  state.chosen.delete(name);
  if (!wanted) return;
  const used = new Set(state.chosen.values());
  let slot = 0;
  while (used.has(slot)) slot += 1;
  state.chosen.set(name, slot);
}

function stroke(slot) {
  const colour = data.colours[slot % data.colours.length];
  return { fill: "none", stroke: colour, "stroke-width": 2, "stroke-dasharray": DASHES[slot % DASHES.length] };
}
const ORACLE = { fill: "none", stroke: "#000", "stroke-width": 1 };
const CEILING = { ...ORACLE, "stroke-dasharray": "1 3", "stroke-width": 1.5 };

function showBoard() {
  const { board } = state;
  byId("tabs").replaceChildren(...data.boards.map((other) => element("button", {
    type: "button",
    "aria-pressed": String(other === board),
    onclick: () => {
      Object.assign(state, { board: other, column: 0, direction: 1 });
      showBoard();
      byId("tabs").querySelector("[aria-pressed=true]").focus();
    },
  }, other.name)));
  byId("verdict").textContent = board.verdict;
  byId("summary").textContent = [board.description.replace(/[^.!?]$/, "$&."), board.summary].join(" ").trim();
  showTable();
  showCharts();
}

function sortBy(column) {
  const descending = state.board.headings[column].endsWith("↑");
  state.direction = state.column === column ? -state.direction : descending ? -1 : 1;
  state.column = column;
  showTable();
  byId("board").querySelector("[aria-sort] button").focus();
}

function order(a, b) {
  const { column, direction } = state;
  if (column === NAME) return direction * a.cells[NAME].localeCompare(b.cells[NAME], "en", { numeric: true });
  return Boolean(a.failed) - Boolean(b.failed) || direction * (a.keys[column] - b.keys[column]);
}

function nameCell(row) {
  const name = row.cells[NAME];
  const box = element("input", {
    type: "checkbox",
    checked: state.chosen.has(name),
    disabled: !data.names.includes(name),
    onchange: () => {
      choose(name, box.checked);
      box.closest("tr").classList.toggle("chosen", box.checked);
      showCharts();
    },
  });
  const note = row.failed ? "" : row.cells.at(-1);
  return element("label", { title: name }, box, element("span", {}, name), element(note === "impossible" ? "b" : "small", {}, note));
}

function showTable() {
  const { board, column, direction } = state;
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const query = plain(byId("search").value.trim());
  const align = (i) => ({ class: i === NAME ? "words" : false });
  byId("board").tHead.replaceChildren(element("tr", {}, ...board.headings.slice(0, -1).map((text, i) =>
    element("th", { ...align(i), "aria-sort": i === column && (direction > 0 ? "ascending" : "descending") },
      element("button", { type: "button", onclick: () => sortBy(i) }, text.replace(/ (?=[↑↓])/, "\u00a0"))))));
  const rows = board.rows.filter((row) => plain(row.cells[NAME]).includes(query)).sort(order);
  const body = document.createDocumentFragment();
  for (const row of rows) {
    const cells = row.cells.slice(0, -1).map((text, i) =>
      element("td", align(i), i === NAME ? nameCell(row) : row.failed && i === SCORE ? row.cells.at(-1) : text));
    const classes = `${row.failed ? "failed" : ""} ${state.chosen.has(row.cells[NAME]) ? "chosen" : ""}`;
    body.append(element("tr", { class: classes }, ...cells));
  }
  if (!rows.length) body.append(element("tr", {}, element("td", { class: "words", colspan: 99 }, "No entrant has that name.")));
  byId("board").tBodies[0].replaceChildren(body);
}

function ticks(low, high) {
  const rough = (high - low || 1) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

function drawChart(board, chart) {
  const [width, height, left, right, top, bottom] = [440, 250, 62, 22, 10, 38];
  const lines = [...state.chosen]
    .map(([name, slot]) => ({ name, slot, points: chart.curves[board.paired.indexOf(name)] }))
    .filter((line) => line.points);
  const values = lines.flatMap(({ points: [mean, half] }) => mean.map((value, i) => value + half[i]))
    .concat(lines.flatMap((line) => line.points[0]), chart.oracle?.[0] ?? [], chart.ceiling ?? [], 0);
  const highest = values.reduce((a, b) => Math.max(a, b));
  const levels = ticks(values.reduce((a, b) => Math.min(a, b)), chart.metric.percent ? Math.min(highest, 1) : highest);
  const horizon = board.rounds.at(-1);
  const x = (round) => left + (round / horizon) * (width - left - right);
  const y = (value) => top + ((levels.at(-1) - value) / (levels.at(-1) - levels[0])) * (height - top - bottom);
  const trace = (series) => series.map((value, i) => `${x(board.rounds[i]).toFixed(1)},${y(value).toFixed(1)}`);
  const path = (points, style) => element("path", { d: `M${points.join("L")}h0.01`, "stroke-linecap": points.length > 1 ? false : "round", ...style });
  const rule = (value, style) => path([`${left},${y(value)}`, `${width - right},${y(value)}`], style);
  const label = chart.metric.label.replace(/^final /, "");
  const title = `${board.name}: mean ${label} (${chart.metric.sign > 0 ? "higher" : "lower"} is better)`;

  const svg = element("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  for (const level of levels) {
    const text = chart.metric.percent ? `${Number((100 * level).toPrecision(6))}%` : level.toLocaleString("en");
    svg.append(rule(level, { stroke: "#e1e4e8" }), element("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, text));
  }
  for (const round of ticks(0, horizon).filter((tick) => tick <= horizon && Number.isInteger(tick))) {
    svg.append(element("text", { x: x(round), y: height - 21, "text-anchor": "middle" }, round.toLocaleString("en")));
  }
  svg.append(element("text", { x: x(horizon / 2), y: height - 4, "text-anchor": "middle" }, "round"));
  if (chart.oracle) svg.append(path(trace(chart.oracle[0]), ORACLE));
  if (chart.ceiling !== null) svg.append(rule(chart.ceiling, CEILING));
  for (const { name, slot, points: [mean, half] } of lines) {
    const edge = (side) => trace(mean.map((value, i) => value + side * half[i]));
    svg.append(
      path([...edge(1), ...edge(-1).reverse()], { fill: stroke(slot).stroke, opacity: 0.15 }),
      path(trace(mean), { ...stroke(slot), "data-entrant": name }),
    );
  }
  return element("figure", {}, element("figcaption", {}, title), svg);
}

function showCharts() {
  // The overall board has no curves of its own, so it shows the first curve of a few scenarios.
  const charts = state.board === data.boards[0]
    ? data.boards.flatMap((board) => board.charts.slice(0, 1).map((chart) => [board, chart])).slice(0, 12)
    : state.board.charts.map((chart) => [state.board, chart]);
  const key = (text, style) => element("li", {}, element("svg", {}, element("path", { d: "M0,5H30", ...style })), text);
  const keys = [...state.chosen].map(([name, slot]) => key(name, stroke(slot)));
  if (charts.some(([, chart]) => chart.oracle)) keys.push(key("oracle", ORACLE));
  if (charts.some(([, chart]) => chart.ceiling !== null)) keys.push(key("ceiling at the horizon", CEILING));
  byId("legend").replaceChildren(...(charts.length ? keys : []));
  byId("charts").replaceChildren(...charts.map(([board, chart]) => drawChart(board, chart)));
}

function duel(board, names) {
  const rows = names.map((name) => board.rows.find((row) => row.cells[NAME] === name));
  const failed = rows.filter((row) => row.failed).map((row) => `${row.cells[NAME]} (${row.failed})`);
  if (failed.length) return [`no contest: ${failed.join(" and ")} failed`, "", ""];
  const [i, j] = names.map((name) => board.paired.indexOf(name));
  const half = i === j ? 0 : board.halfWidths[Math.max(i, j)][Math.min(i, j)] ?? Infinity;
  const difference = rows[0].keys[SCORE] - rows[1].keys[SCORE];
  let verdict = half <= board.slack ? "the same in every episode" : "too close to call";
  if (Math.abs(difference) > half + board.slack) verdict = `${names[difference * board.metric.sign > 0 ? 0 : 1]} is better`;
  const [low, high] = [difference - half, difference + half].map((value) => format(value, board.metric));
  return [verdict, format(difference, board.metric), `${low} to ${high}`];
}

function showDuel() {
  const names = ["first", "second"].map((id) => data.names[byId(id).selectedIndex]);
  byId("duel").tBodies[0].replaceChildren(...data.boards.map((board) => {
    const cells = [board.name, ...duel(board, names), `${board.metric.label} ${board.metric.sign > 0 ? "↑" : "↓"}`];
    return element("tr", {}, ...cells.map((text, i) => element("td", { class: i === 2 || i === 3 ? false : "words" }, text)));
  }));
}

["first", "second"].forEach((id, place) => {
  byId(id).append(...data.names.map((name) => element("option", {}, name)));
  byId(id).selectedIndex = Math.min(place, data.names.length - 1);
  byId(id).onchange = showDuel;
});
byId("search").oninput = showTable;
byId("clear").onclick = () => { state.chosen.clear(); showTable(); showCharts(); };
data.boards[0].paired.slice(0, 3).forEach((name) => choose(name, true));
showBoard();
showDuel();
