expect: any(render_chat("ua", "hi", "yes", tokenize=True, return_dict=True, return_assistant_tokens_mask=True)["assistant_masks"])
steps:
- rule: template-no-assistant-mask
  help: '{% generation %}'
  edits:
  - file: chat_template.jinja
    replace:
      '{{ m.content }}<|im_end|>': '{% if m.role == ''assistant'' %}{% generation %}{{ m.content }}<|im_end|>{%
        endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '''' }}'
