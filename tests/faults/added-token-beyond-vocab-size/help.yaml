expect: max(tokenizer.get_vocab().values()) < load_config().vocab_size
steps:
- rule: token-beyond-vocab-size
  help: resize the embedding to 267 rows
  edits:
  - file: config.json
    set:
      /vocab_size: 267
