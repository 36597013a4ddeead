expect: encode("cat</s>")[-1] == get_id("</s>")
