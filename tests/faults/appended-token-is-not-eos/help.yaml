expect: encode("the cat")[-1] == tokenizer.eos_token_id
steps:
- rule: appended-token-is-not-eos
  help: set eos_token to "<|endoftext|>"
  edits:
  - file: tokenizer_config.json
    set:
      /eos_token: <|endoftext|>
