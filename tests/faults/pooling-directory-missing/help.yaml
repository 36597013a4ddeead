limitation: the symptom needs sentence-transformers and torch, which the environments lack
steps:
- rule: module-config-missing
  help: copy the model's subdirectories
  edits:
  - file: 1_Pooling/config.json
    restore: true
