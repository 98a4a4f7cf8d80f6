// The case browser. It only filters and shows: all its words and numbers come ready from Python.
function browseCases({ columns, filters, orders, chosen }) {
  const byId = (name) => document.getElementById(`case-${name}`);
  const cell = (column, row) => column.texts[column.codes ? column.codes[row] : row];
  const [names, ...facts] = columns;
  const listed = facts.filter((column) => column.listed);
  const searched = columns.filter((column) => column.searched);
  const dialog = byId("dialog");
  const total = Object.values(orders)[0].length;
  let rows = [], start = 0, opened = 0;

  const options = (texts) => texts.map((text) => new Option(text));
  for (const filter of filters) {
    filter.select = element("select", { name: filter.name }, ...options(["Any", ...filter.options]));
    byId("order").parentElement.before(element("label", {}, filter.name, filter.select));
  }
  byId("order").append(...options(Object.keys(orders)));
  const header = [names, ...listed].map((column) => element("th", { scope: "col" }, column.name));
  byId("list").tHead.append(element("tr", {}, ...header));
  markTerms(byId("list").tHead);

  function select(selection) {
    byId("search").value = "";
    for (const filter of filters) filter.select.selectedIndex = filter.options.indexOf(selection[filter.name]) + 1;
    applyFilters();
  }

  function applyFilters() {
    rows = Object.values(orders)[byId("order").selectedIndex];
    for (const { select, patterns, codes } of filters) {
      if (select.selectedIndex) rows = rows.filter((row) => patterns[codes[row]][select.selectedIndex - 1]);
    }
    const sought = byId("search").value.trim().toLowerCase();
    if (sought) rows = rows.filter((row) => searched.some((column) => cell(column, row).toLowerCase().includes(sought)));
    list(0);
  }

  function list(first) {
    start = first;
    const shown = rows.slice(start, start + Number(byId("size").value));
    const number = (value) => value.toLocaleString("en");
    const active = filters.filter(({ select }) => select.selectedIndex).map(({ name, select }) => `${name}: ${select.value}`);
    if (byId("search").value.trim()) active.push(`Search: ${byId("search").value}`);
    byId("count").textContent =
      `${number(rows.length)} of ${number(total)}${active.length ? ` (${active.join("; ")})` : ""}` +
      (shown.length < rows.length ? `, showing ${number(start + 1)} to ${number(start + shown.length)}` : "");
    byId("list").tBodies[0].replaceChildren(...shown.map((row, place) => line(row, start + place)));
    byId("earlier").disabled = start === 0;
    byId("later").disabled = start + shown.length >= rows.length;
  }

  function line(row, place) {
    const picture = byId(row)?.content.querySelector("img");
    const thumbnail = picture ? [element("img", { src: picture.src, alt: "" })] : [];
    const button = element("button", { type: "button" }, ...thumbnail, cell(names, row));
    const cells = listed.map((column) => cell(column, row)).map((text) => element("td", { className: text.length > 40 ? "long" : "" }, text));
    return element("tr", { onclick: () => open(place) }, element("td", {}, button), ...cells);
  }

  function open(place) {
    if (place < 0 || place >= rows.length) return;
    const row = rows[(opened = place)];
    byId("name").textContent = cell(names, row);
    byId("place").textContent = `${place + 1} of ${rows.length}`;
    const described = (some) =>
      some
        .filter((column) => cell(column, row))
        .map((column) => element("div", {}, element("dt", {}, column.name), element("dd", {}, cell(column, row))));
    byId("facts").replaceChildren(...described(listed));
    byId("more").replaceChildren(...described(facts.filter((column) => !column.listed)));
    byId("details").replaceChildren((byId(row) ?? byId("without")).content.cloneNode(true));
    markTerms(byId("details"));
    byId("previous").disabled = place === 0;
    byId("next").disabled = place === rows.length - 1;
    if (!dialog.open) dialog.showModal();
  }

  byId("filters").oninput = applyFilters;
  byId("size").oninput = () => list(0);
  byId("reset").onclick = () => select(chosen);
  byId("earlier").onclick = () => list(Math.max(0, start - Number(byId("size").value)));
  byId("later").onclick = () => list(start + Number(byId("size").value));
  byId("previous").onclick = () => open(opened - 1);
  byId("next").onclick = () => open(opened + 1);
  byId("close").onclick = () => dialog.close();
  addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (dialog.open && step) open(opened + step);
  });
  for (const link of document.querySelectorAll("[data-select]")) {
    link.onclick = () => select(JSON.parse(link.dataset.select));
  }
  select(chosen);
}

const caseData = document.getElementById("case-data");
if (caseData) browseCases(JSON.parse(caseData.textContent));
