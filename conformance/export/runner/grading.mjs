// Grades a library as `tokspec certify` does. A grade is "pass", "wrong", "unsupported" or
// "blocked"; `grades` maps each aspect of a case to one, with the main aspect first.
import { isDeepStrictEqual } from "node:util";

// Each of these outputs is an aspect of its own. All other outputs decide the main aspect.
const OUTPUT_ASPECTS = [
  ...["tokens", "offsets", "type_ids", "attention_mask"],
  ...["overflow", "special_tokens_mask", "word_ids"],
];
// A reply without one of these is unsupported. One without another secondary output can pass.
const REQUIRED_OUTPUTS = ["batch_ids", "assistant_mask", "settings"];
const SECONDARY_OUTPUTS = ["batch_attention_mask", "batch_type_ids"];
const ID_BASED_ASPECTS = ["pairs", "length_limits", "split_special_tokens", "batches", "words"];
// The options that loading a directory needs. Without one, even a `load` case is unsupported.
const LOAD_OPTIONS = ["vocabulary_files", "tokenizer_json", "generic_class"];
// Reported as "unsupported". If a control is declined, its case is unsupported, not blocked.
const DECLINED = "declined";

// Loads `files`, and returns a function from a case and what it needs to a reply: `{outputs}`,
// `{error}` if the library threw, or `{grade}` if the case was not sent.
async function loadFiles(library, files) {
  const toBuffer = (file) =>
    typeof file === "string" ? Buffer.from(file) : Buffer.from(file.base64, "base64");
  const buffers = Object.entries(files).map(([name, file]) => [name, toBuffer(file)]);
  let tokenizer, loadError;
  try {
    tokenizer = await library.load(Object.fromEntries(buffers));
  } catch (error) {
    loadError = String(error);
  }
  async function sendCase(testCase, capabilities = [], options = []) {
    const missingOptions = options.filter((name) => library.unsupportedOptions?.includes(name));
    if (missingOptions.some((name) => LOAD_OPTIONS.includes(name))) return { grade: DECLINED };
    if (testCase.op === "load") return loadError ? { error: loadError } : { outputs: {} };
    if (loadError) return { grade: "unsupported", error: loadError };
    const hasCapabilities = capabilities.every((name) => library.capabilities.includes(name));
    if (!hasCapabilities || missingOptions.length) return { grade: DECLINED };
    if (!tokenizer[testCase.op]) throw new Error(`the library has no method ${testCase.op}`);
    let outputs;
    try {
      outputs = await tokenizer[testCase.op](testCase);
    } catch (error) {
      return { error: String(error) };
    }
    return { outputs: JSON.parse(JSON.stringify(outputs ?? {}, toJsonValue)) };
  }
  return { isRejected: Boolean(loadError), sendCase };
}

function toJsonValue(key, value) {
  if (typeof value === "bigint") return Number(value);
  return ArrayBuffer.isView(value) ? Array.from(value) : value;
}

function gradeMainAspect({ op }, expected, { grade, error, outputs }) {
  if (grade) return grade;
  if (error) return expected.error ? "pass" : op === "load" ? "unsupported" : "wrong";
  if (expected.error) return "wrong";
  const names = Object.keys(expected).filter((name) => !OUTPUT_ASPECTS.includes(name));
  const isMissing = (name) => outputs[name] == null;
  if (names.some((name) => REQUIRED_OUTPUTS.includes(name) && isMissing(name))) {
    return "unsupported";
  }
  const isSecondary = (name) =>
    SECONDARY_OUTPUTS.includes(name) || (op === "chat" && name === "ids");
  const compared = names.filter((name) => !(isMissing(name) && isSecondary(name)));
  return compared.every((name) => isDeepStrictEqual(outputs[name], expected[name]))
    ? "pass"
    : "wrong";
}

function gradeReply(library, testCase, aspect, expected, reply) {
  const main = gradeMainAspect(testCase, expected, reply);
  const grades = { [aspect]: main };
  if (aspect !== "ids" && !library.capabilities.includes(aspect)) return grades;
  for (const name of OUTPUT_ASPECTS.filter((name) => name in expected)) {
    if (!library.capabilities.includes(name)) grades[name] = "unsupported";
    else if (isUnsupported(main)) grades[name] = main;
    else if (main !== "pass") grades[name] = "blocked";
    else if (reply.outputs[name] == null) grades[name] = "unsupported";
    else grades[name] = isDeepStrictEqual(reply.outputs[name], expected[name]) ? "pass" : "wrong";
  }
  return grades;
}

