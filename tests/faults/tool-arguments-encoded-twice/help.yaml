expect: '''{"a": 1}'' in render_chat("ua", "hi", {"content": "", "tool_calls": [{"type": "function", "function":
  {"name": "f", "arguments": ''{"a": 1}''}}]})'
steps:
- rule: template-equivalent-requests-differ
  help: otherwise with tojson
  edits:
  - file: chat_template.jinja
    restore: true
- rule: template-content-parts-differ
  help: otherwise each part's text
  edits:
  - file: chat_template.jinja
    replace:
      m.content if m.content is string else '': m.content if m.content is string else (m.content or [])
        | map(attribute='text') | join
