const PAGE = 25, MOST_PRINTED = 2000, FIRST_DAY_OF_1970 = 719163, DAY = 864e5;
const element = (id) => document.getElementById(id);
const filters = [...element("filters").children];
const [query, theme, side, category, period] = filters;
const reviews = JSON.parse(element("data").textContent).map(
  ([text, side, category, day, marks]) => ({ text, side, category, day, marks }));
const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}'`‘’ʼ]/gu, "");
const optionAt = (select, number) => select.options[number + 1];
let limit = PAGE;

function matching() {
  const words = fold(query.value).split(/\s+/).filter(Boolean);
  const [first, last] = period.value.split(" ").map(Number);
  const allows = (select, number) => select.value === "" || Number(select.value) === number;
  return reviews.filter((review) =>
    allows(side, review.side) && allows(category, review.category)
    && (!period.value || (first <= review.day && review.day <= last))
    && (!theme.value || review.marks.some(([number]) => allows(theme, number)))
    && words.every((word) => (review.folded ??= fold(review.text)).includes(word)));
}

// Text goes in only as text nodes. Spans count code points, as Python does.
function item(review) {
  const made = document.createElement("li"), about = document.createElement("small");
  const characters = [...review.text];
  const marks = review.marks.filter(([number]) => !theme.value || Number(theme.value) === number);
  let place = 0;
  for (const [number, start, end] of marks.sort((a, b) => a[1] - b[1])) {
    if (start < place) continue;
    const mark = document.createElement("mark"), { className, text } = optionAt(theme, number);
    Object.assign(mark, { className, title: text, textContent: characters.slice(start, end).join("") });
    made.append(characters.slice(place, start).join(""), mark);
    place = end;
  }
  const date = review.day && new Date((review.day - FIRST_DAY_OF_1970) * DAY).toISOString().slice(0, 10);
  const facts = [optionAt(side, review.side).text, optionAt(category, review.category)?.text, date];
  about.textContent = facts.filter(Boolean).join(" · ");
  made.append(characters.slice(place).join(""), about);
  made.className = ["complaints", "", "praise"][review.side] ?? "";
  return made;
}

function show(most = limit) {
  const found = matching();
  const say = (id, count) => {
    element(id).textContent = element(id).dataset.text.replace("{count}", count.toLocaleString("en"));
  };
  element("reviews").replaceChildren(...found.slice(0, most).map(item));
  say("count", found.length);
  say("first", most);
  element("first").hidden = element("more").hidden = found.length <= most;
}

// The filters live in the browser's history, so that Back brings them back.
const state = () => filters.map((filter) => filter.value);
function apply(values) {
  filters.forEach((filter, i) => { filter.value = values[i]; });
  limit = PAGE;
  history.replaceState(state(), "");
  show();
}

element("filters").oninput = () => apply(state());
element("more").onclick = () => show(limit = Math.min(3 * limit, limit + MOST_PRINTED));
onpopstate = onpageshow = () => apply(history.state ?? state());
for (const link of document.querySelectorAll("a")) {
  link.onclick = (event) => {
    event.preventDefault();
    history.pushState(state(), "");
    if (link.dataset.theme) apply(["", link.dataset.theme, "", link.dataset.category, ""]);
    element(link.hash.slice(1)).scrollIntoView();
  };
}
element("length")?.addEventListener("input", ({ target }) => {
  for (const chart of document.querySelectorAll("svg")) {
    chart.toggleAttribute("hidden", chart.dataset.length !== target.value);
  }
});
onbeforeprint = () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  show(Math.max(limit, MOST_PRINTED));
};
onafterprint = () => show();
