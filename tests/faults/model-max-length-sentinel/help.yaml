expect: tokenizer("cat", truncation=True, max_length=tokenizer.model_max_length)
