expect: load_processor_config()["chat_template"]
steps:
- rule: processor-templates-conflict
  help: delete chat_template.json
  edits:
  - file: chat_template.json
    restore: true
