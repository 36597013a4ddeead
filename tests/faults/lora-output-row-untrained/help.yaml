limitation: the symptom needs peft and torch, which the environments lack
steps:
- rule: adapter-row-not-trained
  help: and train again
  edits:
  - file: adapter_config.json
    restore: true
  - file: adapter_model.safetensors
    restore: true
