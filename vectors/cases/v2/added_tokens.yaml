# Added tokens in version 2.0.
version: 1
layer: tokenizer-2.0
groups:
  v2.added_tokens/longest:
    about: The leftmost match wins, and of those the longest. New ids count on from the vocabulary.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {added: [{content: ab, control: false}, {content: abc, control: false}, {content: bcd, control: false}, {content: z, control: false}]}
    control: {added: []}
    encode: {longest: abcd, shorter: abd, in-vocabulary: xzx}
  v2.added_tokens.single_word/edges:
    about: A match beside a word character is discarded, and the search goes on from its second character.
    requires: [v2-added-token-matching, v2-unicode]
    carrier: v2-plain
    set: {added: [{content: abc, single_word: true, control: false}, {content: bc, control: false}]}
    control: {added.0.single_word: false}
    encode: {alone: "abc, abc", before-letter: abcd, after-digit: 1abc, after-mark: "\u0301abc", after-newer-digit: "\U00011d50abc"}
  v2.added_tokens.lstrip/whitespace:
    about: The whitespace before the token goes with it.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {added: [{content: <x>, lstrip: true, control: false}]}
    control: {added.0.lstrip: false}
    encode: {both-sides: "a \n<x> b", twice: "<x> <x>"}
  v2.added_tokens.rstrip/whitespace:
    about: The whitespace after the token goes with it, and no token is found in it.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: <x>, rstrip: true, control: false}, {content: " y", control: false}]}
    control: {added.0.rstrip: false}
    encode: {both-sides: "a <x>\n b", at-end: "<x> ", overlap: "<x> y"}
  v2.added_tokens.normalized/after-normalizer:
    about: The token is normalized, and found in the normalized text. It decodes in that form.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {added: [{content: Ab, normalized: true, control: false}], normalizer: {type: Lowercase}}
    control: {added.0.normalized: false}
    encode: {other-case: xAB, as-written: Ab}
    decode: {normalized: [256]}
  v2.added_tokens.normalized/twins:
    about: Of tokens that normalize alike, the lowest id is found.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: AB, normalized: true, control: false}, {content: aB, normalized: true, control: false}], normalizer: {type: Lowercase}}
    encode: {second: aB}
  v2.added_tokens.normalized/emptied:
    about: A token that normalizes to nothing is never found.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: " ", normalized: true, control: false}, {content: ab, normalized: true, control: false}], normalizer: {type: Strip, strip_left: true, strip_right: true}}
    encode: {words: é ab c}
  v2.added_tokens.special/skipped:
    about: A special token is skipped by its id, even if the normalizer changes it.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: <S>, special: true, normalized: true, control: false}], normalizer: {type: Lowercase}}
    control: {added.0.special: false}
    decode: {skipped: {tokens: [97, 256], skip_special_tokens: true}, kept: [97, 256]}
  v2.added_tokens.special/repeated:
    about: Of two entries for one content, the last counts.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: <x>, special: true, control: false}, {content: <x>, control: false}]}
    control: {added.1.special: true}
    decode: {kept: {tokens: [97, 256], skip_special_tokens: true}}
  v2.added_tokens/empty-content:
    about: A token with no content is never found, and takes no id.
    requires: [v2-shared-components]
    carrier: v2-plain
    set: {added: [{content: "", control: false}, {content: ab, control: false}]}
    encode: {words: cabc}
  v2.added_tokens.single_word/neighbours:
    about: Only the one character on each side counts, and the search then moves on by one.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: "--", single_word: true, control: false}]}
    control: {added.0.single_word: false}
    encode: {apart: "a -- b", overlapping: "a---", touching: "a--,--b"}
  v2.added_tokens.lstrip/after-rstrip:
    about: Whitespace that the token before has taken is not taken again.
    requires: [v2-added-token-matching]
    carrier: v2-plain
    set: {added: [{content: <x>, lstrip: true, rstrip: true, control: false}, {content: "y ", control: false}]}
    control: {added.0.lstrip: false}
    encode: {between: "<x>  <x>a", after-token: "ab y  <x> a", one-space: "abc <x>"}
