// Parse the search box into row terms and libraries.
const normalizeName = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, "");
const joinWords = (text) => normalizeName(text).replace(/\s/g, "");
const getLibraryNames = (column) => [column.package, column.name].map(joinWords);
const isVersion = (word) => /^[vb]?\d/i.test(word);
const hasVersion = (column, word) => `${column.version}.`.replace(" ", ".").startsWith(`${word.replace(/^v/i, "")}.`);

// A model's name matches from its start if any does, so that "BERT" does not find "xlm-roberta".
function findRows(rows, term, view) {
  const getNames = (row) => [row.name, row.section, ...(row.keywords ?? [])].map(joinWords);
  const prefixMatches = view === MODELS ? rows.filter((row) => getNames(row).some((name) => name.startsWith(term))) : [];
  if (prefixMatches.length) return prefixMatches;
  return rows.filter((row) => [...getNames(row), normalizeName(row.about ?? "")].some((name) => name.includes(term)));
}

// Returns the rows for `phrase`. If it has a number and matches none, those for its longest prefix: "Llama 3.2" finds "llama3".
function matchPhrase(rows, phrase, view) {
  const term = joinWords(phrase.replace(/^\S+\/(?=.)/, "")); // without the owner of a hub repository
  const minLength = /^\D{2,}(?=\d)/.exec(term)?.[0].length ?? term.length;
  for (let length = term.length; length >= minLength; length--) {
    const matches = findRows(rows, term.slice(0, length), view);
    if (matches.length) return { phrase, rows: new Set(matches), isApproximate: length < term.length };
  }
  return { phrase, rows: new Set(), isApproximate: false };
}

// A word names a library if it equals the library's name, or is a substring of it and matches no row.
function findLibraries(word, rows, view) {
  const findColumns = (predicate) => getColumns(view).filter((column) => getLibraryNames(column).some(predicate));
  const matches = findColumns((name) => name === joinWords(word));
  if (matches.length || findRows(rows, joinWords(word), view).length) return matches;
  return findColumns((name) => name.includes(joinWords(word)));
}

// A number belongs to the word before it: it is a version after a library, and part of the name after a model or feature.
function parseSearch(query, view) {
  const rows = (view === MODELS ? [view] : Object.keys(matrix.views)).flatMap(getRows);
  const words = query.replace(/(?<=\w)(@|==)/g, " ").split(/[\s,?]+/).filter((word) => joinWords(word) && word !== "vs");
  const clauses = [];
  for (const word of words) {
    const previous = clauses.at(-1);
    const isUnambiguous = word.split(".").length > (previous ? 2 : 1) || /^b\d/.test(word);
    const isRecordedVersion = isUnambiguous && getColumns(view).some((column) => hasVersion(column, word));
    if (isVersion(word) && previous?.columns.length) previous.versions.push(word);
    else if (isRecordedVersion) clauses.push({ phrase: "", columns: getColumns(view), versions: [word] });
    else if (/^\d/.test(word) && previous) previous.phrase += ` ${word}`;
    else clauses.push({ phrase: word, columns: findLibraries(word, rows, view), versions: [] });
  }
  const search = { terms: [], libraries: [], missingReleases: [] };
  for (const { phrase, columns, versions } of clauses) {
    if (!columns.length) search.terms.push(matchPhrase(rows, phrase, view));
    const releases = columns.filter((column) => versions.some((version) => hasVersion(column, version)));
    const missing = versions.filter((version) => !columns.some((column) => hasVersion(column, version)));
    search.libraries.push(...(releases.length ? releases : columns));
    search.missingReleases.push(...missing.map((version) => `${phrase} ${version}`.trim()));
  }
  return search;
}
