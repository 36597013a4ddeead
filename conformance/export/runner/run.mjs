// Runs the exported suite on one library, and prints its certificates. See ../README.md.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { evaluateProfile, runGroup } from "./grading.mjs";

const USAGE =
  "usage: node run.mjs [--library FILE] [--feature NAME]... [--require PROFILE]... [--report FILE]";
const MAX_LISTED = 10;
const readJson = (path) => JSON.parse(readFileSync(new URL(`../${path}`, import.meta.url), "utf8"));

function parseOptions() {
  const file = { type: "string" };
  const list = { type: "string", multiple: true, default: [] };
  try {
    return parseArgs({ options: { library: file, report: file, feature: list, require: list } })
      .values;
  } catch (error) {
    throw new Error(`${error.message}\n${USAGE}`);
  }
}

// Returns the results by group id. A name in `features` also selects the features below it.
async function runSuite(library, manifest, tags, features) {
  const isBelow = (group, name) => `${group.feature}.`.startsWith(`${name}.`);
  const groups = Object.keys(manifest.files)
    .filter((path) => path.startsWith("vectors/"))
    .flatMap((path) => readJson(path).groups)
    .filter((group) => library.layers.includes(group.layer));
  const unknown = features.find((name) => !groups.some((group) => isBelow(group, name)));
  if (unknown !== undefined) throw new Error(`the library's layers have no feature ${unknown}`);
  const resultsByGroup = new Map();
  for (const group of groups) {
    if (features.length && !features.some((name) => isBelow(group, name))) continue;
    resultsByGroup.set(
      `${group.feature}/${group.name}`,
      await runGroup(library, group, tags.cases),
    );
  }
  return resultsByGroup;
}

function printSummary(coreResults, profiles) {
  const listOutcome = (outcome) => coreResults.filter((result) => result.outcome === outcome);
  for (const { id, grades, reply } of listOutcome("wrong").slice(0, MAX_LISTED)) {
    const aspect = Object.keys(grades).find((name) => grades[name] === "wrong");
    const actual = JSON.stringify(reply.error ?? reply.outputs[aspect] ?? reply.outputs);
    console.log(`wrong in ${aspect}: ${id}: got ${actual.slice(0, 80)}`);
  }
  const outcomes = ["pass", "wrong", "unsupported", "blocked"];
  console.log(`core cases: ${outcomes.map((o) => `${listOutcome(o).length} ${o}`).join(", ")}`);
  for (const [name, { certified, capabilities, unmet }] of Object.entries(profiles)) {
    const more = unmet.length > MAX_LISTED ? ` and ${unmet.length - MAX_LISTED} more` : "";
    const status = certified
      ? `certified${capabilities.length ? `, with ${capabilities.join(", ")}` : ""}`
      : `not certified, for ${unmet.slice(0, MAX_LISTED).join(", ")}${more}`;
    console.log(`${name}: ${status}`);
  }
}

// Returns whether the run passes.
async function main() {
  const options = parseOptions();
  if (options.feature.length && options.require.length) {
    throw new Error("--require needs the whole suite, so it cannot be used with --feature");
  }
  const [manifest, tags] = ["manifest.json", "tags.json"].map(readJson);
  const unknown = options.require.find((name) => !Object.hasOwn(tags.profiles, name));
  if (unknown !== undefined) {
    throw new Error(
      `unknown profile ${unknown}; choose from ${Object.keys(tags.profiles).join(", ")}`,
    );
  }
  const library = await import(options.library ? pathToFileURL(options.library) : "./library.mjs");
  const resultsByGroup = await runSuite(library, manifest, tags, options.feature);
  const results = [...resultsByGroup.values()].flat();
  const coreResults = results.filter((result) => !result.isQuirk);
  const profiles = Object.fromEntries(
    Object.entries(tags.profiles)
      .filter(
        ([name, { layer }]) => library.layers.includes(layer) || options.require.includes(name),
      )
      .map(([name, profile]) => [name, evaluateProfile(profile, resultsByGroup)]),
  );
  // A profile needs all of its features, so a partial run says nothing about it.
  printSummary(coreResults, options.feature.length ? {} : profiles);
  if (options.report) {
    const cases = Object.fromEntries(
      results.map(({ id, outcome, grades }) => [id, { outcome, grades }]),
    );
    const report = { suite_digest: manifest.suite_digest, profiles, cases };
    writeFileSync(options.report, JSON.stringify(report, null, 1) + "\n");
  }
  if (options.require.length) return options.require.every((name) => profiles[name].certified);
  const hasOutcome = (outcome) => coreResults.some((result) => result.outcome === outcome);
  return hasOutcome("pass") && !hasOutcome("wrong");
}

try {
  process.exitCode = (await main()) ? 0 : 1;
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
}
