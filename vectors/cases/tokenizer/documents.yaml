# How the file is read: what may be omitted, what is ignored, and what JSON libraries get wrong.
version: 1
texts:
  merged:
    merged: abc ab

carriers:
  small:
    carrier: letters
    set: {model.merges: [a b]}
  wrapping:
    carrier: small
    set: {added: [<e>, <s>, </s>]}
  words:
    carrier: wordpiece
    set: {pre_tokenizer: {type: WhitespaceSplit}}

groups:
  document.optional_keys/only-a-model:
    about: Every key but model may be left out.
    requires: [document-optional-keys]
    set: {model: {type: BPE, vocab: {a: 0, b: 1, ab: 2}, merges: [a b]}}
    twin: {version: "1.0", truncation: null, padding: null, normalizer: null, post_processor: null, added_tokens: [], pre_tokenizer: null, decoder: null}
    encode: {merged: aba, empty: ""}
  document.optional_keys/no-null-keys:
    about: A stage that does nothing may be left out, and so may the version.
    requires: [document-optional-keys]
    carrier: small
    set: {version: !delete "", truncation: !delete "", padding: !delete "", normalizer: !delete "", post_processor: !delete ""}
    twin: {version: "1.0", truncation: null, padding: null, normalizer: null, post_processor: null}
    texts: [merged]
  document.optional_keys/bpe-defaults:
    about: The options of BPE are off when they are left out, and the pattern of ByteLevel is on.
    requires: [document-optional-keys]
    carrier: letters
    set:
      model: {type: BPE, vocab: [a, b, c, Ġ, abc], merges: [b Ġ, a b]}
      pre_tokenizer.use_regex: !delete ""
    twin: {model.fuse_unk: false, model.byte_fallback: false, model.ignore_merges: false, model.dropout: null, model.unk_token: null, model.continuing_subword_prefix: null, model.end_of_word_suffix: null, pre_tokenizer.use_regex: true}
    encode: {not-whole-words: abc, not-across-pieces: cb a}
  document.optional_keys/bpe-nulls:
    about: The flags of BPE may be null.
    requires: [document-optional-keys]
    carrier: characters
    set: {model.vocab: [<unk>, a, b, ab, <0x78>], model.fuse_unk: null, model.byte_fallback: null, model.ignore_merges: null}
    twin: {model.fuse_unk: false, model.byte_fallback: false, model.ignore_merges: false}
    encode: {whole-word: ab, unknown-run: xx}
  document.optional_keys/metaspace-defaults:
    about: Metaspace adds a marker and splits unless it is told not to.
    requires: [document-optional-keys, pre-tokenizer-metaspace]
    carrier: spaced
    set: {pre_tokenizer: {type: Metaspace, replacement: ▁}}
    twin: {pre_tokenizer.prepend_scheme: always, pre_tokenizer.split: true}
    encode: {two-words: a b, after-added-token: <s>a}
  document.optional_keys/bert-strip-accents:
    about: A missing strip_accents follows lowercase.
    requires: [document-optional-keys, normalizer-bert-strip-accents]
    carrier: wordpiece
    set: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, lowercase: true}}
    twin: {normalizer.strip_accents: true}
    encode: {accented: Á}
  document.optional_keys/padding-multiple:
    about: pad_to_multiple_of may be left out.
    requires: [document-optional-keys, padding-length]
    carrier: small
    set: {padding: {strategy: {Fixed: 3}, direction: Right, pad_id: 6, pad_type_id: 0, pad_token: <e>}}
    twin: {padding.pad_to_multiple_of: null}
    encode: {short: a}

  document.unknown_keys/in-components:
    about: A key that a component does not know is ignored.
    requires: [document-unknown-component-keys]
    carrier: small
    set: {model.comment: {any: [thing]}, pre_tokenizer.comment: 1, decoder.comment: null, added.0: {content: <e>, special: true, comment: x}}
    twin: {model.comment: !delete "", pre_tokenizer.comment: !delete "", decoder.comment: !delete "", added.0: <e>}
    encode: {merged: abc ab<e>}
  document.unknown_keys/in-truncation-and-padding:
    about: So is one in truncation or padding.
    requires: [document-unknown-component-keys]
    carrier: small
    set:
      truncation: {direction: Right, max_length: 2, strategy: LongestFirst, stride: 0, comment: x}
      padding: {strategy: {Fixed: 3}, direction: Right, pad_to_multiple_of: null, pad_id: 6, pad_type_id: 0, pad_token: <e>, comment: x}
    twin: {truncation.comment: !delete "", padding.comment: !delete ""}
    encode: {long: cccc}
  document.unknown_keys/fields-of-another-type:
    about: A normalizer is what its type says, although it has the fields of another.
    requires: [document-unknown-component-keys]
    carrier: small
    set: {normalizer: {type: Prepend, prepend: c, strip_left: true, strip_right: true}}
    twin: {normalizer: {type: Prepend, prepend: c}}
    encode: {spaced: " a "}
  document.unknown_keys/byte-level-flag:
    about: One oracle obeys a key of version 2.0 in a model of version 1.0.
    requires: [quirk-byte-level-key]
    carrier: characters
    set: {model.vocab: [<unk>, a, Ġ], model.byte_level: true}
    quirk: quirk-byte-level-key
    encode: {space: a a}

  document.repeated_keys/top-level:
    about: The last of two values wins.
    requires: [document-repeated-keys]
    carrier: small
    set: {"@edit": ['"truncation":null', '"truncation":null,"normalizer":{"type":"Prepend","prepend":"c"}']}
    twin: {"@edit": !delete ""}
    texts: [merged]
  document.repeated_keys/in-vocabulary:
    about: The last id of a token wins.
    requires: [document-repeated-keys]
    carrier: small
    set: {"@edit": ['"vocab":{', '"vocab":{"d":0,']}
    twin: {"@edit": !delete ""}
    encode: {repeated-token: d, other-token: a}

  document.layout/model-first:
    about: The order of keys has no meaning, within a component too.
    requires: [document-optional-keys]
    set:
      model: {merges: [a b], vocab: {ab: 2, b: 1, a: 0}, unk_token: null, type: BPE}
      decoder: &last-type {use_regex: true, trim_offsets: true, add_prefix_space: false, type: ByteLevel}
      post_processor: null
      pre_tokenizer: *last-type
      normalizer: null
      added: [<e>]
      padding: null
      truncation: null
      version: "1.0"
    encode: {merged: aba<e>}
  document.layout/crlf-and-tabs:
    about: Any JSON whitespace may stand between values.
    requires: [document-strings]
    carrier: small
    set: {"@edit": ['{"version":"1.0",', "\r\n {\r\n\t\"version\" : \"1.0\" ,\r\n\t"]}
    twin: {"@edit": !delete ""}
    texts: [merged]

  document.strings/escapes:
    about: An escaped string is the string, with a surrogate pair for one character.
    requires: [document-strings]
    carrier: words
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", é, "\U0001F600", /, \, '"']
      "@edit": ["\"é\":4,\"\U0001F600\":5,\"/\"", '"\u00E9":4,"\ud83d\ude00":5,"\/"']
    twin: {"@edit": !delete ""}
    encode: {four-digits: é, surrogate-pair: "\U0001F600", solidus: /, backslash: \, quote: '"'}
  document.strings/equivalent-words:
    about: Canonically equivalent keys are different tokens.
    requires: [document-strings]
    carrier: wordpiece
    set: {model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "\u00e9", "e\u0301", "\u00c5", "\u212b", "A\u030a", "\ud55c", "\u1112\u1161\u11ab", ;, "\u037e"]}
    encode:
      composed: "\u00e9"
      decomposed: "e\u0301"
      three-spellings: "\u00c5 \u212b A\u030a"
      hangul: "\ud55c \u1112\u1161\u11ab"
      greek-question-mark: "; \u037e"
  document.strings/equivalent-merges:
    about: Canonically equivalent parts make different merges.
    requires: [document-strings, bpe-merge-order]
    carrier: characters
    set: {model.merges: ["e \u0301", "e\u0301 a", "b \u00e9"]}
    control: {model.merges: [], model.vocab: [<unk>, a, b, e, "\u0301", "\u00e9"]}
    encode: {decomposed-merges: "e\u0301a", composed-does-not: "\u00e9a", composed-merges: "b\u00e9", decomposed-does-not: "be\u0301"}
  document.strings/equivalent-pieces:
    about: Canonically equivalent pieces keep their own ids and scores.
    requires: [document-strings, unigram-best-path]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [▁, -1.0], ["\u00e9", -2.0], ["e\u0301", -3.0], ["\u2126", -2.0], ["\u03a9", -2.0]]}
    encode: {composed: "\u00e9", decomposed: "e\u0301", ohm-and-omega: "\u2126\u03a9"}
  document.strings/byte-order-mark:
    about: A key that starts with U+FEFF keeps it, as several of Gemma's do.
    requires: [document-strings]
    carrier: characters
    set: {model.merges: ["\ufeff a", "\ufeff \ufeff"], decoder: {type: Fuse}}
    control: {model.merges: [], model.vocab: [<unk>, a, b, c, d, e, f]}
    encode: {without: a, with: "\ufeffa", alone: "\ufeff", twice: "\ufeff\ufeffb", inside: "b\ufeffa"}
    decode: {first-token: ["\ufeffa", a]}
  document.strings/nul:
    about: NUL does not end a key or a text.
    requires: [document-strings]
    carrier: characters
    set: {model.merges: ["a \0", "a\0 b"]}
    control: {model.merges: []}
    encode: {before-it: a, up-to-it: "a\0", past-it: "a\0b", alone: "\0"}
  document.strings/reserved-words:
    about: Names that a language's objects have by birth are ordinary tokens, or unknown.
    requires: [document-strings]
    carrier: words
    set: {model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", __proto__, constructor, "null", "10", "2", "02", type]}
    control: {model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", _, "##_", "##proto", "##__"]}
    encode: {proto: __proto__, constructor: constructor, not-in-vocabulary: toString, null-word: "null", integer-like: "2", leading-zero: "02", field-name: type}

  document.untyped_model/bpe:
    about: A model with merges is BPE.
    requires: [document-untyped-model]
    carrier: small
    set: &untyped {model.type: !delete ""}
    twin: {model.type: BPE}
    texts: [merged]
  document.untyped_model/wordpiece:
    about: One with a prefix and a length limit, and no merges, is WordPiece.
    requires: [document-untyped-model]
    carrier: wordpiece
    set: *untyped
    twin: {model.type: WordPiece}
    encode: {words: abc x}
  document.untyped_model/wordlevel:
    about: One with only a vocabulary and an unknown token is WordLevel.
    requires: [document-untyped-model]
    carrier: wordlevel
    set: *untyped
    twin: {model.type: WordLevel}
    encode: {words: ab abc}
  document.untyped_model/unigram:
    about: One whose vocabulary is an array is Unigram.
    requires: [document-untyped-model]
    carrier: unigram-with-decoder
    set: *untyped
    twin: {model.type: Unigram}
    encode: {words: ab x}
  document.untyped_model/broken-bpe:
    about: With a bad merge, it loads as WordLevel.
    requires: [quirk-model-fallthrough]
    carrier: characters
    set: {model.type: !delete "", vocabulary: null, model.merges: [a x]}
    quirk: quirk-model-fallthrough
    encode: {two-letters: ab}
  document.untyped_model/incomplete-wordpiece:
    about: So does a WordPiece without its length limit.
    requires: [quirk-model-fallthrough]
    carrier: wordpiece
    set: {model.type: !delete "", model.max_input_chars_per_word: !delete ""}
    quirk: quirk-model-fallthrough
    encode: {two-letters: ab}

  document.untyped_components/bert-normalizer:
    <<: &by-fields {requires: [document-untyped-components], carrier: wrapping}
    about: A normalizer with Bert's fields.
    set: {normalizer: {clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
    twin: {normalizer.type: BertNormalizer}
    encode: {capitals: AB}
  document.untyped_components/strip-normalizer:
    <<: *by-fields
    about: A normalizer with the fields of Strip, which comes before Prepend.
    set: {normalizer: {strip_left: true, strip_right: false, prepend: c}}
    twin: {normalizer.type: Strip}
    encode: {spaced: " a "}
  document.untyped_components/normalizer-sequence:
    <<: *by-fields
    about: A Sequence of a Replace and a Prepend.
    set: {normalizer: {normalizers: [{pattern: {String: a}, content: d}, {prepend: c}]}}
    twin: {normalizer.type: Sequence, normalizer.normalizers.0.type: Replace, normalizer.normalizers.1.type: Prepend}
    encode: {word: ab}
  document.untyped_components/bert-processor:
    <<: *by-fields
    about: A post-processor with cls and sep.
    set: {post_processor: {sep: [</s>, 8], cls: [<s>, 7]}}
    twin: {post_processor.type: BertProcessing}
    encode: &single-and-pair {single: a, pair: {text: a, pair: b}}
  document.untyped_components/roberta-processor:
    <<: *by-fields
    about: One with both of Roberta's flags as well.
    set: {post_processor: {sep: [</s>, 8], cls: [<s>, 7], trim_offsets: true, add_prefix_space: false}}
    twin: {post_processor.type: RobertaProcessing}
    encode: *single-and-pair
  document.untyped_components/template-processor:
    <<: *by-fields
    about: One with templates.
    set: {post_processor: {single: $A </s>, pair: "$A </s> $B:1"}}
    twin: {post_processor.type: TemplateProcessing}
    encode: *single-and-pair
  document.untyped_components/bpe-decoder:
    <<: &decoder-by-fields {requires: [document-untyped-components], carrier: wordpiece, decode: {tokens: [a, a, "##b", c]}}
    about: A decoder with a suffix, which comes before WordPiece.
    set: {decoder: {suffix: b, prefix: "##", cleanup: true}}
    twin: {decoder.type: BPEDecoder}
  document.untyped_components/wordpiece-decoder:
    <<: *decoder-by-fields
    about: A decoder with a prefix.
    set: {decoder: {prefix: "##", cleanup: true}}
    twin: {decoder.type: WordPiece}
  document.untyped_components/ctc-decoder:
    <<: *decoder-by-fields
    about: A decoder with a pad token.
    set: {decoder: {pad_token: c, word_delimiter_token: "##", cleanup: true}}
    twin: {decoder.type: CTC}
  document.untyped_components/replace-decoder:
    <<: *decoder-by-fields
    about: A decoder with a pattern.
    set: {decoder: {pattern: {String: "##"}, content: "-"}}
    twin: {decoder.type: Replace}
  document.untyped_components/strip-decoder:
    <<: *decoder-by-fields
    about: A decoder with counts.
    set: {decoder: {content: "#", start: 1, stop: 0}}
    twin: {decoder.type: Strip}
  document.untyped_components/unknown-normalizer-type:
    <<: &wrong-type {requires: [quirk-type-by-fields], carrier: wrapping, quirk: quirk-type-by-fields}
    about: An unknown type is matched by its fields.
    set: {normalizer: {type: Bogus, prepend: c}}
    encode: {word: a}
  document.untyped_components/normalizer-as-array:
    <<: *wrong-type
    about: Two booleans are a Strip.
    set: {normalizer: [true, true]}
    encode: {spaced: " a "}
  document.untyped_components/bert-with-roberta-flags:
    <<: *wrong-type
    about: BertProcessing with both flags runs as Roberta.
    set: {post_processor: {type: BertProcessing, sep: [</s>, 8], cls: [<s>, 7], trim_offsets: true, add_prefix_space: false}}
    encode: {pair: {text: a, pair: b}}
  document.untyped_components/roberta-without-a-flag:
    <<: *wrong-type
    about: RobertaProcessing that lacks a flag runs as Bert.
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 8], cls: [<s>, 7], trim_offsets: true}}
    encode: {pair: {text: a, pair: b}}

  document.inert_options/byte-level:
    about: trim_offsets does nothing in the pre-tokenizer, nor use_regex in the post-processor.
    requires: [options-without-effect]
    carrier: small
    set:
      pre_tokenizer.trim_offsets: false
      post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: false}
    twin: {pre_tokenizer.trim_offsets: true, post_processor.use_regex: true}
    texts: [merged]
  document.inert_options/str-rep:
    about: The marker is replacement, whatever str_rep says.
    requires: [options-without-effect]
    carrier: unigram
    set: {pre_tokenizer.str_rep: c}
    twin: {pre_tokenizer.str_rep: ▁}
    encode: {two-words: a b}
  document.inert_options/template-entry-id:
    about: A template finds a special token by its key, not by its id field.
    requires: [options-without-effect]
    carrier: wrapping
    set: {post_processor: {type: TemplateProcessing, single: <s> $A, pair: <s> $A $B, special_tokens: {<s>: {id: other, ids: [7], tokens: [<s>]}}}}
    twin: {post_processor.special_tokens.<s>.id: <s>}
    encode: {single: a}

  pipeline.long_inputs/long-word:
    about: Merges run over the whole word, which no chunk size divides evenly.
    requires: [pipeline-any-length, bpe-merge-order]
    carrier: letters
    set: {model.merges: [a b, ab c, abc abc, abcabc abcabc, abcabcabcabc abcabcabcabc, abcabcabcabcabcabcabcabc abcabcabcabcabcabcabcabc]}
    outputs: [ids]
    encode: {one-thousand: {text: abc, repeat: 341}, forty-thousand: {text: abc, repeat: 13337}}
  pipeline.long_inputs/long-text:
    about: A long text of short words, and a long run of spaces.
    requires: [pipeline-any-length, pre-tokenizer-byte-level]
    carrier: letters
    set: {model.merges: [a b, ab c, abc d, Ġ abcd, Ġ Ġ, ĠĠ ĠĠ, ĠĠĠĠ ĠĠĠĠ]}
    outputs: [ids]
    encode: {many-words: {text: " abcd", repeat: 4001}, spaces: {text: " ", repeat: 5003}, many-added-tokens: {text: ab<e>, repeat: 701}}
  pipeline.long_inputs/unsplit-text:
    about: With no pre-tokenizer, the whole text is one word.
    requires: [pipeline-any-length]
    carrier: spaced
    set:
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
      model.merges: [a b, ▁ ab, ▁ab ▁ab, ▁ab▁ab ▁ab▁ab]
      vocabulary: [byte-tokens, merges]
    outputs: [ids]
    encode: {many-words: {text: "ab ", repeat: 3001}}
  pipeline.long_inputs/unigram-word:
    about: The word's length decides where its short piece goes, which is at its very start.
    requires: [pipeline-any-length, unigram-ties]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -1.0], [aaaaaaa, -1.0]]}
    outputs: [ids]
    encode: {long-word: {text: a, repeat: 5003}, long-unknown-run: {text: x, repeat: 5003}}
