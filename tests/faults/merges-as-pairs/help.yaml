expect: encode("the cat")
arguments:
- --reader
- tokenizers@0.13.3
steps:
- rule: merges-as-pairs
  help: write each merge as "a b"
  edits:
  - file: tokenizer.json
    restore:
    - /model/merges
