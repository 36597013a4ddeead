expect: '"rule" in render_chat("du", "rule", "hi")'
steps:
- rule: template-drops-message
  help: print that part
  edits:
  - file: chat_template.jinja
    replace:
      '''system'', ''user''': '''system'', ''developer'', ''user'''
- rule: template-content-parts-differ
  help: otherwise each part's text
  edits:
  - file: chat_template.jinja
    replace:
      m.content if m.content is string else '': m.content if m.content is string else (m.content or [])
        | map(attribute='text') | join
