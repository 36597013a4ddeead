// Messages about the parts of a URL or a search for which the page has no result.
function renderNotices(state, search) {
  const allColumns = [...matrix.columns, ...(models?.libraries ?? [])];
  const notices = [
    ...state.libraries.filter((label) => !allColumns.some((column) => column.label === label)).map((label) =>
      buildMissingReleaseNotice(label, state.view, (column) =>
        buildUrl({ libraries: state.libraries.map((other) => (other === label ? column.label : other)) }),
      ),
    ),
    ...search.missingReleases.map((release) => [`${release} is not recorded on this page.`]),
    ...search.terms.filter((term) => term.isApproximate).map(({ phrase }) => [
      `“${phrase}” is not recorded. The results below are for similar names, whose tokenizers may differ.`,
    ]),
  ];
  if (state.of && !getColumns(state.in).some(({ label }) => label === state.of)) {
    notices.push(buildMissingReleaseNotice(state.of, state.in, (column) => buildUrl({ of: column.label })));
  } else if (state.row && !getRows(state.in).some(({ name }) => name === state.row)) {
    notices.push([`${state.row} is not recorded on this page.`]);
  }
  getById("notices").replaceChildren(...notices.map((parts) => createElement("p", {}, ...parts)));
}

// Returns the message for `label`, with a link from `buildHref` to each recorded release of that library.
function buildMissingReleaseNotice(label, view, buildHref) {
  const releases = getColumns(view).filter(({ name }) => label.startsWith(`${name}@`));
  const links = releases.flatMap((column) => [" ", createElement("a", { href: buildHref(column) }, column.version)]);
  return [`${label} is not recorded on this page.`, links.length && " Recorded releases:", ...links];
}
