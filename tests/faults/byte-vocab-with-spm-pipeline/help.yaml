expect: round_trip("the cat\n") == "the cat\n"
steps:
- rule: pipeline-of-another-vocabulary
  help: restore the original normalizer
  edits:
  - file: tokenizer.json
    restore:
    - /normalizer
    - /pre_tokenizer
    - /decoder
    - /model
  - file: tokenizer_config.json
    set:
      /tokenizer_class: PreTrainedTokenizerFast
- rule: token-type-ids-for-decoder
  help: set "model_input_names"
  edits:
  - file: tokenizer_config.json
    set:
      /model_input_names:
      - input_ids
      - attention_mask
