# The piece normalizers and pre-tokenizers in version 2.0. More are in basics.yaml.
version: 1
layer: tokenizer-2.0
groups:
  v2.piece_normalizer.Metaspace.replacement/other-marker:
    about: Any one character may be the marker.
    requires: [v2-piece-normalizer]
    carrier: v2-plain
    set: {piece_normalizer: {type: Metaspace, replacement: _, prepend: always, whitespace_match: only_space}}
    control: {piece_normalizer.replacement: ▁}
    encode: {words: a b, marked-already: _a}
  v2.piece_normalizer.Metaspace.prepend/first-after-strip:
    about: The first piece opens the text, whatever the normalizer took from it.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    set: {piece_normalizer.prepend: first, normalizer: {type: Strip, strip_left: true, strip_right: false}}
    control: {piece_normalizer.prepend: never}
    encode: {stripped: "  a", emptied-before-added-token: " <s>a"}
  v2.piece_normalizer.Metaspace.whitespace_match/later-runs:
    about: With no prefix wanted, the later runs still get a marker.
    requires: [v2-piece-normalizer]
    carrier: v2-marked
    set: {piece_normalizer.prepend: never, piece_normalizer.whitespace_match: any_unicode}
    control: {piece_normalizer.whitespace_match: only_space}
    encode: {leading-space: " a\u3000b", marked-already: "a ▁b"}
  v2.pre_tokenizer.Whitespace/runs:
    about: Runs of word characters, and runs of what else is not whitespace.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Whitespace}}
    control: {pre_tokenizer: null}
    encode: {mixed: "a_1, b?!", marks: "e\u0301²x"}
  v2.pre_tokenizer.WhitespaceSplit/runs:
    about: Any whitespace cuts, and is dropped.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: WhitespaceSplit}}
    control: {pre_tokenizer: null}
    encode: {mixed: " a,\tb\u3000c ", not-whitespace: "a\u200bb"}
  v2.pre_tokenizer.BertPreTokenizer/words:
    about: Whitespace cuts, and the punctuation of Unicode 16 stands alone.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: BertPreTokenizer}}
    control: {pre_tokenizer: null}
    encode: {mixed: "a, b$!", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Punctuation.behavior.Removed/marks:
    about: Punctuation marks are dropped. They are those of Unicode 16.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Punctuation, behavior: Removed}}
    control: {pre_tokenizer: null}
    encode: {runs: "!a,,b+c.", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Punctuation.behavior.Isolated/marks:
    about: Punctuation marks stand alone. They are those of Unicode 16.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Punctuation, behavior: Isolated}}
    control: {pre_tokenizer: null}
    encode: {runs: "!a,,b+c.", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Punctuation.behavior.MergedWithPrevious/marks:
    about: Punctuation marks join the word before them. They are those of Unicode 8.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Punctuation, behavior: MergedWithPrevious}}
    control: {pre_tokenizer: null}
    encode: {runs: "!a,,b+c.", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Punctuation.behavior.MergedWithNext/marks:
    about: Punctuation marks join the word after them. They are those of Unicode 8.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Punctuation, behavior: MergedWithNext}}
    control: {pre_tokenizer: null}
    encode: {runs: "!a,,b+c.", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Punctuation.behavior.Contiguous/marks:
    about: Punctuation marks stand alone, a run as one. They are those of Unicode 8.
    requires: [v2-shared-components, v2-unicode]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Punctuation, behavior: Contiguous}}
    control: {pre_tokenizer: null}
    encode: {runs: "!a,,b+c.", new-punctuation: "a\u061db", no-longer-punctuation: "a\u166db"}
  v2.pre_tokenizer.Digits.individual_digits/each:
    about: Each numeric character stands alone.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Digits, individual_digits: true}}
    control: {pre_tokenizer.individual_digits: false}
    encode: {run: a12b, other-numbers: "²½٣٤", unicode-18: "a\U00012475"}
  v2.pre_tokenizer.CharDelimiterSplit/delimiter:
    about: The delimiter cuts, and is dropped.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: CharDelimiterSplit, delimiter: é}}
    control: {pre_tokenizer: null}
    encode: {runs: éaééb c}
  v2.pre_tokenizer.FixedLength/characters:
    about: Words of so many characters.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: FixedLength, length: 2}}
    control: {pre_tokenizer: null}
    encode: {odd: abcde, wide: é你😀}
  v2.pre_tokenizer.FixedLength.length/zero:
    about: A length of 0 cuts nothing.
    requires: [v2-pre-tokenizers]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: FixedLength, length: 0}}
    control: {pre_tokenizer.length: 1}
    encode: {whole: abc}
  v2.pre_tokenizer.UnicodeScripts/changes:
    about: A change of script cuts. A space joins the word before it.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: UnicodeScripts}}
    control: {pre_tokenizer: null}
    encode: {scripts: ab да1, japanese: 日のカー}
  v2.pre_tokenizer.Split.behavior.Removed/matches:
    about: The matches are dropped.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Removed, invert: false}}
    control: {pre_tokenizer: null}
    encode: {runs: "-a--b-"}
  v2.pre_tokenizer.Split.behavior.Isolated/matches:
    about: The matches stand alone.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Isolated, invert: false}}
    control: {pre_tokenizer: null}
    encode: {runs: "-a--b-"}
  v2.pre_tokenizer.Split.behavior.MergedWithPrevious/matches:
    about: The matches join the word before them.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: MergedWithPrevious, invert: false}}
    control: {pre_tokenizer: null}
    encode: {runs: "-a--b-"}
  v2.pre_tokenizer.Split.behavior.MergedWithNext/matches:
    about: The matches join the word after them.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: MergedWithNext, invert: false}}
    control: {pre_tokenizer: null}
    encode: {runs: "-a--b-"}
  v2.pre_tokenizer.Split.behavior.Contiguous/matches:
    about: The matches stand alone, a run as one.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Contiguous, invert: false}}
    control: {pre_tokenizer: null}
    encode: {runs: "-a--b-"}
  v2.pre_tokenizer.Split.invert/gaps:
    about: What lies between the matches is the delimiter.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {Regex: {pattern: '\d+', syntax: oniguruma}}, behavior: Removed, invert: true}}
    control: {pre_tokenizer.invert: false}
    encode: {numbers: a12b3}
  v2.pre_tokenizer.Split.pattern.Regex/empty-matches:
    about: An empty match cuts, unless it lies at the end of another match.
    requires: [v2-patterns]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Split, pattern: {Regex: {pattern: 'x*', syntax: fancy_regex}}, behavior: Isolated, invert: false}}
    control: {pre_tokenizer: null}
    encode: {mixed: abxxcé}
  v2.pre_tokenizer.Sequence/in-order:
    about: Each member cuts the words of the one before.
    requires: [v2-shared-components]
    carrier: v2-pieces
    set: {pre_tokenizer: {type: Sequence, pretokenizers: [{type: WhitespaceSplit}, {type: FixedLength, length: 2}]}}
    control: {pre_tokenizer: null}
    encode: {words: abc def}
