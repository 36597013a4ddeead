expect: '(ids := encode(render_chat("u", "hi", add_generation_prompt=True))) == encode(render_chat("ua",
  "hi", "yes"))[: len(ids)]'
steps:
- rule: prompt-not-a-prefix-of-chat
  help: the whole thinking block
  edits:
  - file: chat_template.jinja
    restore: true
- rule: template-no-assistant-mask
  help: '{% generation %}'
  edits:
  - file: chat_template.jinja
    replace:
      '{{ m.content }}<|im_end|>': '{% if m.role == ''assistant'' %}{% generation %}{{ m.content }}<|im_end|>{%
        endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '''' }}'
- rule: template-rewrites-history
  help: print the thinking block of every turn
  edits:
  - file: chat_template.jinja
    replace:
      ' and loop.last': ''
