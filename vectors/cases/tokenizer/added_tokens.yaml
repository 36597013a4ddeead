version: 1
texts:
  surroundings:
    alone: <x>
    between-letters: a<x>b
    space-before: a <x>b
    space-after: a<x> b
    runs-on-both-sides: "a   <x>   b"
    only-spaces-around: "  <x>  "
    tabs-and-line-ends: "a\t\n<x>\r\nb"
    unicode-spaces: "a\u00a0\u3000<x>\u2003\x85b"
    unit-separator-stays: "a\x1f<x>\x1fb"
    byte-order-mark-stays: "a\ufeff<x>\ufeffb"
    twice-with-a-space: <x> <x>
    twice-touching: <x><x>
    beside-other-token: <e> <x> <e>
    no-token: a  b

groups:
  added_tokens/matching:
    about: An added token is cut out wherever it stands, whether or not special tokens are added.
    requires: [added-token-matching]
    carrier: bytes
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    set: {added.-: {content: <x>}}
    control: &without {added: [<e>]}
    texts: [surroundings]
    encode:
      unfinished: <x
      false-start: <<x>>
      other-case: <X>
      after-multibyte: "é\U0001F600<x>你"
      without-special-tokens: {text: a<x><e>, add_special_tokens: false}
      in-a-pair: {text: a<x>, pair: <x>b}
  added_tokens/leftmost-longest:
    about: The leftmost match wins, then the longest, whatever their order in the file.
    requires: [added-token-matching]
    carrier: bytes
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    set: {added: [<e>, {content: ab}, {content: abc}, {content: bcde}, {content: aa}]}
    control: *without
    encode: {shorter: abx, longer: abcx, leftmost-beats-longer: abcde, later-start: xbcde, self-overlap: aaa, chain: aabc, inside-word: xaby}
  added_tokens/any-content:
    about: Content is literal text of any kind.
    requires: [added-token-matching]
    carrier: bytes
    also: [on-sentencepiece]
    set: {added: [<e>, {content: "a.*"}, {content: "[x|y]"}, {content: '\d'}, {content: p q}, {content: 你好}, {content: "\U0001F600"}, {content: "e\u0301"}]}
    control: *without
    encode: {dot-star: "a.* ab", brackets: "[x|y] x", backslash: '\d 1', inner-space: p q p, ideographs: 你你好, outside-bmp: "\U0001F600\U0001F601", equivalent-form-differs: "\u00e9e\u0301"}
  added_tokens/whitespace-content:
    about: Runs of whitespace as tokens, as code models have.
    requires: [added-token-matching]
    carrier: bytes
    also: [on-sentencepiece]
    set: {added: [<e>, {content: "  "}, {content: "    "}, {content: "\n\n"}, {content: "\t\t"}]}
    control: *without
    encode: {one-space: a b, two-spaces: "a  b", three-spaces: "a   b", seven-spaces: "a       b", three-newlines: "a\n\n\nb", tabs: "\t\ta"}
  added_tokens/splits-the-word:
    about: No merge crosses an added token, even one that the vocabulary has too.
    requires: [added-token-matching, added-token-ids]
    carrier: letters
    also: [on-sentencepiece]
    set: {model.merges: [a b, b c, ab c, d d], added.-: {content: bc}}
    control: *without
    encode: {inside-longer-token: abc, between-mergeable: dbcd}
  added_tokens/decoding:
    about: An added token that the vocabulary lacks decodes as its content, with no space around it.
    requires: [decode-lookup, decoder-byte-level]
    carrier: bytes
    set: {added: [<e>, {content: <x>}, {content: p q}, {content: ƙasa}, {content: Ġ é}]}
    decode: {between-letters: [a, <x>, b], between-spaces: [Ġ, <x>, Ġ], inner-space: [p q], hausa: [ƙasa], some-stand-ins: [Ġ é], not-skipped: {tokens: [<x>], skip_special_tokens: true}, cuts-a-character: [0xC3, <x>, 0xA9]}

  added_tokens.id/renumbered:
    about: The stated id is not used. New tokens are numbered in order from the size of the vocabulary.
    requires: [added-token-ids]
    carrier: bytes
    set: {added: [<e>, {content: <x>, id: 300}, {content: <y>, id: 257}]}
    control: {added: [<e>, {content: <y>}, {content: <x>}]}
    encode: {after-a-gap: <x>, out-of-order: <y>}
    decode: {real-ids: [257, 258], stated-id: [300]}
  added_tokens.id/vocabulary-wins:
    about: Content that is in the vocabulary keeps that id, and uses up no new one.
    requires: [added-token-ids]
    carrier: letters
    set: {model.merges: [b c, a b], added: [<e>, {content: ab, id: 7}, {content: <x>, id: 9}]}
    control: *without
    encode: {known-content: abc, next-new-token: <x>}
  added_tokens.id/empty-content:
    about: Empty content never matches and takes no id.
    requires: [added-token-ids]
    carrier: bytes
    set: {added: [<e>, {content: ""}, {content: <x>}]}
    control: *without
    encode: {next-token: a<x>, empty: ""}
  added_tokens.id/gap-in-vocabulary:
    about: Numbering starts from the count of entries, which can be an id that is in use.
    requires: [quirk-added-id-collision]
    carrier: letters
    set: {model.vocab: {a: 0, b: 2}, added: [{content: <x>, id: 3}]}
    quirk: quirk-added-id-collision
    encode: {same-id: b<x>}
  added_tokens.id/repeated-content:
    about: Repeated content keeps its first id and takes its last flags.
    requires: [added-token-repeats]
    carrier: bytes
    set: {added: [<e>, {content: <x>, lstrip: true}, {content: <y>}, {content: <x>}, {content: <z>}]}
    control: *without
    encode: {first-id-last-flags: a <x>, later-tokens: <y><z>}

  added_tokens.lstrip/surroundings:
    about: The token takes all the whitespace before it.
    requires: [added-token-lstrip, unicode-whitespace]
    carrier: bytes
    also: [on-wordpiece, on-unigram]
    set: {added.-: {content: <x>, lstrip: true}}
    control: {added.1.lstrip: false}
    texts: [surroundings]
  added_tokens.lstrip/special-mask:
    about: A special token strips too, as RoBERTa's mask does; decoding does not bring the space back.
    requires: [added-token-lstrip]
    carrier: bytes
    also: [on-wordpiece, on-unigram]
    set: {added.-: {content: <mask>, lstrip: true, special: true}}
    control: {added.1.lstrip: false}
    encode: {in-a-sentence: a <mask> b., at-start: " <mask>"}
    decode: {round-trip: {text: a <mask> b}}
  added_tokens.rstrip/surroundings:
    about: The token takes all the whitespace after it.
    requires: [added-token-rstrip, unicode-whitespace]
    carrier: bytes
    also: [on-sentencepiece, on-unigram]
    set: {added.-: {content: <x>, rstrip: true}}
    control: {added.1.rstrip: false}
    texts: [surroundings]
  added_tokens.rstrip/chat-turns:
    about: A special token swallows the line feed after it, as in Phi-3.
    requires: [added-token-rstrip]
    carrier: bytes
    also: [on-sentencepiece, on-unigram]
    set: {added.-: {content: <|user|>, rstrip: true, special: true}}
    control: {added.1.rstrip: false}
    encode: {turn: "<|user|>\nhi\n", indented: "<|user|>\n  a"}
  added_tokens.rstrip/overlaps-next-match:
    about: The oracles differ when stripped whitespace is the start of the next token.
    requires: [quirk-rstrip-overlap]
    carrier: bytes
    set: {added: [<e>, {content: <x>, rstrip: true}, {content: " y"}]}
    quirk: quirk-rstrip-overlap
    encode: {overlap: <x> y}
  pipeline.strip_both_sides/surroundings:
    about: With both flags, whitespace between two tokens goes to the first.
    requires: [added-token-lstrip, added-token-rstrip]
    carrier: bytes
    set: {added.-: {content: <x>, lstrip: true, rstrip: true}}
    control: {added.1.lstrip: false, added.1.rstrip: false}
    texts: [surroundings]

  added_tokens.single_word/neighbours:
    about: A match counts only if no word character touches it.
    requires: [added-token-single-word]
    carrier: bytes
    set: {added.-: {content: ab, single_word: true}}
    control: {added.1.single_word: false}
    encode:
      alone: ab
      between-spaces: x ab y
      between-punctuation: (ab).
      letter-before: xab
      letter-after: aby
      digit-before: 1ab
      digit-after: ab2
      underscore: _ab ab_
      accented-letter: éab abé
      ideograph: 你ab
      mark-after: "ab\u0301"
      joiner-before: "\u200dab"
      superscript-is-no-word: "ab\u00b2"
      emoji-is-no-word: "\U0001F600ab"
      touching-itself: abab
      second-match-counts: xab ab
      beside-added-token: <e>ab<e>
  added_tokens.single_word/punctuation-content:
    about: Only the neighbours matter, not whether the content is a word.
    requires: [added-token-single-word]
    carrier: bytes
    set: {added.-: {content: <x>, single_word: true}}
    control: {added.1.single_word: false}
    encode: {letter-before: a<x>, letter-after: <x>a, spaces: a <x> b, touching-itself: <x><x>}
  added_tokens.single_word/no-second-try:
    about: In one oracle, a rejected match hides the tokens that start inside it.
    requires: [quirk-single-word-overlap]
    carrier: bytes
    set: {added: [<e>, {content: abc, single_word: true}, {content: bc}]}
    quirk: quirk-single-word-overlap
    encode: {rejected: abcd}
  added_tokens.single_word/no-shorter-token:
    about: A shorter token at the same place is not tried instead.
    requires: [added-token-single-word]
    carrier: bytes
    set: {added: [<e>, {content: abc, single_word: true}, {content: ab}]}
    control: {added.1.single_word: false}
    encode: {rejected: abcd, accepted: abc}
  pipeline.strip_both_sides/single-word:
    about: The neighbours are those of the content, before any whitespace is taken.
    requires: [added-token-single-word, added-token-rstrip]
    carrier: bytes
    set: {added.-: {content: ab, single_word: true, lstrip: true, rstrip: true}}
    control: {added.1.single_word: false}
    encode: {between-words: x ab y, in-word: x aby}

  added_tokens.normalized/no-normalizer:
    about: With no normalizer, the token is matched as it is.
    requires: [added-token-normalized]
    carrier: bytes
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    set: {added.-: {content: <x>, normalized: true}}
    control: *without
    encode: {between-letters: a<x>b, beside-raw-token: <e><x><e>, other-case: <X>}
  added_tokens.normalized/raw-pass-first:
    about: A token that is not normalized is cut first, even out of a longer or earlier one that is.
    requires: [added-token-normalized, pipeline-order]
    carrier: bytes
    also: [on-sentencepiece]
    set: {added: [<e>, {content: abc, normalized: true}, {content: bc}]}
    control: {added.1.normalized: false}
    encode: {overlap: abc, raw-alone: xbc}
  pipeline.normalized_flags/after-lowercase:
    about: The token's content is normalized, and matched in the normalized text.
    requires: [added-token-normalized, offsets-alignment]
    carrier: bytes
    set: {normalizer: {type: Lowercase}, added.-: {content: Ab, normalized: true}}
    control: {added.1.normalized: false}
    encode: {as-written: xAby, lower-case: xaby, upper-case: XABY, raw-token-is-not-lowercased: <E>, after-growing-character: "\u023aAB"}
  pipeline.normalized_flags/after-prepend:
    about: Under Prepend the content gains the prefix too, so it matches only after a marker.
    requires: [added-token-normalized, normalizer-prepend]
    carrier: spaced
    set:
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
      added.-: {content: "[x]", normalized: true}
    control: {added.3.normalized: false}
    encode: {at-start: "[x]a", after-space: "a [x] b", after-letter: "a[x]", twice: "[x][x]"}
  pipeline.normalized_flags/after-replace:
    about: The other flags of a normalized token look at the normalized text.
    requires: [added-token-normalized, added-token-lstrip, added-token-single-word]
    carrier: bytes
    set:
      normalizer: {type: Replace, pattern: {String: _}, content: " "}
      added.-: {content: ab, normalized: true, lstrip: true, single_word: true}
    control: {added.1.normalized: false}
    encode: {made-whitespace: x_ab, real-whitespace: x ab, in-word: xab}

  added_tokens.special/encoding:
    about: A special token in the text is matched like any other.
    requires: [added-token-special, added-token-matching]
    carrier: bytes
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    set: {added.-: <x>}
    control: *without
    encode: {inside: a<x>b, without-special-tokens: {text: a<x>b, add_special_tokens: false}, look-alike: < x>}
  added_tokens.special/skipping:
    about: Only special tokens are skipped, and only on request.
    requires: [added-token-special, decode-lookup]
    carrier: bytes
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    set: {added: [<e>, <x>, {content: <y>}]}
    control: {added: [{content: <e>}, {content: <x>}, {content: <y>}]}
    decode:
      kept: [a, <x>, b]
      skipped: {tokens: [a, <x>, b], skip_special_tokens: true}
      plain-added-token-stays: {tokens: [<y>, <x>], skip_special_tokens: true}
      nothing-left: {tokens: [<x>, <e>], skip_special_tokens: true}
      spelled-out-stays: {tokens: [<, x, ">"], skip_special_tokens: true}
      inside-a-character: {tokens: [195, <x>, 169], skip_special_tokens: true}
  added_tokens.special/repeated-content:
    about: The oracles differ on content that is special only the first time.
    requires: [added-token-repeats, quirk-repeated-added-special]
    carrier: bytes
    set: {added: [<x>, {content: <x>}]}
    quirk: quirk-repeated-added-special
    decode: {skipped: {tokens: [a, <x>], skip_special_tokens: true}}
  added_tokens.normalized/decoding:
    about: A token that the normalizer changes decodes as its normalized text.
    requires: [quirk-normalized-added-decoding]
    carrier: bytes
    set: {normalizer: {type: Lowercase}, added: [{content: <X>, normalized: true, special: true}, {content: <Y>, normalized: true}]}
    quirk: quirk-normalized-added-decoding
    decode: {plain: [<Y>], special-skipped: {tokens: [a, <X>], skip_special_tokens: true}}
  added_tokens.normalized/normalizes-to-nothing:
    about: A token that normalizes to nothing cuts every word into characters.
    requires: [quirk-empty-added-token]
    carrier: letters
    set:
      model.merges: [a b]
      normalizer: {type: Replace, pattern: {String: x}, content: ""}
      added.-: {content: x, normalized: true}
    quirk: quirk-empty-added-token
    encode: {mergeable-word: ab}
