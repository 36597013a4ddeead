// Select the rows and libraries that match the filters.
function isFailing(cell, view) {
  if (view === QUIRKS) return cell.mark === "departs";
  const isPassing = cell.mark === "conformant" || cell.mark === "certified";
  return !hasNoResult(cell) && (!isPassing || getFootnotes(cell) !== "");
}

// Returns whether `cells` differ in their results, or in their actual output for a failed case.
function haveDifferentResults(cells, isOneLibrary) {
  // Between releases of one library, a gained or lost capability or layer is a difference too.
  const graded = cells.filter((cell) => (isOneLibrary ? cell.mark !== "not-run" : !hasNoResult(cell)));
  const results = graded.map((cell) => [cell.mark, cell.note, cell.lacks_switch, cell.result].join());
  const outputsByCase = new Map();
  const hasDifferentOutput = ({ case: id, facts }) => {
    const output = new Map(facts).get("actual");
    if (!outputsByCase.has(id)) outputsByCase.set(id, output);
    return outputsByCase.get(id) !== output;
  };
  return new Set(results).size > 1 || graded.some((cell) => cell.failures?.some(hasDifferentOutput));
}

const isComparison = (state) => state.show === "differing" && state.view !== MODELS;

// Returns the indices of the columns of `view` that are checked in `state` or named in `search`.
function selectColumns(view, state, search) {
  const filterOrKeepAll = (items, predicate) => (items.some(predicate) ? items.filter(predicate) : items);
  const all = filterOrKeepAll([...getColumns(view).entries()], ([index]) => matrix.column_indices[view]?.includes(index));
  const checked = filterOrKeepAll(all, ([, column]) => state.libraries.includes(column.label));
  const searched = all.filter(([, column]) => search.libraries.includes(column));
  const visible = searched.length ? all.filter((entry) => searched.includes(entry) || (checked !== all && checked.includes(entry))) : checked;
  return visible.map(([index]) => index);
}

// Returns the rows of `view` that match `state` and `search` in the given `columns`.
function selectRows(view, state, search, columns) {
  const isOneLibrary = new Set(columns.map((index) => getColumns(view)[index].name)).size === 1;
  return getRows(view).filter((row) => {
    if (!search.terms.every((term) => term.rows.has(row))) return false;
    if (view === MODELS) return true;
    const cells = columns.map((column) => row.cells[column]);
    const profiles = isSummary(row) ? [row.name] : row.profiles;
    return (
      (!state.profile || view === QUIRKS || profiles?.includes(state.profile)) &&
      (state.show !== "failing" || cells.some((cell) => isFailing(cell, view))) &&
      (state.show !== "differing" || haveDifferentResults(cells, isOneLibrary))
    );
  });
}
