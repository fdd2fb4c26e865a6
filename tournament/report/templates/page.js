const [RANK, RANGE, NAME, SCORE, INTERVAL] = [0, 1, 2, 3, 4];
const KINDS = ["rank", "range", "name", "score", "interval"];
const LONG_TABLE = 20;
const overall = data.boards.find((board) => board.name === data.overall);
const scenarios = data.boards.filter((board) => board !== overall);
const everyone = overall.rows.map((row) => row.name);

// The address is the page's only state: #BOARD?search=&chosen=&sort=&entrant=&first=&second=
function current() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const name = new URLSearchParams(`name=${path.replace(/[+&]/g, encodeURIComponent)}`).get("name");
  const board = data.boards.find((other) => other.name === name);
  return { board: board ?? overall, lostBoard: board ? "" : name, params: new URLSearchParams(query) };
}

// The present address, with another board or other values. A value of null takes its key away.
function address(changes, board = current().board) {
  const { params } = current();
  for (const [key, value] of Object.entries(changes)) {
    params.delete(key);
    for (const one of [value ?? []].flat()) params.append(key, one);
  }
  return `#${encodeURIComponent(board.name)}${params.size ? "?" : ""}${params}`;
}
const BOARD_VIEW = { entrant: null, first: null, second: null };
const boardAddress = (board) => address({ ...BOARD_VIEW, sort: null, search: null }, board);
const entrantAddress = (entrant) => address({ ...BOARD_VIEW, entrant });
const duelAddress = (first, second) => address({ ...BOARD_VIEW, first, second });
const rivalOf = (name, board) => board.rows.find((row) => row.name !== name)?.name ?? name;

function go(changes, method = "pushState") {
  history[method](null, "", address(changes));
  show();
}

const link = (href, name) => element("a", { href }, ...wrapping(name));
const cell = (kind, ...children) => element("td", { class: kind || false }, ...children);
const tagOf = (board) => (board.tag ? [" ", element("span", { class: "tag" }, board.tag)] : []);
const boardCell = (board, ...more) => cell("name", element("div", {}, element("span", {}, link(boardAddress(board), board.name), ...tagOf(board), ...more)));
const scoreOf = (row) => row.noScore || row.cells[SCORE];
const marksOf = (text) => (text ? [" ", element("small", { class: "mark" }, text)] : []);
// On a phone, an interval stands beneath its score.
const beneath = (text) => (text ? [element("small", { class: "beneath" }, text)] : []);
const scoreCell = (row) => cell(`score ${row.absence ? "why" : ""}`, scoreOf(row), ...beneath(row.cells[INTERVAL]));

// A row of a table, and under it the reason for a failure, which needs the whole width.
function lines(row, kind, cells) {
  const reason = element("td", { colspan: cells.length }, element("small", { class: "reason" }, row.reason));
  return [element("tr", { class: kind }, ...cells), ...(row.reason ? [element("tr", { class: `${kind} explained` }, reason)] : [])];
}

// Only a long table scrolls up and down by itself.
function fillTable(id, rows, most) {
  byId(id).tBodies[0].replaceChildren(...rows);
  byId(id).parentNode.classList.toggle("tall", most > LONG_TABLE);
}

const hasCurves = (board) => (board === overall ? data.boards : [board]).some((one) => one.charts.length);

function chosenOn(board, params) {
  if (!hasCurves(board)) return [];
  if (params.has("chosen")) return params.getAll("chosen").filter((name) => everyone.includes(name));
  return board.rows.filter((row) => !row.absence).slice(0, 3).map((row) => row.name);
}

function sorting(board, params) {
  const [, minus, heading] = (params.get("sort") ?? "").match(/^(-?)(.*)/s);
  const column = Math.max(board.headings.indexOf(heading), RANK);
  return { column, direction: minus ? -1 : 1 };
}

// In words, because an arrow in a heading already says which way is better.
const ORDERS = [["low to high", "high to low"], ["A to Z", "Z to A"]];

function headingCell(heading, i, { column, direction }) {
  const descending = i === column ? direction > 0 : heading.endsWith("↑");
  const onclick = () => {
    go({ sort: (descending ? "-" : "") + heading });
    byId("board").querySelector("[aria-sort] button").focus();
    byId("board").parentNode.scrollTop = 0;
  };
  return element("th", { class: KINDS[i] ?? false, "aria-sort": i === column && (direction > 0 ? "ascending" : "descending") },
    element("button", { type: "button", onclick }, heading.replace(/ (?=[↑↓])/, "\u00a0"),
      i === column ? element("small", { class: "order" }, ORDERS[Number(i === NAME)][Number(direction < 0)]) : ""),
    ...beneath(i === SCORE && "95% interval"));
}

