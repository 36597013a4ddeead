expect: encode(render_chat("u", "hi", add_generation_prompt=True)).count(tokenizer.bos_token_id) == 1
steps:
- rule: double-bos
  help: remove the token from the post-processor
  edits:
  - file: tokenizer.json
    restore:
    - /post_processor
- rule: template-no-assistant-mask
  help: '{% generation %}'
  edits:
  - file: tokenizer_config.json
    replace:
      '{{ m[''content''] }}<|end_turn|>': '{% if m.role == ''assistant'' %}{% generation %}{{ m[''content'']
        }}<|end_turn|>{% endgeneration %}{% else %}{{ m[''content''] }}<|end_turn|>{% endif %}{{ ''''
        }}'
