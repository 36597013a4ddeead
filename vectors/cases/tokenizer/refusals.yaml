# Each file has one fault. Its control is the same file without the fault, which must load.
version: 1
carriers:
  small:
    carrier: letters
    set: {model.merges: [a b]}
  merging:
    carrier: letters
    set: {vocabulary: null, model.vocab: [a, b, c, ab, ba, abc], model.merges: [a b]}
  split:
    carrier: small
    set: {splitter: {type: Split, pattern: {Regex: a+}, behavior: Isolated, invert: false}}
  flagged:
    carrier: small
    set: {added: null, added_tokens: [{id: 6, content: <e>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}]}
  cut:
    carrier: small
    set: {truncation: {direction: Right, max_length: 4, strategy: LongestFirst, stride: 0}}
  padded:
    carrier: small
    set: {padding: {strategy: {Fixed: 4}, direction: Right, pad_to_multiple_of: null, pad_id: 6, pad_type_id: 0, pad_token: <e>}}
  template:
    carrier: small
    set: {post_processor: {type: TemplateProcessing, single: $A <e>, pair: $A <e> $B}}

groups:
  rejects.malformed_json/empty-file:
    about: An empty file.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"tokenizer.json:": ""}
  rejects.malformed_json/cut-off:
    about: The last brace is missing.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"]}}', '"]}']}
  rejects.malformed_json/byte-order-mark:
    about: A byte order mark comes first.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['{', "\ufeff{"]}
  rejects.malformed_json/comment:
    about: A comment.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['{', '{/* note */']}
  rejects.malformed_json/trailing-comma:
    about: A comma before a closing bracket.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"]}}', '",]}}']}
  rejects.malformed_json/trailing-text:
    about: A second value after the first.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"]}}', '"]}} {}']}
  rejects.malformed_json/single-quotes:
    about: A string in single quotes.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"BPE"', "'BPE'"]}
  rejects.malformed_json/raw-line-feed:
    about: A line feed inside a string.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"d":', "\"d\n\":"]}
  rejects.malformed_json/lone-surrogate:
    about: An escaped surrogate that is not half of a pair.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"d":', '"\ud83d":']}
  rejects.malformed_json/not-a-number:
    about: NaN for a score.
    requires: [reject-malformed-json]
    carrier: unigram
    fault: {"@edit": ["-2.0", NaN]}
  rejects.malformed_json/infinity:
    about: -Infinity for a score.
    requires: [reject-malformed-json]
    carrier: unigram
    fault: {"@edit": ["-2.0", -Infinity]}
  rejects.malformed_json/number-too-large:
    about: A score that no double holds.
    requires: [reject-malformed-json]
    carrier: unigram
    fault: {"@edit": ["-2.0", "-1e400"]}
  rejects.malformed_json/not-utf8:
    about: A token in Latin-1.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"d":', !!binary IukiOg==]}
  rejects.malformed_json/too-deep:
    about: Arrays nested 128 deep, under a key that would be ignored.
    requires: [reject-malformed-json]
    carrier: small
    fault: {"@edit": ['"type":"BPE"', '"type":"BPE","note":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]']}

  rejects.version/unknown:
    about: A version that does not exist.
    requires: [reject-version]
    carrier: small
    fault: {version: "1.1"}
  rejects.version/short:
    about: The version without its minor part.
    requires: [reject-version]
    carrier: small
    fault: {version: "1"}
  rejects.version/number:
    about: The version as a number.
    requires: [reject-version]
    carrier: small
    fault: {version: 1.0}
  rejects.version/null-version:
    about: Null for the version.
    requires: [reject-version]
    carrier: small
    fault: {version: null}

  rejects.unknown_top_level_key/comment:
    about: A key of the author's own.
    requires: [reject-unknown-top-level-key]
    carrier: small
    fault: {comment: hello}
  rejects.unknown_top_level_key/schema:
    about: The key by which editors find a schema.
    requires: [reject-unknown-top-level-key]
    carrier: small
    fault: {$schema: tokenizer.schema.json}
  rejects.unknown_top_level_key/misspelt:
    about: A misspelt stage, which would otherwise be skipped in silence.
    requires: [reject-unknown-top-level-key]
    carrier: small
    fault: {normaliser: {type: Lowercase}}

  rejects.missing_field/model:
    about: No model.
    requires: [reject-missing-field]
    carrier: small
    fault: {model: !delete ""}
  rejects.missing_field/bpe-vocab:
    about: BPE without vocab.
    requires: [reject-missing-field]
    carrier: small
    fault: {model.vocab: !delete ""}
  rejects.missing_field/bpe-merges:
    about: BPE without merges.
    requires: [reject-missing-field]
    carrier: merging
    fault: {model.merges: !delete ""}
  rejects.missing_field/wordpiece-unk-token:
    about: WordPiece without unk_token.
    requires: [reject-missing-field]
    carrier: wordpiece
    fault: {model.unk_token: !delete ""}
  rejects.missing_field/wordpiece-prefix:
    about: WordPiece without continuing_subword_prefix.
    requires: [reject-missing-field]
    carrier: wordpiece
    fault: {model.continuing_subword_prefix: !delete ""}
  rejects.missing_field/wordpiece-limit:
    about: WordPiece without max_input_chars_per_word.
    requires: [reject-missing-field]
    carrier: wordpiece
    fault: {model.max_input_chars_per_word: !delete ""}
  rejects.missing_field/wordlevel-unk-token:
    about: WordLevel without unk_token.
    requires: [reject-missing-field]
    carrier: wordlevel
    fault: {model.unk_token: !delete ""}
  rejects.missing_field/unigram-vocab:
    about: Unigram without vocab.
    requires: [reject-missing-field]
    carrier: unigram
    fault: {model.vocab: !delete ""}
  rejects.missing_field/added-token-id:
    about: An added token without its id, although that is never used.
    requires: [reject-missing-field]
    carrier: flagged
    fault: {added_tokens.0.id: !delete ""}
  rejects.missing_field/added-token-content:
    about: An added token without content.
    requires: [reject-missing-field]
    carrier: flagged
    fault: {added_tokens.0.content: !delete ""}
  rejects.missing_field/added-token-flag:
    about: An added token without one of its flags.
    requires: [reject-missing-field]
    carrier: flagged
    fault: {added_tokens.0.lstrip: !delete ""}
  rejects.missing_field/strip-side:
    about: Strip without strip_right.
    requires: [reject-missing-field]
    carrier: small
    set: {normalizer: {type: Strip, strip_left: true, strip_right: true}}
    fault: {normalizer.strip_right: !delete ""}
  rejects.missing_field/replace-content:
    about: Replace without content.
    requires: [reject-missing-field]
    carrier: small
    set: {normalizer: {type: Replace, pattern: {String: a}, content: b}}
    fault: {normalizer.content: !delete ""}
  rejects.missing_field/bert-normalizer-flag:
    about: BertNormalizer without clean_text.
    requires: [reject-missing-field]
    carrier: wordpiece
    set: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
    fault: {normalizer.clean_text: !delete ""}
  rejects.missing_field/sequence-members:
    about: A Sequence without its list.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    set: {normalizer: {type: Sequence, normalizers: [{type: NFC}]}}
    fault: {normalizer.normalizers: !delete ""}
  rejects.missing_field/byte-level-prefix:
    about: The ByteLevel pre-tokenizer without add_prefix_space.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {pre_tokenizer.add_prefix_space: !delete ""}
  rejects.missing_field/byte-level-trim:
    about: The ByteLevel pre-tokenizer without trim_offsets, which it does not use.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {pre_tokenizer.trim_offsets: !delete ""}
  rejects.missing_field/split-behavior:
    about: Split without behavior.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: split
    fault: {splitter.behavior: !delete ""}
  rejects.missing_field/split-invert:
    about: Split without invert.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: split
    fault: {splitter.invert: !delete ""}
  rejects.missing_field/digits-flag:
    about: Digits without individual_digits.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    set: {splitter: {type: Digits, individual_digits: true}}
    fault: {splitter.individual_digits: !delete ""}
  rejects.missing_field/metaspace-replacement:
    about: Metaspace without replacement.
    requires: [reject-missing-field]
    carrier: unigram
    fault: {pre_tokenizer.replacement: !delete ""}
  rejects.missing_field/template-pair:
    about: A template processor without pair.
    requires: [reject-missing-field]
    carrier: template
    fault: {post_processor.pair: !delete ""}
  rejects.missing_field/bert-processor-cls:
    about: BertProcessing without cls.
    requires: [reject-missing-field]
    carrier: wordpiece
    set: {post_processor: {type: BertProcessing, sep: ["[SEP]", 3], cls: ["[CLS]", 2]}}
    fault: {post_processor.cls: !delete ""}
  rejects.missing_field/byte-level-decoder:
    about: The ByteLevel decoder without the options that it does not use.
    requires: [reject-missing-field, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {decoder: {type: ByteLevel}}
  rejects.missing_field/wordpiece-decoder-cleanup:
    about: The WordPiece decoder without cleanup.
    requires: [reject-missing-field]
    carrier: wordpiece
    set: {decoder: {type: WordPiece, prefix: "##", cleanup: true}}
    fault: {decoder.cleanup: !delete ""}
  rejects.missing_field/truncation-stride:
    about: Truncation without stride.
    requires: [reject-missing-field]
    carrier: cut
    fault: {truncation.stride: !delete ""}
  rejects.missing_field/padding-direction:
    about: Padding without direction.
    requires: [reject-missing-field]
    carrier: padded
    fault: {padding.direction: !delete ""}

  rejects.wrong_value/array-document:
    about: An array for the document.
    requires: [reject-wrong-value]
    carrier: small
    fault: {"tokenizer.json:": []}
  rejects.wrong_value/null-model:
    about: Null for the model.
    requires: [reject-wrong-value]
    carrier: small
    fault: {model: null}
  rejects.wrong_value/null-added-tokens:
    about: Null for added_tokens.
    requires: [reject-wrong-value]
    carrier: flagged
    fault: {added_tokens: null}
  rejects.wrong_value/string-component:
    about: A type's name for a component.
    requires: [reject-wrong-value]
    carrier: small
    set: {normalizer: {type: NFC}}
    fault: {normalizer: NFC}
  rejects.wrong_value/string-flag:
    about: A string for a boolean.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {model.fuse_unk: "false"}
  rejects.wrong_value/number-flag:
    about: A number for a boolean.
    requires: [reject-wrong-value]
    carrier: flagged
    fault: {added_tokens.0.special: 1}
  rejects.wrong_value/null-flag:
    about: Null for a boolean that may only be left out.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: unigram
    fault: {model.byte_fallback: null}
  rejects.wrong_value/null-limit:
    about: Null for WordPiece's length limit.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: wordpiece
    fault: {model.max_input_chars_per_word: null}
  rejects.wrong_value/number-token:
    about: An id for unk_token.
    requires: [reject-wrong-value]
    carrier: wordpiece
    fault: {model.unk_token: 1}
  rejects.wrong_value/string-id:
    about: A string for an id.
    requires: [reject-wrong-value]
    carrier: small
    fault: {"@edit": ['"d":3', '"d":"3"']}
  rejects.wrong_value/negative-id:
    about: A negative id.
    requires: [reject-wrong-value]
    carrier: small
    fault: {"@edit": ['"d":3', '"d":-1']}
  rejects.wrong_value/fraction-id:
    about: An id written with a fraction.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {"@edit": ['"d":3', '"d":3.0']}
  rejects.wrong_value/exponent-id:
    about: An id written with an exponent.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {"@edit": ['"d":3', '"d":3e0']}
  rejects.wrong_value/id-too-large:
    about: An id of 2^32.
    requires: [reject-wrong-value]
    carrier: small
    fault: {"@edit": ['"d":3', '"d":4294967296']}
  rejects.wrong_value/negative-added-id:
    about: A negative id on an added token, although that is never used.
    requires: [reject-wrong-value]
    carrier: flagged
    fault: {added_tokens.0.id: -1}
  rejects.wrong_value/negative-length:
    about: A negative max_length.
    requires: [reject-wrong-value]
    carrier: cut
    fault: {truncation.max_length: -1}
  rejects.wrong_value/behavior-case:
    about: A behavior in lower case.
    requires: [reject-wrong-value]
    carrier: split
    fault: {splitter.behavior: isolated}
  rejects.wrong_value/scheme-case:
    about: A prepend_scheme with a capital.
    requires: [reject-wrong-value]
    carrier: unigram
    fault: {pre_tokenizer.prepend_scheme: Always}
  rejects.wrong_value/truncation-strategy:
    about: A strategy as transformers spells it.
    requires: [reject-wrong-value]
    carrier: cut
    fault: {truncation.strategy: longest_first}
  rejects.wrong_value/padding-direction:
    about: A direction in lower case.
    requires: [reject-wrong-value]
    carrier: padded
    fault: {padding.direction: right}
  rejects.wrong_value/padding-strategy:
    about: Fixed without its length.
    requires: [reject-wrong-value]
    carrier: padded
    fault: {padding.strategy: Fixed}
  rejects.wrong_value/long-marker:
    about: Two characters for Metaspace's replacement.
    requires: [reject-wrong-value]
    carrier: unigram
    fault: {pre_tokenizer.replacement: ▁▁}
  rejects.wrong_value/empty-delimiter:
    about: No character for a delimiter.
    requires: [reject-wrong-value]
    carrier: small
    set: {splitter: {type: CharDelimiterSplit, delimiter: c}}
    fault: {splitter.delimiter: ""}
  rejects.wrong_value/long-strip-content:
    about: Two characters for the Strip decoder's content.
    requires: [reject-wrong-value]
    carrier: characters
    set: {decoder: {type: Strip, content: a, start: 1, stop: 0}}
    fault: {decoder.content: ab}
  rejects.wrong_value/dropout-above-one:
    about: A dropout above 1.
    requires: [reject-wrong-value]
    carrier: small
    fault: {model.dropout: 1.5}
  rejects.wrong_value/negative-dropout:
    about: A dropout below 0.
    requires: [reject-wrong-value]
    carrier: small
    fault: {model.dropout: -0.5}
  rejects.wrong_value/template-as-string:
    about: A template in the shorthand of the Python constructor.
    requires: [reject-wrong-value]
    carrier: template
    fault: {"@edit": ['"single":[{"Sequence":{"id":"A","type_id":0}},{"SpecialToken":{"id":"<e>","type_id":0}}]', '"single":"$A <e>"']}
  rejects.wrong_value/third-text:
    about: A template that names a text C.
    requires: [reject-wrong-value]
    carrier: template
    fault: {post_processor.pair: $A <e> $C}
  rejects.wrong_value/repeated-token-key:
    about: A key that is repeated within an added token.
    requires: [reject-wrong-value, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: small
    fault: {"@edit": ['"special":true', '"special":true,"special":true']}

  rejects.unknown_type/model:
    about: An unknown model.
    requires: [reject-unknown-type]
    carrier: small
    fault: {model.type: CharBPE}
  rejects.unknown_type/model-case:
    about: A model's type in lower case.
    requires: [reject-unknown-type]
    carrier: small
    fault: {model.type: bpe}
  rejects.unknown_type/normalizer:
    about: An unknown normalizer.
    requires: [reject-unknown-type]
    carrier: small
    set: {normalizer: {type: NFC}}
    fault: {normalizer.type: Uppercase}
  rejects.unknown_type/normalizer-in-sequence:
    about: An unknown normalizer inside a Sequence.
    requires: [reject-unknown-type]
    carrier: small
    set: {normalizer: {type: Sequence, normalizers: [{type: NFC}]}}
    fault: {normalizer.normalizers.0.type: Uppercase}
  rejects.unknown_type/empty-normalizer:
    about: An empty object for a normalizer.
    requires: [reject-unknown-type]
    carrier: small
    fault: {normalizer: {}}
  rejects.unknown_type/pre-tokenizer:
    about: An unknown pre-tokenizer.
    requires: [reject-unknown-type]
    carrier: small
    fault: {pre_tokenizer.type: Bytes}
  rejects.unknown_type/untyped-pre-tokenizer:
    about: A pre-tokenizer with no type.
    requires: [reject-unknown-type]
    carrier: small
    fault: {pre_tokenizer.type: !delete ""}
  rejects.unknown_type/wrong-slot:
    about: A normalizer in the place of a pre-tokenizer.
    requires: [reject-unknown-type]
    carrier: wordpiece
    fault: {pre_tokenizer: {type: Lowercase}}
  rejects.unknown_type/post-processor:
    about: An unknown post-processor.
    requires: [reject-unknown-type]
    carrier: small
    fault: {post_processor: {type: Wrap}}
  rejects.unknown_type/decoder:
    about: An unknown decoder.
    requires: [reject-unknown-type]
    carrier: small
    fault: {decoder.type: Bytes}

  rejects.bad_merge/unknown-left:
    about: The left part is not in the vocabulary.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: [a b, bc a], model.vocab.-: bca}
  rejects.bad_merge/unknown-right:
    about: The right part is not in the vocabulary.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: [a b, a bc]}
  rejects.bad_merge/unknown-result:
    about: The result is not in the vocabulary.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: [a b, b c]}
  rejects.bad_merge/result-only-added:
    about: The result is only an added token.
    requires: [reject-bad-merge]
    carrier: merging
    set: {added.-: {content: bc}}
    fault: {model.merges: [a b, b c]}
  rejects.bad_merge/no-space:
    about: A string merge of one part.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: [ab]}
  rejects.bad_merge/three-parts:
    about: A string merge of three parts.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: [a b c]}
  rejects.bad_merge/two-spaces:
    about: A string merge with two spaces.
    requires: [reject-bad-merge]
    carrier: merging
    fault: {model.merges: ["a  b"]}
  rejects.bad_merge/short-pair:
    about: A pair of one string.
    requires: [reject-bad-merge]
    carrier: merging
    set: {model.merges: [[a, b]]}
    fault: {model.merges: [[ab]]}
  rejects.bad_merge/long-pair:
    about: A pair of three strings.
    requires: [reject-bad-merge]
    carrier: merging
    set: {model.merges: [[a, b]]}
    fault: {model.merges: [[a, b, c]]}
  rejects.bad_merge/both-forms:
    about: Strings and pairs in one list.
    requires: [reject-bad-merge, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: merging
    fault: {model.merges: [a b, [b, a]]}

  rejects.bad_unigram/unk-id-past-the-end:
    about: unk_id is the length of the vocabulary.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.unk_id: 5}
  rejects.bad_unigram/unk-id-of-an-added-token:
    about: unk_id is the id of an added token that the vocabulary lacks.
    requires: [reject-bad-unigram]
    carrier: unigram
    set: {added.-: <other>}
    fault: {model.unk_id: 5}
  rejects.bad_unigram/negative-unk-id:
    about: unk_id is -1.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.unk_id: -1}
  rejects.bad_unigram/no-score:
    about: An entry without a score.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.vocab.2: [a]}
  rejects.bad_unigram/string-score:
    about: A string for a score.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.vocab.2.1: "-3.0"}
  rejects.bad_unigram/null-score:
    about: Null for a score, as some writers save an infinite one.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.vocab.2.1: null}
  rejects.bad_unigram/object-vocabulary:
    about: The vocabulary as an object.
    requires: [reject-bad-unigram]
    carrier: unigram
    fault: {model.vocab: {<unk>: 0, ▁: 1, a: 2}}

  rejects.bad_pattern/bare-string:
    about: A string for a pattern.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern: a+}
  rejects.bad_pattern/no-kind:
    about: A pattern with neither key.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern: {}}
  rejects.bad_pattern/both-kinds:
    about: A pattern with both keys.
    requires: [reject-bad-pattern, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: split
    fault: {splitter.pattern: {String: a, Regex: a+}}
  rejects.bad_pattern/kind-case:
    about: A pattern's key in lower case.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern: {regex: a+}}
  rejects.bad_pattern/open-group:
    about: A group that is not closed.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern.Regex: (a}
  rejects.bad_pattern/open-class:
    about: A class that is not closed.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern.Regex: "[a"}
  rejects.bad_pattern/backward-range:
    about: A range that runs backwards.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern.Regex: "[b-a]"}
  rejects.bad_pattern/unknown-property:
    about: A property that does not exist.
    requires: [reject-bad-pattern]
    carrier: split
    fault: {splitter.pattern.Regex: '\p{Bogus}'}
  rejects.bad_pattern/python-named-group:
    about: A named group in Python's spelling.
    requires: [reject-bad-pattern, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: split
    fault: {splitter.pattern.Regex: (?P<x>a)}
  rejects.bad_pattern/s-flag:
    about: The flag s, which Oniguruma spells m.
    requires: [reject-bad-pattern, quirk-lenient-loading]
    if_oracles_differ: quirk-lenient-loading
    carrier: split
    fault: {splitter.pattern.Regex: "(?s:.)"}
  rejects.bad_pattern/in-replace:
    about: A regex that does not compile, in a normalizer.
    requires: [reject-bad-pattern]
    carrier: small
    set: {normalizer: {type: Replace, pattern: {Regex: a+}, content: b}}
    fault: {normalizer.pattern.Regex: (a}

  rejects.bad_metaspace/no-scheme:
    about: A false add_prefix_space alone, as old releases wrote it.
    requires: [reject-bad-metaspace]
    carrier: unigram
    fault: {pre_tokenizer: {type: Metaspace, replacement: ▁, add_prefix_space: false}}
  rejects.bad_metaspace/scheme-always:
    about: A false add_prefix_space beside always.
    requires: [reject-bad-metaspace]
    carrier: unigram
    fault: {pre_tokenizer.add_prefix_space: false}
  rejects.bad_metaspace/scheme-first:
    about: A false add_prefix_space beside first.
    requires: [reject-bad-metaspace]
    carrier: unigram
    set: {pre_tokenizer.prepend_scheme: first}
    fault: {pre_tokenizer.add_prefix_space: false}
  rejects.bad_metaspace/in-decoder:
    about: The same in the decoder.
    requires: [reject-bad-metaspace]
    carrier: unigram
    set: {decoder: {type: Metaspace, replacement: ▁, add_prefix_space: true}}
    fault: {decoder.add_prefix_space: false}
