expect: tokenizer.eos_token_id in load_stop_ids()
