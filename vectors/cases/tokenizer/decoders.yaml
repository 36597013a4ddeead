version: 1
carriers:
  subwords:
    carrier: wordpiece
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", a, b, c, i, do, not, "##a", "##b", "####a", "a##b", "##", "@@b", ., "?", "!", ",", ;, "'", m, "n't", "'m", "'s", "'ve", "'re", "'ll", do not, "a ' b", "a .", "##.", é, "##你"]
      decoder: {type: WordPiece, prefix: "##", cleanup: false}
  markers:
    carrier: unigram
    set:
      model.vocab: [[<unk>, 0.0], [▁, -2.0], [a, -3.0], [b, -3.0], [▁a, -3.0], [▁b, -3.0], [▁▁, -3.0], [▁a▁b, -3.0], [a▁, -3.0], [_a, -3.0], [_b, -3.0], [▁你, -3.0], [▁., -3.0]]
      decoder: {type: Metaspace, replacement: ▁, add_prefix_space: true, prepend_scheme: always, split: true}
      added: [<unk>, <s>]
  # Arbitrary strings, for the decoders that are not specific to one model.
  strings:
    carrier: characters
    set: {model.vocab: [<unk>, a, b, c, x, y, xa, xxa, xxxa, ax, axx, axxx, xax, axa, ab, é, éa, a., "|", _, <pad>, a<pad>b, " .", " 's", a|b]}
  word-ends:
    carrier: characters
    set:
      model.vocab: [<unk>, a, b, a</w>, b</w>, </w>, a</w>b, a$, b$, .</w>]
      model.end_of_word_suffix: </w>
      decoder: {type: BPEDecoder, suffix: </w>}
  byte-tokens:
    carrier: spaced
    set:
      model.vocab: [<unk>, <s>, </s>, a, b, ▁]
      model.merges: [▁ a, ▁ b, ▁ ▁]
      vocabulary: [byte-tokens, merges]
  ctc:
    carrier: strings
    set: {decoder: {type: CTC, pad_token: <pad>, word_delimiter_token: "|", cleanup: false}}
  strip:
    carrier: strings
    set: {decoder: {type: Strip, content: x, start: 0, stop: 0}}

