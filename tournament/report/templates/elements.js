const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Entrants' names reach the page only as text nodes, never as markup.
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

// The parts of a name, with a chance to wrap after each colon, comma, slash and underscore.
const wrapping = (name) => name.split(/(?<=[:,/_])/).flatMap((part) => [part, element("wbr")]);

const placeOn = (board, name) => board.rows.findIndex((row) => row.name === name);
const rowOn = (board, name) => board.rows[placeOn(board, name)] ?? { name, cells: ["", "", name, "", ""], noScore: "not entered", marks: "", status: "skipped", absence: board.unlisted[name] };
