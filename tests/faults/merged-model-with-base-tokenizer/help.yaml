expect: len(tokenizer) == load_config().vocab_size
steps:
- rule: base-rows-without-tokens
  help: save the tokenizer that the model was trained with
  edits:
  - file: tokenizer.json
    restore: true
  - file: tokenizer_config.json
    restore: true
