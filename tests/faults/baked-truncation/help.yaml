expect: len(encode("cat " * 20)) > 20
