expect: len(encode("the rain hello world assistant", False)) < 10
steps:
- rule: major-versions-differ
  help: run tokspec upgrade
  command:
  - upgrade
  - model
  - --from
  - transformers@4.57.6
  - --to
  - transformers@5.27.1
  - --fix
- rule: byte-alphabet-gap
  help: set "byte_fallback" to false
  edits:
  - file: tokenizer.json
    set:
      /model/byte_fallback: false
