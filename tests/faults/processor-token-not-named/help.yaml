expect: tokenizer.video_token
steps:
- rule: processor-token-not-named
  help: name "video_token" in "extra_special_tokens"
  edits:
  - file: tokenizer_config.json
    set:
      /extra_special_tokens/video_token: <video>
