expect: encode("cat") == [get_id(token) for token in ("[CLS]", "cat", "[SEP]")]
