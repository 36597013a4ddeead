expect: '"insulin" in tokenizer.decode(encode("the insulin"), skip_special_tokens=True)'
steps:
- rule: ordinary-word-is-special
  help: set its "special" to false
  edits:
  - file: tokenizer.json
    set:
      /added_tokens/7/special: false
  - file: tokenizer_config.json
    set:
      /added_tokens_decoder/307/special: false
    remove:
    - /additional_special_tokens
