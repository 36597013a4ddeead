// node-llama-cpp, with the build of llama.cpp that its package bundles.
import { versions } from "node:process";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { getLlama, getModuleVersion, LlamaLogLevel } from "node-llama-cpp";

const errorLog = [];
const llama = await getLlama({
  gpu: process.platform === "darwin" ? "auto" : false, // the only Apple silicon build uses Metal
  build: "never",
  skipDownload: true,
  progressLogs: false,
  logLevel: LlamaLogLevel.error,
  logger: (_, message) => errorLog.push(message.trim()),
});
class UnsupportedOptionError extends Error {
  constructor(option, reason) {
    super(reason);
    this.reply = { unsupported: reason, switch: option };
  }
}
let model;

const adapter = {
  hello: async () => ({
    name: "node-llama-cpp",
    version: await getModuleVersion(),
    runtime: { name: "node", version: versions.node, unicode_version: versions.unicode },
    capabilities: ["decode"],
    layers: ["gguf"],
  }),

  async load({ path }) {
    await model?.dispose();
    model = undefined;
    errorLog.length = 0;
    try {
      model = await llama.loadModel({ modelPath: path, vocabOnly: true, gpuLayers: 0 });
    } catch (error) {
      // The cause is only in the log, which arrives late. To estimate memory the library first
      // attempts a full load, whose error about missing hyperparameters is harmless.
      await setTimeout(200);
      const isCause = (line) => line.includes("error loading") && !line.includes("hyperparameters");
      throw new Error(errorLog.findLast(isCause) ?? error.message);
    }
    return {};
  },

  encode({ text, add_special_tokens }) {
    const { shouldPrependBosToken, shouldAppendEosToken } = model.tokens;
    // shouldAppendEosToken is false if there is no BOS token, as in T5.
    const addsEos = shouldAppendEosToken || model.fileInfo.metadata.tokenizer.ggml.add_eos_token;
    const hasAffixes = shouldPrependBosToken || addsEos || model.vocabularyType === "wpm";
    if (add_special_tokens && hasAffixes) {
      const reason = "the library does not add special tokens";
      throw new UnsupportedOptionError("add_special_tokens", reason);
    }
    return { ids: model.tokenize(text, true) };
  },

  decode({ ids, skip_special_tokens }) {
    const vocabSize = model.fileInfo.metadata.tokenizer.ggml.tokens.length;
    if (ids.some((id) => id >= vocabSize)) {
      throw new UnsupportedOptionError(undefined, "a token id out of range would abort llama.cpp");
    }
    return { text: model.detokenize(ids, !skip_special_tokens) };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = { ok: await adapter[request.op](request) };
  } catch (error) {
    reply = error instanceof UnsupportedOptionError ? error.reply : { error: error.message };
  }
  process.stdout.write(JSON.stringify({ id: request.id, ...reply }) + "\n");
}
await llama.dispose();
