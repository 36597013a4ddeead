expect: encode("iPad") == encode_with_file("iPad")