groups:
  decoder.none/joined-by-spaces:
    about: With no decoder, a space stands between the strings, which are left as they are.
    requires: [decode-without-decoder, decode-lookup]
    carrier: subwords
    set: {decoder: null}
    decode:
      one-token: [a]
      several: [a, b, c]
      prefix-stays: [a, "##b"]
      no-clean-up: [a, .]
      added-token: [a, "[SEP]", b]
      skipped-leaves-one-space: {tokens: [a, "[SEP]", b], skip_special_tokens: true}
  decoder.none/byte-level-model:
    about: Without its decoder, a byte-level model's stand-in characters stay in one oracle only.
    requires: [quirk-byte-level-without-decoder]
    carrier: letters
    set: {decoder: null}
    quirk: quirk-byte-level-without-decoder
    decode: {space: [a, Ġ, b]}
  decoder.unknown_ids/skipped:
    about: An id that has no string is passed over.
    requires: [decode-lookup]
    carrier: bytes
    decode: {just-past-the-end: [a, 257, b], alone: [1000], largest: [a, 4294967295], inside-a-character: [195, 1000, 169]}
  decoder.empty_ids/none:
    <<: &no-ids {requires: [decode-lookup], decode: {nothing: []}}
    about: No ids are the empty text, with no decoder.
    carrier: subwords
    set: {decoder: null}
  decoder.empty_ids/byte-level:
    <<: *no-ids
    about: No ids under ByteLevel.
    carrier: bytes
  decoder.empty_ids/wordpiece:
    <<: *no-ids
    about: No ids under WordPiece, which has no first string.
    carrier: subwords
  decoder.empty_ids/metaspace:
    <<: *no-ids
    about: No ids under Metaspace, which has no first string.
    carrier: markers
  decoder.empty_ids/bpe:
    <<: *no-ids
    about: No ids under BPEDecoder, which has no last string.
    carrier: word-ends
  decoder.empty_ids/byte-fallback:
    <<: *no-ids
    about: No ids under ByteFallback, which has no run to end.
    carrier: byte-tokens
    set: {decoder: {type: ByteFallback}}
  decoder.empty_ids/ctc:
    <<: *no-ids
    about: No ids under CTC.
    carrier: ctc
  decoder.empty_ids/fuse-then-strip:
    <<: *no-ids
    about: No ids, when Fuse makes an empty string for Strip.
    carrier: strings
    set: {decoder: {type: Sequence, decoders: [{type: Fuse}, {type: Strip, content: x, start: 1, stop: 0}]}}

  decoder.ByteLevel/round-trips:
    about: The ids of a text decode to that text, and nothing is cleaned up.
    requires: [decoder-byte-level, byte-alphabet]
    carrier: bytes
    decode:
      words: {text: "Hi, you."}
      leading-space: {text: " a"}
      trailing-space: {text: "a "}
      space-before-punctuation: {text: "a . b 's do n't"}
      line-ends: {text: "a\r\n\tb\n"}
      nul: {text: "a\0b"}
      high-controls: {text: "\x7f\x80\xa0\xad"}
      leading-byte-order-mark: {text: "\ufeffa"}
      decomposed-accent: {text: "e\u0301"}
      chinese: {text: 你好}
      hausa: {text: Ɗan ƙasa}
      joined-emoji: {text: "\U0001F468\u200d\U0001F469"}
      replacement-character: {text: "\ufffd"}
      stand-ins-as-text: {text: ĠĊ}
  decoder.ByteLevel/ill-formed:
    about: Each maximal ill-formed subsequence becomes one U+FFFD. An id here is a byte's value.
    requires: [decoder-byte-level]
    carrier: bytes
    decode:
      lone-continuation: [97, 0x80, 98]
      two-continuations: [0x80, 0xBF]
      cut-at-the-end: [97, 0xE4, 0xBD]
      cut-by-a-letter: [0xE4, 0xBD, 97]
      three-of-four: [0xF0, 0x9F, 0x98, 97]
      cut-by-a-lead-byte: [0xE4, 0xC3, 0xA9]
      overlong: [0xC0, 0xAF]
      surrogate: [0xED, 0xA0, 0x80]
      above-the-last-plane: [0xF4, 0x90, 0x80, 0x80]
      never-a-byte-of-utf8: [0xFF]
  decoder.ByteLevel/longer-tokens:
    about: A character may start in one token and end in the next.
    requires: [decoder-byte-level]
    carrier: byte-level
    set: {model.merges: [ł å, ä ½, Ġ a], vocabulary: [bytes, merges]}
    decode: {across-tokens: {text: 你好}, word: [Ġa, Ġa]}
  decoder.ByteLevel/other-strings:
    about: A string with any character from outside the alphabet is kept whole.
    requires: [decoder-byte-level]
    carrier: bytes
    set: {model.vocab: [p q, 你好, ƙasa, "\n\n"]}
    decode: {inner-space: [a, p q], ideographs: [你好, a], hausa: [ƙasa], line-feeds: ["\n\n"]}
  decoder.ByteLevel/added-token-of-stand-ins:
    about: An added token whose letters are all in the alphabet is taken for bytes.
    requires: [quirk-added-token-bytes]
    carrier: bytes
    set: {added.-: {content: café}}
    quirk: quirk-added-token-bytes
    decode: {latin-1-letter: [café]}
  document.inert_options/byte-level-decoder:
    about: The decoder removes no prefix space, whatever its options say.
    requires: [options-without-effect, pre-tokenizer-byte-level-prefix]
    carrier: bytes
    set: {decoder: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: false}}
    twin: {decoder: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}
    decode: {leading-space: [Ġ, a], trailing-space: [a, Ġ]}

  decoder.WordPiece/joins-words:
    about: A later string loses its prefix or gains a space. The first is left as it is.
    requires: [decoder-wordpiece]
    carrier: subwords
    decode:
      words: [a, b]
      continuation: [a, "##b", "##a", c]
      first-keeps-its-prefix: ["##a", "##b"]
      only-one-prefix-goes: [a, "####a"]
      prefix-inside-stays: [a, "a##b"]
      bare-prefix: [a, "##", b]
      multibyte: [é, "##你"]
      no-clean-up: [a, ., i, "'m"]
      special-tokens: ["[CLS]", a, "[SEP]"]
      continues-a-special-token: ["[CLS]", "##a"]
      first-after-skipping: {tokens: ["[CLS]", "##a", b], skip_special_tokens: true}
  decoder.WordPiece.prefix/other-prefix:
    about: The prefix is the decoder's own, not the model's.
    requires: [decoder-wordpiece]
    carrier: subwords
    set: {decoder.prefix: "@@"}
    control: {decoder.prefix: "##"}
    decode: {its-prefix: [a, "@@b"], usual-prefix: [a, "##b"]}
  decoder.WordPiece.prefix/empty-prefix:
    about: Every string starts with the empty prefix, so none gains a space.
    requires: [decoder-wordpiece]
    carrier: subwords
    set: {decoder.prefix: ""}
    control: {decoder.prefix: "##"}
    decode: {words: [a, b, "##a"]}
  decoder.WordPiece.cleanup/each-string-alone:
    about: Each replacement of the clean-up, which never sees two strings at once.
    requires: [decoder-wordpiece-cleanup]
    carrier: subwords
    set: {decoder.cleanup: true}
    control: {decoder.cleanup: false}
    decode:
      full-stop: [a, ., b]
      question-mark: [a, "?"]
      exclamation-mark: [a, "!"]
      comma: [a, ",", b]
      semicolon-stays: [a, ;]
      negation: [do, "n't"]
      am: [i, "'m"]
      is: [a, "'s"]
      have: [i, "'ve"]
      are: [a, "'re"]
      will-stays: [i, "'ll"]
      apostrophe-as-a-token: [i, "'", m]
      apostrophe-inside-a-token: ["a ' b"]
      do-not-as-two-tokens: [i, do, not]
      do-not-as-one-token: [i, do not]
      do-not-first: [do not]
      inside-the-first-string: [a .]
      continuation: [a, "##."]

  decoder.Metaspace/markers:
    about: A marker becomes a space, but the first string loses all of its own.
    requires: [decoder-metaspace]
    carrier: markers
    decode: &markers
      words: [▁a, b, ▁b]
      no-leading-marker: [a, ▁b]
      only-marker: [▁]
      marker-then-word: [▁, ▁a]
      two-markers-first: [▁▁, a]
      two-markers-later: [a, ▁▁, b]
      inner-marker-first: [▁a▁b, ▁a▁b]
      trailing-marker: [a▁, a▁]
      multibyte: [▁你, ▁你]
      no-clean-up: [▁a, ▁.]
      after-special-token: [<s>, ▁a]
      first-after-skipping: {tokens: [<s>, ▁a, ▁b], skip_special_tokens: true}
  decoder.Metaspace.replacement/other-marker:
    about: The marker is the decoder's own.
    requires: [decoder-metaspace]
    carrier: markers
    set: {decoder.replacement: _}
    control: {decoder.replacement: ▁}
    decode: {its-marker: [_a, _b], usual-marker: [▁a, ▁b]}
  decoder.Metaspace.prepend_scheme.never/keeps-the-first-space:
    about: The first string is like the others.
    requires: [decoder-metaspace]
    carrier: markers
    set: {decoder.add_prefix_space: !delete "", decoder.prepend_scheme: never}
    control: {decoder.prepend_scheme: always}
    decode: *markers
  decoder.Metaspace.prepend_scheme.always/drops-the-first-space:
    about: It is the decoder's scheme that counts, not the pre-tokenizer's.
    requires: [decoder-metaspace]
    carrier: markers
    set: {pre_tokenizer.prepend_scheme: never, decoder.add_prefix_space: !delete ""}
    control: {decoder.prepend_scheme: never}
    decode: {words: [▁a, ▁b], after-special-token: [<s>, ▁a]}
  decoder.Metaspace.prepend_scheme.first/like-always:
    about: The scheme first decodes as always does, and split changes nothing.
    requires: [decoder-metaspace, options-without-effect]
    carrier: markers
    set: {decoder.add_prefix_space: !delete "", decoder.prepend_scheme: first, decoder.split: false}
    twin: {decoder.prepend_scheme: always, decoder.split: true}
    decode: {words: [▁a, ▁b], after-special-token: [<s>, ▁a]}
  decoder.Metaspace.add_prefix_space/old-form:
    about: The form written before prepend_scheme and split existed.
    requires: [decoder-metaspace, pre-tokenizer-metaspace-legacy]
    carrier: markers
    set: {decoder: {type: Metaspace, replacement: ▁, str_rep: ▁, add_prefix_space: true}}
    twin: {decoder: {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}}
    decode: {words: [▁a, ▁b]}

  decoder.BPEDecoder/word-ends:
    about: The suffix becomes a space wherever it stands, and nothing in the last string.
    requires: [decoder-bpe]
    carrier: word-ends
    decode:
      one-word: [a, b</w>]
      two-words: [a</w>, a, b</w>]
      unfinished-word: [a</w>, b]
      bare-suffix: [a, </w>, </w>]
      inside-a-string: [a</w>b, a</w>b]
      no-clean-up: [a</w>, .</w>]
      before-special-token: [a</w>, <unk>]
      last-after-skipping: {tokens: [a</w>, <unk>], skip_special_tokens: true}
  decoder.BPEDecoder.suffix/other-suffix:
    about: The suffix is the decoder's own, and is not a regex.
    requires: [decoder-bpe]
    carrier: word-ends
    set: {decoder.suffix: $}
    control: {decoder.suffix: </w>}
    decode: {its-suffix: [a$, b$], usual-suffix: [a</w>, b</w>]}

  decoder.ByteFallback/runs:
    about: A run of byte tokens is read as UTF-8. If any of it is ill-formed, each of its bytes is U+FFFD.
    requires: [decoder-byte-fallback]
    carrier: byte-tokens
    set: {decoder: {type: ByteFallback}}
    decode:
      no-byte-token: [a, b]
      one-byte: [a, <0x41>, b]
      nul: [a, <0x00>, b]
      two-bytes: [<0xC3>, <0xA9>]
      four-bytes: [a, <0xF0>, <0x9F>, <0x98>, <0x80>]
      several-characters: [<0xC3>, <0xA9>, <0x0A>, <0xC3>, <0xA8>, a]
      byte-order-mark: [<0xEF>, <0xBB>, <0xBF>, a]
      lone-continuation: [a, <0x80>, b]
      cut-at-the-end: [a, <0xE4>, <0xBD>]
      valid-bytes-are-lost-too: [<0x41>, <0xC3>, <0xA9>, <0xFF>]
      each-run-alone: [<0xFF>, a, <0x41>]
      cut-by-a-token: [<0xC3>, a, <0xA9>]
      joined-by-skipping: {tokens: [<0xC3>, <s>, <0xA9>], skip_special_tokens: true}
  decoder.ByteFallback/spellings:
    about: Which strings are byte tokens.
    requires: [decoder-byte-fallback]
    carrier: characters
    set:
      model.vocab: [<unk>, <0x4a>, <0x+A>, <0X41>, <0x4>, <0x041>, <0xZZ>, <0x41>a, "<0x41]", <0x-1>]
      decoder: {type: ByteFallback}
    decode:
      lower-case-digits: [<0x4a>]
      plus-sign: [<0x+A>]
      minus-sign: [<0x-1>]
      capital-x: [<0X41>]
      one-digit: [<0x4>]
      three-digits: [<0x041>]
      not-digits: [<0xZZ>]
      trailing-text: [<0x41>a]
      unclosed: ["<0x41]"]

  decoder.Fuse/joins:
    about: The strings are joined with nothing between.
    requires: [decoder-fuse]
    carrier: strings
    set: {decoder: {type: Fuse}}
    decode: {one-token: [a], several: [a, b, é], special-token: [a, <unk>, b]}
  pipeline.decoder_chains/fuse-then-replace:
    about: A later decoder sees the whole text.
    requires: [decoder-fuse, decoder-sequence]
    carrier: strings
    set: {decoder: {type: Sequence, decoders: [{type: Fuse}, &ab-to-c {type: Replace, pattern: {String: ab}, content: c}]}}
    control: {decoder.decoders: [*ab-to-c]}
    decode: {across-strings: [a, b], within-a-string: [ab, x]}

  decoder.Replace/each-string-alone:
    about: Every match within a string is replaced, and none spans two.
    requires: [decoder-replace]
    carrier: strings
    set: {decoder: {type: Replace, pattern: {String: xx}, content: "-"}}
    decode: {no-match: [a, b], one-match: [xxa, axx], no-overlap: [axxx], across-strings: [ax, xa]}
  decoder.Replace.content/literal-content:
    about: Content has no back-references.
    requires: [decoder-replace]
    carrier: strings
    set: {decoder: {type: Replace, pattern: {String: x}, content: '$&\0'}}
    control: {decoder.content: y}
    decode: {twice: [xax]}
  decoder.Replace.pattern.String/not-a-regex:
    about: A String pattern's punctuation has no special meaning.
    requires: [decoder-replace, pattern-string]
    carrier: strings
    set: {decoder: {type: Replace, pattern: {String: a.}, content: c}}
    control: {decoder.pattern: {String: ab}}
    decode: {literal: [a.], would-match-as-regex: [ab]}
  decoder.Replace.pattern.Regex/anchored:
    about: The pattern may be a regex.
    requires: [decoder-replace, regex-anchors]
    carrier: strings
    set: {decoder: {type: Replace, pattern: {Regex: ^x+}, content: "-"}}
    control: {decoder.pattern: {String: ^x+}}
    decode: {at-the-start: [xxa], only-at-the-start: [xax], not-at-the-start: [axx]}

  decoder.Strip/both-ends:
    about: Each string loses the character at each end.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.start: 1, decoder.stop: 1}
    decode: {both-ends: [xax], each-string: [xa, ax, xax], inside-stays: [axa]}
  decoder.Strip.content/multibyte:
    about: The content is any one character.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.content: é, decoder.start: 1}
    control: {decoder.content: x}
    decode: {its-character: [éa], other-character: [xa]}
  decoder.Strip.start/at-most-two:
    about: Up to that many copies go from the start.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.start: 2}
    control: {decoder.start: 0}
    decode: {fewer: [xa], as-many: [xxa], more: [xxxa], end-stays: [ax], whole-string: [x]}
  decoder.Strip.start/at-most-one:
    about: The count of Llama's decoder.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.start: 1}
    control: {decoder.start: 0}
    decode: {as-many: [xa], more: [xxa]}
  decoder.Strip.stop/at-most-two:
    about: Up to that many copies go from the end.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.stop: 2}
    control: {decoder.stop: 0}
    decode: {fewer: [ax], as-many: [axx], more: [axxx], start-stays: [xa]}
  decoder.Strip.stop/at-most-one:
    about: The count is a number of copies, not a position.
    requires: [decoder-strip]
    carrier: strip
    set: {decoder.stop: 1}
    control: {decoder.stop: 0}
    decode: {more: [axx], whole-string: [x]}

  decoder.CTC/collapses:
    about: Repeats collapse first and pad tokens go second. Without clean-up the delimiter stays.
    requires: [decoder-ctc, options-without-effect]
    carrier: ctc
    decode:
      repeats: [a, a, a, b, b]
      pad-keeps-a-double-letter: [a, <pad>, a]
      only-pads: [<pad>, <pad>]
      not-neighbours: [a, b, a]
      pad-inside-a-string: [a<pad>b]
      delimiter-stays: [a, "|", "|", b]
      joined-by-skipping: {tokens: [a, <unk>, a], skip_special_tokens: true}
  decoder.CTC.pad_token/other-pad:
    about: The pad token is the decoder's own.
    requires: [decoder-ctc]
    carrier: ctc
    set: {decoder.pad_token: _}
    control: {decoder.pad_token: <pad>}
    decode: {its-pad: [a, _, a], usual-pad: [a, <pad>, a]}
  decoder.CTC.cleanup/delimiter-to-space:
    about: The clean-up of WordPiece runs on each string, and then the delimiter becomes a space.
    requires: [decoder-ctc, decoder-wordpiece-cleanup]
    carrier: ctc
    set: {decoder.cleanup: true}
    control: {decoder.cleanup: false}
    decode:
      two-words: [a, "|", "|", b]
      two-delimiters: [a, "|", <pad>, "|", b]
      ends-are-not-trimmed: ["|", a, "|"]
      inside-a-string: [a|b]
      clean-up: [a, " .", b, " 's"]
  decoder.CTC.word_delimiter_token/other-delimiter:
    about: The delimiter is the decoder's own.
    requires: [decoder-ctc]
    carrier: ctc
    set: {decoder.cleanup: true, decoder.word_delimiter_token: _}
    control: {decoder.word_delimiter_token: "|"}
    decode: {its-delimiter: [a, _, b], usual-delimiter: [a, "|", b]}

  decoder.Sequence/in-order:
    about: Each member reads the strings of the one before.
    requires: [decoder-sequence]
    carrier: strings
    set:
      decoder:
        type: Sequence
        decoders: [&a-to-b {type: Replace, pattern: {String: a}, content: b}, &b-to-c {type: Replace, pattern: {String: b}, content: c}]
    control: {decoder: *a-to-b}
    decode: {both-steps: [a, x], second-step: [b]}
  decoder.Sequence/nested:
    about: A Sequence may hold a Sequence, and does not join the strings.
    requires: [decoder-sequence]
    carrier: strings
    set: {decoder: {type: Sequence, decoders: [{type: Sequence, decoders: [*b-to-c]}, *a-to-b, {type: Replace, pattern: {String: bc}, content: y}]}}
    control: {decoder: *b-to-c}
    decode: {two-strings: [a, b], one-string: [ab]}
  decoder.Sequence/empty:
    about: An empty Sequence joins the strings with nothing between, unlike no decoder.
    requires: [decoder-sequence]
    carrier: strings
    set: {decoder: {type: Sequence, decoders: []}}
    decode: {several: [a, b, c]}
  decoder.Sequence/sentencepiece-chain:
    about: The decoders of Llama, which take one space from the start of the whole text.
    requires: [decoder-sequence, decoder-replace, decoder-byte-fallback, decoder-fuse, decoder-strip]
    carrier: byte-tokens
    set:
      decoder:
        type: Sequence
        decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}, {type: Strip, content: " ", start: 1, stop: 0}]
    decode:
      words: [▁a, b, ▁b]
      only-marker: [▁]
      two-markers: [▁▁, a]
      space-as-a-byte: [<0x20>, a]
      marker-as-bytes: [a, <0xE2>, <0x96>, <0x81>, b]
      after-special-token: [<s>, ▁a]
      first-after-skipping: {tokens: [<s>, ▁a], skip_special_tokens: true}
