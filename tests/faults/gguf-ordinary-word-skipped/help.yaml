expect: '"insulin" in send_request(RoundTrip("insulin", skip_special_tokens=True)).text'
target: model.gguf
steps:
- rule: gguf-ordinary-word-skipped
  help: convert again
  edits:
  - file: model.gguf
    restore: true
