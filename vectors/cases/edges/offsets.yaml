# Edge cases of offset tracking and of matching added tokens, which no real model reaches.
version: 1
carriers:
  letter-by-letter:
    carrier: characters
    set: {model.vocab: [<unk>, a, b, x, y, " "]}

groups:
  normalizer.Prepend/empty-prefix:
    about: An empty prefix adds nothing, but leaves the first character with an empty span.
    requires: [quirk-insertion-at-start]
    carrier: letter-by-letter
    set: {normalizer: {type: Prepend, prepend: ""}}
    quirk: quirk-insertion-at-start
    encode: {at-start: ab, after-added-token: <unk>ab}
  pipeline.insertion_at_start/after-other-rewrites:
    about: Inserted text has an empty span at the start of its piece, whatever was rewritten before.
    requires: [offsets-alignment, quirk-insertion-at-start]
    carrier: letter-by-letter
    set:
      normalizer:
        type: Sequence
        normalizers:
          - {type: Strip, strip_left: true, strip_right: false}
          - {type: Prepend, prepend: y}
          - &insert-x {type: Replace, pattern: {Regex: ^}, content: x}
    quirk: quirk-insertion-at-start
    encode: {stripped: " a", after-added-token: <unk> a}
  pipeline.insertion_at_start/before-a-rewrite:
    about: A rewrite keeps inserted text and writes it again.
    requires: [quirk-insertion-at-start]
    carrier: letter-by-letter
    set: {normalizer: {type: Sequence, normalizers: [*insert-x, {type: Strip, strip_left: true, strip_right: true}]}}
    quirk: quirk-insertion-at-start
    encode: {deletes-as-much: "ab ", deletes-nothing: ab}
  pipeline.insertion_at_start/in-an-added-token:
    about: A normalized added token is sought with what is inserted before its content.
    requires: [added-token-normalized, quirk-insertion-at-start]
    carrier: letter-by-letter
    set: {normalizer: *insert-x, added.-: {content: ab, normalized: true}}
    quirk: quirk-insertion-at-start
    encode: {only-at-start: abab}

  pipeline.affix_bytes/past-the-word:
    about: A prefix that falls back to bytes takes up room, so tokens come to end past their word.
    requires: [bpe-byte-fallback, quirk-shifted-offsets]
    carrier: bpe
    set:
      pre_tokenizer: {type: WhitespaceSplit}
      model.vocab: [a, é, <0x23>, <0x62>, "##你"]
      model.byte_fallback: true
      model.continuing_subword_prefix: "##"
    quirk: quirk-shifted-offsets
    encode:
      past-the-text: ab
      inside-the-text: é ab é a
      in-a-later-word: é ab
      wide-token-inside-the-text: ab你 é
      wide-token-up-to-the-end: ab你 a
      wide-token-across-the-end: ab你
      ends-inside-a-character: ab é

  pipeline.trimmed_offsets/first-token-starts-late:
    about: The first token keeps its one space even where it does not start the text.
    requires: [offsets-trimming]
    carrier: letters
    set:
      model.merges: [Ġ a]
      normalizer: {type: Replace, pattern: {String: x}, content: ""}
      post_processor: &trim {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}
    control: {post_processor.trim_offsets: false}
    encode: {after-deleted-text: x a a}
  pipeline.trimmed_offsets/later-token-starts-at-zero:
    about: A token that is not the first keeps its one space if its offsets start at 0.
    requires: [offsets-trimming]
    carrier: letters
    set: {model.merges: [Ġ a], normalizer: {type: Prepend, prepend: "b "}, post_processor: *trim}
    control: {post_processor.trim_offsets: false}
    encode: {after-a-prefix: a a}
  pipeline.trimmed_offsets/more-blanks-than-text:
    about: The end of a token stays where it is if the token has more trailing blanks than that.
    requires: [offsets-trimming]
    carrier: letters
    set:
      model.merges: [a Ġ, aĠ Ġ]
      pre_tokenizer.use_regex: false
      normalizer: {type: Replace, pattern: {String: x}, content: "a  "}
      post_processor: *trim
    control: {post_processor.trim_offsets: false}
    encode: {at-start: x, just-enough-room: bx}
  pipeline.trimmed_offsets/unigram-unknown:
    about: Trimming reads the string of an unknown Unigram token, which is the text that it covers.
    requires: [offsets-trimming, unigram-unknown]
    carrier: unigram
    set: {pre_tokenizer: null, post_processor: *trim}
    control: {post_processor.trim_offsets: false}
    encode: {spaces-on-both-sides: a x b}

  added_tokens.normalized/nothing-beside-another:
    about: A token that normalizes to nothing cuts the text around other tokens, but not inside them.
    requires: [quirk-empty-added-token]
    carrier: letters
    set:
      model.merges: [a b]
      normalizer: &delete-x {type: Replace, pattern: {String: x}, content: ""}
      added: [<e>, {content: x, normalized: true}, {content: cdc, normalized: true}]
    quirk: quirk-empty-added-token
    encode: {between: abcdcab, at-end: abcdc}
  added_tokens.normalized/nothing-with-lstrip:
    about: A token that normalizes to nothing is kept if it takes whitespace.
    requires: [quirk-empty-added-token]
    carrier: letters
    set: {normalizer: *delete-x, added.-: {content: x, normalized: true, lstrip: true}}
    quirk: quirk-empty-added-token
    encode: {inside: a b, at-end: "a "}
