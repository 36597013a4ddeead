expect: '"token_type_ids" not in tokenizer("the cat")'
