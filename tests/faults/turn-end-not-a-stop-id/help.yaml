expect: get_id("<|end_turn|>") in load_stop_ids()
