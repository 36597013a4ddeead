expect: '''{"a": 1}'' in render_chat("ua", "hi", {"content": "", "tool_calls": [{"type": "function", "function":
  {"name": "f", "arguments": ''{"a": 1}''}}]})'
steps:
- rule: template-raises
  help: otherwise with tojson
  edits:
  - file: chat_template.jinja
    replace:
      '{% for k, v in c.function.arguments | items %}{{ k }}={{ v }};{% endfor %}': '{{ c.function.arguments
        if c.function.arguments is string else c.function.arguments | tojson }}'
- rule: template-content-parts-differ
  help: otherwise each part's text
  edits:
  - file: chat_template.jinja
    replace:
      '{{ m.content or '''' }}': '{% if m.content is string %}{{ m.content }}{% else %}{% for p in m.content
        or [] %}{{ p.text }}{% endfor %}{% endif %}'
