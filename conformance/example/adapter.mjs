// A complete adapter for a toy library that implements one model and one pre-tokenizer.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

// The toy library. Replace it with calls to your library.
function loadTokenizer(path) {
  const { model, pre_tokenizer, ...rest } = JSON.parse(readFileSync(path, "utf8"));
  const unsupportedKeys = ["normalizer", "post_processor", "truncation", "padding"];
  const isSupported = model.type === "WordLevel" && pre_tokenizer?.type === "WhitespaceSplit";
  if (!isSupported || unsupportedKeys.some((key) => rest[key])) {
    throw new Error("only WordLevel after WhitespaceSplit is implemented");
  }
  const vocab = new Map(Object.entries(model.vocab));
  const getTokenId = (word) => {
    const id = vocab.get(word) ?? vocab.get(model.unk_token);
    if (id === undefined) throw new Error("the unknown token is not in the vocabulary");
    return id;
  };
  return { encode: (text) => text.split(/\s+/).filter(Boolean).map(getTokenId) };
}

// The adapter: one function for each operation.
let tokenizer;
const adapter = {
  hello: () => ({ name: "toy", version: "1.0.0", capabilities: [] }),
  load({ path }) {
    tokenizer = loadTokenizer(`${path}/tokenizer.json`);
    return {};
  },
  encode: ({ text }) => ({ ids: tokenizer.encode(text) }),
};

// One line in, one line out, until the input ends.
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  try {
    console.log(JSON.stringify({ id: request.id, ok: adapter[request.op](request) }));
  } catch (error) {
    console.log(JSON.stringify({ id: request.id, error: String(error) }));
  }
}
