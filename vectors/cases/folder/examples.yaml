# The configs in examples/, byte for byte, over small vocabularies.
version: 1
layer: folder
texts:
  t5:
    sentence: Hello world.
    first-sentinel: <extra_id_0>
    second-sentinel: <extra_id_1>
    last-sentinel: <extra_id_99>
    past-the-last: <extra_id_100>
    no-spaces: a<extra_id_10>b
    unknown-letter: hi ƙ
    pair: {text: Hello, pair: world}
    bare: {text: Hello world, add_special_tokens: false}
    empty: ""
  t5-spaces:
    trailing-space: "Hello "
    space-before-sentinel: The <extra_id_0>.
    span-corruption: The <extra_id_0> walks in <extra_id_1> park
groups:
  class.ByT5.bytes/example:
    about: ByT5 has no vocabulary file. Each byte's id is its value plus 3, and </s> ends the text.
    requires: [folder-byt5-bytes]
    set: &byt5 {"tokenizer_config.json:": !file ../../../examples/byt5/tokenizer_config.json}
    encode:
      ascii: Hello, World!
      hausa: hi ƙ
      three-bytes: 你好
      four-bytes: 😀
      decomposed: "e\u0301"
      nul: "a\0b"
      crlf: "a\r\n"
      spaces: "  a  "
      byte-order-mark: "\uFEFFa"
      empty: ""
      bare: {text: ab, add_special_tokens: false}
      pair: {text: a, pair: b}
      ends-with-end-token: a</s>
      end-token-inside: a</s>b
      pad-and-unknown: <pad><unk>
    decode:
      round-trip: {text: "hi ƙ 你好 😀", skip_special_tokens: true}
      end-token-kept: [107, 108, 1]
      cut-character: [100, 231, 192, 101]
      stray-continuation: [131, 100]
      spaces-stay: {text: "a , b .", skip_special_tokens: true}
  class.ByT5.sentinels/example:
    about: ByT5's 125 sentinels count upwards from 259.
    requires: [folder-byt5-sentinels]
    set: *byt5
    encode:
      first: <extra_id_0>
      second: <extra_id_1>
      two-digits: <extra_id_10>
      last: <extra_id_124>
      past-the-last: <extra_id_125>
      leading-zero: <extra_id_00>
      neighbours: <extra_id_1><extra_id_0>
      spaces-are-bytes: a <extra_id_0> b
    decode:
      alone: [259]
      skipped: {tokens: [100, 259, 383, 101], skip_special_tokens: true}
      between-bytes: [100, 259, 101]
    if_oracles_differ: quirk-folder-python-decoding
  class.T5.sentinels/example:
    about: T5's 100 sentinels count downwards from the last id.
    requires: [folder-t5-sentinels, folder-named-class]
    carrier: t5
    set: {"tokenizer_config.json:": !file ../../../examples/t5/tokenizer_config.json}
    texts: [t5, t5-spaces]
    decode: &t5-decoding
      last-id: [183]
      first-id-after-the-pieces: [84]
      skipped: {text: The <extra_id_0> walks, skip_special_tokens: true}
      kept: {text: The <extra_id_0> walks}
      cleaned-up: {text: "a , b .", skip_special_tokens: true}
  config.added_tokens_decoder/t5-before-the-edit:
    about: The config that lists every sentinel in added_tokens_decoder gives the same descending order.
    requires: [folder-t5-sentinels, folder-added-token-ids]
    carrier: t5
    set: {"tokenizer_config.json:": &before !file ../../../examples/t5-before/tokenizer_config.json}
    texts: [t5, t5-spaces]
    decode: *t5-decoding
  class.T5.sentinels/after-the-edit:
    about: Taking added_tokens_decoder, add_prefix_space and legacy out again moves no id.
    requires: [folder-t5-sentinels]
    carrier: t5
    set: {"tokenizer_config.json:": &after !file ../../../examples/t5-after/tokenizer_config.json}
    texts: [t5, t5-spaces]
    decode: *t5-decoding
  class.T5.pipeline/flan-before-the-edit:
    about: Beside flan-t5's tokenizer.json, add_prefix_space makes both oracles set that file's pipeline aside.
    requires: [folder-add-prefix-space, folder-named-class]
    carrier: t5
    set: {"tokenizer_config.json:": *before, "tokenizer.json:": &flan !file files/flan-t5-tokenizer.json}
    encode: {trailing-space: "Hello ", space-before-special: The <pad>., sentence: Hello world.}
  class.T5.pipeline/flan-after-the-edit:
    about: After the edit, transformers 4 runs flan-t5's tokenizer.json, which keeps a trailing space.
    requires: [folder-named-class]
    carrier: t5
    set: {"tokenizer_config.json:": *after, "tokenizer.json:": *flan}
    texts: [t5-spaces]
    encode: {sentence: Hello world., sentinel: <extra_id_0>}
    if_oracles_differ: quirk-folder-rebuilt-pipeline
  config.added_tokens_decoder/hausa-example:
    about: 100 Hausa tokens over byte-level BPE take the ids after the vocabulary, and match inside any word.
    requires: [folder-added-token-ids, folder-added-token-flags, folder-add-bos-token]
    carrier: gpt2-files
    set: {"tokenizer_config.json:": !file ../../../examples/opt-hausa/tokenizer_config.json}
    control: {"tokenizer_config.json:": {tokenizer_class: GPT2Tokenizer, add_bos_token: true, bos_token: </s>, eos_token: </s>, unk_token: </s>}}
    encode:
      first: " ku"
      last: " kya"
      longest-wins: da kuma ya
      needs-its-space: kuma
      shorter-then-rest: da kudi
      hooked-letter: ƙasa
      hooked-letter-after-space: " ƙasa"
      two-hooked-letters: ɗaƙa
      quotation-marks: ya ce “sannu”
      apostrophe: it’s
      case-matters: " Najeriya najeriya"
      cuts-city: " city"
      cuts-main: " main"
      cuts-trying: trying
      sentence: Shugaban kasar Najeriya ya bayyana cewa gwamnati za ta yi aiki
      bare: {text: " kuma", add_special_tokens: false}
    decode:
      round-trip: {text: da kuma ƙasa, skip_special_tokens: true}
      quotation-marks-survive: {text: it’s “ɗaya”, skip_special_tokens: true}
      start-token-kept: {text: " kuma"}
