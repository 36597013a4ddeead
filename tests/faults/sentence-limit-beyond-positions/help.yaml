expect: len(tokenizer("a " * 300, truncation=True, max_length=read_json("sentence_bert_config.json")["max_seq_length"]).input_ids)
  <= load_config().max_position_embeddings
steps:
- rule: model-max-length-beyond-positions
  help: lower it to 128
  edits:
  - file: sentence_bert_config.json
    set:
      /max_seq_length: 128
