expect: round_trip("<|end_turn|>\n") == "<|end_turn|>\n"
steps:
- rule: base-pipeline-changed
  help: restore rstrip in tokenizer.json and in tokenizer_config.json
  edits:
  - file: tokenizer.json
    replace:
      '"rstrip": true': '"rstrip": false'
  - file: tokenizer_config.json
    replace:
      '"rstrip": true': '"rstrip": false'
