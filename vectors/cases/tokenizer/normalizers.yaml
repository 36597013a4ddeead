version: 1
texts:
  forms:
    ascii: Plain text.
    composed: "\u00e9"
    decomposed: "e\u0301"
    singleton-angstrom: "\u212b"
    singleton-ohm: "\u2126"
    marks-out-of-order: "q\u0307\u0323"
    partly-composed: "\u1e0b\u0323"
    two-marks-compose: "e\u0323\u0302"
    blocked-mark: "a\u0305\u0301"
    excluded-from-composition: "\u0958"
    lone-mark: "\u0301"
    hangul-syllable: "\ud55c"
    hangul-jamo: "\u1112\u1161\u11ab"
    compatibility-jamo: "\u3131\u314f"
    ligature: "\ufb01"
    full-width: "\uff21\uff11"
    half-width-kana: "\uff76\uff9e"
    voiced-kana: "\u304b\u3099\u304c"
    superscript-and-fraction: "x\u00b2\u00bd"
    no-break-space: "a\u00a0b"
    ellipsis-and-trademark: "\u2026\u2122"
    long-s-with-dots: "\u1e9b\u0323"
    thai-sara-am: "\u0e19\u0e49\u0e33"
    arabic-ligature: "\ufefb"
    eighteen-from-one: "\ufdfa"
    compatibility-ideograph: "\uf900\U0002F800"
    mathematical-letter: "\U0001D400"
    spacing-accent: "a\u00b4"
    emoji-untouched: "\u2764\ufe0f"
    mark-after-added-token: "e<e>\u0301"
  edges:
    no-space: a
    space-left: " a"
    space-right: "a "
    runs-on-both-sides: "  a b  "
    only-whitespace: " \t "
    line-ends: "\r\na\r\n"
    unicode-spaces: "\u3000\u00a0a\u2003\x85"
    unit-separator-stays: "\x1fa\x1f"
    byte-order-mark-stays: "\ufeffa\ufeff"
    zero-width-space-stays: "\u200ba\u200b"
    around-added-token: " a <e> b "
  case:
    ascii-capitals: Hello WORLD
    accents-stay: "\u00c9\u00dc"
    decomposed-capital: "E\u0301"
    final-sigma: "\u0391\u03a3"
    final-sigma-before-space: "\u039f\u03a3 \u039f\u03a3."
    dotted-capital-i: "\u0130x"
    dotless-i: "I\u0131"
    sharp-s: "\u1e9e\u00df"
    title-case-digraph: "\u01c5"
    kelvin-sign: "\u212a"
    grows-in-utf8: "\u023ax"
    cyrillic: ПРИВЕТ
    hausa-hooks: ƁƊƘƳ
    full-width: "\uff21"
    roman-numeral: "\u2167"
    outside-bmp: "\U00010400"
    uncased: 你好 12
  accents:
    composed: "caf\u00e9"
    decomposed: "cafe\u0301"
    stacked: "e\u0323\u0302x"
    leading-mark: "\u0301a"
    only-marks: "\u0301\u0302"
    spacing-marks: "\u0915\u093f\u0915\u094d"
    enclosing-mark: "1\u20e3"
    variation-selector: "\u2764\ufe0f"
    thai-vowels: "\u0e17\u0e35\u0e48"
    arabic-vowels: "\u0645\u064e\u0631"
    voiced-kana: "\u304c"
    hangul: "\ud55c"
    stroke-is-no-accent: "\u00f8\u0142\u0257"
    capital-with-accent: "\u00c9"

carriers:
  bert:
    carrier: bytes
    set:
      normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: false, lowercase: false}

