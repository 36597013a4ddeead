expect: encode("1234  s") == encode_with_file("1234  s")
