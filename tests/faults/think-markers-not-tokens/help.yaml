expect: len(encode("<think></think>", False)) == 2
steps:
- rule: think-marker-not-a-token
  help: restore the tokenizer files
  edits:
  - file: tokenizer.json
    restore: true
  - file: tokenizer_config.json
    restore: true
  - file: config.json
    restore: true
  - file: generation_config.json
    restore: true
