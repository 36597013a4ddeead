limitation: the symptom is in the GGUF converter, which is never run
steps:
- rule: vocab-files-disagree
  help: make the other file match it
  edits:
  - file: tokenizer.model
    restore: true
