expect: tokenizer.unk_token_id == 0 and tokenizer.eos_token_id == 2
steps:
- rule: empty-special-token
  help: restore the token string
  edits:
  - file: tokenizer_config.json
    restore:
    - /unk_token
    - /bos_token
    - /eos_token
