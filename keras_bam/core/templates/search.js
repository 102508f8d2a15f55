const PAGE = 25;
const [query, side, count, more] = ["query", "side", "count", "more"].map((id) => document.getElementById(id));
const rows = [...document.querySelectorAll("#reviews tbody tr")];
const fold = (text) => text.normalize("NFKC").toLowerCase();
const texts = rows.map((row) => fold(row.textContent));
let limit = PAGE;

function show() {
  const words = fold(query.value).split(/\s+/);
  let found = 0;
  rows.forEach((row, i) => {
    const matches = words.every((word) => texts[i].includes(word)) && ["", row.dataset.side].includes(side.value);
    row.hidden = !matches || ++found > limit;
  });
  count.textContent = found.toLocaleString();
  more.hidden = found <= limit;
}

query.oninput = side.onchange = () => { limit = PAGE; show(); };
more.onclick = () => { limit *= 3; show(); };
document.getElementById("filters").hidden = false;
show();
