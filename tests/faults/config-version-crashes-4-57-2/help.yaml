expect: encode("the cat")
arguments:
- --run
- --reader
- transformers@4.57.2
steps:
- rule: library-refuses
  help: remove the key
  edits:
  - file: config.json
    remove:
    - /transformers_version
