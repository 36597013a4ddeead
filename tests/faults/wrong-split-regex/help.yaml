expect: len(encode("12", False)) == 1
steps:
- rule: unreachable-vocab
  help: restore the normalizer and pre-tokenizer
  edits:
  - file: tokenizer.json
    restore:
    - /pre_tokenizer
