# model_max_length and the sides on which a text is truncated and padded.
version: 1
layer: folder
carriers:
  four:
    carrier: generic
    set: {tokenizer_config.json:model_max_length: 4, tokenizer_config.json:pad_token: <pad>}
groups:
  config.model_max_length/truncation:
    about: The limit applies only when the caller asks for truncation.
    requires: [folder-length-limit]
    outputs: [ids, tokens]  # transformers 5 returns no type ids for the generic class
    carrier: four
    control: {tokenizer_config.json:model_max_length: 100}
    encode:
      not-asked: abcdef
      longer: {text: abcdef, truncate: true}
      one-over: {text: abcde, truncate: true}
      exact: {text: abcd, truncate: true}
      shorter: {text: ab, truncate: true}
      pair-one-long: {text: abcdef, pair: x, truncate: true}
      pair-both-long: {text: abcdef, pair: uvwxyz, truncate: true}
  config.model_max_length/special-tokens-count:
    about: The tokens that the post-processor inserts count towards the limit, and stay.
    requires: [folder-length-limit]
    carrier: bert
    set: {tokenizer_config.json:model_max_length: 5}
    control: {tokenizer_config.json:model_max_length: 100}
    encode:
      single: {text: a b c a b c, truncate: true}
      bare: {text: a b c a b c, truncate: true, add_special_tokens: false}
      pair: {text: a b c, pair: c b a, truncate: true}
  config.model_max_length/python-class:
    about: ByT5 keeps its end token too.
    requires: [folder-length-limit, folder-byt5-bytes]
    carrier: byt5
    set: {tokenizer_config.json:model_max_length: 5, tokenizer_config.json:extra_ids: 0}
    control: {tokenizer_config.json:model_max_length: 6}
    encode:
      cut: {text: abcdef, truncate: true}
      inside-a-character: {text: ab你, truncate: true}
      odd-token-of-a-pair: {text: abc, pair: wxyz, truncate: true}
      padded: {text: a, pad: true}
  config.model_max_length/padding:
    about: Padding to the limit uses the pad role, and never cuts.
    requires: [folder-length-limit, folder-padding]
    outputs: [ids, tokens, attention_mask]
    carrier: four
    control: {tokenizer_config.json:model_max_length: 3}
    encode:
      not-asked: a
      shorter: {text: a, pad: true}
      empty: {text: "", pad: true}
      longer: {text: abcdef, pad: true}
      cut-and-padded: {text: abcdef, pad: true, truncate: true}
      pair: {text: a, pair: b, pad: true}
  config.model_max_length/old-name:
    about: max_len is the older name of the key.
    requires: [folder-length-limit]
    carrier: generic
    set: {tokenizer_config.json:max_len: 3}
    control: {tokenizer_config.json:max_len: !delete }
    encode: &long {longer: {text: abcdef, truncate: true}}
  config.model_max_length/new-name-wins:
    about: Where both names are given, model_max_length wins.
    requires: [folder-length-limit]
    carrier: four
    set: {tokenizer_config.json:max_len: 2}
    encode: *long
  config.model_max_length/sentinel:
    about: The 31-digit number that transformers writes means no limit. It does not fit in 64 bits.
    requires: [folder-length-limit]
    carrier: four
    set: {tokenizer_config.json:model_max_length: 1000000000000000019884624838656}
    control: &limited {tokenizer_config.json:model_max_length: 4}
    encode: &unlimited {not-cut: {text: abcdef, truncate: true}, not-padded: {text: a, pad: true}}
  config.model_max_length/sentinel-as-float:
    about: So does that number after a trip through a double.
    requires: [folder-length-limit]
    carrier: four
    set: {tokenizer_config.json:model_max_length: 1.0e+30}
    control: *limited
    encode: *unlimited
  config.model_max_length/null:
    about: So does null.
    requires: [folder-length-limit]
    carrier: four
    set: {tokenizer_config.json:model_max_length: null}
    control: *limited
    encode: *unlimited
  config.model_max_length/not-a-count:
    about: A negative limit loads, and fails when it is used.
    requires: [folder-length-limit]
    carrier: four
    set: {tokenizer_config.json:model_max_length: -1}
    encode: {plain: abcdef, cut: {text: abcdef, truncate: true}}
    fails: [cut]
  config.model_max_length/saved-settings-are-not-applied:
    about: Truncation and padding that were saved into tokenizer.json do not apply to a call.
    requires: [folder-length-limit]
    carrier: four
    set:
      truncation: {max_length: 2, stride: 0, strategy: LongestFirst, direction: Right}
      padding: {strategy: {Fixed: 8}, direction: Right, pad_id: 258, pad_type_id: 0, pad_token: <pad>, pad_to_multiple_of: null}
    encode: {plain: abcdef, cut: {text: abcdef, truncate: true}, padded: {text: a, pad: true}}
  config.truncation_side/left:
    about: With left, the end of the text is kept.
    requires: [folder-length-limit]
    outputs: [ids, tokens]
    carrier: four
    set: {tokenizer_config.json:truncation_side: left}
    control: {tokenizer_config.json:truncation_side: right}
    encode: {single: {text: abcdef, truncate: true}, pair: {text: abc, pair: xyz, truncate: true}}
  config.truncation_side/from-tokenizer-file:
    about: A silent config takes the side from the truncation saved in tokenizer.json; one that speaks wins.
    requires: [folder-length-limit]
    carrier: four
    set: {truncation: {max_length: 2, stride: 0, strategy: LongestFirst, direction: Left}}
    control: {tokenizer_config.json:truncation_side: right}
    encode: *long
  config.padding_side/left:
    about: With left, pad tokens go first.
    requires: [folder-padding]
    outputs: [ids, tokens, attention_mask]
    carrier: four
    set: {tokenizer_config.json:padding_side: left}
    control: {tokenizer_config.json:padding_side: right}
    encode: &short {single: {text: a, pad: true}, pair: {text: a, pair: b, pad: true}}
  config.padding_side/from-tokenizer-file:
    about: A silent config takes the side and the pad token from the padding saved in tokenizer.json.
    requires: [folder-padding]
    outputs: [ids, tokens, attention_mask]
    carrier: four
    set:
      tokenizer_config.json:pad_token: !delete
      padding: {strategy: BatchLongest, direction: Left, pad_id: 257, pad_type_id: 0, pad_token: </s>, pad_to_multiple_of: null}
    control: {tokenizer_config.json:padding_side: right}
    encode: *short
  config.padding_side/llama-default:
    about: Llama pads on the left unless told otherwise.
    requires: [folder-padding]
    carrier: llama
    set: {tokenizer_config.json:model_max_length: 5, tokenizer_config.json:pad_token: </s>}
    control: {tokenizer_config.json:padding_side: right}
    encode: *short
  config.pad_token/missing:
    about: With no pad role, padding fails although the vocabulary has a token called <pad>.
    requires: [folder-padding, folder-roles]
    carrier: four
    set: {tokenizer_config.json:pad_token: !delete }
    encode: {padded: {text: a, pad: true}, plain: a}
    fails: [padded]
