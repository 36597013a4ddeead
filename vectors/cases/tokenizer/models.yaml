version: 1
texts:
  unknowns:
    known-only: abc
    one-unknown: x
    between-known: axb
    run: axyzb
    two-runs: xyaxy
    multibyte-run: aé你b
    outside-bmp: "\U0001F600\U0001F600"
    only-unknown: xyz
    either-side-of-added-token: x<unk>y
  fallbacks:
    known-only: ab
    ascii: axb
    newline: "a\nb"
    nul: "a\0b"
    two-bytes: aéb
    three-bytes: 你
    four-bytes: "a\U0001F600"
    run: xé你
    upper-case-hex: "\u00af\u07ff"
    mark: "a\u0301"
  words:
    one-character: a
    two-characters: ab
    three-characters: abc
    merge-in-the-middle: cabc
    merge-at-the-end: cab
    two-words: ab ab
    repeated: abab

carriers:
  fallback:
    carrier: bpe
    set:
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
      model.unk_token: <unk>
      model.fuse_unk: true
      model.byte_fallback: true
      model.vocab: [<unk>, <s>, </s>]
      model.merges: [a b, ▁ ab]
      vocabulary: [byte-tokens, merges]
      added: [<unk>, <s>, </s>]

groups:
  model.BPE/merges:
    about: Merges apply inside each piece until none is left.
    requires: [bpe-merge-order]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [a b, c d, ab c, Ġ ab, ab cd]}
    control: {model.merges: []}
    texts: [words]
    encode: {empty: "", no-merge: dcba, earlier-merge-steals: abcd, stops-at-a-piece: a b}
  model.BPE/rank-beats-position:
    about: The pair of lowest rank merges first, wherever it stands, so the longest token may not be used.
    requires: [bpe-merge-order]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [b c, a b, c d, a bc, ab ab]}
    control: {model.merges: [a b, b c]}
    encode: {right-pair-first: dabc, middle-pair-first: abcd, greedy-would-differ: ababc, no-conflict: abdcd}
  model.BPE/leftmost:
    about: Among equal pairs, the leftmost merges first.
    requires: [bpe-merge-order]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [a a, aa aa, aa a]}
    encode: {two: aa, three: aaa, four: aaaa, five: aaaaa, six: aaaaaa, seven: aaaaaaa, interrupted: aaabaaa}
  model.BPE/across-characters:
    about: A byte-level token may hold part of a character, or parts of two.
    requires: [bpe-merge-order, offsets-original-text]
    carrier: byte-level
    set: {model.merges: ["ł å", ä ½, "Ã ©", "a Ã"], vocabulary: [bytes, merges]}
    encode: {part-of-one: 你, parts-of-two: 你好, whole-character: aé, letter-and-lead-byte: aè}
  model.BPE.merges/ids-are-not-ranks:
    about: Only the order of merges ranks them; the ids of their results do not.
    requires: [bpe-merge-order]
    carrier: letters
    set: {model.vocab: [a, b, c, d, ab, bc, cd], model.merges: [c d, b c, a b]}
    control: {model.merges: [a b, b c, c d]}
    encode: {three-letters: abc, other-three: bcd, four-letters: abcd}
  model.BPE.merges/one-at-a-time:
    about: After each single merge, a new pair of lower rank goes first.
    requires: [bpe-merge-order]
    carrier: letters
    set: {model.vocab: [a, b, ab, aba], model.merges: [ab a, a b]}
    control: {model.merges: [a b, ab a]}
    encode: {once: aba, twice: abab, three-times: ababab}
  model.BPE.merges/two-ways-to-one-token:
    about: Only the listed pairs merge, not every pair that spells a token.
    requires: [bpe-merge-order]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [a b, b c, a bc, c d, b cd, bc d]}
    control: {model.merges: [b c, a b, a bc, c d, b cd, bc d]}
    encode: {unlisted-pair: dabc, listed-pair: dbcd}
  model.BPE.merges/repeated:
    about: A merge that is listed twice takes its last rank.
    requires: [bpe-merge-list]
    carrier: letters
    set: {model.merges: [a b, b c, a b]}
    control: {model.merges: [a b, b c]}
    encode: {conflict: abc, alone: ab}
  model.BPE.merges/version-line:
    about: A string merge that starts with the header of merges.txt is skipped.
    requires: [bpe-merge-list]
    carrier: letters
    set: {model.vocab: [a, b, "#", "##", ab], vocabulary: null, model.merges: ["#version: 0.2", "# #", a b]}
    twin: {model.merges.0: !delete ""}
    encode: {after-header: ab, other-hash-merge: "##"}
  model.BPE.merges.pairs/same-as-strings:
    about: A merge may be written as two strings.
    requires: [bpe-merge-list]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [[b, c], [a, b], [a, bc], [Ġ, ab]]}
    twin: {model.merges: [b c, a b, a bc, Ġ ab]}
    texts: [words]
  model.BPE.merges.pairs/tokens-with-spaces:
    about: Only this form can merge a token that holds a space.
    requires: [bpe-merge-list]
    carrier: characters
    set: {model.merges: [[" ", " "], [a, " "], ["a ", b]]}
    control: {model.merges: [], model.vocab: [<unk>, a, b, " "]}
    encode: {space-inside: a b, two-spaces: "a  b"}
  model.BPE.vocab/unreachable-token:
    about: A token that no merge makes is never produced, even for a whole word.
    requires: [bpe-merge-order, bpe-ignore-merges]
    carrier: letters
    set: {model.vocab: [a, b, c, d, Ġ, ab, Ġab]}
    control: {model.merges: [a b, Ġ ab]}
    encode: {whole-word: ab, second-word: c ab, inside-word: cabc}
  model.BPE.vocab/sparse-ids:
    about: Ids may have gaps and come in any order.
    requires: [bpe-merge-order]
    carrier: letters
    set: {model.vocab: {ab: 70000, b: 300, a: 2, <e>: 0}, model.merges: [a b]}
    control: {model.vocab: {<e>: 0, a: 1, b: 2, ab: 3}}
    encode: {letters: ba, merged: aba}
  model.BPE.vocab/empty-token:
    about: The empty string may be a token, and is never produced.
    requires: [bpe-merge-order]
    carrier: letters
    set: {model.vocab: [a, b, ""], model.merges: [a b]}
    twin: {model.vocab.2: c}
    encode: {word: aba, empty: ""}

  model.BPE.unk_token/each-character:
    about: Each character outside the vocabulary becomes the unknown token.
    requires: [bpe-unknown]
    carrier: characters
    set: {model.merges: [a b]}
    control: {model.vocab: [<unk>, a, b, c, x, y, z, é, 你, "\U0001F600"]}
    texts: [unknowns]
  model.BPE.unk_token/other-token:
    about: The unknown token is the one that the model names.
    requires: [bpe-unknown]
    carrier: characters
    set: {model.vocab.-: <other>, added.-: <other>, model.unk_token: <other>}
    control: {model.unk_token: <unk>}
    encode: {between-known: axb}
  model.BPE.unk_token/byte-tokens-unused:
    about: Byte tokens in the vocabulary do not turn byte_fallback on.
    requires: [bpe-unknown, bpe-byte-fallback]
    carrier: characters
    set: {model.vocab: [<unk>, a, b], vocabulary: byte-tokens}
    twin: {vocabulary: null}
    encode: {between-known: axb}
  model.BPE.unk_token/absent:
    about: With no unknown token such characters vanish, and their neighbours may merge.
    requires: [bpe-unknown]
    carrier: characters
    set: {model.merges: [a b], model.unk_token: null}
    control: {model.unk_token: <unk>}
    outputs: [ids, tokens]
    texts: [unknowns]
  model.BPE.unk_token/absent-offsets:
    about: The offsets after a vanished character shift left.
    requires: [quirk-shifted-offsets]
    carrier: characters
    set: {model.unk_token: null}
    quirk: quirk-shifted-offsets
    encode: {first: xab, inner: axb}
  model.BPE.unk_token/not-in-vocabulary:
    about: The file loads, and fails only when the unknown token is needed. An added token does not count.
    requires: [model-missing-unknown]
    carrier: characters
    set: {model.vocab: [a, b]}
    control: {model.vocab: [a, b, <unk>]}
    encode: {not-needed: ab, as-added-token: a<unk>, needed: axb}
    fails: [needed]
  model.BPE.fuse_unk/runs:
    about: A run of unknown characters is one token.
    requires: [bpe-fuse-unknown]
    carrier: characters
    set: {model.merges: [a b], model.fuse_unk: true}
    control: {model.fuse_unk: false}
    texts: [unknowns]

  model.BPE.byte_fallback/all-bytes:
    about: A character outside the vocabulary becomes a token for each of its bytes.
    requires: [bpe-byte-fallback, offsets-original-text]
    carrier: fallback
    control: {model.byte_fallback: false}
    texts: [fallbacks]
    encode: {byte-token-text: "<0x41>"}
  model.BPE.byte_fallback/some-bytes:
    about: A character falls back only if all of its bytes have tokens.
    requires: [bpe-byte-fallback]
    carrier: characters
    set: {model.vocab: [<unk>, a, b, <0xC3>, <0xA9>, <0x78>], model.byte_fallback: true}
    control: {model.byte_fallback: false}
    encode: {all-present: aéb, one-missing: aèb, bytes-then-unknown: éè}
  model.BPE.byte_fallback/unknown-then-bytes:
    about: Byte tokens come out before an unknown token that precedes them.
    requires: [quirk-byte-fallback-order]
    carrier: characters
    set: {model.vocab: [<unk>, a, <0x78>], model.byte_fallback: true}
    quirk: quirk-byte-fallback-order
    encode: {swapped: yx, then-known: yxa}
  model.BPE.byte_fallback/bytes-merge:
    about: Byte tokens take part in merges.
    requires: [bpe-byte-fallback]
    carrier: fallback
    set: {model.merges: [▁ a, <0xC3> <0xA9>]}
    control: {model.byte_fallback: false}
    encode: {merged: aé, not-merged: aè}
  model.BPE.byte_fallback/no-byte-tokens:
    about: With no byte token in the vocabulary, the option changes nothing.
    requires: [bpe-byte-fallback, bpe-unknown]
    carrier: characters
    set: {model.byte_fallback: true}
    twin: {model.byte_fallback: false}
    encode: {between-known: axb}
  pipeline.affixes_as_bytes/prefix:
    about: The prefix falls back to bytes along with its character.
    requires: [bpe-byte-fallback, bpe-subword-prefix]
    carrier: characters
    set: {model.vocab: [<unk>, a, "#a"], vocabulary: byte-tokens, model.byte_fallback: true, model.continuing_subword_prefix: "#"}
    control: {model.byte_fallback: false}
    outputs: [ids, tokens]
    encode: {first: xa, later: ax}

  model.BPE.ignore_merges/whole-piece:
    about: A piece that is in the vocabulary is that token, whatever the merges would make.
    requires: [bpe-ignore-merges]
    carrier: letters
    set: {model.vocab: [a, b, c, d, Ġ, ab, abc, Ġcd], model.merges: [a b], model.ignore_merges: true}
    control: {model.ignore_merges: false}
    encode: {whole-word: abc, second-word: a cd, prefix-of-word: abcd, suffix-of-word: dabc, reachable: ab, one-letter: a, before-added-token: abc<e>}

  model.BPE.continuing_subword_prefix/marks-continuations:
    about: Every character but a piece's first is looked up with the prefix, which a merge drops from its right part.
    requires: [bpe-subword-prefix]
    carrier: letters
    set:
      model.vocab: [a, b, c, Ġ, "##a", "##b", "##c"]
      model.merges: ["a ##b", "##a ##b", "ab ##c"]
      model.continuing_subword_prefix: "##"
    control: {model.continuing_subword_prefix: null, model.merges: []}
    texts: [words]
  model.BPE.continuing_subword_prefix/without-merges:
    about: The prefix is any string, and matters with no merges too.
    requires: [bpe-subword-prefix]
    carrier: letters
    set: {model.vocab: [a, b, Ġ, "@a", "@b"], model.continuing_subword_prefix: "@"}
    control: {model.continuing_subword_prefix: null}
    encode: {one-word: aba, two-words: a b}
  model.BPE.continuing_subword_prefix/right-part-lacks-it:
    about: A merge cuts the prefix's length off its right part, whatever is there.
    requires: [quirk-bpe-prefix-bytes]
    carrier: characters
    set: {model.vocab: [<unk>, a, "#b", "#c", bc, ac, "#bc"], vocabulary: null, model.merges: [a bc, "#b #c"], model.continuing_subword_prefix: "#"}
    quirk: quirk-bpe-prefix-bytes
    encode: {loads: abc}
  model.BPE/empty-affixes:
    about: An empty prefix or suffix, as GPT-2's file has, is the same as none.
    requires: [bpe-subword-prefix, bpe-word-suffix]
    carrier: letters
    set: {model.merges: [a b], model.continuing_subword_prefix: "", model.end_of_word_suffix: ""}
    twin: {model.continuing_subword_prefix: null, model.end_of_word_suffix: null}
    encode: {two-words: abc ab}
  model.BPE.end_of_word_suffix/marks-last-character:
    about: A piece's last character is looked up with the suffix.
    requires: [bpe-word-suffix]
    carrier: letters
    set:
      model.vocab: [a, b, c, Ġ, a</w>, b</w>, c</w>]
      model.merges: [a b</w>, a b, ab c</w>]
      model.end_of_word_suffix: </w>
    control: {model.end_of_word_suffix: null}
    texts: [words]
  model.BPE.end_of_word_suffix/with-prefix-and-unknown:
    about: The last character takes both affixes, and is unknown if that form is missing.
    requires: [bpe-word-suffix, bpe-subword-prefix, bpe-unknown]
    carrier: characters
    set: {model.vocab: [<unk>, a, b, a$, "#a", "#b", "#a$"], model.continuing_subword_prefix: "#", model.end_of_word_suffix: $}
    control: {model.end_of_word_suffix: null}
    encode: {suffix-only: a, both-affixes: aba, form-is-missing: ab}

  model.BPE.dropout/always:
    about: A dropout of 1 skips every merge.
    requires: [bpe-dropout-bounds]
    carrier: letters
    set: {model.merges: [a b, ab c], model.dropout: 1.0}
    control: {model.dropout: null}
    encode: {one-merge: ab, two-merges: abc}
  model.BPE.dropout/never:
    about: A dropout of 0 skips none.
    requires: [bpe-dropout-bounds]
    carrier: letters
    set: {model.merges: [a b, ab c], model.dropout: 0.0}
    twin: {model.dropout: null}
    encode: {one-merge: ab, two-merges: abc}

  model.WordPiece/longest-match: &longest-match
    about: The longest token is taken from the left, with no going back; any failure makes the whole word unknown.
    requires: [wordpiece-longest-match, wordpiece-unknown]
    carrier: wordpiece
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", a, ab, abc, b, é, "\U0001F600", "##b", "##c", "##cd", "##bcd", "##é", "##\U0001F600", "#", ","]
    encode:
      empty: ""
      whole-word: abc
      longest-start: abb
      longest-continuation: bbcd
      several-continuations: bcbc
      no-going-back: abcd
      continuation-cannot-start: c
      start-cannot-continue: ba
      unknown-start: xb
      unknown-middle: axb
      unknown-end: abx
      unknown-words-do-not-fuse: x y
      only-that-word: a x b
      case-matters: A
      two-byte-characters: éé
      outside-bmp: "\U0001F600\U0001F600b"
      prefix-in-text: "##b"
      punctuation: ab,b
  model.WordPiece/longest-match-on-wordpiece: {<<: *longest-match, carrier: on-wordpiece, set: {model.vocab: ["[UNK]", a, ab, abc, b, é, "\U0001F600", "##b", "##c", "##cd", "##bcd", "##é", "##\U0001F600", "#", ","], vocabulary: []}}
  model.WordPiece.continuing_subword_prefix/other-prefix:
    about: The prefix is any string.
    requires: [wordpiece-longest-match]
    carrier: wordpiece
    set: {model.vocab: &prefixes ["[PAD]", "[UNK]", "[CLS]", "[SEP]", a, b, ab, "##b", "##c", "@@b", "@@a"], model.continuing_subword_prefix: "@@"}
    control: {model.continuing_subword_prefix: "##"}
    encode: {in-both: bb, only-in-this: ba, only-in-the-usual: bc, whole-word: ab}
  model.WordPiece.continuing_subword_prefix/empty-prefix:
    about: With an empty prefix, any token may continue a word.
    requires: [wordpiece-longest-match]
    carrier: wordpiece
    set: {model.vocab: *prefixes, model.continuing_subword_prefix: ""}
    control: {model.continuing_subword_prefix: "##"}
    encode: {plain-tokens: baba, only-in-the-usual: bc}
  model.WordPiece.max_input_chars_per_word/code-points:
    about: A word of more code points than the limit is unknown.
    requires: [wordpiece-length-limit]
    carrier: wordpiece
    set: {vocabulary: word-pieces, model.vocab.-: abcd, model.max_input_chars_per_word: 3}
    control: {model.max_input_chars_per_word: 100}
    encode:
      at-the-limit: abc
      over-the-limit: abca
      although-in-vocabulary: abcd
      each-word-alone: abc abca ab
      bytes-do-not-count: éé你
      utf16-units-do-not-count: "\U0001F600\U0001F600\U0001F600"
      marks-count: "abc\u0301"
  model.WordPiece.max_input_chars_per_word/above-the-usual:
    about: The limit may be above the usual 100.
    requires: [wordpiece-length-limit]
    carrier: wordpiece
    set: {model.max_input_chars_per_word: 101}
    control: {model.max_input_chars_per_word: 100}
    outputs: [ids]
    encode: {hundred: {text: a, repeat: 100}, at-the-limit: {text: a, repeat: 101}, over-the-limit: {text: a, repeat: 102}}
  model.WordPiece.max_input_chars_per_word/zero:
    about: A limit of 0 makes every word unknown; it does not turn the limit off.
    requires: [wordpiece-length-limit]
    carrier: wordpiece
    set: {model.max_input_chars_per_word: 0}
    control: {model.max_input_chars_per_word: 100}
    encode: {one-letter: a, added-token: "[CLS]"}
  model.WordPiece.unk_token/other-token:
    about: The unknown token is the one that the model names.
    requires: [wordpiece-unknown]
    carrier: wordpiece
    set: {model.unk_token: "[PAD]"}
    control: {model.unk_token: "[UNK]"}
    encode: {unknown-word: a x}
  model.WordPiece.unk_token/not-in-vocabulary:
    about: The file loads, and fails only when the unknown token is needed.
    requires: [model-missing-unknown]
    carrier: wordpiece
    set: {model.unk_token: <unk>}
    control: {model.unk_token: "[UNK]"}
    encode: {not-needed: ab, needed: a x, too-long: {text: a, repeat: 101}}
    fails: [needed, too-long]

  model.WordLevel/lookup:
    about: Each piece is one token, or the unknown token.
    requires: [wordlevel-lookup]
    carrier: wordlevel
    set: {model.vocab: [<unk>, a, b, ab, é, "a,"]}
    encode: {empty: "", words: a ab b, unknown-word: x, no-subwords: ba, unknowns-do-not-fuse: a x y b, case-matters: A, multibyte: é 你, punctuation: "a, b,"}
  model.WordLevel.unk_token/other-token:
    about: The unknown token is the one that the model names.
    requires: [wordlevel-lookup]
    carrier: wordlevel
    set: {model.unk_token: c}
    control: {model.unk_token: <unk>}
    encode: {unknown-word: a x}
  model.WordLevel.unk_token/not-in-vocabulary:
    about: The file loads, and fails only when the unknown token is needed.
    requires: [model-missing-unknown]
    carrier: wordlevel
    set: {model.unk_token: "[UNK]"}
    control: {model.unk_token: <unk>}
    encode: {not-needed: a b, needed: a x}
    fails: [needed]

  model.Unigram/best-path:
    about: The segmentation with the highest total score wins, not the greedy one nor the shortest.
    requires: [unigram-best-path]
    carrier: unigram-with-decoder
    set:
      model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -2.0], [b, -2.0], [c, -2.0], [d, -4.0], [ab, -3.0], [bc, -2.5], [abc, -9.0], [cd, -3.0], [▁a, -4.0], [▁b, -2.0], [é, -2.0], [éé, -3.0]]
    encode:
      empty: ""
      piece-beats-letters: ab
      letters-beat-piece: a
      longest-loses: abc
      decided-by-the-end: abcd
      marker-joins: b
      two-words: ab b
      multibyte: éé
      long-word: abcabcdabbc
  model.Unigram/unknown-runs:
    about: Characters that no piece covers are unknown, and a run of them is one token.
    requires: [unigram-unknown]
    carrier: unigram-with-decoder
    texts: [unknowns]
    encode: {two-words: x y}
  model.Unigram/single-characters:
    about: Each piece has the id of its position, punctuation and digits included.
    requires: [unigram-best-path]
    carrier: unigram-with-decoder
    set: {model.vocab: [[<unk>, 0.0], [▁, -2.0], ["!", -3.0], [a, -3.0], ["1", -3.0], [▁!, -9.0], ['"', -3.0], [你, -3.0]]}
    encode: {punctuation: a!, digit: a1, quote: '"a"', ideograph: a你}
  model.Unigram.vocab/ties:
    about: Among equal totals, the path whose last piece is longest wins.
    requires: [unigram-ties]
    carrier: unigram-with-decoder
    set:
      model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -1.0], [b, -1.0], [c, -1.0], [ab, -1.5], [bc, -1.5], [d, -1.0], [dd, -2.0]]
    control: {model.vocab.5.1: -1.25}
    encode: {two-splits: abc, piece-or-letters: dd, odd-run: ddd, longer-run: ddddd, twice: abcabc}
  model.Unigram.vocab/repeated-piece:
    about: A piece that is listed twice takes its last id and score.
    requires: [unigram-ties]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -1.0], [b, -1.0], [ab, -1.0], [a, -2.0], [ab, -9.0]]}
    control: {model.vocab.5.0: c, model.vocab.6.0: d}
    encode: {last-id: a, last-score: ab}
  model.Unigram.vocab/score-forms:
    about: Scores may be integers, positive or written with an exponent, and are added in double precision.
    requires: [unigram-best-path, unigram-score-parsing]
    carrier: unigram
    set:
      model.vocab: [[<unk>, 0], [▁, -1], [a, 2], [aa, 3], [b, -1.0], [bb, -1.999999999], [c, -1.0], [cc, -2.000000001], [d, -0.5], [dd, -7.5]]
      "@edit": ["-7.5", "-75E-2"]
    encode: {positive: aa, just-better: bb, just-worse: cc, exponent: dd}
  model.Unigram.vocab/score-rounding:
    about: With correctly rounded scores the two paths would tie, and the longer piece would win.
    requires: [unigram-score-parsing]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [▁, 0.0], [a, -1.0], [b, -8.020796775817871], [ab, -9.020796775817871]]}
    control: {model.vocab.3.1: -8.5}
    encode: {near-tie: ab}
  model.Unigram.vocab/empty-piece:
    about: An empty piece takes an id and never matches.
    requires: [unigram-best-path]
    carrier: unigram
    set: {model.vocab: [[<unk>, 0.0], [▁, -1.0], ["", 5.0], [a, -1.0]]}
    encode: {word: aa}
  model.Unigram.vocab/unknown-penalty:
    about: An unknown character scores 10 below the lowest piece, and is offered only where no piece of one character fits.
    requires: [unigram-unknown]
    carrier: unigram
    set:
      model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -1.0], [b, -1.0], [xa, -5.0], [ab, 9.5], [c, -1.0], [d, -1.0], [xc, -5.0], [cd, 8.5], [yz, -5.0]]
    encode: {unknown-just-wins: xab, unknown-just-loses: xcd, covered-by-longer-piece: ayz, half-of-longer-piece: aya}
  model.Unigram.unk_id/other-id:
    about: The unknown token is whichever piece unk_id points to.
    requires: [unigram-unknown]
    carrier: unigram-with-decoder
    set: {model.vocab.-: [<other>, 0.0], model.unk_id: 5, added.-: <other>}
    control: {model.unk_id: 0}
    encode: {one-unknown: axb, run: axyb}
  model.Unigram.unk_id/byte-tokens-unused:
    about: Byte tokens in the vocabulary do not turn byte_fallback on.
    requires: [unigram-unknown, unigram-byte-fallback]
    carrier: unigram
    set: {model.vocab.-: [<0x78>, -3.0]}
    twin: {model.vocab.5: !delete ""}
    encode: {between-known: axb}
  model.Unigram.unk_id/literal-text-fuses:
    about: The unknown piece's own text, if no added token takes it, fuses with unknown neighbours.
    requires: [unigram-unknown]
    carrier: unigram
    set: {added: [<e>]}
    encode: {alone: a<unk>b, beside-unknown: ax<unk>yb, twice: <unk><unk>}
  model.Unigram.unk_id/absent:
    about: With no unk_id the file loads, and fails on a character that no piece covers.
    requires: [model-missing-unknown]
    carrier: unigram
    set: {model.unk_id: null, model.vocab.-: [xy, -1.0]}
    control: {model.unk_id: 0}
    encode: {not-needed: ab, needed: azb, although-a-path-exists: xy}
    fails: [needed, although-a-path-exists]
    quirks: {although-a-path-exists: quirk-unigram-needless-failure}
  model.Unigram.byte_fallback/runs:
    about: An unknown run becomes byte tokens if all of its bytes have one; each gets the run's offsets.
    requires: [unigram-byte-fallback]
    carrier: unigram
    set:
      model.vocab: [[<unk>, 0.0], [▁, -1.0], [a, -2.0], [b, -2.0], [<0x78>, -9.0], [<0x0A>, -9.0], [<0xC3>, -9.0], [<0xA9>, -9.0]]
      model.byte_fallback: true
    control: {model.byte_fallback: false}
    encode: {known-only: ab, ascii: axb, newline: "a\nb", two-bytes: aéb, run: axéb, one-byte-missing: aèb, spoils-the-run: axèb, two-runs: xaè, byte-token-text: "<0x78>"}
