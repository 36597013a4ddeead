expect: render_chat("u", "hi", add_generation_prompt=True).endswith("assistant\n")
steps:
- rule: template-ignores-generation-prompt
  help: inside {% if add_generation_prompt %}
  edits:
  - file: tokenizer_config.json
    restore:
    - /chat_template
