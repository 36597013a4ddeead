expect: len(tokenizer) <= load_config("../text_encoder").vocab_size
target: tokenizer
steps:
- rule: token-beyond-vocab-size
  help: resize the embedding to 49 rows
  edits:
  - file: text_encoder/config.json
    set:
      /vocab_size: 49
