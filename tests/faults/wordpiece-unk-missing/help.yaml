expect: encode("0")
