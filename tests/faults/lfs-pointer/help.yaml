expect: encode("the cat")
steps:
- rule: lfs-pointer
  help: git lfs pull
  edits:
  - file: tokenizer.json
    restore: true
