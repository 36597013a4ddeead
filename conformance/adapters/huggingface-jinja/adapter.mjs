// @huggingface/jinja, the template engine of transformers.js. It has no options.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Template } from "@huggingface/jinja";

const manifestUrl = new URL("node_modules/@huggingface/jinja/package.json", import.meta.url);
let template;

const adapter = {
  hello: () => ({
    name: "huggingface-jinja",
    version: JSON.parse(readFileSync(manifestUrl, "utf8")).version,
    capabilities: ["chat"],
    layers: ["chat-template"],
    runtime: { name: "node", version: process.versions.node, unicode_version: process.versions.unicode },
  }),

  load({ path }) {
    template = new Template(readFileSync(`${path}/chat_template.jinja`, "utf8"));
    return {};
  },

  chat: ({ messages, tools, add_generation_prompt, variables }) => ({
    text: template.render({ documents: null, ...variables, messages, tools, add_generation_prompt }),
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = { ok: adapter[request.op](request) };
  } catch (error) {
    reply = { error: String(error) };
  }
  process.stdout.write(JSON.stringify({ id: request.id, ...reply }) + "\n");
}
