expect: render_chat("u", "hi", add_generation_prompt=True).endswith("assistant\n")
steps:
- rule: template-literal-placeholder
  help: write the value itself
  edits:
  - file: tokenizer_config.json
    replace:
      '{role}': assistant
