expect: tokenizer.eos_token_id in load_stop_ids()
steps:
- rule: eos-token-disagrees-with-config
  help: add 266 to eos_token_id
  edits:
  - file: generation_config.json
    set:
      /eos_token_id:
      - 264
      - 266
