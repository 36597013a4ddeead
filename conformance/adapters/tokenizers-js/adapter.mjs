// @huggingface/tokenizers, the pure JavaScript reader of tokenizer.json.
import { readFileSync } from "node:fs";
import { versions } from "node:process";
import { createInterface } from "node:readline";
import { Tokenizer } from "@huggingface/tokenizers";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const manifestUrl = new URL("node_modules/@huggingface/tokenizers/package.json", import.meta.url);
class UnsupportedOptionError extends Error {
  constructor(option, reason) {
    super(reason);
    this.reply = { unsupported: reason, switch: option };
  }
}
let tokenizer, tokenizerJson;

// Throw if the file's truncation or padding would change the ids: the library implements neither.
function rejectLengthChanges({ length }) {
  const { truncation, padding } = tokenizerJson;
  if (length > truncation?.max_length) {
    throw new UnsupportedOptionError("truncation", "it leaves truncation to the caller");
  }
  const multiple = padding?.pad_to_multiple_of || 1;
  if (length < Math.ceil((padding?.strategy.Fixed ?? length) / multiple) * multiple) {
    throw new UnsupportedOptionError("padding", "it leaves padding to the caller");
  }
}

const adapter = {
  hello: () => ({
    name: "tokenizers-js",
    version: readJson(manifestUrl).version,
    runtime: { name: "node", version: versions.node, unicode_version: versions.unicode },
    capabilities: [
      ...["tokens", "type_ids", "attention_mask", "pairs", "decode"],
      ...["token_to_id", "id_to_token", "vocab_size"],
    ],
  }),

  load({ path }) {
    // This setting belongs to tokenizer_config.json, and defaults to true.
    const config = { clean_up_tokenization_spaces: false };
    tokenizerJson = readJson(`${path}/tokenizer.json`);
    tokenizer = new Tokenizer(tokenizerJson, config);
    return {};
  },

  encode({ text, pair, add_special_tokens }) {
    const options = { text_pair: pair, add_special_tokens, return_token_type_ids: true };
    const { ids, tokens, token_type_ids, attention_mask } = tokenizer.encode(text, options);
    rejectLengthChanges(ids);
    return { ids, tokens, type_ids: token_type_ids, attention_mask };
  },

  decode({ ids, skip_special_tokens }) {
    if (!ids.length) {
      throw new UnsupportedOptionError("empty_lists", "it asks for a list that is not empty");
    }
    return { text: tokenizer.decode(ids, { skip_special_tokens }) };
  },

  token_to_id: ({ tokens }) => ({ found: tokens.map((token) => tokenizer.token_to_id(token)) }),

  id_to_token: ({ ids }) => ({ found: ids.map((id) => tokenizer.id_to_token(id)) }),

  vocab_size: () => ({ size: tokenizer.get_vocab(true).size }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = { ok: await adapter[request.op](request) };
  } catch (error) {
    reply = error instanceof UnsupportedOptionError ? error.reply : { error: String(error) };
  }
  process.stdout.write(JSON.stringify({ id: request.id, ...reply }) + "\n");
}
