# What version 2.0 of tokenizer.json changes. Its oracle is tokenizers 1.0.0.
version: 1
layer: tokenizer-2.0
texts:
  spaces:
    word: a
    words: a b
    leading-space: " a"
    two-spaces: "a  b"
    trailing-space: "a "
    tab: "a\tb"
    only-spaces: "  "
    marker-in-text: ▁a ▁b
    after-added-token: a<s>b
    added-token-first: <s>a
    empty: ""
groups:
  v2.document/roles:
    about: role_to_token is carried along, unchecked and without effect.
    requires: [v2-document]
    carrier: v2-bytes
    set: {role_to_token: {bos_token: <s>, eos_token: <missing>}}
    encode: {plain: ab, role: <s>, missing-role: <missing>}
  v2.document/normalizer:
    about: Normalizers are those of 1.0, and run before the piece normalizer.
    requires: [v2-document, v2-piece-normalizer]
    carrier: v2-bytes
    set:
      normalizer: {type: Sequence, normalizers: [{type: Strip, strip_left: true, strip_right: true}, {type: Lowercase}]}
      piece_normalizer: {type: PrefixSpace}
    control: {normalizer: null}
    encode: {capitals: AB, stripped-then-prefixed: "  B "}
  v2.model.BPE.byte_level/bytes:
    about: The model itself spells each word in the byte alphabet.
    requires: [v2-byte-level-model]
    carrier: v2-bytes
    encode: {merged: abab, space: b a, two-bytes: é, four-bytes: 😀, controls: "\0\r\n", alphabet-letter: Ġ}
    decode: {round-trip: {text: "b a é😀\n"}, cut-character: [97, 195]}
  v2.model.WordPiece/no-limit:
    about: A max_input_chars_per_word of null means no limit.
    requires: [v2-document]
    carrier: v2-bytes
    set:
      model: {type: WordPiece, unk_token: "?", continuing_subword_prefix: "##", max_input_chars_per_word: null, vocab: ["?", a, "##a"]}
      vocabulary: null
      decoder: null
    control: {model.max_input_chars_per_word: 100}
    encode: {long: {text: a, repeat: 101}, unknown: ab}
  v2.piece_normalizer.PrefixSpace/pieces:
    about: Each piece between added tokens gets a space, unless it starts with one.
    requires: [v2-piece-normalizer]
    carrier: v2-bytes
    set: {piece_normalizer: {type: PrefixSpace}}
    control: {piece_normalizer: null}
    texts: [spaces]
  v2.piece_normalizer.Metaspace/always:
    about: Spaces become markers and each piece starts with one. Nothing is cut.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    control: {piece_normalizer: null}
    texts: [spaces]
  v2.piece_normalizer.Metaspace.prepend/first:
    about: Only the piece that opens the text gets a marker.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    set: {piece_normalizer.prepend: first}
    control: &always {piece_normalizer.prepend: always}
    encode: {after-added-token: a<s>b, added-token-first: <s>a, pair: {text: a, pair: b}}
  v2.piece_normalizer.Metaspace.prepend/never:
    about: No piece gets one.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    set: {piece_normalizer.prepend: never}
    control: *always
    encode: {word: a, leading-space: " a"}
  v2.piece_normalizer.Metaspace.whitespace_match/any-unicode:
    about: Any run of whitespace between words becomes one marker, and whitespace at the ends is dropped.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    set: {piece_normalizer.whitespace_match: any_unicode}
    control: {piece_normalizer.whitespace_match: only_space}
    texts: [spaces]
  v2.pre_tokenizer.Split/markers:
    about: The cutting that Metaspace did in 1.0 is a Split of its own.
    requires: [v2-pre-tokenizers]
    carrier: v2-marked
    set: {pre_tokenizer: {type: Split, pattern: {String: ▁}, behavior: MergedWithNext, invert: false}}
    control: {pre_tokenizer: null}
    encode: {words: a b, two-spaces: "a  b"}
  v2.pre_tokenizer.Split/defaults:
    about: A Split with no behavior or invert isolates its matches.
    requires: [v2-pre-tokenizers]
    carrier: v2-bytes
    set: {pre_tokenizer: {type: Split, pattern: {String: b}}}
    control: &unsplit {pre_tokenizer: null}
    encode: {isolated: abab}
  v2.pre_tokenizer.Digits/default:
    about: Digits with no flag keeps a run together.
    requires: [v2-pre-tokenizers]
    carrier: v2-bytes
    set: {pre_tokenizer: {type: Digits}}
    control: {pre_tokenizer.individual_digits: true}
    encode: {run: ab12}
  v2.regex.syntax/oniguruma:
    about: A regex names its syntax. In Oniguruma's, $ matches before each line feed.
    requires: [v2-patterns]
    carrier: v2-bytes
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: a$, syntax: oniguruma}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: fancy_regex}
    encode: {two-lines: "a\na"}
  v2.regex.syntax/fancy-regex:
    about: In fancy-regex's, a + after braces is possessive.
    requires: [v2-patterns]
    carrier: v2-bytes
    set: {normalizer: {type: Replace, pattern: {Regex: {pattern: '\d{1,3}+', syntax: fancy_regex}}, content: X}}
    control: {normalizer.pattern.Regex.syntax: oniguruma}
    encode: {five-digits: "12345"}
  v2.post_processor.TemplateProcessing/ids:
    about: A template holds its ids itself, and a type_id that is left out is 0.
    requires: [v2-template]
    carrier: v2-bytes
    set:
      post_processor:
        type: TemplateProcessing
        single: [{ids: [260, 1]}, {seq: A}, {ids: [2]}]
        pair: [{ids: [260]}, {seq: A}, {ids: [2]}, {seq: B, type_id: 1}, {ids: [3], type_id: 1}]
    control: {post_processor: null}
    encode:
      single: ab
      empty: ""
      pair: {text: a, pair: b}
      bare-pair: {text: a, pair: b, add_special_tokens: false}
  v2.decoder.Metaspace/fields:
    about: The Metaspace decoder needs only its marker and scheme.
    requires: [v2-decoders]
    carrier: v2-marked
    control: {decoder.prepend_scheme: never}
    decode: {words: [▁a, ▁b], marker-inside: [▁a, a▁b]}
  v2.added_tokens/control:
    about: The control flag changes neither encoding nor decoding, and id is still ignored.
    requires: [v2-added-tokens]
    carrier: v2-bytes
    set: {added.-: {id: 999, content: café, control: true}}
    encode: {both: <s>café}
    decode:
      kept: [260, 261]
      only-special-skipped: {tokens: [260, 261], skip_special_tokens: true}
  v2.truncation/stride:
    about: Truncation cuts as in 1.0, and any stride is without effect.
    requires: [v2-length]
    carrier: v2-bytes
    set: {truncation: {max_length: 3, stride: 7, strategy: LongestFirst, direction: Right}}
    control: {truncation: null}
    encode: {single: uvwxyz, pair: {text: uvw, pair: xyz}}
  v2.padding/fixed:
    about: Padding works as in 1.0.
    requires: [v2-length]
    carrier: v2-bytes
    set: {padding: {strategy: {Fixed: 4}, direction: Left, pad_id: 260, pad_type_id: 1, pad_token: <s>, pad_to_multiple_of: null}}
    control: {padding: null}
    encode: {short: x, long: vwxyz}
  rejects.v2/bare-regex:
    about: A regex that does not name its syntax.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {pre_tokenizer: {type: Split, pattern: {Regex: {pattern: a, syntax: oniguruma}}}}
    fault: {pre_tokenizer.pattern.Regex: a}
  rejects.v2/unknown-syntax:
    about: A regex syntax that is not one of the two.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {pre_tokenizer: {type: Split, pattern: {Regex: {pattern: a, syntax: oniguruma}}}}
    fault: {pre_tokenizer.pattern.Regex.syntax: pcre}
  rejects.v2/unknown-top-level-key:
    about: A top-level key that 2.0 does not have.
    requires: [v2-refusals]
    carrier: v2-bytes
    fault: {comment: hello}
  rejects.v2/piece-normalizer-sequence:
    about: A Sequence of piece normalizers.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {piece_normalizer: {type: PrefixSpace}}
    fault: {piece_normalizer: {type: Sequence, normalizers: [{type: PrefixSpace}]}}
  rejects.v2/metaspace-without-scheme:
    about: A Metaspace piece normalizer with no prepend.
    requires: [v2-refusals]
    carrier: v2-marked
    fault: {piece_normalizer.prepend: !delete }
  rejects.v2/reordered-template:
    about: A template with the second text first.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {post_processor: {type: TemplateProcessing, single: [{seq: A}], pair: [{seq: A}, {seq: B}]}}
    fault: {post_processor.pair: [{seq: B}, {seq: A}]}
  rejects.v2/vocabulary-by-path:
    about: A model that names files.
    requires: [v2-refusals]
    carrier: v2-bytes
    fault: {model.files: [vocab.json, merges.txt]}
  rejects.v2/unknown-token-missing:
    about: A BPE model whose unk_token is not in its vocabulary.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {model: {type: BPE, byte_level: false, unk_token: "?", vocab: ["?", a], merges: []}, vocabulary: null, decoder: null}
    fault: {model.unk_token: <unk>}
  rejects.v2/dropout:
    about: BPE dropout above 0.
    requires: [v2-refusals]
    carrier: v2-bytes
    fault: {model.dropout: 0.1}
  rejects.v2/wide-pad-type-id:
    about: A pad_type_id above 255.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {padding: {strategy: BatchLongest, direction: Right, pad_id: 0, pad_type_id: 255, pad_token: <s>}}
    fault: {padding.pad_type_id: 256}
  rejects.v2/empty-split:
    about: A Split on the empty string.
    requires: [v2-refusals]
    carrier: v2-bytes
    set: {pre_tokenizer: {type: Split, pattern: {String: a}}}
    fault: {pre_tokenizer.pattern.String: ""}
  rejects.v2/merge-without-prefix:
    about: A merge whose right part lacks the subword prefix.
    requires: [v2-refusals]
    carrier: v2-bytes
    set:
      model: {type: BPE, byte_level: false, continuing_subword_prefix: "#", vocab: [a, "#b", bb, ab], merges: [[a, "#b"]]}
      vocabulary: null
      decoder: null
    fault: {model.merges: [[a, bb]]}
  rejects.v2/some-byte-tokens:
    about: Byte fallback with no token for the byte 0xFF. The twin lacks that for a, which it has as a character.
    requires: [v2-refusals]
    carrier: v2-bytes
    set:
      model: {type: BPE, byte_level: false, byte_fallback: true, vocab: [a], merges: []}
      vocabulary: byte-tokens
      decoder: null
      "@edit": ["<0x61>", other]
    fault: {"@edit": ["<0xFF>", other]}
