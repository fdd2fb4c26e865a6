function pairCell(text, entrant, opponent) {
  if (!text) return element("td");
  const [percent, wins, ties, losses] = text.split("|");
  const title = `${entrant} against ${opponent}: won ${wins}, tied ${ties}, lost ${losses}.`;
  const style = `background: rgb(${percent > 50 ? "0 114 178" : "230 120 0"} / ${Math.abs(percent - 50)}%)`;
  return element("td", { title, style, tabindex: -1, onfocus: () => { byId("record").textContent = title; } }, percent);
}

// The rows follow the board's search.
function showPairs({ pairs }, isWanted) {
  byId("pairs").hidden = !pairs;
  if (!pairs) return;
  const table = byId("pairs").querySelector("table");
  byId("pairs-note").textContent = pairs.note;
  byId("pairs-csv").textContent = pairs.csv;
  byId("pairs-csv").href = pairs.csv.split("/").map(encodeURIComponent).join("/");
  byId("record").textContent = "Press a cell for its wins, ties and losses.";
  table.tHead.replaceChildren(element("tr", {}, element("th", { class: "name" }, "entrant"),
    ...pairs.columns.map((name) => element("th", { scope: "col", title: name }, element("span", {}, name)))));
  table.tBodies[0].replaceChildren(...pairs.rows.flatMap((name, i) => (isWanted(name)
    ? [element("tr", {}, cell("name", link(entrantAddress(name), name)), ...pairs.cells[i].map((text, j) => pairCell(text, name, pairs.columns[j])))]
    : [])));
  byId("pairs-sideways").hidden = table.offsetWidth <= table.parentNode.offsetWidth;
}
