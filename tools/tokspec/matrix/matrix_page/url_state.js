// The URL fragment contains all of the page's state: the view, the filters and the open cell.
const CLOSED_DIALOG = { in: "", row: "", of: "" };
const EMPTY_FILTERS = { q: "", profile: "", show: "", libraries: [] };

function readUrlState() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const state = { ...EMPTY_FILTERS, ...CLOSED_DIALOG };
  for (const name of Object.keys(state)) state[name] = parameters.get(name) ?? "";
  const views = [...(models ? [MODELS] : []), ...Object.keys(matrix.views)];
  state.view = views.includes(parameters.get("view")) ? parameters.get("view") : views[0];
  if (!views.includes(state.in)) state.in = state.view;
  if (!matrix.profiles.some(({ name }) => name === state.profile)) state.profile = "";
  state.libraries = parameters.getAll("library");
  return state;
}

function buildUrl(changes) {
  const { libraries, ...state } = { ...readUrlState(), ...changes };
  if (state.in === state.view || !state.row) state.in = "";
  const parameters = new URLSearchParams(Object.entries({ view: "", ...state }).filter(([, value]) => value));
  for (const label of libraries) parameters.append("library", label);
  return `#${parameters}`;
}

const buildCellUrl = (view, row, column) => buildUrl({ in: view, row: row.name, of: column.label });

// Returns the row and the column index of the cell that `state` opens, or null if the page has no such cell.
function findOpenCell(state) {
  const row = getRows(state.in).find(({ name }) => name === state.row);
  const index = getColumns(state.in).findIndex(({ label }) => label === state.of);
  return row && index >= 0 ? { row, index } : null;
}

// Typing passes `replace` to reuse the history entry. Other actions add one, so Back undoes them.
function navigate(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  renderPage();
}
