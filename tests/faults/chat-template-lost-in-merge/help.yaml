expect: '"hi" in render_chat("u", "hi", add_generation_prompt=True)'
steps:
- rule: template-missing
  help: copy the template
  edits:
  - file: chat_template.jinja
    restore: true
  - file: tokenizer_config.json
    set:
      /chat_template: '{% for m in messages %}<|im_start|>{{ m.role }}

        {{ m.content }}<|im_end|>

        {% endfor %}{% if add_generation_prompt %}<|im_start|>assistant

        {% endif %}'
