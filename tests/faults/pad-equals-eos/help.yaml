expect: tokenizer.pad_token_id != tokenizer.eos_token_id
steps:
- rule: pad-equals-eos
  help: set pad_token_id to its id
  edits:
  - file: tokenizer_config.json
    set:
      /pad_token: <|pad|>
  - file: config.json
    set:
      /pad_token_id: 265
  - file: generation_config.json
    set:
      /pad_token_id: 265
