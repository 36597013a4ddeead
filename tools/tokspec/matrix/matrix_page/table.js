// The table: libraries by models, or features by libraries.
const table = getById("matrix");
const KEY_DELTAS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-15, 0],
  PageDown: [15, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

const groupByKey = (items, getKey) => [...Map.groupBy(items, getKey)];

// `rowsByView` has a [view, rows] pair for each view with a visible row: several only in a comparison.
function renderTable(state, rowsByView, columns) {
  table.className = { [MODELS]: "of-models", [TEMPLATES]: "of-templates" }[state.view] ?? "";
  if (!rowsByView.length) table.replaceChildren();
  else if (state.view === MODELS) table.replaceChildren(...buildModelTable(rowsByView[0][1], columns));
  else if (isComparison(state)) table.replaceChildren(...buildComparisonTable(rowsByView, columns));
  else table.replaceChildren(...buildFeatureTable(...rowsByView[0], columns));
  table.querySelector("td button")?.setAttribute("tabindex", 0);
}

function buildModelTable(rows, columns) {
  const families = groupByKey(rows, (row) => row.section).map(([family, members]) =>
    createElement("th", { scope: "colgroup", colspan: members.length }, family),
  );
  const head = createElement(
    "thead",
    {},
    createElement("tr", {}, createElement("th", { scope: "col", rowspan: 2, class: "corner" }, "Library"), ...families),
    createElement("tr", {}, ...rows.map((row) => createElement("th", { scope: "col" }, createElement("b", {}, row.name)))),
  );
  const buildRow = (index) => {
    const library = models.libraries[index];
    const release = createElement("small", {}, [library.version, library.runtime].filter(Boolean).join(" · "));
    const name = createElement("th", { scope: "row" }, buildHomepageLink(library), " ", release);
    return createElement("tr", {}, name, ...rows.map((row) => buildCell(MODELS, row, index)));
  };
  const bodies = groupByKey(columns, (index) => models.libraries[index].section).map(([title, members]) =>
    createElement("tbody", {}, buildSectionRow(title, rows.length), ...members.map(buildRow)),
  );
  return [head, ...bodies];
}

function buildFeatureHead(title, columns) {
  const headings = columns.map((index) => {
    const column = matrix.columns[index];
    const linkAttributes = { href: buildUrl({ libraries: [column.label] }), title: "Show only this library", tabindex: -1 };
    const name = createElement("b", {}, ...buildPackageName(column));
    return createElement("th", { scope: "col" }, createElement("a", linkAttributes, name, createElement("small", {}, column.version)));
  });
  const corner = createElement("th", { scope: "col", class: "corner" }, title);
  return createElement("thead", {}, createElement("tr", {}, corner, ...headings));
}

function buildFeatureSection(title, view, rows, columns) {
  const buildRow = (row) => {
    const description = view === TEMPLATES && row.about && createElement("small", {}, row.about);
    const name = createElement("th", { scope: "row" }, row.name, description);
    return createElement("tr", {}, name, ...columns.map((index) => buildCell(view, row, index)));
  };
  return createElement("tbody", {}, buildSectionRow(title, columns.length), ...rows.map(buildRow));
}

function buildFeatureTable(view, rows, columns) {
  const bodies = groupByKey(rows, (row) => row.section.split(":")[0]).flatMap(([layer, members]) => [
    ...(view === QUIRKS || isSummary(members[0]) ? [] : [buildLayerTotals(layer, members, columns)]),
    ...groupByKey(members, (row) => row.section).map(([title, section]) => buildFeatureSection(title, view, section, columns)),
  ]);
  const title = { [QUIRKS]: "Quirk", [TEMPLATES]: "Feature, graded in rendered text" }[view] ?? `Feature, graded in ${view}`;
  return [buildFeatureHead(title, columns), ...bodies];
}

function buildComparisonTable(rowsByView, columns) {
  const bodies = rowsByView.map(([view, rows]) => buildFeatureSection(`Differences in ${view} (${rows.length})`, view, rows, columns));
  return [buildFeatureHead("Rows that differ, in every aspect", columns), ...bodies];
}

// Each layer is counted separately, so that every library's total covers the same features.
function buildLayerTotals(layer, rows, columns) {
  const totals = columns.map((column) => {
    const cells = rows.map((row) => row.cells[column]);
    const passCount = cells.filter((cell) => cell.mark === "conformant").length;
    return createElement("td", {}, cells.every(hasNoResult) ? getSymbol(cells[0]) : `${passCount}/${rows.length}`);
  });
  const title = createElement("th", { scope: "row" }, `${layer}: conformant features`);
  return createElement("tbody", {}, createElement("tr", { class: "totals" }, title, ...totals));
}

function buildSectionRow(title, width) {
  const heading = createElement("th", { scope: "rowgroup", colspan: width + 1 }, createElement("span", {}, title));
  return createElement("tr", { class: "section" }, heading);
}

function buildCell(view, row, index) {
  const cell = row.cells[index];
  const column = getColumns(view)[index];
  const labelParts = [
    `${MARKS[cell.mark][1]} ${cell.note ?? ""}`.trim(),
    ...(cell.remarks ?? []),
    cell.fails_elsewhere && "but fails in another call or output",
    cell.lacks_switch && "an option is unsupported",
  ];
  const attributes = {
    class: getMarkClass(cell),
    tabindex: -1,
    "aria-haspopup": "dialog",
    "aria-label": `${row.name}, ${column.package} ${column.version}: ${labelParts.filter(Boolean).join(", ")}`,
    "data-in": view,
    "data-row": row.name,
    "data-of": column.label,
  };
  const note = cell.note && createElement("small", {}, cell.note);
  const remarks = (cell.remarks ?? []).map((remark) => createElement("span", { class: "remark" }, remark));
  return createElement("td", {}, createElement("button", attributes, getSymbol(cell), note, getFootnotes(cell), ...remarks));
}

function renderLegend(view, rows, columns) {
  const cells = rows.flatMap((row) => columns.map((column) => row.cells[column]));
  const buildItem = (mark, symbol, name, description) =>
    createElement("li", {}, createElement("span", { class: `mark ${mark}` }, symbol), createElement("b", {}, name), ` ${description}`);
  const items = Object.entries(MARKS)
    .filter(([mark]) => cells.some((cell) => cell.mark === mark))
    .map(([mark, [symbol, name, description]]) =>
      buildItem(mark, symbol || "4 unmet", view === MODELS && mark !== "not-run" ? name : `${name}:`, description),
    );
  const footnotes = [
    [(cell) => cell.note?.includes("/"), "3/12", "3 of 12 cases pass"],
    [(cell) => cell.remarks?.some((remark) => remark.includes("/")), "decode 2/200", "2 of 200 decodes pass"],
    [(cell) => cell.fails_elsewhere, "*", "correct ids, but another call or output fails"],
    [(cell) => cell.lacks_switch, "†", view === MODELS ? "cannot add special tokens" : "passes, except for cases that need an unsupported option"],
  ];
  for (const [isUsed, symbol, description] of footnotes) {
    if (cells.some(isUsed)) items.push(buildItem(symbol === "*" ? "footnote starred" : "footnote", symbol, "", description));
  }
  getById("legend").querySelector("ul").replaceChildren(...items);
}

// The cells are one tab stop, and arrow keys move among them.
function moveFocus(event) {
  const cell = event.target.closest("td");
  if (!cell || !(event.key in KEY_DELTAS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [rowDelta, columnDelta] = KEY_DELTAS[event.key];
  const rows = [...table.querySelectorAll("tbody tr:not(.section, .totals)")];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const row = rows[clamp(rows.indexOf(cell.parentElement) + rowDelta, 0, rows.length - 1)];
  row.cells[clamp(cell.cellIndex + columnDelta, 1, row.cells.length - 1)].firstChild.focus();
}

// Scrolls the focused cell into view. Browsers treat a cell under the sticky headers as visible.
function revealFocusedCell({ target }) {
  if (!target.matches("td button")) return;
  table.querySelector('button[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  if (!target.matches(":focus-visible")) return;
  const headerWidth = target.closest("tr").cells[0].offsetWidth;
  table.parentElement.style.scrollPadding = `${table.tHead.offsetHeight + 6}px 6px 6px ${headerWidth + 6}px`;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
}

table.addEventListener("keydown", moveFocus);
table.addEventListener("focusin", revealFocusedCell);
table.addEventListener("click", ({ target }) => {
  const button = target.closest("td button");
  if (button) navigate(buildUrl({ ...CLOSED_DIALOG, ...button.dataset }));
});
