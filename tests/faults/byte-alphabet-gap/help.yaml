expect: round_trip("a\rb") == "a\rb" and get_id("<|bos|>") == 262
steps:
- rule: byte-alphabet-gap
  help: List the added tokens in "vocab" too
  edits:
  - file: tokenizer.json
    set:
      /model/vocab/<|bos|>: 262
      /model/vocab/<|eos|>: 263
      /model/vocab/<|pad|>: 264
      /model/vocab/č: 265
  - file: config.json
    set:
      /vocab_size: 266
