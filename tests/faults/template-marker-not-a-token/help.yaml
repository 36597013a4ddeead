expect: encode(render_chat("u", "hi"), False)[1] in tokenizer.added_tokens_decoder
steps:
- rule: template-marker-not-a-token
  help: use a marker that the tokenizer has
  edits:
  - file: tokenizer_config.json
    replace:
      <|role|>: <|turn|>
