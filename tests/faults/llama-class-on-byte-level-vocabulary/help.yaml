expect: round_trip("hello the café") == "hello the café"
steps:
- rule: class-overrides-tokenizer-json
  help: set "tokenizer_class" to "PreTrainedTokenizerFast"
  edits:
  - file: tokenizer_config.json
    set:
      /tokenizer_class: PreTrainedTokenizerFast
