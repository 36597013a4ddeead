expect: '"hi" in render_chat("u", [{"type": "image"}, {"type": "text", "text": "hi"}])'
steps:
- rule: template-raises
  help: handle this form of request
  edits:
  - file: chat_template.jinja
    restore: true
