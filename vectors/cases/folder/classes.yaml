# Which class reads a model directory, where its vocabulary comes from, and what each class builds from it.
version: 1
layer: folder
texts:
  bert:
    capital: Hi
    accent: Café cafés
    chinese: 你好
    punctuation: a,b.
  bytes:
    words: da hi a city
    leading-space: " hi"
    non-ascii: "é\n"
groups:
  config.tokenizer_class/generic:
    about: The generic class runs tokenizer.json as it is written.
    requires: [folder-generic-class, folder-class-choice]
    carrier: generic
    set:
      normalizer: {type: Lowercase}
      post_processor: {type: TemplateProcessing, single: "<s> $A </s>", pair: "<s> $A </s> $B </s>"}
    encode:
      normalized: AB
      added-token: A<pad>B
      pair: {text: A, pair: B}
      bare: {text: A, add_special_tokens: false}
      empty: ""
    decode:
      kept: {text: A b}
      skipped: {text: A b, skip_special_tokens: true}
  config.tokenizer_class/fast-suffix:
    about: A class name with Fast at its end means the same class.
    requires: [folder-class-choice]
    carrier: bert-files
    set: {tokenizer_config.json:tokenizer_class: BertTokenizerFast}
    texts: [bert]
  config.tokenizer_class/from-model-config:
    about: With no class in tokenizer_config.json, the tokenizer_class of config.json counts.
    requires: [folder-class-choice]
    carrier: bert-files
    set:
      "tokenizer_config.json:": {}
      "config.json:": {model_type: bert, tokenizer_class: BertTokenizer}
    encode: {capital: Hi, pair: {text: a, pair: b}}
    outputs: [ids]
  config.tokenizer_class/from-model-type:
    about: With no class named anywhere, model_type chooses it.
    requires: [folder-class-choice]
    carrier: bert-files
    set: {"tokenizer_config.json:": !delete , "config.json:": {model_type: bert}}
    encode: {capital: Hi, mask: "a [MASK]"}
  config.tokenizer_class/beats-model-type:
    about: The class in tokenizer_config.json wins over that of an ordinary model_type.
    requires: [folder-class-choice]
    carrier: bert-files
    set: {"config.json:": {model_type: gpt2}}
    encode: {capital: Hi, words: a b}
  config.tokenizer_class/overridden-by-model-type:
    about: For some model types, transformers 5 sets the named class aside.
    requires: [folder-class-choice]
    carrier: gpt2
    set:
      "config.json:": {model_type: qwen2}
      model.merges: [2 0]
      vocabulary: [bytes, merges]
    encode: {digits: "20", letters: ab}
    if_oracles_differ: quirk-folder-class-override
  config.unknown_keys/ignored:
    about: Unknown keys, near misses and the leftovers of saving change nothing.
    requires: [folder-unknown-keys]
    carrier: generic
    set:
      "tokenizer_config.json:":
        tokenizer_class: PreTrainedTokenizerFast
        name_or_path: some/model
        special_tokens_map_file: missing/special_tokens_map.json
        backend: custom
        processor_class: SomeProcessor
        max_length: 2
        stride: 1
        do_lower_case: true
        model_max_lenght: 2
        notes: {nested: [1, null]}
    encode:
      not-lowered: ABC
      not-cut: {text: abcdef, truncate: true}
  files.vocabulary_files/alone:
    about: A named class needs no tokenizer.json.
    requires: [folder-vocabulary-files]
    carrier: bert-files
    encode: {words: a b}
  files.tokenizer_json/alone:
    about: A named class needs no vocabulary files.
    requires: [folder-vocabulary-files]
    carrier: bert
    encode: {words: a b}
  class.Bert.pipeline/as-published: &published
    about: The folder holds both tokenizer.json and the vocabulary files, and names its roles.
    requires: [folder-named-class]
    carrier: bert
    set: {tokenizer_config.json:unk_token: "[UNK]", tokenizer_config.json:cls_token: "[CLS]", tokenizer_config.json:sep_token: "[SEP]"}
    texts: [bert]
    encode: {pair: {text: hi, pair: a b}}
    decode: {round-trip: {text: hi a b, skip_special_tokens: true}}
  class.GPT2.pipeline/as-published: {<<: *published, carrier: gpt2-files, set: {}, texts: [bytes]}
  class.Roberta.pipeline/as-published:
    <<: *published
    carrier: gpt2-files
    set: {tokenizer_config.json:tokenizer_class: RobertaTokenizer}
    texts: [bytes]
  class.Llama.pipeline/as-published:
    <<: *published
    carrier: llama
    set: {tokenizer_config.json:bos_token: <s>, tokenizer_config.json:eos_token: </s>, tokenizer_config.json:unk_token: <unk>}
  class.T5.pipeline/as-published:
    <<: *published
    carrier: t5
    set: {tokenizer_config.json:pad_token: <pad>, tokenizer_config.json:eos_token: </s>, tokenizer_config.json:unk_token: <unk>}
    texts: []
    encode: {sentence: Hello world.}
  class.GPT2.pipeline/from-vocabulary-files:
    about: vocab.json and merges.txt make a byte-level BPE.
    requires: [folder-vocabulary-files, folder-named-class]
    carrier: gpt2-files
    texts: [bytes]
    encode: {role-token: a</s>hi, not-a-role: <pad>, pair: {text: hi, pair: da}}
    decode: {round-trip: {text: "da é\n hi"}}
  class.GPT2.pipeline/tokenizer-file-wins:
    about: Beside tokenizer.json, vocab.json and merges.txt are not used.
    requires: [folder-vocabulary-files]
    carrier: gpt2
    set: {"vocab.json:": !file files/bytes-vocab.json, "merges.txt:": !file files/bytes-merges.txt}
    texts: [bytes]
  class.GPT2.pipeline/extra-normalizer:
    about: A normalizer that the class does not have works in transformers 4 and vanishes in 5.
    requires: [folder-named-class]
    carrier: gpt2
    set: {normalizer: {type: Lowercase}}
    encode: {capital: Ab, lower-case: ab}
    if_oracles_differ: quirk-folder-rebuilt-pipeline
  class.GPT2.pipeline/extra-splitter:
    about: SmolLM2's Digits pre-tokenizer works in transformers 4 and vanishes in 5.
    requires: [folder-named-class]
    carrier: gpt2
    set: {splitter: {type: Digits, individual_digits: true}, model.merges: [Ġ Ġ], vocabulary: [bytes, merges]}
    encode: {spaces-before-digit: "a  1", spaces-before-letter: "a  b"}
    if_oracles_differ: quirk-folder-rebuilt-pipeline
  class.Roberta.pipeline/from-vocabulary-files:
    about: The same two files under RobertaTokenizer gain <s> and </s>.
    requires: [folder-vocabulary-files, folder-named-class, folder-role-defaults]
    carrier: gpt2-files
    set: {"tokenizer_config.json:": {tokenizer_class: RobertaTokenizer}}
    texts: [bytes]
    encode: {pair: {text: hi, pair: da}, default-roles: <pad><unk><mask>}
  class.Bert.pipeline/from-vocabulary-file:
    about: In vocab.txt, a token's id is its line number from 0.
    requires: [folder-vocabulary-files, folder-named-class]
    carrier: bert-files
    texts: [bert]
    encode: {unknown: a xyz, pair: {text: hi, pair: a b}}
    decode: {joined: {text: "cafés, hi!", skip_special_tokens: true}}
  class.Bert.pipeline/crlf-vocabulary-file:
    about: The lines of vocab.txt may end in CR LF.
    requires: [folder-vocabulary-files]
    carrier: bert-files
    set: {"vocab.txt:": "[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\n[MASK]\r\nhi\r\n##s"}
    encode: {word: hi, last-line: his}
  class.Bert.pipeline/space-in-vocabulary-file:
    about: Only transformers 5 trims a line of vocab.txt.
    requires: [folder-vocabulary-files]
    carrier: bert-files
    set: {"vocab.txt:": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na \n\nb\n"}
    encode: {trailing-space: a, after-an-empty-line: b}
    if_oracles_differ: quirk-folder-vocabulary-lines
  class.GPT2.pipeline/crlf-merges-file:
    about: The lines of merges.txt may end in CR LF.
    requires: [folder-vocabulary-files]
    carrier: gpt2-files
    set: {"merges.txt:": "#version: 0.2\r\nd a\r\nh i\r\n"}
    encode: {first-merge: da, last-merge: hi}
  class.GPT2.pipeline/bare-merges-file:
    about: With no header and no final line feed, transformers 4 loses the first merge and the last.
    requires: [folder-vocabulary-files]
    carrier: gpt2-files
    set: {"merges.txt:": "d a\ni t\nh i"}
    encode: {first-merge: da, middle-merge: it, last-merge: hi}
    if_oracles_differ: quirk-folder-vocabulary-lines
  class.Roberta.pipeline/default-mask:
    about: The default mask token swallows the space before it in transformers 4 alone.
    requires: [folder-role-defaults]
    carrier: gpt2-files
    set: {"tokenizer_config.json:": {tokenizer_class: RobertaTokenizer}}
    encode: {after-a-space: a <mask>, after-a-letter: a<mask>}
    if_oracles_differ: quirk-folder-token-flags
  class.Llama.pipeline/from-sentencepiece:
    about: tokenizer.model makes a BPE with byte fallback.
    requires: [folder-vocabulary-files, folder-named-class]
    carrier: llama-files
    encode: {words: hi there, bytes: "é\n", spaces: "a  b ", leading-space: " a", pair: {text: a, pair: b}}
    decode: {round-trip: {text: "hi é\nthere", skip_special_tokens: true}}
  class.T5.pipeline/from-sentencepiece:
    about: spiece.model makes a Unigram, with the sentinels after its pieces.
    requires: [folder-vocabulary-files, folder-t5-sentinels]
    carrier: t5-files
    encode: {sentence: Hello world., unknown: a ƙ, literal-end: hi</s>, first-sentinel: <extra_id_0>, last-sentinel: <extra_id_99>}
  class.Llama.pipeline/merge-ranks:
    about: The merge for the piece with the higher score goes first. transformers 5 goes by ids instead.
    requires: [folder-sentencepiece-model]
    carrier: llama-files
    set: &odd-llama {"tokenizer.model:": !file files/llama-odd.model}
    encode: {right-pair-ranks-lower: cab, scores-against-ids: abc, no-piece-and-no-bytes: axb}
    if_oracles_differ: quirk-folder-sentencepiece
  class.Llama.pipeline/kinds-of-piece:
    about: Control pieces are special added tokens, and user-defined pieces ordinary ones.
    requires: [folder-sentencepiece-model]
    carrier: llama-files
    set: *odd-llama
    encode: &kinds {control: a<c>b, user-defined: a<u>b}
    decode: &kinds-skipped {only-control-skipped: {text: a<c><u>, skip_special_tokens: true}}
  class.Llama.pipeline/kinds-beside-a-list:
    about: An unnamed list in the config makes transformers 5 forget both kinds.
    requires: [folder-sentencepiece-model]
    carrier: llama-files
    set: {<<: *odd-llama, "tokenizer_config.json:additional_special_tokens": [<x>]}
    encode: {control: a<c>b, listed: a<x>b}
    if_oracles_differ: quirk-folder-sentencepiece
  class.T5.pipeline/kinds-of-piece:
    about: For T5, only transformers 4 cuts a user-defined piece out, and only 5 splits at a tab.
    requires: [folder-sentencepiece-model]
    carrier: t5-files
    set: {"spiece.model:": !file files/t5-odd.model, tokenizer_config.json:extra_ids: 0}
    encode: {<<: *kinds, tab: "a\tb", spaces: "  a  b "}
    decode: *kinds-skipped
    if_oracles_differ: quirk-folder-sentencepiece
  class.T5.pipeline/other-end-token:
    about: Only transformers 5 ends a text with the eos role.
    requires: [folder-named-class]
    carrier: t5-files
    set: {tokenizer_config.json:eos_token: <e>}
    encode: {ended: a, bare: {text: a<e>, add_special_tokens: false}}
    if_oracles_differ: quirk-folder-t5-tokens
  class.Bert.pipeline/repeated-line:
    about: A token on two lines of vocab.txt has the id of the later one.
    requires: [folder-vocabulary-files]
    carrier: bert-files
    set: {"vocab.txt:": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\na\nc\n"}
    encode: {repeated: a, after-it: c}
  config.unknown_keys/loose-json:
    about: The config may hold NaN and Infinity, and a repeated key has its last value.
    requires: [folder-unknown-keys]
    carrier: generic
    set:
      "tokenizer_config.json:": '{"tokenizer_class": "PreTrainedTokenizerFast", "a": [NaN, Infinity], "mask_token": "<x>", "mask_token": "<y>"}'
    encode: {first-value: <x>, last-value: <y>}
  config.do_lower_case/off:
    about: With do_lower_case false, BERT keeps case and accents, whatever tokenizer.json says.
    requires: [folder-bert-options]
    carrier: bert
    set: {tokenizer_config.json:do_lower_case: false}
    control: {tokenizer_config.json:do_lower_case: true}
    texts: [bert]
  config.do_lower_case/on-by-default:
    about: A config that is silent lower-cases, even over a cased tokenizer.json.
    requires: [folder-bert-options]
    carrier: bert
    set: {normalizer.lowercase: false}
    control: {tokenizer_config.json:do_lower_case: false}
    texts: [bert]
  config.strip_accents/off:
    about: strip_accents false keeps accents in a lower-casing BERT.
    requires: [folder-bert-options]
    carrier: bert
    set: {tokenizer_config.json:strip_accents: false}
    control: {tokenizer_config.json:strip_accents: null}
    texts: [bert]
  config.strip_accents/on:
    about: strip_accents true removes accents in a cased BERT.
    requires: [folder-bert-options]
    carrier: bert-files
    set: {tokenizer_config.json:do_lower_case: false, tokenizer_config.json:strip_accents: true}
    control: {tokenizer_config.json:strip_accents: null}
    texts: [bert]
  config.tokenize_chinese_chars/off:
    about: With tokenize_chinese_chars false, a run of ideographs is one word.
    requires: [folder-bert-options]
    carrier: bert
    set: {tokenizer_config.json:tokenize_chinese_chars: false}
    control: {tokenizer_config.json:tokenize_chinese_chars: true}
    encode: {chinese: 你好, beside-letter: a你}
  config.extra_ids/t5-three:
    about: From spiece.model, extra_ids says how many sentinels T5 gets.
    requires: [folder-t5-sentinels]
    carrier: t5-files
    set: {tokenizer_config.json:extra_ids: 3}
    control: {tokenizer_config.json:extra_ids: 100}
    encode: &sentinels {first: <extra_id_0>, second: <extra_id_1>, third: <extra_id_2>, fourth: <extra_id_3>}
  config.extra_ids/t5-list-order:
    about: The order of the list does not move T5's sentinels.
    requires: [folder-t5-sentinels]
    carrier: t5-files
    set:
      tokenizer_config.json:extra_ids: 3
      tokenizer_config.json:additional_special_tokens: [<extra_id_1>, <extra_id_2>, <extra_id_0>]
    encode: *sentinels
  config.extra_ids/t5-list-without-sentinels:
    about: Beside a list that holds no sentinel, they are added tokens in transformers 4 alone.
    requires: [folder-t5-sentinels]
    carrier: t5-files
    set: {tokenizer_config.json:extra_ids: 3, tokenizer_config.json:additional_special_tokens: [<x>]}
    encode: {sentinel: <extra_id_0>, listed: <x>}
    if_oracles_differ: quirk-folder-t5-tokens
  config.extra_ids/byt5-after-a-role:
    about: A further role takes id 259, and ByT5's sentinels move up.
    requires: [folder-byt5-sentinels, folder-added-token-order]
    carrier: byt5
    set: {tokenizer_config.json:bos_token: <b>}
    control: {tokenizer_config.json:bos_token: !delete }
    encode: {role: <b>, first: <extra_id_0>}
  config.extra_ids/t5-none:
    about: With extra_ids 0, a sentinel is plain text.
    requires: [folder-t5-sentinels]
    carrier: t5-files
    set: {tokenizer_config.json:extra_ids: 0}
    control: {tokenizer_config.json:extra_ids: 100}
    encode: {first: <extra_id_0>}
  config.extra_ids/t5-token-after-sentinels:
    about: A token that is added to T5 goes after the sentinels, and moves none of them.
    requires: [folder-t5-sentinels, folder-added-token-ids]
    carrier: t5
    set: {tokenizer_config.json:added_tokens_decoder: {"184": {content: <new>, special: true}}}
    encode: {added: <new>, first: <extra_id_0>}
  config.extra_ids/byt5-three:
    about: With no list, extra_ids says how many sentinels ByT5 gets.
    requires: [folder-byt5-sentinels]
    carrier: byt5
    set: {tokenizer_config.json:extra_ids: 3}
    control: {tokenizer_config.json:extra_ids: 125}
    encode: *sentinels
  config.extra_ids/byt5-list-order:
    about: ByT5 numbers its sentinels in the order of the list, not by their names.
    requires: [folder-byt5-sentinels]
    carrier: byt5
    set:
      tokenizer_config.json:extra_ids: 3
      tokenizer_config.json:additional_special_tokens: [<extra_id_2>, <extra_id_1>, <extra_id_0>]
    control: {tokenizer_config.json:additional_special_tokens: !delete }
    encode: *sentinels
  class.ByT5.bytes/declared-id:
    about: Unlike the other classes, ByT5 takes a declared id literally.
    requires: [folder-added-token-ids]
    carrier: byt5
    set: {tokenizer_config.json:extra_ids: 0, tokenizer_config.json:added_tokens_decoder: {"400": {content: <x>}}}
    encode: {added: a<x>}
  class.ByT5.bytes/default-roles:
    about: ByT5's role tokens swallow the whitespace beside them, unless the config gives them flags.
    requires: [folder-byt5-bytes, folder-role-defaults]
    carrier: byt5
    encode: {spaces-around-end: a </s> b, spaces-around-pad: a <pad> b, last-sentinel: <extra_id_124>}
