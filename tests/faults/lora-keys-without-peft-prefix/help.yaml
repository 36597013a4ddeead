limitation: the symptom needs peft and torch, which the environments lack
steps:
- rule: adapter-tensor-not-loaded
  help: rename the tensors
  edits:
  - file: adapter_model.safetensors
    restore: true
