expect: round_trip("Zürich") == "Zürich"
steps:
- rule: added-token-mangled
  help: from tokenizer.json and from each config that lists it
  edits:
  - file: tokenizer.json
    remove:
    - /added_tokens/3
  - file: tokenizer_config.json
    remove:
    - /added_tokens_decoder/266
