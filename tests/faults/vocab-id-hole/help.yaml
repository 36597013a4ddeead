expect: len(tokenizer.get_vocab()) == max(tokenizer.get_vocab().values()) + 1
