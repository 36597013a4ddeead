# The models in version 2.0.
version: 1
layer: tokenizer-2.0
groups:
  v2.model.BPE/merge-order:
    about: The lowest rank merges first, and of equal pairs the leftmost.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.merges: [[b, c], [a, b], [a, a], [a, bc]]}
    control: {model.merges: []}
    encode: {rank: abc, leftmost: aaa, long-word: {text: abcab, repeat: 9}}
  v2.model.BPE.unk_token/each-character:
    about: Each character that is not in the vocabulary is one unknown token, or with none is dropped.
    requires: [v2-shared-components]
    carrier: v2-characters
    control: {model.unk_token: null}
    encode: {two: axyb}
  v2.model.BPE.fuse_unk/runs:
    about: A run of unknown characters is one token.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.fuse_unk: true}
    control: {model.fuse_unk: false}
    encode: {runs: xyaxyz}
  v2.model.BPE.byte_fallback/bytes:
    about: An unknown character is spelt in byte tokens.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.byte_fallback: true, vocabulary: byte-tokens}
    control: {model.byte_fallback: false}
    encode: {mixed: aéx😀b}
  v2.model.BPE.byte_fallback/no-byte-tokens:
    about: With no byte token at all, the unknown token stands in.
    requires: [v2-bpe-symbols]
    carrier: v2-characters
    set: {model.byte_fallback: true}
    control: {vocabulary: byte-tokens}
    encode: {unknown: aéb}
  v2.model.BPE.continuing_subword_prefix/later-symbols:
    about: Each symbol but the first has the prefix.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.continuing_subword_prefix: "##", model.vocab: [<unk>, a, b, "##a", "##b", ab], model.merges: [[a, "##b"]], vocabulary: null}
    control: {model.continuing_subword_prefix: null, model.merges: []}
    encode: {merged: aba, unmerged: ba}
  v2.model.BPE.end_of_word_suffix/last-symbol:
    about: The last symbol has the suffix.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.end_of_word_suffix: </w>, model.vocab: [<unk>, a, b, a</w>, b</w>], model.merges: [[a, b</w>]]}
    control: {model.end_of_word_suffix: null}
    encode: {merged: aab, alone: a, unmerged: aba}
  v2.model.BPE.ignore_merges/whole-word:
    about: A word that is an entry is one token.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.ignore_merges: true, model.vocab.-: abc}
    control: {model.ignore_merges: false}
    encode: {whole: abc, longer: abcd}
  v2.model.BPE.byte_level/ignore-merges:
    about: An entry stands for its bytes, and a character outside the alphabet for its own UTF-8.
    requires: [v2-byte-level-model]
    carrier: v2-plain
    set: {model.ignore_merges: true, model.vocab: [Ġab, 你é, 好]}
    control: {model.ignore_merges: false}
    encode: {in-alphabet: " ab", outside: 好, longer: " abc"}
    decode: {all-outside: [2], part-outside: [1]}
  v2.model.BPE.byte_level/no-byte-fallback:
    about: A byte that the vocabulary lacks is unknown, even with byte fallback.
    requires: [v2-bpe-symbols]
    carrier: v2-characters
    set: {model.byte_level: true, model.byte_fallback: true, vocabulary: byte-tokens}
    control: {model.byte_level: false}
    encode: {two-bytes: aéb}
  v2.model.BPE.byte_level/word-suffix:
    about: The suffix follows the last byte.
    requires: [v2-byte-level-model]
    carrier: v2-plain
    set: {model.end_of_word_suffix: </w>, vocabulary: [bytes, word-ends]}
    control: {model.end_of_word_suffix: null, vocabulary: bytes}
    encode: {two-bytes: aé}
  v2.model.BPE.dropout/zero:
    about: A dropout of 0 is none.
    requires: [v2-shared-components]
    carrier: v2-bytes
    set: {model.dropout: 0.0}
    twin: {model.dropout: null}
    encode: {merged: abab}
  v2.model.WordPiece/longest-match:
    about: The longest entry each time. A word that cannot be finished is unknown as a whole.
    requires: [v2-shared-components]
    carrier: v2-bytes
    set: {decoder: null, vocabulary: null, pre_tokenizer: {type: WhitespaceSplit}, model: {type: WordPiece, unk_token: "?", continuing_subword_prefix: "##", max_input_chars_per_word: 100, vocab: ["?", a, ab, "##b", "##c", "##bc", "@@c"]}}
    encode: {longest: abc, continued: abbc, unknown: abx a}
  v2.model.WordPiece.continuing_subword_prefix/other:
    about: Any string may be the prefix.
    requires: [v2-shared-components]
    carrier: v2-bytes
    set: {decoder: null, vocabulary: null, pre_tokenizer: {type: WhitespaceSplit}, model: {type: WordPiece, unk_token: "?", continuing_subword_prefix: "@@", max_input_chars_per_word: 100, vocab: ["?", a, ab, "##b", "##c", "##bc", "@@c"]}}
    control: {model.continuing_subword_prefix: "##"}
    encode: {continued: ac, usual-prefix: abb}
  v2.model.WordPiece.max_input_chars_per_word/limit:
    about: A longer word is unknown.
    requires: [v2-shared-components]
    carrier: v2-bytes
    set: {decoder: null, vocabulary: null, pre_tokenizer: {type: WhitespaceSplit}, model: {type: WordPiece, unk_token: "?", continuing_subword_prefix: "##", max_input_chars_per_word: 3, vocab: ["?", a, ab, "##b", "##c", "##bc", "@@c"]}}
    control: {model.max_input_chars_per_word: 100}
    encode: {at-limit: abc, past-limit: abcc}
  v2.model.WordLevel/lookup:
    about: A word is an entry, or unknown.
    requires: [v2-shared-components]
    carrier: v2-words
    encode: {words: a ab b}
  v2.model.Unigram/best-path:
    about: The highest sum of scores wins. On a tie, the longer last token.
    requires: [v2-shared-components]
    carrier: v2-marked
    set: {piece_normalizer: null, decoder: null, model.vocab: [[<unk>, 0], [a, -2], [b, -2], [c, -2], [ab, -3], [bc, -2.5], [aa, -4], [<0xC3>, -9], [<0xA9>, -9]]}
    encode: {best: abc, tie: aaa}
  v2.model.Unigram.unk_id/fused:
    about: A run of unknown characters is one token.
    requires: [v2-shared-components]
    carrier: v2-marked
    set: {piece_normalizer: null, decoder: null, model.vocab: [[<unk>, 0], [a, -2], [b, -2], [c, -2], [ab, -3], [bc, -2.5], [aa, -4], [<0xC3>, -9], [<0xA9>, -9]]}
    control: {model.unk_id: 3}
    encode: {run: axyb}
  v2.model.Unigram.unk_id/missing:
    about: With no unknown token, an unknown character is an error.
    requires: [v2-shared-components]
    carrier: v2-marked
    set: {piece_normalizer: null, decoder: null, model.vocab: [[<unk>, 0], [a, -2], [b, -2], [c, -2], [ab, -3], [bc, -2.5], [aa, -4], [<0xC3>, -9], [<0xA9>, -9]], model.unk_id: null}
    encode: {known: ab, unknown: ax}
    fails: [unknown]
  v2.model.Unigram.byte_fallback/bytes:
    about: An unknown run is spelt in byte tokens, if it can be.
    requires: [v2-shared-components]
    carrier: v2-marked
    set: {piece_normalizer: null, decoder: null, model.vocab: [[<unk>, 0], [a, -2], [b, -2], [c, -2], [ab, -3], [bc, -2.5], [aa, -4], [<0xC3>, -9], [<0xA9>, -9]], model.byte_fallback: true}
    control: {model.byte_fallback: false}
    encode: {bytes: aé, no-tokens: ax}
  v2.model.BPE.continuing_subword_prefix/with-suffix:
    about: The last symbol of a longer word has both affixes.
    requires: [v2-shared-components]
    carrier: v2-characters
    set: {model.continuing_subword_prefix: "##", model.end_of_word_suffix: </w>, model.vocab: [<unk>, a, b</w>, "##a", "##b</w>"]}
    control: {model.continuing_subword_prefix: null}
    encode: {both: aab, alone: b}
