expect: encode("the cat")[-1] != tokenizer.eos_token_id
steps:
- rule: post-processor-contradicts-config
  help: remove "<|endoftext|>" from the post-processor
  edits:
  - file: tokenizer.json
    restore:
    - /post_processor
