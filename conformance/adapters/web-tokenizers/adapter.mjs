// @mlc-ai/web-tokenizers: the Rust library compiled to WebAssembly.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { versions } from "node:process";
import { createInterface } from "node:readline";

// The package declares an ES module but contains a CommonJS bundle, so Node cannot import it.
const require = createRequire(import.meta.url);
const bundlePath = require.resolve("@mlc-ai/web-tokenizers");
const library = {};
const bundleSource = readFileSync(bundlePath, "utf8");
const runBundle = new Function("exports", "module", "require", "__filename", bundleSource);
runBundle(library, {}, require, bundlePath);

const TOKEN_ADDING_PROCESSOR = /"(cls|single)"\s*:\s*\[/;
class UnsupportedOptionError extends Error {
  constructor(option, reason) {
    super(reason);
    this.reply = { unsupported: reason, switch: option };
  }
}
let tokenizer, addsTokens;

const adapter = {
  hello: () => ({
    name: "web-tokenizers",
    version: require("@mlc-ai/web-tokenizers/package.json").version,
    runtime: { name: "node", version: versions.node, unicode_version: versions.unicode },
    capabilities: ["decode", "id_to_token", "vocab_size"],
  }),

  async load({ path }) {
    const source = readFileSync(`${path}/tokenizer.json`);
    tokenizer?.dispose();
    tokenizer = undefined;
    tokenizer = await library.Tokenizer.fromJSON(new Uint8Array(source).buffer);
    addsTokens = TOKEN_ADDING_PROCESSOR.test(source.toString());
    return {};
  },

  encode({ text, add_special_tokens }) {
    if (add_special_tokens && addsTokens) {
      const reason = "it has no switch to add special tokens";
      throw new UnsupportedOptionError("add_special_tokens", reason);
    }
    return { ids: Array.from(tokenizer.encode(text)) };
  },

  decode({ ids, skip_special_tokens }) {
    if (skip_special_tokens) {
      const reason = "it has no switch to skip special tokens";
      throw new UnsupportedOptionError("skip_special_tokens", reason);
    }
    return { text: tokenizer.decode(Int32Array.from(ids)) };
  },

  // idToToken returns the empty string for an id that is not in the vocabulary.
  id_to_token: ({ ids }) => ({ found: ids.map((id) => tokenizer.idToToken(id) || null) }),

  vocab_size: () => ({ size: tokenizer.getVocabSize() }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = { ok: await adapter[request.op](request) };
  } catch (error) {
    const panic = error instanceof WebAssembly.RuntimeError; // a Rust panic aborts the module
    reply = error instanceof UnsupportedOptionError ? error.reply : { error: String(error), panic };
  }
  process.stdout.write(JSON.stringify({ id: request.id, ...reply }) + "\n");
}
