expect: encode("<image>", False) == [load_config().image_token_index]
steps:
- rule: processor-token-not-in-vocab
  help: rename that token to "<image>"
  edits:
  - file: tokenizer.json
    replace:
      <|spare|>: <image>
  - file: tokenizer_config.json
    replace:
      <|spare|>: <image>
