- id: tokspec
  name: tokspec validate
  description: Check each model directory that has a changed file.
  entry: tokspec validate --whole-folder
  language: python
  require_serial: true
  files: >-
    (?x)(^|/)(
      (tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json
      |(config|generation_config|chat_template|normalizer|tekken|modules|model_index)\.json
      |(adapter|processor|preprocessor|sentence_bert)_config\.json
      |(merges|vocab)\.txt
      |(tokenizer|spiece|sentencepiece|sentencepiece\.bpe|spm|tiktoken)\.model
      |(source|target)\.spm
      |chat_template\.jinja
      |additional_chat_templates/[^/]+\.jinja
      |[^/]+\.(safetensors|safetensors\.index\.json|tiktoken|(?i:gguf))
    )$
