expect: encode("<|tool|>", False) == [266]
