// Binds the runner to @huggingface/tokenizers. To test another library, copy this file and edit it.
import { Tokenizer } from "@huggingface/tokenizers";

// Groups of other layers are not run.
export const layers = ["tokenizer-1.0"];
// The outputs and the calls that the library has. A case that needs another is unsupported.
export const capabilities = [
  ...["tokens", "type_ids", "attention_mask", "pairs", "decode"],
  ...["token_to_id", "id_to_token", "vocab_size"],
];
// What the library leaves to its caller. A case that needs one of these is unsupported.
export const unsupportedOptions = ["truncation", "padding", "empty_lists"];

// `files` maps each file name to a Buffer. Throw to reject the files. The result has one method per
// `op`, which takes the case and returns outputs under the names that `expected` uses, or throws.
export function load(files) {
  // This setting belongs to tokenizer_config.json, and defaults to true.
  const config = { clean_up_tokenization_spaces: false };
  const tokenizer = new Tokenizer(JSON.parse(files["tokenizer.json"].toString()), config);
  return {
    encode({ text, pair, add_special_tokens }) {
      const options = { text_pair: pair, add_special_tokens, return_token_type_ids: true };
      const { ids, tokens, token_type_ids, attention_mask } = tokenizer.encode(text, options);
      return { ids, tokens, type_ids: token_type_ids, attention_mask };
    },
    decode: ({ ids, skip_special_tokens }) => ({
      text: tokenizer.decode(ids, { skip_special_tokens }),
    }),
    token_to_id: ({ tokens }) => ({ found: tokens.map((token) => tokenizer.token_to_id(token)) }),
    id_to_token: ({ ids }) => ({ found: ids.map((id) => tokenizer.id_to_token(id)) }),
    vocab_size: () => ({ size: tokenizer.get_vocab(true).size }),
  };
}
