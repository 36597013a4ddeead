expect: tokenizer.eos_token_id in load_stop_ids("../base")
steps:
- rule: turn-end-not-a-stop-id
  help: set eos_token_id to [270, 273]
  edits:
  - file: ../base/generation_config.json
    set:
      /eos_token_id:
      - 270
      - 273
