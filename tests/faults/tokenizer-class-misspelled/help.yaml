expect: encode("the cat")
