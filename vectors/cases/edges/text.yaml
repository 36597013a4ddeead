# Edge cases of normalizers, pre-tokenizers, models and decoders.
version: 1
groups:
  normalizer.NFC/blocking:
    about: A mark composes past one of a lower class only, and jamo compose only in their order.
    requires: [normalizer-unicode-forms]
    carrier: bytes
    set: {normalizer: {type: NFC}}
    control: {normalizer: null}
    encode:
      past-a-lower-class: "xya\u0316\u0301"
      not-past-the-same-class: "xya\u0305\u0301"
      not-past-a-starter: "a\u034f\u0301"
      lead-without-vowel: "\u1100a\u1100\u11a8"
      vowel-without-lead: "a\u1161\uac00\u1161"
      first-and-last-jamo: "\u1100\u1161\u11a8\u1112\u1175\u11c2"
      past-the-last-lead: "\u1113\u1161"
      beside-the-vowels: "\u1100\u1160\u1100\u1176"
      beside-the-tails: "\uac00\u11a7\uac00\u11c3"
      second-tail: "\uac01\u11a8"
  normalizer.NFD/hangul-range:
    about: The first and last Hangul syllables decompose, and their neighbours do not.
    requires: [normalizer-unicode-forms]
    carrier: bytes
    set: {normalizer: {type: NFD}}
    control: {normalizer: null}
    encode: {first: "\uabff\uac00", last: "\ud7a3\ud7a4"}

  normalizer.Precompiled/cluster-boundaries:
    about: One text for each rule of grapheme clusters that can show. A short cluster loses all but its first character.
    requires: [normalizer-precompiled]
    carrier: bytes
    also: [on-unigram]
    set:
      normalizer:
        type: Precompiled
        precompiled_charsmap: {a: A, "\x01": C, "\n": N, "\u00a9": E, "\u0600": P, "\u0915": K, "\u1161": V, "\u11a8": T}
    control: {normalizer: null}
    encode:
      control-stands-alone: "\x01\u0301"
      line-feed-stands-alone: "\n\u0301"
      joiner-extends: "a\u200db"
      non-joiner-extends: "a\u200cb"
      spacing-mark-extends: "a\u0903"
      prefix-takes-the-next: "\u0600b"
      prefix-leaves-a-control: "\u0600\x01"
      pictograph-and-joiner: "\u00a9\u200db"
      joined-pictographs: "\u00a9\u200d\u00a9"
      vowel-alone: "\u1161\u0301"
      vowel-after-lead: "\u1100\u1161\u0301"
      tail-after-syllable: "\uac01\u11a8\u0301"
      vowel-after-closed-syllable: "\uac01\u1161\u0301"
      consonant-alone: "\u0915\u0301"
      conjunct: "\u0915\u094d\u0915\u0301"

  pipeline.emptied_piece/no-match:
    about: A piece that a normalizer has emptied has no match, not even an empty one.
    requires: [pattern-matching, pipeline-empty-text, quirk-empty-pattern]
    carrier: characters
    set:
      normalizer:
        type: Sequence
        normalizers:
          - {type: Strip, strip_left: true, strip_right: true}
          - {type: Replace, pattern: {Regex: $}, content: d}
    control: {normalizer: null}
    quirks: {emptied: quirk-empty-pattern}
    encode: {emptied: " ", not-emptied: " a"}

  pre_tokenizer.Metaspace/printable-ascii:
    about: Of all printable ASCII, only the space becomes the marker.
    requires: [pre-tokenizer-metaspace]
    carrier: spaced
    set:
      vocabulary: byte-tokens
      model.vocab: [<unk>, <s>, </s>, ▁]
      pre_tokenizer: {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}
    control: {pre_tokenizer: null}
    encode:
      letters: ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz
      the-rest: "0123456789 !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

  model.Unigram.vocab/tiny-scores:
    about: Sums start from exactly 0, and scores that are very close are not a tie.
    requires: [unigram-best-path]
    carrier: unigram
    set:
      pre_tokenizer: null
      model.vocab: [[<unk>, 0.0], [ab, -3.0e-20], [a, -1.0e-20], [b, -1.0e-20]]
    control: {model.vocab.1.1: -1.0e-20}
    encode: {two-tokens-win: ab}
  pipeline.empty_vocabulary/unigram:
    about: A Unigram with no entries loads, and fails on any text but an added token.
    requires: [model-missing-unknown]
    carrier: unigram
    set: {model.vocab: [], model.unk_id: null}
    encode: {added-token: <unk>, letter: a}
    fails: [letter]

  decoder.unknown_ids/unigram:
    about: An id past the end of a Unigram's vocabulary is skipped.
    requires: [decode-lookup]
    carrier: unigram
    decode: {last-entry: [2, 4], just-past-the-end: [2, 5, 3], far-past-the-end: [1000, 2]}
  decoder.Strip.stop/longer-than-the-string:
    about: A stop above a string's length takes only the copies that are there.
    requires: [decoder-strip]
    carrier: wordlevel
    set:
      model.vocab: [<unk>, a__, _b_, c]
      decoder: {type: Strip, content: _, start: 1, stop: 9}
    control: {decoder.stop: 0}
    decode: {several-strings: [a__, _b_, c]}
