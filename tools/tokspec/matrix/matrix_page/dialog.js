// The dialog with the details of one cell.
const dialog = getById("details");
const DOUBLE_CLICK_MILLISECONDS = 1000;
let shownAt = 0;

function renderDialog(view, row, index) {
  const cell = row.cells[index];
  const column = getColumns(view)[index];
  const title = [row.name, createElement("small", {}, buildHomepageLink(column), ` ${column.version}`)];
  const parts = view === MODELS ? buildModelDetails(cell, column) : buildSuiteDetails(view, row, index);
  getById("details-title").replaceChildren(...title);
  getById("details-body").replaceChildren(buildVerdict(view, row, index), ...parts.filter(Boolean));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("button").focus();
  dialog.scrollTop = 0;
  shownAt = performance.now();
}

// The verdict has the mark and the footnotes of the cell. No other part of the dialog decides one.
function buildVerdict(view, row, index) {
  const cell = row.cells[index];
  const [symbol, name, description] = MARKS[cell.mark];
  const attributes = { class: `verdict ${getMarkClass(cell)}` };
  const sign = symbol + getFootnotes(cell);
  if (cell.verdict) return createElement("p", attributes, `${sign} ${cell.verdict}`);
  const aspect = [QUIRKS, TEMPLATES].includes(view) || isSummary(row) ? "" : ` in ${view}`;
  const reasons = [
    cell.mark === "uncertified" ? "a case that the profile requires does not pass" : description,
    cell.lacks_switch && cell.mark === "conformant" && "except those that need an unsupported option",
    cell.fails_elsewhere && "but another call or output fails",
  ];
  const status = createElement("strong", {}, `${sign} ${name}${aspect}`.trim());
  return createElement("p", attributes, status, `: ${reasons.filter(Boolean).join(", ")}.`);
}

function buildModelDetails(cell, library) {
  if (hasNoResult(cell)) return [];
  const failures = cell.failures ?? [];
  const index = matrix.columns.findLastIndex(({ release }) => release === library.release);
  const related = (index < 0 ? [] : cell.links)
    .map((link) => getRows(IDS).find(({ name }) => name === link.row))
    .filter((row) => row && !hasNoResult(row.cells[index]));
  const isWrong = (row) => row.cells[index].mark === "nonconformant";
  const suiteResults = related.map((row) => {
    const label = isSummary(row) ? `All features of ${row.name} models:` : "This model's pipeline, on a small vocabulary:";
    const views = isSummary(row) ? [{ view: IDS, row }] : findFeatureRows(row, index);
    const visibleViews = views.filter((entry) => entry.view === IDS || isWrong(entry.row));
    return createElement("p", { class: "statuses" }, label, ...visibleViews.map((entry) => buildBadgeLink(entry, index)));
  });
  return [
    buildFactList(cell.facts),
    failures.length && createElement("h3", {}, "Minimal failing inputs"),
    ...failures.map(buildFailureDetails),
    suiteResults.length && createElement("h3", {}, "Conformance suite results, with rarer texts and more calls"),
    ...suiteResults,
    buildCommandLine("Reproduce this on more texts", cell.command),
    createElement("p", { class: "method" }, cell.method),
  ];
}

function buildSuiteDetails(view, row, index) {
  const cell = row.cells[index];
  const { facts = [], failures = [], other_failures: otherFailures = [], links = [] } = cell;
  const isFeature = view !== QUIRKS && !isSummary(row);
  const others = isFeature ? findFeatureRows(row, index).filter((entry) => entry.view !== view) : [];
  return [
    others.length && createElement("p", { class: "statuses" }, "Also graded in", ...others.map((entry) => buildBadgeLink(entry, index))),
    row.about && !failures.length && createElement("p", {}, row.about),
    view === QUIRKS && buildRequirement(row.name),
    buildFactList(facts),
    cell.command && buildCommandLine("Run all cases of this cell", cell.command),
    ...groupByKey(links, (link) => link.view).flatMap(([otherView, members]) => buildFailureLinks(otherView, members, index)),
    ...failures.map(buildFailureDetails),
    otherFailures.length && createElement("h3", {}, `Other failing cases (${otherFailures.length})`),
    ...otherFailures.map((failure) => buildOtherFailureDetails(failure, view, cell)),
  ];
}

function findFeatureRows(feature, index) {
  return Object.entries(matrix.views)
    .map(([view, rows]) => ({ view, row: rows.find(({ name }) => name === feature.name) }))
    .filter(({ view, row }) => view !== QUIRKS && row && row.cells[index].mark !== "not-offered");
}

function buildBadgeLink({ view, row }, index) {
  const cell = row.cells[index];
  const status = MARKS[cell.mark][1];
  const attributes = {
    class: `mark ${cell.mark}`,
    href: buildCellUrl(view, row, matrix.columns[index]),
    "aria-label": `${isSummary(row) ? row.name : view}: ${status}`,
  };
  return createElement("a", attributes, `${getSymbol(cell)} ${isSummary(row) ? status : view}${cell.note ? `: ${cell.note}` : ""}`.trim());
}