function nameCell(row, chosen) {
  const ticked = chosen.includes(row.name);
  const onchange = () => {
    const names = ticked ? chosen.filter((name) => name !== row.name) : [...chosen, row.name];
    go({ chosen: names.length ? names : "" });
    [...byId("board").querySelectorAll("input")].find((box) => box.value === row.name).focus({ preventScroll: true });
  };
  const box = element("input", { type: "checkbox", value: row.name, checked: ticked, autocomplete: "off", "aria-label": `Draw ${row.name}`, onchange });
  const note = marksOf(row.absence ? row.marks : row.note);
  return cell("name", element("div", {}, hasCurves(current().board) ? box : "", element("span", {}, link(entrantAddress(row.name), row.name), ...note)));
}

function showTable(board, params, chosen) {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const query = plain((params.get("search") ?? "").trim());
  const sort = sorting(board, params);
  const lacks = (row) => (sort.column <= RANGE ? Boolean(row.absence) : row.keys[sort.column] === null);
  const padded = (row) => row.name.replace(/(?<=\d\.)\d+/g, (decimals) => decimals.padEnd(20, "0"));
  const order = (a, b) => (sort.column === NAME
    ? sort.direction * padded(a).localeCompare(padded(b), "en", { numeric: true })
    : lacks(a) - lacks(b) || sort.direction * (a.keys[sort.column] - b.keys[sort.column]));
  const rows = board.rows.filter((row) => plain(row.name).includes(query)).sort(order).flatMap((row) =>
    lines(row, `${row.status} ${chosen.includes(row.name) ? "chosen" : ""}`,
      row.cells.map((text, i) => (i === NAME ? nameCell(row, chosen) : i === SCORE ? scoreCell(row) : cell(KINDS[i], text)))));
  showPairs(board, (name) => plain(name).includes(query));
  const nobody = element("tr", {}, element("td", { class: "words", colspan: 99 }, "No entrant has that name."));
  byId("board").tHead.replaceChildren(element("tr", {}, ...board.headings.map((heading, i) => headingCell(heading, i, sort))));
  fillTable("board", rows.length ? rows : [nobody], board.rows.length);
}

// In characters, and from every row, so that the charts do not move while a search is typed.
function tableWidth(board) {
  const widest = (heading, i) => Math.max(...heading.split(" ").map((word) => word.length), ...board.rows.map((row) => row.cells[i].length));
  return board.headings.reduce((sum, heading, i) => sum + Math.min(widest(heading, i), 36) * 0.85 + 2.2, 4);
}

function showBest() {
  byId("best").querySelector("ul").replaceChildren(...scenarios.map((board) => {
    const names = board.leaders.slice(0, 3).flatMap((name, i) => [i ? ", " : "", link(entrantAddress(name), name)]);
    const more = board.leaders.length > 3 ? ` and ${board.leaders.length - 3} more` : "";
    return element("li", { class: board.won ? "real" : "open", title: board.verdict },
      element("span", {}, link(boardAddress(board), board.name), ...tagOf(board)),
      element("b", {}, ...names, more), element("small", {}, board.brief));
  }));
}

function showBoard(board, params) {
  const chosen = chosenOn(board, params);
  byId("clear").hidden = byId("ticks").hidden = !hasCurves(board);
  byId("best").hidden = board !== overall || scenarios.length < 2;
  byId("board-name").replaceChildren(board.name, ...tagOf(board));
  byId("verdict").textContent = board.verdict;
  byId("verdict").className = board.won ? "real" : "open";
  byId("summary").textContent = board.summary;
  byId("notes").textContent = board.notes;
  const search = params.get("search") ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  byId("standings").style.flexBasis = board === overall ? "100%" : `${tableWidth(board)}ch`;
  if (byId("sweeps")) byId("sweeps").hidden = board !== overall;
  if (!byId("best").hidden) showBest();
  showTable(board, params, chosen);
  showCharts("charts", board, chosen);
}

function showEntrant(name) {
  byId("entrant-name").textContent = name;
  for (const about of document.querySelectorAll(".about")) about.hidden = about.dataset.entrant !== name;
  byId("entrant-duel").href = duelAddress(name, rivalOf(name, overall));
  fillTable("entrant", data.boards.flatMap((board) => {
    const [row, leader] = [rowOn(board, name), board.rows[0]];
    return lines(row, row.status, [
      boardCell(board, ...marksOf(row.marks)),
      cell("rank", row.absence ? "" : `${row.cells[RANK]} of ${board.finishers}`),
      cell("range", row.cells[RANGE]), scoreCell(row), cell("interval", row.cells[INTERVAL]), cell("words", board.metric),
      cell("words", leader.absence ? "" : link(entrantAddress(leader.name), leader.name)), cell("", leader.cells[SCORE])]);
  }), data.boards.length);
  showCharts("entrant-charts", overall, [name]);
}

