// Check documents with strict Ajv and with VS Code's JSON language service.
// stdin: {NAME: {schema, texts}}. stdout: {NAME: {schema_error, results}}, with one result per text.
// A text that contains HOVER_MARK is checked without it, and its result has the hover at that offset.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const Ajv = require("ajv");
const { getLanguageService, TextDocument } = require("vscode-json-languageservice");

const HOVER_MARK = "\0";
const FAST_COMPILATION = { inlineRefs: false, code: { optimize: false } };

async function checkText(markedText, validate, service) {
  const text = markedText.replace(HOVER_MARK, "");
  const document = TextDocument.create("file:///instance.json", "json", 1, text);
  const tree = service.parseJSONDocument(document);
  const diagnostics = await service.doValidation(document, tree);
  const offset = markedText.indexOf(HOVER_MARK);
  const hover = offset < 0 ? null : await service.doHover(document, document.positionAt(offset), tree);
  return {
    is_ajv_valid: validate(JSON.parse(text)),
    diagnostics: diagnostics.map(({ range, message }) => [document.getText(range), message]),
    hover: hover && hover.contents.join("\n"),
  };
}

async function checkSchema({ schema, texts }) {
  let validate;
  try {
    validate = new Ajv({ strict: true, allowUnionTypes: true, ...FAST_COMPILATION }).compile(schema);
  } catch (error) {
    return { schema_error: error.message, results: [] };
  }
  const service = getLanguageService({});
  // The service resolves references in place, so it gets a copy.
  const association = { uri: "file:///schema.json", fileMatch: ["*"], schema: structuredClone(schema) };
  service.configure({ validate: true, schemas: [association] });
  const results = [];
  for (const text of texts) results.push(await checkText(text, validate, service));
  return { schema_error: null, results };
}

const reports = {};
for (const [name, job] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
  reports[name] = await checkSchema(job);
}
process.stdout.write(JSON.stringify(reports));
