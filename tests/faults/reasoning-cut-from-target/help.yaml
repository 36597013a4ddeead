expect: '"reason" in render_chat("ua", "hi", "<think>reason</think>yes")'
steps:
- rule: template-drops-reasoning
  help: print the reasoning of every assistant message
  edits:
  - file: chat_template.jinja
    replace:
      text.split('</think>')[-1]: text