groups:
  normalizer.NFC/forms:
    about: Canonical composition, after reordering marks.
    requires: [normalizer-unicode-forms, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: NFC}}
    control: &off {normalizer: null}
    texts: [forms]
  normalizer.NFD/forms:
    about: Canonical decomposition.
    requires: [normalizer-unicode-forms, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: NFD}}
    control: *off
    texts: [forms]
  normalizer.NFKC/forms:
    about: Compatibility decomposition, then canonical composition.
    requires: [normalizer-unicode-forms, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: NFKC}}
    control: *off
    texts: [forms]
  normalizer.NFKD/forms:
    about: Compatibility decomposition.
    requires: [normalizer-unicode-forms, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: NFKD}}
    control: *off
    texts: [forms]

  normalizer.Lowercase/characters:
    about: Each character is lowercased alone, so there is no final sigma, and accents stay.
    requires: [normalizer-lowercase, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: Lowercase}}
    control: *off
    texts: [case]

  normalizer.StripAccents/marks:
    about: Every kind of mark goes, and nothing is decomposed first.
    requires: [normalizer-strip-accents, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: StripAccents}}
    control: *off
    texts: [accents]

  normalizer.Strip/both-ends:
    about: Unicode whitespace goes from both ends of each stretch between added tokens.
    requires: [normalizer-strip, unicode-whitespace]
    carrier: bytes
    set: {normalizer: {type: Strip, strip_left: true, strip_right: true}}
    control: *off
    texts: [edges]
  normalizer.Strip/neither-end:
    about: With both options off it changes nothing.
    requires: [normalizer-strip]
    carrier: bytes
    set: {normalizer: {type: Strip, strip_left: false, strip_right: false}}
    twin: *off
    encode: {spaced: " a "}
  normalizer.Strip.strip_left/left-only:
    about: Only the start is stripped.
    requires: [normalizer-strip]
    carrier: bytes
    set: {normalizer: {type: Strip, strip_left: true, strip_right: false}}
    control: {normalizer.strip_left: false}
    texts: [edges]
  normalizer.Strip.strip_right/right-only:
    about: Only the end is stripped.
    requires: [normalizer-strip]
    carrier: bytes
    also: [on-unigram]
    set: {normalizer: {type: Strip, strip_left: false, strip_right: true}}
    control: {normalizer.strip_right: false}
    texts: [edges]

  normalizer.Nmt/controls:
    about: Some control characters are deleted, some characters become a space, and their neighbours stay.
    requires: [normalizer-nmt]
    carrier: bytes
    set: {normalizer: {type: Nmt}}
    control: *off
    encode:
      low-controls-go: "a\x01\x08b"
      vertical-tab-goes: "a\vb"
      high-controls-go: "a\x0e\x1fb"
      three-more-go: "a\x7f\x8f\x9fb"
      other-c1-controls-stay: "a\x80\x85\x9eb"
      tab-and-line-ends: "a\t\n\f\rb"
      ogham-space: "a\u1680b"
      zero-width-range: "a\u200b\u200c\u200d\u200e\u200fb"
      beside-the-range: "a\u200a\u2010b"
      separators: "a\u2028\u2029b"
      metaspace-marker: "a\u2581b"
      byte-order-mark-and-replacement: "a\ufeff\ufffdb"
      no-break-space-stays: "a\u00a0b"
      all-deleted: "\x01\x02"
  normalizer.Nmt/nul:
    about: NUL is not among the controls that go.
    requires: [normalizer-nmt]
    carrier: bytes
    set: {normalizer: {type: Nmt}}
    twin: *off
    encode: {stays: "a\0b"}

  normalizer.Prepend/every-stretch:
    about: The prefix goes before each stretch between added tokens, unless that is empty.
    requires: [normalizer-prepend, offsets-alignment]
    carrier: bytes
    also: [on-sentencepiece]
    set: {normalizer: {type: Prepend, prepend: ▁}}
    control: *off
    encode:
      word: ab
      empty: ""
      already-there: ▁a
      leading-space: " a"
      multibyte-first: 你a
      after-added-token: <e>a
      around-added-token: a<e>b
      only-added-token: <e>
      between-added-tokens: <e><e>
  normalizer.Prepend.prepend/long-prefix:
    about: The prefix is any string.
    requires: [normalizer-prepend]
    carrier: bytes
    set: {normalizer: {type: Prepend, prepend: "é: "}}
    control: {normalizer.prepend: ▁}
    encode: {word: ab, space: " "}

  normalizer.Replace/space-to-marker:
    about: Every match is replaced.
    requires: [normalizer-replace]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: " "}, content: ▁}}
    control: *off
    texts: [whitespace]
  normalizer.Replace.content/longer-content:
    about: The replacement is not searched again, and takes the offsets of the match's last character.
    requires: [normalizer-replace, pattern-matching, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: ab}, content: xaby}}
    control: {normalizer.content: z}
    encode: {whole: ab, inside: cabc, twice: abab, false-start: aab, across-added-token: a<e>b}
  normalizer.Replace/deletion:
    about: Empty content deletes, and what then meets is not matched.
    requires: [normalizer-replace, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: ab}, content: ""}}
    control: *off
    encode: {whole: ab, at-start: abc, at-end: cab, inside: cabc, new-match-stays: aabb}
  normalizer.Replace/overlap:
    about: Matches are leftmost and do not overlap.
    requires: [pattern-matching]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: "``"}, content: '"'}}
    control: *off
    encode: {one: "`", two: "``", three: "```", four: "````"}
  normalizer.Replace.content/literal-content:
    about: Content has no back-references in any language's spelling.
    requires: [normalizer-replace]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: a}, content: '$&$0\0$$'}}
    control: {normalizer.content: z}
    encode: {match: bab}
  normalizer.Replace.pattern.String/not-a-regex:
    about: A String pattern's punctuation has no special meaning.
    requires: [pattern-string]
    carrier: bytes
    also: [on-sentencepiece]
    set: {normalizer: {type: Replace, pattern: {String: a.}, content: b}}
    control: {normalizer.pattern: {String: ac}}
    encode: {literal: a., would-match-as-regex: ac, other-case: A.}
  normalizer.Replace.pattern.String/not-valid-as-regex:
    about: A String pattern need not be a valid regex.
    requires: [pattern-string]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {String: '(\['}, content: b}}
    control: {normalizer.pattern: {String: a}}
    encode: {literal: 'a(\[a', unescaped: "a([a"}
  normalizer.Replace.pattern.Regex/space-runs:
    about: The pattern that converted SentencePiece models use to squeeze spaces.
    requires: [normalizer-replace, regex-quantifiers, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {Regex: " {2,}"}, content: " "}}
    control: {normalizer.pattern: {String: " {2,}"}}
    encode: {one-space: a b, two-spaces: "a  b", long-run: "a     b", both-ends: "  a  ", tabs-stay: "a\t\tb", pattern-text: "a {2,}"}
  normalizer.Replace.pattern.Regex/whitespace-runs:
    about: The pattern that CLIP uses.
    requires: [normalizer-replace, regex-classes]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {Regex: '\s+'}, content: " "}}
    control: {normalizer.pattern: {String: '\s+'}}
    texts: [whitespace]
  normalizer.Replace.content/groups-are-not-expanded:
    about: Content is literal even when the pattern captures.
    requires: [normalizer-replace]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {Regex: (a)(b)}, content: '$2\1'}}
    control: {normalizer.content: z}
    encode: {match: cabc}
  normalizer.Replace.pattern.Regex/empty-matches:
    about: An empty match inserts the content.
    requires: [normalizer-replace, pattern-matching]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {Regex: (?<=a)}, content: "-"}}
    control: {normalizer.pattern: {String: (?<=a)}}
    encode: {inside: ab, at-end: ba, repeated: aaa, none: b}

  normalizer.ByteLevel/bytes-to-characters:
    about: Each byte becomes its stand-in character, with no split and no prefix.
    requires: [normalizer-byte-level, offsets-alignment]
    carrier: bpe
    set: {normalizer: {type: ByteLevel}, vocabulary: bytes, model.vocab: [<unk>], model.unk_token: <unk>, added: [<unk>]}
    control: *off
    texts: [controls]
    encode: {ascii: ab, space: a b, newline: "a\n", two-bytes: é, three-bytes: 你, four-bytes: "\U0001F600", stand-in-itself: Ġ}

  normalizer.BertNormalizer/all-off:
    about: With every option off it changes nothing.
    requires: [normalizer-bert-clean-text, normalizer-bert-chinese-chars, normalizer-bert-strip-accents, normalizer-bert-lowercase]
    carrier: bert
    twin: *off
    encode: {capitals: Ab, accents: "\u00e9e\u0301", chinese: a你b, controls: "a\x01\tb"}
  normalizer.BertNormalizer.clean_text/controls-and-whitespace: &cleaning
    about: Control, format and private-use characters go; other whitespace becomes a space.
    requires: [normalizer-bert-clean-text, unicode-whitespace]
    carrier: bert
    set: {normalizer.clean_text: true}
    control: {normalizer.clean_text: false}
    texts: [controls, rare-whitespace]
    encode: {tab-and-line-ends: "a\t\r\nb", no-break-space: "a\u00a0b", joiner: "a\u200db", unassigned-stays: "a\u0378b", runs-stay: "a  b", all-deleted: "\x01\x02"}
  normalizer.BertNormalizer.clean_text/controls-and-whitespace-on-wordpiece: {<<: *cleaning, carrier: on-wordpiece, set: {}, control: null}
  normalizer.BertNormalizer.handle_chinese_chars/ranges: &ideographs
    about: Ideographs get a space on each side. Each range is tried at its ends and just outside.
    requires: [normalizer-bert-chinese-chars, offsets-alignment]
    carrier: bert
    set: {normalizer.handle_chinese_chars: true}
    control: {normalizer.handle_chinese_chars: false}
    encode:
      between-letters: a你b
      two-in-a-row: 你好
      kana-and-hangul-stay: かカ한
      punctuation-stays: 。、々
      unified: "\u4dff\u4e00\u9fff\ua000"
      extension-a: "\u33ff\u3400\u4dbf\u4dc0"
      extension-b: "\U0001FFFD\U00020000\U0002A6DF\U0002A6E0"
      extension-c: "\U0002A6FF\U0002A700\U0002B73F"
      extension-d: "\U0002B740\U0002B81F"
      extension-e-starts-late: "\U0002B820\U0002B91F\U0002B920"
      extension-e-end: "\U0002CEAF\U0002CEB0"
      compatibility: "\uf8ff\uf900\ufaff\ufb00"
      compatibility-supplement: "\U0002F7FF\U0002F800\U0002FA1F\U0002FA20"
  normalizer.BertNormalizer.handle_chinese_chars/ranges-on-wordpiece: {<<: *ideographs, carrier: on-wordpiece, set: {}, control: null}
  normalizer.BertNormalizer.strip_accents/without-lowercase:
    about: Decomposes, then removes nonspacing marks only.
    requires: [normalizer-bert-strip-accents]
    carrier: bert
    set: {normalizer.strip_accents: true}
    control: {normalizer.strip_accents: false}
    texts: [accents]
  normalizer.BertNormalizer.strip_accents/false-beats-lowercase:
    about: False keeps accents although lowercase is on.
    requires: [normalizer-bert-strip-accents]
    carrier: bert
    set: {normalizer.lowercase: true}
    control: {normalizer.strip_accents: null}
    encode: {composed: "\u00c9", decomposed: "E\u0301", dotted-capital-i: "\u0130"}
  normalizer.BertNormalizer.lowercase/characters: &uncased
    about: Lowercases each character alone; a null strip_accents follows this option.
    requires: [normalizer-bert-lowercase, normalizer-bert-strip-accents]
    carrier: bert
    set: {normalizer.lowercase: true, normalizer.strip_accents: null}
    control: {normalizer.lowercase: false}
    texts: [case]
  normalizer.BertNormalizer.lowercase/characters-on-wordpiece: {<<: *uncased, carrier: on-wordpiece}

  normalizer.Precompiled/characters:
    about: Rules for single characters, as most of a real charsmap is.
    requires: [normalizer-precompiled-format, normalizer-precompiled, offsets-alignment]
    carrier: bytes
    also: [on-unigram]
    set:
      normalizer:
        type: Precompiled
        precompiled_charsmap: {"\t": " ", "\n": " ", "\x01": "", "\u00a0": " ", "\ufb01": fi, "\uff21": A, "\u2026": ..., "\U0001D400": A, "e\u0301": "\u00e9"}
    control: *off
    encode:
      no-rule: abc
      empty: ""
      one-byte-key: "a\tb"
      two-byte-key: "a\u00a0b"
      three-byte-key: "\uff21"
      four-byte-key: "\U0001D400"
      shares-bytes-with-a-key: "\uff22\ufb02"
      expands: "a\ufb01b"
      expands-at-start: "\u2026a"
      deletes-inside: "a\x01b"
      deletes-at-end: "a\x01"
      composes: "ae\u0301b"
      start-of-a-key-only: e
      emoji-untouched: "\U0001F44D\U0001F3FD"
  normalizer.Precompiled/graphemes:
    about: A grapheme under six bytes is replaced whole by its shortest matching prefix; a longer one goes character by character.
    requires: [normalizer-precompiled]
    carrier: bytes
    also: [on-unigram]
    set:
      normalizer:
        type: Precompiled
        precompiled_charsmap: {"\r": " ", "\n": " ", "e\u0323": "\u1eb9", "e\u0323\u0302": "\u1ec7", "\uff21": A, "\u1112\u1161": "\ud558", "\u0301": "'", ab: X}
    control: *off
    encode:
      exact-key: "e\u0323"
      shortest-prefix-wins: "e\u0323\u0302"
      crlf-is-one-grapheme: "a\r\nb"
      lfcr-is-two: "a\n\rb"
      five-bytes-lose-the-mark: "\uff21\u0300"
      six-bytes-keep-the-mark: "\uff21\u20d7"
      seven-bytes-by-character: "e\u0323\u0302\u0301"
      jamo-are-too-long: "\u1112\u1161"
      no-prefix-then-by-character: "o\u0301"
      key-of-two-graphemes: ab
  normalizer.Precompiled.precompiled_charsmap/own-rules:
    about: The rules are the file's own, and need not be those of NFKC.
    requires: [normalizer-precompiled-format]
    carrier: bytes
    set: {normalizer: {type: Precompiled, precompiled_charsmap: {x: 你, 你: z}}}
    control: {normalizer.precompiled_charsmap: {"\ufb01": fi}}
    encode: {result-is-not-looked-up: x, multibyte-key: 你, no-rule-for-a-ligature: "\ufb01"}
  normalizer.Precompiled/deleted-first-character:
    about: Deleting the first character shifts the offsets of what follows.
    requires: [quirk-shifted-offsets]
    carrier: bytes
    set: {normalizer: {type: Precompiled, precompiled_charsmap: {"\x01": ""}}}
    quirk: quirk-shifted-offsets
    encode: {one: "\x01ab", two: "\x01\x01ab"}

  normalizer.Sequence/in-order:
    about: Each member reads the output of the one before.
    requires: [normalizer-sequence]
    carrier: bytes
    also: [on-sentencepiece]
    set:
      normalizer:
        type: Sequence
        normalizers: [&a-to-b {type: Replace, pattern: {String: a}, content: b}, &b-to-c {type: Replace, pattern: {String: b}, content: c}]
    control: {normalizer: *a-to-b}
    encode: {both-steps: a, second-step: b, neither: d, mixed: abcd}
  normalizer.Sequence/reversed:
    about: The other order gives another result.
    requires: [normalizer-sequence]
    carrier: bytes
    also: [on-sentencepiece]
    set: {normalizer: {type: Sequence, normalizers: [*b-to-c, *a-to-b]}}
    control: {normalizer: *b-to-c}
    encode: {last-step-only: a, mixed: abcd}
  normalizer.Sequence/nested:
    about: A Sequence may hold a Sequence, which may be empty.
    requires: [normalizer-sequence]
    carrier: bytes
    set: {normalizer: {type: Sequence, normalizers: [{type: Sequence, normalizers: [*a-to-b]}, {type: Sequence, normalizers: []}, *b-to-c]}}
    control: {normalizer: *a-to-b}
    encode: {mixed: abcd}
  normalizer.Sequence/empty:
    about: An empty Sequence changes nothing.
    requires: [normalizer-sequence]
    carrier: bytes
    set: {normalizer: {type: Sequence, normalizers: []}}
    twin: *off
    encode: {untouched: " \u00c9 "}

  pipeline.normalizer_chains/albert:
    about: Offsets survive a chain that replaces, decomposes, deletes and lowercases.
    requires: [normalizer-sequence, offsets-alignment]
    carrier: bytes
    set:
      normalizer:
        type: Sequence
        normalizers: [{type: Replace, pattern: {String: "''"}, content: '"'}, {type: NFKD}, {type: StripAccents}, {type: Lowercase}]
    control: *off
    texts: [marks, scripts]
    encode: {quotes: "''\u00c9''"}
  pipeline.normalizer_chains/bert:
    about: Cleaning, spacing, accents and case, in that order.
    requires: [normalizer-bert-clean-text, normalizer-bert-chinese-chars, normalizer-bert-strip-accents, normalizer-bert-lowercase]
    carrier: bert
    set: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
    control: *off
    texts: [scripts]
    encode: {every-step: "\u00c9\x01\t你B", compatibility-ideograph: "a\uf900b", control-before-mark: "e\x01\u0301"}
  pipeline.normalizer_chains/strip-then-prepend:
    about: A stretch that an earlier step empties gets no prefix.
    requires: [normalizer-sequence, normalizer-prepend, pipeline-empty-text]
    carrier: bytes
    set: {normalizer: {type: Sequence, normalizers: [{type: Strip, strip_left: true, strip_right: true}, {type: Prepend, prepend: _}]}}
    control: *off
    texts: [edges]

  normalizer.Replace/empty-pattern:
    about: An empty String matches between all characters in one oracle and nowhere in the other.
    requires: [quirk-empty-pattern]
    carrier: characters
    set: {normalizer: {type: Replace, pattern: {String: ""}, content: c}}
    quirk: quirk-empty-pattern
    encode: {two-letters: ab}
  normalizer.Replace/insertion-at-start:
    about: Text inserted at the very start is doubled by a later ByteLevel step.
    requires: [quirk-insertion-at-start]
    carrier: bytes
    set: {normalizer: {type: Replace, pattern: {Regex: ^}, content: "-"}}
    quirk: quirk-insertion-at-start
    encode: {one-letter: a}
