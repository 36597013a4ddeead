// Render the state in the URL, and convert each user action into a new URL.
const filters = getById("filters");
const picker = getById("picker");
let renderedFilterUrl = "";
const getTab = (view) => (view === MODELS || view === TEMPLATES ? view : IDS);

function renderPage() {
  const state = readUrlState();
  const search = parseSearch(state.q, state.view);
  if (renderedFilterUrl !== buildUrl(CLOSED_DIALOG)) {
    renderedFilterUrl = buildUrl(CLOSED_DIALOG);
    renderRows(state, search);
  }
  renderNotices(state, search);
  const openCell = findOpenCell(state);
  if (!openCell) return dialog.close();
  if (!dialog.open) {
    const isOpened = ({ dataset }) => ["in", "row", "of"].every((key) => dataset[key] === state[key]);
    [...table.querySelectorAll("td button")].find(isOpened)?.focus(); // so that closing returns to it
  }
  renderDialog(state.in, openCell.row, openCell.index);
}

function renderRows(state, search) {
  const { view } = state;
  const columns = selectColumns(isComparison(state) ? getTab(view) : view, state, search);
  const matches = new Map(
    (view === MODELS ? [view] : Object.keys(matrix.views)).map((otherView) => {
      const viewColumns = isComparison(state) ? columns : selectColumns(otherView, state, search);
      return [otherView, selectRows(otherView, state, search, viewColumns)];
    }),
  );
  const visible = [...matches].filter(([otherView, rows]) => rows.length && (isComparison(state) || otherView === view));
  renderTable(state, visible, columns);
  renderLegend(view, visible.flatMap(([, rows]) => rows), columns);
  renderControls(state, matches);
  const canCompare = columns.length === 2 && !isComparison(state) &&
    columns.every((index) => matrix.columns.some(({ label }) => label === getColumns(view)[index].label));
  getById("compare").hidden = !canCompare;
  getById("compare").href = buildUrl({ ...CLOSED_DIALOG, view: view === MODELS ? IDS : view, show: "differing" });
  getById("count").textContent =
    view === MODELS
      ? `Each cell: how many of ${models.texts} texts get the correct token ids. Open a cell for details.`
      : `Graded on ${matrix.suite}. Open a cell for its cases.`;
  getById("empty").hidden = visible.length > 0;
  getById("empty").replaceChildren(...(isComparison(state) ? ["No row differs in any aspect."] : buildEmptyMessage(view, matches)));
}

function buildEmptyMessage(view, matches) {
  const buildLink = (otherView, text) => createElement("a", { href: buildUrl({ ...CLOSED_DIALOG, view: otherView }) }, text);
  if (view === MODELS) return ["No recorded model matches. ", buildLink(IDS, "Search the features")];
  const matchingViews = [...matches].filter(([, rows]) => rows.length);
  const links = matchingViews.flatMap(([otherView, rows]) => [" ", buildLink(otherView, `${otherView} (${rows.length})`)]);
  return [`Nothing matches in ${view}.`, ...(links.length ? [" There are matches in", ...links] : [])];
}

function renderControls(state, matches) {
  const isModelView = state.view === MODELS;
  const { elements } = filters;
  const currentTab = getTab(state.view);
  for (const [id, view] of [["to-models", MODELS], ["to-features", IDS], ["to-templates", TEMPLATES]]) {
    getById(id).href = buildUrl({ ...CLOSED_DIALOG, view, ...(view !== currentTab && { profile: "" }) });
    getById(id).ariaCurrent = view === currentTab ? "page" : null;
  }
  for (const control of filters.querySelectorAll(".of-features")) control.hidden = isModelView;
  elements.view.hidden ||= isComparison(state) || (currentTab === TEMPLATES && Boolean(models));
  for (const text of document.querySelectorAll("[data-subject]")) {
    text.hidden = (text.dataset.subject === "templates") !== (currentTab === TEMPLATES);
  }
  for (const option of elements.profile.options) {
    option.hidden = matrix.profiles.some(({ name, view }) => name === option.value && view !== currentTab);
  }
  getById("warnings").hidden = isModelView;
  for (const option of elements.view.options) {
    option.text = `${option.value} (${matches.get(option.value)?.length ?? 0})`;
  }
  for (const name of ["q", "view", "profile", "show"]) {
    if (elements[name].value !== state[name]) elements[name].value = state[name];
  }
  elements.q.placeholder = `Search ${isModelView ? "models" : "features"} and libraries`;
  getById("clear-filters").href = buildUrl({ ...CLOSED_DIALOG, ...EMPTY_FILTERS });
  getById("clear-filters").hidden = renderedFilterUrl === getById("clear-filters").hash;
  renderPicker(state.view, state.libraries);
}

// The checkboxes are rebuilt only when `view` changes, so that a toggled one keeps the focus.
let listedView = null;
function renderPicker(view, checkedLabels) {
  if (listedView !== view) {
    listedView = view;
    const columns = getColumns(view).filter((_, index) => matrix.column_indices[view]?.includes(index) ?? true);
    const sorted = columns.toSorted((left, right) => left.package.localeCompare(right.package));
    const buildCheckbox = ({ label }) => createElement("input", { type: "checkbox", name: "library", value: label });
    const labels = sorted.map((column) => createElement("label", {}, buildCheckbox(column), `${column.package} ${column.version}`));
    getById("libraries").replaceChildren(...labels);
  }
  for (const checkbox of picker.querySelectorAll("input")) checkbox.checked = checkedLabels.includes(checkbox.value);
  const count = picker.querySelectorAll(":checked").length;
  picker.querySelector("summary").textContent = count ? `Libraries (${count})` : "Libraries";
}

getById("tabs").hidden = !models;
getById("legend").open = matchMedia("(min-width: 701px)").matches;
getById("warnings").append(...matrix.cautions.map((warning) => createElement("li", {}, warning)));
filters.elements.view.append(...Object.keys(matrix.views).map((view) => new Option(view, view)));
filters.elements.profile.append(...matrix.profiles.map(({ name }) => new Option(name, name)));
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target: { name, value } }) => {
  const libraries = new FormData(filters).getAll("library");
  const change = name === "library" ? { libraries } : { [name]: value };
  // A dialog's close event can come after the next keystroke, which must not open it again.
  navigate(buildUrl({ ...CLOSED_DIALOG, ...change }), { replace: name === "q" });
});
picker.addEventListener("focusout", ({ relatedTarget }) => {
  if (relatedTarget && !picker.contains(relatedTarget)) picker.open = false;
});
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !picker.open) return;
  picker.open = false;
  picker.querySelector("summary").focus();
});
addEventListener("click", ({ target }) => {
  if (!picker.contains(target)) picker.open = false;
});
addEventListener("hashchange", renderPage);
renderPage();
