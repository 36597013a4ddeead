expect: can_save(transformers.GenerationConfig.from_pretrained(directory))
steps:
- rule: generation-setting-unused
  help: set do_sample to true
  edits:
  - file: generation_config.json
    set:
      /do_sample: true
