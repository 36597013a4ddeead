// Transformers.js: AutoTokenizer for a directory, the generic class for a single tokenizer.json.
import { readFileSync, readdirSync } from "node:fs";
import { versions } from "node:process";
import { createInterface } from "node:readline";
import { AutoTokenizer, PreTrainedTokenizer, TextStreamer, env } from "@huggingface/transformers";

env.allowRemoteModels = false;
env.useFSCache = false;
console.log = console.info = console.error; // stdout is for replies
class UnsupportedOptionError extends Error {
  constructor(option, reason) {
    super(reason);
    this.reply = { unsupported: reason, switch: option };
  }
}
const ROLES = ["bos", "eos", "unk", "sep", "pad", "mask"].map((role) => `${role}_token`);
let tokenizer;
let tokenizerJson; // the parsed file if it was loaded as a single file, or null for a directory

function callTokenizer(text, options) {
  const defaults = { return_token_type_ids: true, return_tensor: false };
  return tokenizer(text, { ...defaults, ...options });
}

// Return the call options that reproduce the file's truncation and padding on `rows`.
// The library ignores those settings in the file.
function getLengthOptions(rows, isPair, requestedPadding) {
  const { truncation } = tokenizerJson;
  const padding = requestedPadding ?? tokenizerJson.padding;
  let lengths = rows.map((row) => row.length);
  const options = {};
  if (Math.max(...lengths) > truncation?.max_length) {
    const { direction, strategy, max_length } = truncation;
    if (direction === "Left" || strategy === "OnlySecond" || (isPair && strategy === "OnlyFirst")) {
      const reason = "it has no option for the side or the strategy of truncation";
      throw new UnsupportedOptionError("truncation", reason);
    }
    Object.assign(options, { truncation: true, max_length });
    lengths = lengths.map((length) => Math.min(length, max_length));
  }
  const fixedLength = padding?.strategy.Fixed;
  const paddedLength = fixedLength ?? Math.max(...lengths);
  if (paddedLength % (padding?.pad_to_multiple_of || 1)) {
    throw new UnsupportedOptionError("padding", "it has no option to pad to a multiple");
  }
  if (!padding || Math.min(...lengths) >= paddedLength) return options;
  if (options.truncation && paddedLength !== options.max_length) {
    throw new UnsupportedOptionError("padding", "it has one max_length for truncation and padding");
  }
  tokenizer.pad_token_id = padding.pad_id;
  tokenizer.padding_side = padding.direction.toLowerCase();
  // The library has no option for pad_type_id, so type ids are returned only if it is 0.
  const typeIdOptions = { return_token_type_ids: !padding.pad_type_id };
  return { ...options, ...typeIdOptions, padding: "max_length", max_length: paddedLength };
}

function callWithLengthOptions(text, options, requestedPadding) {
  const outputs = callTokenizer(text, options);
  const rows = Array.isArray(text) ? outputs.input_ids : [outputs.input_ids];
  const lengthOptions = getLengthOptions(rows, options.text_pair !== null, requestedPadding);
  if (!("max_length" in lengthOptions)) return outputs;
  return callTokenizer(text, { ...options, ...lengthOptions });
}

function rejectEmptyList(list) {
  if (!list.length) {
    throw new UnsupportedOptionError("empty_lists", "its docs rule out an empty list");
  }
}

function describeToken(content) {
  return { content, id: tokenizer.convert_tokens_to_ids(content) ?? null };
}

const adapter = {
  hello: () => ({
    name: "transformers-js",
    version: env.version,
    runtime: { name: "node", version: versions.node, unicode_version: versions.unicode },
    capabilities: [
      ...["type_ids", "attention_mask", "pairs", "decode", "chat", "length_limits"],
      ...["stream", "batches", "token_to_id", "vocab_size", "describe"],
    ],
    layers: ["tokenizer-1.0", "folder"],
  }),

  async load({ path }) {
    const fileNames = readdirSync(path);
    if (fileNames.some((name) => name !== "tokenizer.json")) {
      tokenizerJson = null;
      tokenizer = await AutoTokenizer.from_pretrained(path).catch((error) => {
        if (!fileNames.includes("tokenizer.json")) error.switch = "vocabulary_files";
        throw error;
      });
    } else {
      tokenizerJson = JSON.parse(readFileSync(`${path}/tokenizer.json`, "utf8"));
      tokenizer = new PreTrainedTokenizer(tokenizerJson, { clean_up_tokenization_spaces: false });
    }
    return {};
  },

  encode({ text, pair, add_special_tokens, truncate, pad }) {
    const options = { text_pair: pair, add_special_tokens };
    const padding = pad ? "max_length" : false;
    const { input_ids, token_type_ids, attention_mask } = tokenizerJson
      ? callWithLengthOptions(text, options)
      : callTokenizer(text, { ...options, truncation: truncate, padding });
    return { ids: input_ids, type_ids: token_type_ids, attention_mask };
  },

  encode_batch({ texts, pairs, add_special_tokens, pad, pad_id, pad_side, truncate, max_length }) {
    rejectEmptyList(texts);
    const options = { text_pair: pairs, add_special_tokens };
    const padding = pad ? { strategy: "BatchLongest", direction: pad_side, pad_id } : null;
    const outputs = tokenizerJson
      ? callWithLengthOptions(texts, options, padding)
      : callTokenizer(texts, { ...options, padding: pad, truncation: truncate, max_length });
    return { outputs };
  },

  decode({ ids, skip_special_tokens }) {
    rejectEmptyList(ids);
    return { text: tokenizer.decode(ids, { skip_special_tokens }) };
  },

  decode_stream({ ids, prompt, skip_special_tokens }) {
    if (prompt.length) {
      throw new UnsupportedOptionError("prompt", "TextStreamer does not decode after a prompt");
    }
    const chunks = [];
    const callback_function = (chunk) => chunks.push(chunk);
    const options = { skip_prompt: true, skip_special_tokens, callback_function };
    const stream = new TextStreamer(tokenizer, options);
    stream.put([[]]); // TextStreamer treats the first call as the prompt
    for (const id of ids) stream.put([[BigInt(id)]]);
    stream.end();
    return { chunks };
  },

  token_to_id: ({ tokens }) => ({ found: tokenizer.convert_tokens_to_ids(tokens) }),

  vocab_size: () => ({ size: tokenizer.get_vocab().size }),

  describe() {
    const { chat_template, model_max_length, padding_side, all_special_tokens } = tokenizer;
    const roles = ROLES.filter((role) => tokenizer[role]);
    return {
      class_name: tokenizer.constructor.name,
      size: tokenizer.get_vocab().size,
      roles: Object.fromEntries(roles.map((role) => [role, describeToken(tokenizer[role])])),
      special_tokens: all_special_tokens.map(describeToken),
      model_max_length,
      padding_side,
      chat_templates:
        typeof chat_template === "string" ? { default: chat_template } : (chat_template ?? {}),
    };
  },

  chat({ messages, tools, add_generation_prompt, variables }) {
    const options = { tools, add_generation_prompt, return_tensor: false, return_dict: false };
    const renderChat = (tokenize) =>
      tokenizer.apply_chat_template(messages, { ...variables, ...options, tokenize });
    return { text: renderChat(false), ids: renderChat(true) };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = { ok: await adapter[request.op](request) };
  } catch (error) {
    const errorReply = { error: String(error), switch: error.switch };
    reply = error instanceof UnsupportedOptionError ? error.reply : errorReply;
  }
  process.stdout.write(JSON.stringify({ id: request.id, ...reply }) + "\n");
}
