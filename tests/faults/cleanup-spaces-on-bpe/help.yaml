expect: round_trip("a , b .") == "a , b ."