function buildFailureLinks(view, links, index) {
  const items = links.map(({ row: name, note }) => {
    const href = buildCellUrl(view, { name }, matrix.columns[index]);
    const exists = getRows(view).some((row) => row.name === name);
    return createElement("li", {}, exists ? createElement("a", { href }, name) : name, note && ` ${note}`);
  });
  const titles = { [IDS]: "Failures in ids that prevent certification", [TEMPLATES]: "Failures in Jinja that published templates use" };
  const title = titles[view] ?? `Failures in ${view}`;
  return [createElement("h3", {}, title), createElement("ul", { class: "failure-links" }, ...items)];
}

const buildFailureSummary = (failure) => createElement("summary", {}, createElement("b", {}, failure.outcome), " ", failure.case);

function buildFailureDetails(failure, position) {
  return createElement("details", position ? {} : { open: "" }, buildFailureSummary(failure), ...buildFailureBody(failure));
}

// The body is built on the first click, since a cell can have hundreds of these cases.
function buildOtherFailureDetails(failure, view, cell) {
  const details = createElement("details", {}, buildFailureSummary(failure));
  const appendBody = () => {
    const vector = failure.is_published && cases[view][failure.case];
    if (!vector) return details.append(createElement("p", {}, "The report is of another suite, and has only this outcome."));
    const group = failure.case.slice(0, failure.case.lastIndexOf("/"));
    const facts = [...vector.facts, ["output", "not stored in the report: run this case to see it"]];
    const rerun = cell.command_prefix && `${cell.command_prefix} ${vector.selection}`;
    details.append(...buildFailureBody({ facts, rerun, group, requirements: groups[group].requirements }));
  };
  details.addEventListener("click", appendBody, { once: true });
  return details;
}

function buildFailureBody(failure) {
  const valuesByLabel = new Map(failure.facts);
  const counterparts = { expected: valuesByLabel.get("actual"), actual: valuesByLabel.get("expected") };
  const facts = failure.facts.map(([label, text]) => [
    label,
    ...(counterparts[label] ? highlightDifference(text, counterparts[label]) : [text]),
  ]);
  const group = groups[failure.group];
  const buildTitledList = (title, list) => (list?.length ? [createElement("h4", {}, title), buildFactList(list)] : []);
  return [
    group && createElement("p", {}, group.description),
    group?.template && createElement("pre", { class: "template" }, group.template),
    buildFactList(facts),
    failure.rerun && buildCommandLine("Run this case", failure.rerun),
    ...buildTitledList("The part of the config that is tested", group?.changes),
    ...buildTitledList("The config", group?.config),
    ...(failure.requirements ?? []).map(buildRequirement),
  ].filter(Boolean);
}

function buildRequirement(name) {
  const buildNode = (node) => (typeof node === "string" ? node : createElement(node[0], {}, ...node[1].map(buildNode)));
  const text = Object.hasOwn(requirements, name) ? requirements[name].map(buildNode) : [];
  return createElement("section", { class: "requirement" }, createElement("h4", {}, `SPEC.md: ${name}`), ...text);
}

// Returns `text` with the first number, escape or character that differs from `other` highlighted.
function highlightDifference(text, other) {
  const [units, otherUnits] = [text, other].map((side) => side.match(/\\u.{4}|\\.|\d+|./gsu));
  let index = units.findIndex((unit, position) => unit !== otherUnits[position]);
  if (units[index] === "," && /^\d/.test(units[index + 2])) index += 2; // the first id that is missing from `other`
  if (index < 0) return [text];
  return [units.slice(0, index).join(""), createElement("mark", {}, units[index]), units.slice(index + 1).join("")];
}

function buildFactList(facts) {
  const entries = facts.flatMap(([label, ...value]) => [
    createElement("dt", {}, label),
    createElement("dd", { "data-fact": label }, ...value),
  ]);
  return createElement("dl", {}, ...entries);
}

function buildCommandLine(title, command) {
  const code = createElement("code", {}, command);
  const button = createElement("button", { "aria-label": `Copy: ${title}`, "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // a page served over plain HTTP has no clipboard
      button.textContent = "Selected";
    }
  });
  return createElement("div", { class: "command" }, createElement("h4", {}, title), code, button);
}

// The second click of a double click lands on the dialog that has just opened under the pointer.
const isSecondClick = (event) => event.detail > 1 && performance.now() - shownAt < DOUBLE_CLICK_MILLISECONDS;
let pointerDownTarget = null;
let pointerUpTarget = null;
dialog.addEventListener("pointerdown", ({ target }) => (pointerDownTarget = target));
dialog.addEventListener("pointerup", ({ target }) => (pointerUpTarget = target));
dialog.addEventListener("mousedown", (event) => isSecondClick(event) && event.preventDefault());
dialog.addEventListener("click", (event) => {
  const isOnBackdrop = [pointerDownTarget, pointerUpTarget, event.target].every((target) => target === dialog);
  if (isSecondClick(event)) event.preventDefault();
  else if (isOnBackdrop && event.detail === 1) dialog.close();
});
dialog.addEventListener("close", () => {
  if (!dialog.open && findOpenCell(readUrlState())) navigate(buildUrl(CLOSED_DIALOG));
});
