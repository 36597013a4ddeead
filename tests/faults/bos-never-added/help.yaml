expect: encode("the cat")[0] == get_id("<s>")
steps:
- rule: bos-never-added
  help: add it in the post-processor
  edits:
  - file: tokenizer.json
    restore:
    - /post_processor
