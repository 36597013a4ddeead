# The normalizers in version 2.0.
version: 1
layer: tokenizer-2.0
groups:
  v2.normalizer.NFC/composes:
    about: Marks are ordered and composed, by Unicode 17.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: NFC}}
    control: {normalizer: null}
    encode: {accent: "e\u0301", ordered: "q\u0307\u0323", hangul: "\u1100\u1161\u11a8", ligature-stays: ﬁ, new-pair: "\U00011935\U00011930", new-class: "q\u0301\u1dfa"}
  v2.normalizer.NFD/decomposes:
    about: Characters fall into their canonical parts, by Unicode 17.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: NFD}}
    control: {normalizer: null}
    encode: {accent: é, hangul: 각, ligature-stays: ﬁ, new-character: "\U00011938"}
  v2.normalizer.NFKC/composes:
    about: Compatibility forms are replaced, by Unicode 17.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: NFKC}}
    control: {normalizer: null}
    encode: {ligature: ﬁ, wide: Ａ１, accent: "e\u0301", era-name: "\u32ff", unicode-17: "\ua7f1"}
  v2.normalizer.NFKD/decomposes:
    about: The same, and nothing is composed.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: NFKD}}
    control: {normalizer: null}
    encode: {ligature: ﬁ, accent: é, era-name: "\u32ff"}
  v2.normalizer.Lowercase/characters:
    about: One character at a time, so there is no final sigma.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: Lowercase}}
    control: {normalizer: null}
    encode: {ascii: AbC, sigma: ΟΔΟΣ, two-characters: İ, astral: 𐐀, unicode-18: "a\U0000a7dd"}
  v2.normalizer.StripAccents/marks:
    about: The marks of Unicode 9 go, and nothing is decomposed.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: StripAccents}}
    control: {normalizer: null}
    encode: {mark: "e\u0301", composed-stays: é, newer-mark-stays: "a\u1dfa"}
  v2.normalizer.Nmt/controls:
    about: Some controls go, and some characters become a space.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Nmt}}
    control: {normalizer: null}
    encode: {removed: "a\x01b\x7f", spaces: "a\tb\u200bc▁"}
  v2.normalizer.Strip.strip_left/whitespace:
    about: Whitespace goes from the start of each piece.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Strip, strip_left: true, strip_right: false}}
    control: {normalizer.strip_left: false}
    encode: {both-ends: " \n\u3000a ", pieces: " a <s> b", all: "  "}
  v2.normalizer.Strip.strip_right/whitespace:
    about: Whitespace goes from the end of each piece.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Strip, strip_left: false, strip_right: true}}
    control: {normalizer.strip_right: false}
    encode: {both-ends: " a\u3000\n ", pieces: "a <s> b "}
  v2.normalizer.Prepend/pieces:
    about: Each piece that has text gets the prefix.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Prepend, prepend: ▁}}
    control: {normalizer: null}
    encode: {word: a, again: ▁a, pieces: a<s>b, only-added-token: <s>}
  v2.normalizer.Replace.pattern.String/literal:
    about: Each occurrence is replaced, from the left.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {String: aa}, content: X}}
    control: {normalizer: null}
    encode: {overlapping: aaa, twice: aabaa}
  v2.normalizer.Replace.pattern.String/empty:
    about: An empty string matches nowhere.
    requires: [v2-patterns]
    carrier: v2-plain
    set: {normalizer: {type: Replace, pattern: {String: ""}, content: X}}
    control: {normalizer.pattern.String: a}
    encode: {word: ab}
  v2.normalizer.Replace.pattern.Regex/emptied-piece:
    about: A regex matches in a piece that an earlier normalizer has emptied.
    requires: [v2-patterns]
    carrier: v2-plain
    set: {normalizer: {type: Sequence, normalizers: [{type: Strip, strip_left: true, strip_right: true}, {type: Replace, pattern: {Regex: {pattern: $, syntax: oniguruma}}, content: X}]}}
    control: {normalizer: null}
    encode: {emptied: " ", word: a, empty-text: ""}
  v2.normalizer.Sequence/insertion-at-start:
    about: What is inserted at the start is text like any other to the next step.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Sequence, normalizers: [{type: Replace, pattern: {Regex: {pattern: ^, syntax: oniguruma}}, content: X}, {type: Sequence, normalizers: [{type: Lowercase}]}, {type: Strip, strip_left: false, strip_right: true}]}}
    control: {normalizer: null}
    encode: {word: "AB "}
  v2.normalizer.Precompiled/rules:
    about: SentencePiece's rules apply to one grapheme cluster at a time.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: Precompiled, precompiled_charsmap: {Ａ: A, ﬁ: fi, "\x01": "", "e\u0301": é}}}
    control: {normalizer: null}
    encode: {one: Ａb, longer: ﬁ, deleted: "\x01a", cluster: "e\u0301", untouched: xyz}
  v2.normalizer.ByteLevel/alphabet:
    about: Each byte becomes its letter of the byte alphabet.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {normalizer: {type: ByteLevel}, model.vocab: [<unk>, a, Ġ, Ã, ©]}
    control: {normalizer: null}
    encode: {space: a a, two-bytes: é}
  v2.normalizer.BertNormalizer.clean_text/controls:
    about: Controls go, and whitespace becomes a space.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: false, strip_accents: false, lowercase: false}}
    control: {normalizer.clean_text: false}
    encode: {controls: "a\0b\ufffd\u200d", whitespace: "a\tb\u3000c"}
  v2.normalizer.BertNormalizer.handle_chinese_chars/spaced:
    about: Each Chinese character gets a space on both sides.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: true, strip_accents: false, lowercase: false}}
    control: {normalizer.handle_chinese_chars: false}
    encode: {han: a你好, kana-stays: あ}
  v2.normalizer.BertNormalizer.strip_accents/marks:
    about: The text is decomposed by Unicode 17, and loses the nonspacing marks of Unicode 8.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-plain
    set: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: true, lowercase: false}}
    control: {normalizer.strip_accents: false}
    encode: {accent: É, new-character: "\U00011938", newer-mark-stays: "a\u1dfa"}
  v2.normalizer.BertNormalizer.lowercase/accents-follow:
    about: With strip_accents null, lowercase decides both.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: null, lowercase: true}}
    control: {normalizer.lowercase: false}
    encode: {both: ÉA}
  v2.normalizer.BertNormalizer.lowercase/accents-stay:
    about: With strip_accents false, only the case changes.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: false, lowercase: true}}
    control: {normalizer.lowercase: false}
    encode: {case-only: ÉA, unicode-18: "a\U0000a7dd"}
