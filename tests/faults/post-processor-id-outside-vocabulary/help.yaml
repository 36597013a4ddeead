expect: max(encode("the cat")) < len(tokenizer)
