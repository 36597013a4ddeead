// The page's data, its status marks, and DOM builders. The files of this directory are concatenated into one script.
const getById = (id) => document.getElementById(id);
const { matrix, models, requirements, groups, cases } = JSON.parse(getById("data").textContent);
const MODELS = "models";
const IDS = "ids";
const TEMPLATES = "chat-template";
const QUIRKS = "quirks";

// The symbol, name and description of each mark. Each has a distinct symbol or text, so colour is never the only cue.
const MARKS = {
  same: ["✓", "correct", "in every test"],
  close: ["!", "correct ids on everyday texts", "but another test fails"],
  wrong: ["✕", "wrong", "on an everyday text, or on most decodes or pairs"],
  refuses: ["–", "load error", "for this tokenizer"],
  certified: ["✓", "certified", "correct ids, or text, in every case of the profile"],
  uncertified: ["", "not certified", "the number of required features that do not pass"],
  conformant: ["✓", "conformant", "every case passes"],
  nonconformant: ["✕", "nonconformant", "some case is wrong, crashes or times out"],
  blocked: ["?", "blocked", "a feature that the cases depend on fails"],
  unsupported: ["–", "unsupported", "the library rejects the files or does not support the request"],
  follows: ["=", "matches an oracle", "with its release, if only one matches"],
  departs: ["≠", "matches no oracle", "this does not affect certification"],
  "not-read": ["·", "layer not read", "the library does not read this kind of file"],
  "not-offered": ["∘", "not offered", "the library has no such call or output"],
  "not-run": ["∅", "not run", "there is no result"],
};

const hasNoResult = (cell) => cell.mark.startsWith("not-");
const getSymbol = (cell) => MARKS[cell.mark][0];
const getFootnotes = (cell) => (cell.fails_elsewhere ? "*" : "") + (cell.lacks_switch ? "†" : "");
const getMarkClass = (cell) => `mark ${cell.mark}${cell.fails_elsewhere ? " starred" : ""}`;
const getColumns = (view) => (view === MODELS ? models.libraries : matrix.columns);
const summaryRows = [...matrix.shares, ...matrix.profiles];
const isSummary = (row) => summaryRows.includes(row);

function getRows(view) {
  if (view === MODELS) return models.rows;
  return [...summaryRows.filter((row) => row.view === view), ...(matrix.views[view] ?? [])];
}

// Children that are strings become text nodes: nothing from a report is ever parsed as HTML.
function createElement(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

// A long package name may wrap after its scope.
const buildPackageName = ({ package: name }) =>
  name.split(/(?<=\/)/).flatMap((part) => [part, createElement("wbr", {})]);

function buildHomepageLink(column) {
  const [tag, attributes] = column.homepage ? ["a", { href: column.homepage }] : ["span", {}];
  return createElement(tag, attributes, ...buildPackageName(column));
}
