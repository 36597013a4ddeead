expect: load_config().pad_token_id == tokenizer.pad_token_id
