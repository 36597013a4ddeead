expect: tokenizer.eos_token in render_chat("ua", "hi", "yes")
steps:
- rule: template-eos-count
  help: set eos_token to "<|im_end|>"
  edits:
  - file: tokenizer_config.json
    set:
      /eos_token: <|im_end|>
