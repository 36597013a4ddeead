limitation: the symptom needs Pillow, which the environments lack
steps:
- rule: image-processor-class-missing
  help: remove the key
  edits:
  - file: preprocessor_config.json
    remove: [/image_processor_type]
