# The keys of tokenizer_config.json that change how a text starts, ends and decodes.
version: 1
layer: folder
texts:
  ends:
    word: hi
    empty: ""
    pair: {text: a, pair: b}
    bare: {text: hi, add_special_tokens: false}
    already-there: <s>hi</s>
  after-special:
    no-space: </s>a
    with-space: </s> a
    between: a<s>b
    none: a b
groups:
  config.add_bos_token/llama-on:
    about: From tokenizer.model, add_bos_token puts <s> before each text.
    requires: [folder-add-bos-token]
    carrier: llama-files
    control: {tokenizer_config.json:add_bos_token: false}
    texts: [ends]
  config.add_bos_token/gpt2-on:
    about: From vocab.json, add_bos_token puts the start token before a text.
    requires: [folder-add-bos-token]
    carrier: gpt2-files
    set: {tokenizer_config.json:add_bos_token: true}
    control: {tokenizer_config.json:add_bos_token: false}
    texts: [ends]
    if_oracles_differ: quirk-folder-bos-eos
  config.add_bos_token/gpt2-ignored:
    about: Beside tokenizer.json, GPT-2 leaves special tokens to that file's post-processor.
    requires: [folder-add-bos-token]
    carrier: gpt2
    set: {tokenizer_config.json:add_bos_token: true, tokenizer_config.json:add_eos_token: true}
    encode: {word: hi, empty: ""}
  config.add_bos_token/generic-ignored:
    about: The generic class does too, even where the config says false.
    requires: [folder-add-bos-token]
    carrier: generic
    set:
      post_processor: {type: TemplateProcessing, single: "<s> $A", pair: "<s> $A <s> $B"}
      tokenizer_config.json:bos_token: <s>
      tokenizer_config.json:add_bos_token: false
    encode: {word: hi, pair: {text: a, pair: b}}
  config.add_bos_token/llama-files-agree:
    about: Where the config and the post-processor agree, there is one start token, not two.
    requires: [folder-add-bos-token]
    carrier: llama
    texts: [ends]
  config.add_bos_token/llama-files-disagree:
    about: Where they disagree, transformers 4 obeys the config and 5 the post-processor.
    requires: [folder-add-bos-token]
    carrier: llama
    set: {tokenizer_config.json:add_bos_token: false}
    encode: {word: hi, bare: {text: hi, add_special_tokens: false}}
    if_oracles_differ: quirk-folder-bos-eos
  config.add_bos_token/llama-default:
    about: A silent config over tokenizer.model gets <s> in transformers 4 alone.
    requires: [folder-add-bos-token]
    carrier: llama-files
    set: {tokenizer_config.json:add_bos_token: !delete }
    encode: {word: hi, bare: {text: hi, add_special_tokens: false}}
    if_oracles_differ: quirk-folder-bos-eos
  config.add_eos_token/llama-on:
    about: From tokenizer.model, add_eos_token puts </s> after each text.
    requires: [folder-add-bos-token]
    carrier: llama-files
    set: {tokenizer_config.json:add_eos_token: true}
    control: {tokenizer_config.json:add_eos_token: false}
    texts: [ends]
  config.add_eos_token/gpt2-on:
    about: From vocab.json, only transformers 5 obeys add_eos_token.
    requires: [folder-add-bos-token]
    carrier: gpt2-files
    set: {tokenizer_config.json:add_eos_token: true}
    encode: {word: hi, bare: {text: hi, add_special_tokens: false}}
    if_oracles_differ: quirk-folder-bos-eos
  config.add_prefix_space/gpt2-on:
    about: For GPT-2 the config's true wins over the false of tokenizer.json.
    requires: [folder-add-prefix-space]
    carrier: gpt2
    set: {tokenizer_config.json:add_prefix_space: true}
    control: {tokenizer_config.json:add_prefix_space: false}
    encode: &prefixed
      word: hi
      has-a-space: " hi"
      newline: "\nhi"
      after-special: a<|endoftext|>b
      pair: {text: a, pair: b}
      empty: ""
  config.add_prefix_space/gpt2-off-by-default:
    about: For GPT-2 a silent config counts as false, and wins over the true of tokenizer.json.
    requires: [folder-add-prefix-space]
    carrier: gpt2
    set: {pre_tokenizer.add_prefix_space: true}
    control: {tokenizer_config.json:add_prefix_space: true}
    encode: *prefixed
  config.add_prefix_space/roberta-on:
    about: RoBERTa obeys it too, from vocabulary files.
    requires: [folder-add-prefix-space]
    carrier: gpt2-files
    set: {"tokenizer_config.json:": {tokenizer_class: RobertaTokenizer, add_prefix_space: true}}
    control: {tokenizer_config.json:add_prefix_space: false}
    encode: {word: hi, has-a-space: " hi", pair: {text: a, pair: hi}}
  config.add_prefix_space/llama-off:
    about: With false, Llama adds no marker and keeps a leading space in decoding.
    requires: [folder-add-prefix-space]
    carrier: llama-files
    set: {tokenizer_config.json:add_prefix_space: false}
    control: {tokenizer_config.json:add_prefix_space: true}
    encode: {word: a b, has-a-space: " a", after-special: </s>a}
    decode: {leading-marker: [259, 260]}
  config.add_prefix_space/generic-agrees:
    about: Under the generic class the space is added where both files say true.
    requires: [folder-add-prefix-space]
    carrier: generic
    set: {pre_tokenizer.add_prefix_space: true, tokenizer_config.json:add_prefix_space: true}
    control: {pre_tokenizer.add_prefix_space: false, tokenizer_config.json:add_prefix_space: false}
    encode: {word: hi, after-special: a<s>b}
  config.add_prefix_space/generic-silent-config:
    about: Under the generic class a silent config turns the file's prefix off in transformers 4 alone.
    requires: [folder-add-prefix-space]
    carrier: generic
    set: {pre_tokenizer.add_prefix_space: true}
    encode: {word: hi, has-a-space: " hi"}
    if_oracles_differ: quirk-folder-prefix-space
  config.add_prefix_space/t5-off:
    about: Only transformers 4 lets T5 do without its marker.
    requires: [folder-add-prefix-space]
    carrier: t5-files
    set: {tokenizer_config.json:add_prefix_space: false, tokenizer_config.json:extra_ids: 0}
    encode: {word: Hello, has-a-space: " Hello"}
    if_oracles_differ: quirk-folder-prefix-space
  config.legacy/llama-on:
    about: With legacy true, Llama puts a marker after each added token as well.
    requires: [folder-legacy]
    carrier: llama-files
    set: {tokenizer_config.json:legacy: true}
    control: {tokenizer_config.json:legacy: false}
    texts: [after-special]
    if_oracles_differ: quirk-folder-legacy
  config.legacy/llama-off:
    about: With legacy false, only the start of the text gets one.
    requires: [folder-legacy]
    carrier: llama
    control: {tokenizer_config.json:legacy: true, pre_tokenizer.prepend_scheme: always}
    texts: [after-special]
  config.legacy/llama-default:
    about: A silent config means true in transformers 4 and false in 5.
    requires: [folder-legacy]
    carrier: llama-files
    set: {tokenizer_config.json:legacy: !delete }
    encode: {no-space: </s>a, none: a b}
    if_oracles_differ: quirk-folder-legacy
  config.legacy/llama-beside-tokenizer-file:
    about: Beside tokenizer.json, only transformers 5 obeys the key.
    requires: [folder-legacy]
    carrier: llama
    set: {tokenizer_config.json:legacy: true}
    encode: {no-space: </s>a, none: a b}
    if_oracles_differ: quirk-folder-legacy
  config.legacy/t5-on:
    about: With legacy true, T5 puts a marker after each added token.
    requires: [folder-legacy]
    carrier: t5-files
    set: {tokenizer_config.json:legacy: true, tokenizer_config.json:extra_ids: 1}
    encode: {no-space: </s>a, with-space: </s> a, sentinel: a<extra_id_0>b}
  config.legacy/t5-off:
    about: Only transformers 4 lets legacy false take that marker away.
    requires: [folder-legacy]
    carrier: t5-files
    set: {tokenizer_config.json:legacy: false, tokenizer_config.json:extra_ids: 1}
    encode: {no-space: </s>a, with-space: </s> a}
    if_oracles_differ: quirk-folder-legacy
  config.clean_up_tokenization_spaces/on:
    about: Clean-up takes the space from before punctuation and contractions, in the whole decoded text.
    requires: [folder-clean-up]
    carrier: byt5
    set: {tokenizer_config.json:clean_up_tokenization_spaces: true, tokenizer_config.json:extra_ids: 0}
    control: {tokenizer_config.json:clean_up_tokenization_spaces: false}
    decode:
      punctuation: {text: "a . b ? c ! d , e", skip_special_tokens: true}
      other-punctuation: {text: "a ; b : c )", skip_special_tokens: true}
      lone-apostrophe: {text: "it ' s", skip_special_tokens: true}
      contractions: {text: "do n't I 'm he 's we 've you 're", skip_special_tokens: true}
      other-contractions: {text: "I 'll I 'd I do not", skip_special_tokens: true}
      inside-a-word: {text: "say 'sorry' .5", skip_special_tokens: true}
      one-space-only: {text: "a  .", skip_special_tokens: true}
      in-order: {text: "a ' . b", skip_special_tokens: true}
      other-whitespace: {text: "a\n.\u00A0!", skip_special_tokens: true}
  config.clean_up_tokenization_spaces/across-tokens:
    about: Unlike the WordPiece decoder's own clean-up, it sees across tokens.
    requires: [folder-clean-up]
    carrier: bert
    set: {tokenizer_config.json:clean_up_tokenization_spaces: true}
    control: {tokenizer_config.json:clean_up_tokenization_spaces: false}
    decode:
      contraction: [don, "'", t]
      with-special-tokens: ["[CLS]", hi, "'", s, ., "[SEP]"]
  config.clean_up_tokenization_spaces/off-by-default:
    about: A silent config means no clean-up.
    requires: [folder-clean-up]
    carrier: t5-files
    set: {tokenizer_config.json:extra_ids: 0}
    control: {tokenizer_config.json:clean_up_tokenization_spaces: true}
    decode: {punctuation: {text: "a , b .", skip_special_tokens: true}}
  config.clean_up_tokenization_spaces/bpe:
    about: Over a BPE model, transformers 5 ignores the key.
    requires: [folder-clean-up]
    carrier: gpt2
    set: {tokenizer_config.json:clean_up_tokenization_spaces: true}
    decode: {punctuation: {text: "a , b ."}, nothing-to-clean: {text: "a, b."}}
    if_oracles_differ: quirk-folder-clean-up
  config.clean_up_tokenization_spaces/bert-default:
    about: From vocab.txt, a silent config means clean-up in transformers 4 alone.
    requires: [folder-clean-up]
    carrier: bert-files
    set: {tokenizer_config.json:clean_up_tokenization_spaces: !delete }
    decode: {contraction: {text: "don't"}, nothing-to-clean: {text: a b}}
    if_oracles_differ: quirk-folder-clean-up
  config.split_special_tokens/on:
    about: Special tokens in the text are then plain text; other added tokens and the post-processor are untouched.
    requires: [folder-split-special-tokens]
    carrier: generic
    set:
      added.-: {content: <x>}
      post_processor: {type: TemplateProcessing, single: "<s> $A", pair: "<s> $A $B"}
      tokenizer_config.json:split_special_tokens: true
    control: {tokenizer_config.json:split_special_tokens: false}
    encode: {special: a</s>, not-special: a<x>, both: <pad><x>, second-text: {text: a, pair: </s>}}