// The verdict, who is ahead, by how much, its interval, and whether the lead is real.
function duel(board, names) {
  const fill = (template, text) => template.replace("{}", () => text);
  const places = names.map((name) => placeOn(board, name));
  const absences = names.map((name) => rowOn(board, name).absence).filter(Boolean);
  if (absences.length) return [fill(data.noContest, absences.join(" and ")), "", "", ""];
  const [upper, lower] = [Math.min(...places), Math.max(...places)];
  if (upper === lower) return ["choose two different entrants", "", "", ""];
  if (!board.duels[lower]) return [data.notDetailed, "", "", ""];
  const [finding, lead, interval] = board.duels[lower][upper].split("|");
  const [ahead, behind] = [board.rows[upper], board.rows[lower]];
  const level = ahead.keys[SCORE] === behind.keys[SCORE];
  return [fill(board.phrases[finding], ahead.name), level ? "" : ahead.name, lead, interval, Number(finding) === data.clear];
}

function showDuel(names) {
  [byId("first").value, byId("second").value] = names;
  byId("duel").tBodies[0].replaceChildren(...data.boards.map((board) => {
    const [verdict, ahead, lead, interval, real] = duel(board, names);
    const marks = [...new Set(names)].map((name) => rowOn(board, name)).filter((row) => row.marks).map((row) => `${row.name}: ${row.marks}`);
    return element("tr", { class: !lead ? "skipped" : real ? "real" : "open" }, boardCell(board, ...marksOf(marks.join("; "))),
      cell("words long verdict", ...wrapping(verdict)), cell("words long ahead", ...wrapping(ahead)), cell("lead", lead), cell("interval", interval), cell("words", board.metric));
  }));
  showCharts("duel-charts", overall, [...new Set(names)]);
}

function show() {
  const { board, lostBoard, params } = current();
  const [entrant, first, second] = ["entrant", "first", "second"].map((key) => params.get(key));
  const lost = [entrant, first, second].filter((name) => name && !everyone.includes(name));
  const view = lost.length ? "board" : entrant ? "entrant" : first ? "duel" : "board";
  const pair = [first, second || rivalOf(first, board)];
  byId("lost").textContent = [lostBoard && `There is no board called ${lostBoard}.`, ...lost.map((name) => `There is no entrant called ${name}.`)].join(" ").trim();
  byId("lost").hidden = !byId("lost").textContent;
  for (const other of ["board", "entrant", "duel"]) byId(`${other}-view`).hidden = other !== view;
  data.boards.forEach((other, i) => {
    const tab = byId("tabs").children[i];
    tab.href = boardAddress(other);
    tab.ariaCurrent = view === "board" && other === board ? "page" : null;
  });
  const [tabs, chosenTab] = [byId("tabs"), byId("tabs").querySelector("[aria-current]")];
  tabs.scrollTo((chosenTab?.offsetLeft ?? 0) - 40, (chosenTab?.offsetTop ?? 0) - 40);
  const leading = view === "entrant" ? entrant : board.rows[0].name;
  byId("to-duel").href = view === "duel" ? location.hash : duelAddress(leading, rivalOf(leading, board));
  byId("csv").href = `./${encodeURIComponent(board.name)}.csv`;
  byId("csv").textContent = `${board.name}.csv`;
  const titles = { board: board.name, entrant, duel: pair.join(" against ") };
  document.title = `${titles[view]} · ${document.querySelector("h1").textContent}`;
  if (view === "board") showBoard(board, params);
  else if (view === "entrant") showEntrant(entrant);
  else showDuel(pair);
}

byId("tabs").append(...data.boards.map((board) => element("a", {}, board.name, ...tagOf(board))));
for (const id of ["first", "second"]) {
  byId(id).append(...everyone.map((name) => element("option", { value: name }, name)));
  // Going through a list is one step of the history, however many names it passes.
  let begun = false;
  byId(id).onchange = () => {
    go({ first: byId("first").value, second: byId("second").value }, begun ? "replaceState" : "pushState");
    begun = true;
  };
  byId(id).onblur = () => { begun = false; };
  addEventListener("popstate", byId(id).onblur);
}
// A search is one step of the history, however many letters it takes.
byId("search").oninput = ({ target }) => go({ search: target.value || null }, target.value && current().params.has("search") ? "replaceState" : "pushState");
const widths = new ResizeObserver(() => { byId("sideways").hidden = byId("board").offsetWidth <= byId("board").parentNode.offsetWidth; });
for (const node of [byId("board"), byId("board").parentNode]) widths.observe(node);
byId("clear").onclick = () => go({ chosen: "" });
addEventListener("click", ({ target }) => {
  if (!target.closest("a[href^='#']")) return;
  setTimeout(() => [window, ...document.querySelectorAll(".scroll")].forEach((box) => box.scrollTo(0, 0)));
});
// A table's header and its column of names stay in place, and must not cover what has the focus.
addEventListener("focusin", ({ target }) => {
  const box = target.closest(".scroll");
  if (!box || !target.matches(":focus-visible")) return;
  const [own, head] = [target, box.querySelector("th.name")].map((node) => node.getBoundingClientRect());
  if (target.closest("tbody")) box.scrollTop -= Math.max(head.bottom + 4 - own.top, 0);
  if (target.closest(".name ~ *")) box.scrollLeft -= Math.max(head.right + 4 - own.left, 0);
});
addEventListener("hashchange", show);
addEventListener("pageshow", show);
show();
