expect: encode("the cat")
steps:
- rule: invalid-json
  help: fix the JSON
  edits:
  - file: tokenizer_config.json
    replace:
      ? 'false

        }}'
      : 'false

        }'
