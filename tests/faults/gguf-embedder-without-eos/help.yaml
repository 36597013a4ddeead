expect: send_request(Encode("a")).ids[-1] == send_request(Encode("b")).ids[-1]
target: model.gguf
steps:
- rule: gguf-pooled-token-missing
  help: tokenizer.ggml.add_eos_token true
  edits:
  - file: model.gguf
    restore: true
