expect: encode("the cat")
steps:
- rule: model-config-refused
  help: correct the value
  edits:
  - file: config.json
    set:
      /attn_temperature_tuning: true