// A quirk case also passes with the output of any one oracle.
function gradeCase(library, testCase, aspect, reply) {
  const candidates = [testCase.expected, ...Object.values(testCase.quirk?.answers ?? {})].map(
    (expected) => gradeReply(library, testCase, aspect, expected, reply),
  );
  const isPassing = (grades) =>
    grades[aspect] === "pass" && !Object.values(grades).includes("wrong");
  return candidates.find(isPassing) ?? candidates[0];
}

const isUnsupported = (grade) => grade === "unsupported" || grade === DECLINED;

// Runs the control of `group`: the same cases on files in which the tested feature is off.
async function runControl(library, group, getTags) {
  const control = { isRejected: false, gradesByCase: new Map(), wrongAspects: new Set() };
  const cases = group.control_files ? group.cases.filter((testCase) => testCase.control) : [];
  if (!cases.length) return control;
  const { isRejected, sendCase } = await loadFiles(library, group.control_files);
  for (const testCase of cases) {
    const { aspect, capabilities, control_options } = getTags(testCase);
    const reply = await sendCase(testCase, capabilities, control_options);
    const grades = gradeReply(library, testCase, aspect, testCase.control, reply);
    control.gradesByCase.set(testCase, grades);
    for (const [name, grade] of testCase.quirk ? [] : Object.entries(grades)) {
      if (grade === "wrong") control.wrongAspects.add(name);
    }
  }
  if (control.wrongAspects.has("ids")) {
    for (const name of ID_BASED_ASPECTS) control.wrongAspects.add(name);
  }
  return { ...control, isRejected };
}

// A case proves nothing about its feature where its control does not pass.
function applyControl(control, testCase, mainAspect, aspect, grade) {
  const controlGrades = control.gradesByCase.get(testCase) ?? {};
  const failure = [controlGrades[mainAspect], controlGrades[aspect]].find((g) => g && g !== "pass");
  if (failure && (testCase.op === "load" || !isUnsupported(grade))) {
    return failure === DECLINED ? DECLINED : "blocked";
  }
  return grade === "wrong" && control.wrongAspects.has(aspect) ? "blocked" : grade;
}

// Returns a result for each case of `group`. `caseTags` is `cases` of tags.json.
export async function runGroup(library, group, caseTags) {
  const groupId = `${group.feature}/${group.name}`;
  const getTags = (testCase) => caseTags[`${groupId}/${testCase.name}`];
  const control = await runControl(library, group, getTags);
  const { isRejected, sendCase } = await loadFiles(library, group.files);
  const results = [];
  for (const testCase of group.cases) {
    const { aspect, capabilities, options } = getTags(testCase);
    const reply = await sendCase(testCase, capabilities, options);
    const grades = gradeCase(library, testCase, aspect, reply);
    const isHostRejected = isRejected && control.isRejected && reply.grade !== DECLINED;
    for (const name of Object.keys(grades)) {
      const isOffered = name === "ids" || library.capabilities.includes(name);
      const grade = applyControl(control, testCase, aspect, name, grades[name]);
      if (isHostRejected && isOffered) grades[name] = "blocked";
      else grades[name] = isUnsupported(grade) ? "unsupported" : grade;
    }
    const outcome = Object.values(grades).includes("wrong") ? "wrong" : grades[aspect];
    const isQuirk = Boolean(testCase.quirk);
    results.push({ id: `${groupId}/${testCase.name}`, groupId, isQuirk, outcome, grades, reply });
  }
  return results;
}

// Returns the certificate for `profile`, an entry of `profiles` in tags.json. Quirks do not count.
export function evaluateProfile(profile, resultsByGroup) {
  const listGrades = (groupId, aspect) =>
    resultsByGroup
      .get(groupId)
      .flatMap(({ isQuirk, grades }) => (isQuirk ? [] : (grades[aspect] ?? [])));
  const isPass = (grade) => grade === "pass";
  const isGroupPassing = (groupId) =>
    resultsByGroup.has(groupId) &&
    profile.aspects.every((aspect) => listGrades(groupId, aspect).every(isPass));
  const unmetGroups = profile.groups.filter((groupId) => !isGroupPassing(groupId));
  const unmet = [...new Set(unmetGroups.map((groupId) => groupId.split("/")[0]))].sort();
  if (unmet.length || !profile.groups.length) return { certified: false, capabilities: [], unmet };
  const results = profile.groups.flatMap((groupId) => resultsByGroup.get(groupId));
  const aspects = new Set(results.flatMap((r) => (r.isQuirk ? [] : Object.keys(r.grades))));
  const capabilities = [
    ...[...aspects]
      .filter((aspect) => !profile.aspects.includes(aspect))
      .filter((aspect) => profile.groups.every((id) => listGrades(id, aspect).every(isPass))),
    ...Object.keys(profile.optional).filter((name) => profile.optional[name].every(isGroupPassing)),
  ];
  return { certified: true, capabilities: capabilities.sort(), unmet };
}
