version: 1
texts:
  gpt2-pattern:
    contractions: "a's a't a're"
    more-contractions: "a've a'm a'll a'd"
    capital-contraction: "A'S a'LL"
    not-a-contraction: "a'x 'sam"
    curly-apostrophe: "a’s"
    space-before-digits: a 12 3
    space-before-punctuation: a ?! b
    underscore: a_b
    last-space-joins-word: "a   b"
    tab-does-not-join: "a\t\tb"
    other-numbers: "a\u00b2\u00bd\u2167"
    around-added-token: "a <e> b"
  digits:
    no-digit: ab
    one-digit: a1b
    run: a123b
    only-digits: "2024"
    two-runs: 12 34
    decimal: "-3.14"
    arabic-indic: "a\u0663\u0664b"
    after-space: " \u0663"
    devanagari-digits: "\u0967\u0968x"
    full-width-digits: "x\uff11\uff12"
    superscript: "x\u00b2y"
    fraction: "1\u00bdx"
    roman-numeral: "a\u2167b"
    ideographs-are-letters: a一二b
    outside-bmp: "a\U0001D7CF\U0001D7D0"
  punctuation:
    comma-and-stop: a, b.
    run: a?!b
    ascii-symbols: a$b+c^d`e
    more-ascii-symbols: a<b=c>d|e~f
    underscore: a_b
    apostrophe: it's
    other-symbols-stay: a€b©c×d
    quotes: «a»“b”
    dashes: a–b—c
    inverted-marks: ¿a¡b
    ideographic: 你。好、
    arabic-and-danda: "a\u060cb\u0964c"
    section-and-middle-dot: a§b·c
    outside-bmp: "a\U00010100b"
  markers:
    word: ab
    two-words: a b
    empty: ""
    leading-space: " a"
    two-leading-spaces: "  a"
    trailing-space: "a "
    double-space: "a  b"
    only-space: " "
    leading-marker: ▁a
    inner-marker: a▁b
    tab-is-not-replaced: "a\tb"
    leading-newline: "\na"
    no-break-space: "a\u00a0b"
    multibyte: 你 é
    after-added-token: <s>a
    space-after-added-token: <s> a
    around-added-token: a<s>b
    space-before-added-token: a <s>

carriers:
  dash:
    carrier: pieces
    set: {splitter: {type: Split, pattern: {String: "-"}, behavior: Isolated, invert: false}}
  punctuation:
    carrier: pieces
    set: {splitter: {type: Punctuation, behavior: Isolated}}
  metaspace:
    carrier: spaced
    set: {pre_tokenizer: {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}}

groups:
  pre_tokenizer.ByteLevel/gpt2-pattern:
    about: Each alternative of the built-in pattern.
    requires: [pre-tokenizer-byte-level]
    carrier: pieces
    set: {pre_tokenizer.use_regex: true}
    texts: [gpt2-pattern, plain, whitespace, numbers]
  pre_tokenizer.ByteLevel/unicode-classes:
    about: What counts as a letter, a number or whitespace. Marks are none of them.
    requires: [pre-tokenizer-byte-level, unicode-whitespace, offsets-original-text]
    carrier: pieces
    set: {pre_tokenizer.use_regex: true}
    texts: [rare-whitespace, marks, emoji, scripts]
  pre_tokenizer.ByteLevel/alphabet:
    about: Every byte has its stand-in character.
    requires: [pre-tokenizer-byte-level]
    carrier: bytes
    texts: [controls]
    encode:
      low-controls: "\x01\x02\x03\x04\x05\x06\a\b\t\n\v\f\r\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\e\x1c\x1d\x1e\x1f"
      printable-ends: " !~"
      first-continuation-bytes: "\u0100\u0101\u011f\u0120\u0121"
      around-the-soft-hyphen: "\u00ac\u00ad\u00ae\u00bf"
      lead-bytes: "\u07ff\u0800\uffee\U00010000\U0010FFFD"
      stand-ins-as-text: ĠĊ
  pre_tokenizer.ByteLevel.use_regex/disabled:
    about: Without the pattern, the whole stretch is one piece.
    requires: [pre-tokenizer-byte-level]
    carrier: pieces
    control: {pre_tokenizer.use_regex: true}
    texts: [plain]
    encode: {around-added-token: "a <e> b c", space-run: "a   b", multibyte: é 你}
  pre_tokenizer.ByteLevel.add_prefix_space/each-stretch:
    about: A space goes before each stretch that does not start with U+0020.
    requires: [pre-tokenizer-byte-level-prefix, offsets-alignment]
    carrier: bytes
    set: {pre_tokenizer.add_prefix_space: true}
    control: {pre_tokenizer.add_prefix_space: false}
    encode:
      word: ab
      empty: ""
      has-space: " a"
      only-space: " "
      leading-tab: "\ta"
      leading-newline: "\na"
      leading-no-break-space: "\u00a0a"
      punctuation: "!a"
      multibyte: 你
      after-added-token: <e>a
      around-added-token: a<e>b
      only-added-token: <e>
      pair: {text: a, pair: b}
  pipeline.prefix_space_per_piece/after-split:
    about: After another pre-tokenizer, every piece gets the prefix space.
    requires: [pre-tokenizer-byte-level-prefix, pre-tokenizer-sequence]
    carrier: dash
    set: {pre_tokenizer.add_prefix_space: true, vocabulary: bytes}
    control: {pre_tokenizer.add_prefix_space: false}
    encode: {three-pieces: a-b, piece-has-space: a- b}

  pre_tokenizer.Whitespace/words-and-symbols:
    about: Runs of word characters, and runs of other characters that are not whitespace.
    requires: [pre-tokenizer-whitespace, unicode-whitespace]
    carrier: pieces
    set: {splitter: {type: Whitespace}}
    control: &off {splitter: null}
    texts: [plain, whitespace, rare-whitespace, scripts]
    encode:
      symbol-run: a?!+b
      underscore-is-a-word-character: a_b‿c
      mark-is-a-word-character: "e\u0301x"
      joiner-is-a-word-character: "a\u200db"
      superscript-is-not: "a\u00b2b"
      roman-numeral-is: "a\u2167b"
      circled-letter-is: "a\u24b6b"
      emoji: "a\U0001F600!b"
  pre_tokenizer.WhitespaceSplit/drops-whitespace:
    about: Splits on the White_Space characters and drops them.
    requires: [pre-tokenizer-whitespace-split, unicode-whitespace]
    carrier: pieces
    also: [on-unigram]
    set: {splitter: {type: WhitespaceSplit}}
    control: *off
    texts: [whitespace, rare-whitespace]
    encode: {punctuation-stays: "a, b.", empty: ""}
  pre_tokenizer.BertPreTokenizer/words-and-punctuation: &bert-words
    about: Drops whitespace and isolates each punctuation character.
    requires: [pre-tokenizer-bert, unicode-whitespace]
    carrier: wordpiece
    set: {vocabulary: word-pieces}
    texts: [punctuation, whitespace, rare-whitespace]
    encode: {ideographs-stay-together: 你好, digits-stay-in-word: a1b}
  pre_tokenizer.BertPreTokenizer/words-and-punctuation-on-wordpiece: {<<: *bert-words, carrier: on-wordpiece, set: {}}

  pre_tokenizer.Digits/runs:
    about: Runs of characters in category N are pieces of their own.
    requires: [pre-tokenizer-digits]
    carrier: pieces
    set: {splitter: {type: Digits, individual_digits: false}}
    control: *off
    texts: [digits]
  pre_tokenizer.Digits.individual_digits/each-digit:
    about: Each such character is a piece.
    requires: [pre-tokenizer-digits]
    carrier: pieces
    set: {splitter: {type: Digits, individual_digits: true}}
    control: {splitter.individual_digits: false}
    texts: [digits]

  pre_tokenizer.Punctuation/characters:
    about: Punctuation is the ASCII symbols and category P.
    requires: [pre-tokenizer-punctuation]
    carrier: punctuation
    control: *off
    texts: [punctuation]
  document.optional_keys/punctuation-behavior:
    about: The behavior may be left out.
    requires: [pre-tokenizer-punctuation]
    carrier: punctuation
    set: {splitter.behavior: !delete ""}
    twin: {splitter.behavior: Isolated}
    encode: {run: a?!b}
  pre_tokenizer.Punctuation.behavior.Isolated/delimiters:
    about: Each punctuation character is a piece.
    requires: &punctuation [pre-tokenizer-punctuation, split-behavior]
    carrier: punctuation
    control: *off
    texts: [delimiters]
  pre_tokenizer.Punctuation.behavior.Removed/delimiters:
    about: Punctuation is dropped.
    requires: *punctuation
    carrier: punctuation
    set: {splitter.behavior: Removed}
    control: &isolated {splitter.behavior: Isolated}
    texts: [delimiters]
  pre_tokenizer.Punctuation.behavior.MergedWithPrevious/delimiters:
    about: The first character of a run joins the piece before.
    requires: *punctuation
    carrier: punctuation
    set: {splitter.behavior: MergedWithPrevious}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Punctuation.behavior.MergedWithNext/delimiters:
    about: The last character of a run joins the piece after.
    requires: *punctuation
    carrier: punctuation
    set: {splitter.behavior: MergedWithNext}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Punctuation.behavior.Contiguous/delimiters:
    about: A run of punctuation is one piece.
    requires: *punctuation
    carrier: punctuation
    set: {splitter.behavior: Contiguous}
    control: *isolated
    texts: [delimiters]
    encode: {mixed-run: a?!b}

  pre_tokenizer.Split/gaps-are-pieces:
    about: The text between matches is kept.
    requires: [pre-tokenizer-split]
    carrier: pieces
    set: {splitter: {type: Split, pattern: {Regex: '\p{N}{1,3}'}, behavior: Isolated, invert: false}}
    control: *off
    encode: {gap-first: a1, gap-last: 1a, no-match: ab, adjacent-matches: "1234567", gaps-with-spaces: a 12 b, empty: "", across-added-token: 1<e>2}
  pre_tokenizer.Split.behavior.Isolated/delimiters:
    about: Each match is a piece.
    requires: &split [pre-tokenizer-split, split-behavior]
    carrier: dash
    control: *off
    texts: [delimiters]
  pre_tokenizer.Split.behavior.Removed/delimiters:
    about: Matches are dropped.
    requires: *split
    carrier: dash
    set: {splitter.behavior: Removed}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Split.behavior.MergedWithPrevious/delimiters:
    about: A match joins the piece before it, unless that is a match too.
    requires: *split
    carrier: dash
    set: {splitter.behavior: MergedWithPrevious}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Split.behavior.MergedWithNext/delimiters:
    about: A match joins the piece after it, unless that is a match too.
    requires: *split
    carrier: dash
    set: {splitter.behavior: MergedWithNext}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Split.behavior.Contiguous/delimiters:
    about: Adjacent matches are one piece.
    requires: *split
    carrier: dash
    set: {splitter.behavior: Contiguous}
    control: *isolated
    texts: [delimiters]
  pre_tokenizer.Split.invert/removed:
    about: Inverted, Removed keeps only the matches.
    requires: &invert [pre-tokenizer-split, pre-tokenizer-split-invert]
    carrier: dash
    set: {splitter.behavior: Removed, splitter.invert: true}
    control: &upright {splitter.invert: false}
    texts: [delimiters]
  pre_tokenizer.Split.invert/merged-with-previous:
    about: Inverted, a gap joins the match before it.
    requires: *invert
    carrier: dash
    set: {splitter.behavior: MergedWithPrevious, splitter.invert: true}
    control: *upright
    texts: [delimiters]
  pre_tokenizer.Split.invert/merged-with-next:
    about: Inverted, a gap joins the match after it.
    requires: *invert
    carrier: dash
    set: {splitter.behavior: MergedWithNext, splitter.invert: true}
    control: *upright
    texts: [delimiters]
  pre_tokenizer.Split.invert/isolated:
    about: Inverting Isolated changes nothing; the gaps are still kept.
    requires: *invert
    carrier: dash
    set: {splitter.invert: true}
    twin: *upright
    encode: {inner: a-b, doubled: a--b, no-delimiter: ab}
  pre_tokenizer.Split.invert/contiguous:
    about: Inverted, adjacent matches are still one piece.
    requires: *invert
    carrier: dash
    set: {splitter.behavior: Contiguous, splitter.invert: true}
    twin: *upright
    encode: {inner: a-b, doubled: a--b, leading-run: --a}
  pre_tokenizer.Split.pattern.String/not-a-regex:
    about: A String pattern's punctuation has no special meaning.
    requires: [pattern-string]
    carrier: dash
    set: {splitter.pattern: {String: .+}}
    control: {splitter.pattern: {String: "-"}}
    encode: {literal: a.+b, would-match-as-regex: a-b, half-of-it: a.b}
  pre_tokenizer.Split.pattern.String/several-characters:
    about: Matches are leftmost and do not overlap.
    requires: [pattern-string, pattern-matching]
    carrier: dash
    set: {splitter.pattern: {String: éé}}
    control: {splitter.pattern: {String: "-"}}
    encode: {one: aéb, two: aééb, three: aéééb, four: éééé}
  pre_tokenizer.Split.pattern.Regex/llama3:
    about: The pattern of Llama 3, which is that of GPT-4.
    requires: [pre-tokenizer-split, regex-syntax, regex-case-folding]
    carrier: dash
    set:
      splitter.pattern:
        Regex: (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
    control: {splitter.pattern.Regex: "[aeiou1]"}
    texts: [gpt2-pattern, numbers]
  pre_tokenizer.Split.pattern.Regex/gpt4o:
    about: The pattern of GPT-4o, which splits on case and keeps marks in words.
    requires: [pre-tokenizer-split, regex-classes]
    carrier: dash
    set:
      splitter.pattern:
        Regex: "[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]*[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]+[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
    control: {splitter.pattern.Regex: "[aeiou1]"}
    texts: [scripts]
    encode: {camel-case: getHTTPUrl, contraction: "It'S we'll", slash-after-newline: ";\n/a", decomposed-accent: "Cafe\u0301s"}

  pre_tokenizer.CharDelimiterSplit/drops-delimiter:
    about: Splits on one character and drops it.
    requires: [pre-tokenizer-char-delimiter]
    carrier: pieces
    set: {splitter: {type: CharDelimiterSplit, delimiter: "-"}}
    control: *off
    texts: [delimiters]
  pre_tokenizer.CharDelimiterSplit.delimiter/outside-bmp:
    about: The delimiter is any one code point.
    requires: [pre-tokenizer-char-delimiter]
    carrier: pieces
    set: {splitter: {type: CharDelimiterSplit, delimiter: "\U0001F600"}}
    control: {splitter.delimiter: "-"}
    encode: {delimiter: "a\U0001F600b", same-high-surrogate: "a\U0001F601b", dash: a-b}

  pre_tokenizer.FixedLength/default-length:
    about: Pieces are five code points long unless the file says otherwise.
    requires: [pre-tokenizer-fixed-length]
    carrier: pieces
    set: {splitter: {type: FixedLength}}
    control: *off
    texts: [lengths]
  pre_tokenizer.FixedLength.length/code-points:
    about: The length counts code points, not bytes, UTF-16 units or graphemes.
    requires: [pre-tokenizer-fixed-length]
    carrier: pieces
    set: {splitter: {type: FixedLength, length: 2}}
    control: {splitter.length: 5}
    encode: {exact: abcd, remainder: abcde, short: a, spaces-count: a b c, multibyte: é你好, outside-bmp: "\U0001F600\U0001F601a", mark: "ae\u0301", restarts-after-added-token: a<e>bcd}

  pre_tokenizer.UnicodeScripts/script-changes:
    about: A piece ends where the script changes. Kana count as Han, and a space joins any script.
    requires: [pre-tokenizer-unicode-scripts]
    carrier: pieces
    set: {splitter: {type: UnicodeScripts}}
    control: *off
    encode:
      one-script: abc
      latin-and-han: ab你好cd
      kana-and-han: かカ漢
      prolonged-sound-mark: カーa
      hangul-and-han: 한漢
      greek-and-cyrillic: αβаб
      space-in-script: a b
      space-between-scripts: a 你
      trailing-space: "a  "
      digits-are-common: a12b
      punctuation-and-digits: a1.!b
      tab-is-common: "a\tb"
      mark-is-inherited: "e\u0301a"
      emoji: "a\U0001F600b"
      thai-and-arabic: "\u0e01\u0645\u0915"
      unknown-inside: "a\u0378b"
  pre_tokenizer.UnicodeScripts/dropped-start:
    about: Whatever comes before the first character with a script is lost.
    requires: [quirk-unicode-scripts-drop]
    carrier: pieces
    set: {splitter: {type: UnicodeScripts}}
    quirk: quirk-unicode-scripts-drop
    encode: {leading-space: " a", only-spaces: "  ", unknown-first: "\u0378a"}

  pre_tokenizer.Metaspace/markers:
    about: U+0020 becomes the marker, one is put first, and each marker starts a piece.
    requires: [pre-tokenizer-metaspace, offsets-alignment]
    carrier: metaspace
    control: &by-normalizer
      pre_tokenizer: null
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
    texts: [markers]
  pre_tokenizer.Metaspace.replacement/other-marker:
    about: The marker is any one character.
    requires: [pre-tokenizer-metaspace]
    carrier: metaspace
    set: {pre_tokenizer.replacement: _}
    control: {pre_tokenizer.replacement: ▁}
    encode: {two-words: a b, marker-in-text: _a_b, usual-marker-in-text: a▁b}
  pre_tokenizer.Metaspace.prepend_scheme.always/every-stretch:
    about: Every stretch between added tokens gets a marker, unless it starts with one.
    requires: [pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    control: *by-normalizer
    encode: {three-stretches: a<s>b</s>c, spaced-stretches: " a<s> b", only-added-tokens: <s></s>, pair: {text: a, pair: b}}
  pre_tokenizer.Metaspace.prepend_scheme.first/start-of-text:
    about: Only the stretch at the very start of the text gets a marker.
    requires: [pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    set: {pre_tokenizer.prepend_scheme: first}
    control: &always {pre_tokenizer.prepend_scheme: always}
    texts: [markers]
    encode: {pair: {text: a, pair: b}}
  pre_tokenizer.Metaspace.prepend_scheme.first/after-strip:
    about: The oracles differ on whether a text whose first space was stripped still has a start.
    requires: [quirk-metaspace-first]
    carrier: metaspace
    set: {pre_tokenizer.prepend_scheme: first, normalizer: {type: Strip, strip_left: true, strip_right: false}}
    quirk: quirk-metaspace-first
    encode: {leading-space: " a"}
  pre_tokenizer.Metaspace.prepend_scheme.never/no-prefix:
    about: No marker is added.
    requires: [pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    set: {pre_tokenizer.prepend_scheme: never}
    control: *always
    texts: [markers]
  pre_tokenizer.Metaspace.split/disabled:
    about: Without splitting, tokens may span markers.
    requires: [pre-tokenizer-metaspace]
    carrier: metaspace
    set: {pre_tokenizer.split: false}
    control: {pre_tokenizer.split: true}
    texts: [markers]
  pre_tokenizer.Metaspace.add_prefix_space/old-form:
    about: The form written before prepend_scheme and split existed.
    requires: [pre-tokenizer-metaspace-legacy]
    carrier: metaspace
    set: {pre_tokenizer: {type: Metaspace, replacement: ▁, str_rep: ▁, add_prefix_space: true}}
    twin: {pre_tokenizer: {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}}
    encode: {two-words: a b, leading-space: " a", after-added-token: <s>a}
  pre_tokenizer.Metaspace.add_prefix_space/scheme-wins:
    about: prepend_scheme beats a true add_prefix_space.
    requires: [pre-tokenizer-metaspace-legacy]
    carrier: metaspace
    set: {pre_tokenizer.add_prefix_space: true, pre_tokenizer.prepend_scheme: never}
    control: *always
    encode: {two-words: a b}
  pre_tokenizer.Metaspace.add_prefix_space/false-with-never:
    about: False is accepted beside the scheme never.
    requires: [pre-tokenizer-metaspace-legacy]
    carrier: metaspace
    set: {pre_tokenizer.add_prefix_space: false, pre_tokenizer.prepend_scheme: never}
    control: {pre_tokenizer.add_prefix_space: true, pre_tokenizer.prepend_scheme: always}
    encode: {two-words: a b}

  pre_tokenizer.Sequence/each-piece-alone:
    about: A later member sees one piece at a time, so its matches cannot span an earlier cut.
    requires: [pre-tokenizer-sequence]
    carrier: pieces
    set:
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - &threes {type: Split, pattern: {Regex: '\p{N}{1,3}'}, behavior: Isolated, invert: false}
          - {type: Split, pattern: {Regex: '[a-z0-9]{1,2}'}, behavior: Isolated, invert: false}
          - &bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
    control: {pre_tokenizer.pretokenizers: [*threes, *bytes]}
    encode: {digits: "123456", letters: abcde, mixed: a1b234c, empty: ""}
  pre_tokenizer.Sequence/one-member:
    about: A Sequence of one acts as that one.
    requires: [pre-tokenizer-sequence]
    carrier: pieces
    set: {pre_tokenizer: {type: Sequence, pretokenizers: [{type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}]}}
    twin: {pre_tokenizer: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}
    encode: {words: "a b, c"}
  pre_tokenizer.Sequence/nested:
    about: A Sequence may hold a Sequence, which may be empty.
    requires: [pre-tokenizer-sequence]
    carrier: pieces
    set: {splitter: {type: Sequence, pretokenizers: [*threes, {type: Sequence, pretokenizers: []}]}}
    control: {splitter: null}
    encode: {mixed: a1234b}
  pipeline.splitter_chains/falcon:
    about: Pre-tokenizers that come after ByteLevel see its stand-in characters.
    requires: [pre-tokenizer-sequence, pre-tokenizer-byte-level]
    carrier: pieces
    set:
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - {type: Punctuation, behavior: Contiguous}
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
          - {type: Digits, individual_digits: false}
          - {type: Split, pattern: {Regex: "[0-9][0-9][0-9]"}, behavior: Isolated, invert: false}
    texts: [numbers, plain]
    encode: {stand-in-is-a-number: "a\u00f2\u00fcb"}
  pipeline.splitter_chains/starcoder:
    about: Single digits, then the built-in pattern on each piece.
    requires: [pre-tokenizer-sequence, pre-tokenizer-digits]
    carrier: pieces
    set: {splitter: {type: Digits, individual_digits: true}, pre_tokenizer.use_regex: true}
    texts: [numbers, plain]
    encode: {spaces-before-digit: "a   1"}
  pipeline.splitter_chains/whitespace-then-metaspace:
    about: After WhitespaceSplit every word gets one marker, and a marker in the text starts a word too.
    requires: [pre-tokenizer-sequence, pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    set: {splitter: {type: WhitespaceSplit}}
    control: *off
    texts: [markers]
  pipeline.splitter_chains/whitespace-then-first-marker:
    about: With the scheme first, only a word at the very start of the text gets one.
    requires: [pre-tokenizer-sequence, pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    set: {splitter: {type: WhitespaceSplit}, pre_tokenizer.prepend_scheme: first}
    control: {pre_tokenizer.prepend_scheme: always}
    encode: {two-words: a b, leading-space: " a"}
  pipeline.splitter_chains/digits-then-metaspace:
    about: Each piece of an earlier step gets a marker, although no space stood there.
    requires: [pre-tokenizer-sequence, pre-tokenizer-metaspace-prepend]
    carrier: metaspace
    set: {splitter: {type: Digits, individual_digits: true}}
    control: *off
    encode: {digits-in-word: a12b, after-space: a 1}
  pipeline.byte_level_other_models/wordlevel:
    about: ByteLevel is a pre-tokenizer like any other, and may feed any model.
    requires: [pre-tokenizer-byte-level, wordlevel-lookup]
    carrier: wordlevel
    set: {model.vocab: [<unk>, a, Ġa, ĠÃ©], pre_tokenizer: &gpt2-bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}
    control: {pre_tokenizer: {type: WhitespaceSplit}}
    encode: {words: a a é, unknown-word: a b}
  pipeline.byte_level_other_models/unigram:
    about: Unigram over the byte alphabet.
    requires: [pre-tokenizer-byte-level, unigram-best-path]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [a, -1.0], [Ġ, -1.0], [Ġa, -1.5], [Ã, -1.0], [©, -1.0]], pre_tokenizer: *gpt2-bytes}
    control: {pre_tokenizer: null}
    encode: {words: a a, two-bytes: aé}
  pipeline.byte_level_other_models/missing-byte:
    about: A byte that a BPE vocabulary lacks is an unknown character.
    requires: [pre-tokenizer-byte-level, bpe-unknown]
    carrier: letters
    set: {model.vocab.-: <e>, model.unk_token: <e>}
    control: {model.vocab: [a, b, <e>, x, Ã, ©]}
    encode: {one-byte: axb, two-bytes: aé}
