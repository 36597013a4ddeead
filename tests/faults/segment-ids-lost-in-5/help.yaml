expect: 1 in tokenizer("the", "cat")["token_type_ids"]
