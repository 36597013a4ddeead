# Each case replaces top-level keys of `sound`. The tests hold its finding to the real libraries.
sound:
  version: "1.0"
  pre_tokenizer: {type: WhitespaceSplit}
  model: &bpe
    type: BPE
    vocab: &vocab {"?": 0, a: 1, b: 2, c: 3, ab: 4, abc: 5}
    merges: [a b, ab c]
    unk_token: "?"
parts:
  - &token {id: 6, content: <s>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}
  - &word {<<: *token, special: false, normalized: true}
  - &metaspace {type: Metaspace, replacement: ▁, add_prefix_space: true}
  - &marked {<<: *bpe, vocab: {<<: *vocab, ▁: 6, ▁a: 7, ▁b: 8, ▁c: 9}, merges: [a b, ab c, ▁ a, ▁ b, ▁ c]}
  - &bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: false}
  - &split {type: Split, behavior: Isolated, invert: false}
  - &cut {max_length: 2, strategy: LongestFirst, stride: 0}
  - &pad {strategy: {Fixed: 8}, direction: Right, pad_id: 0, pad_type_id: 0, pad_token: "?"}
  - &unigram {type: Unigram, unk_id: 0, vocab: [[<unk>, 0], [a, -1], [b, -1]]}
  - &A {Sequence: {id: A, type_id: 0}}
  - &B {Sequence: {id: B, type_id: 1}}
  - &C {SpecialToken: {id: c, type_id: 0}}
  - &template
    type: TemplateProcessing
    single: [*C, *A, *C]
    pair: [*C, *A, *B]
    special_tokens: {c: {id: c, ids: [3], tokens: [c]}}

cases:
  - {is: error unknown-top-level-key /$schema, file: {$schema: x}, fix: safe}
  - {is: error unknown-top-level-key /normaliser, file: {normaliser: null}, fix: unsafe}
  - {is: error unsupported-version /version, file: {version: "2.01", role_to_token: null}}
  - {is: error missing-field /added_tokens/0, file: {added_tokens: [{id: 6, content: x}]}}
  - {is: warning missing-field /normalizer, file: {normalizer: {strip_left: true, strip_right: true}}, fix: safe}
  - {is: error wrong-value /model/vocab/a, file: {model: {<<: *bpe, vocab: {a: -1}}}}
  - {is: error wrong-value /model/ignore_merges, file: {model: {<<: *bpe, ignore_merges: 1}}}
  - is: error repeated-key /truncation/stride
    file: {truncation: {<<: *cut, twice: 0}}
    edit: [twice, stride]
  - {is: error unknown-type /pre_tokenizer/type, file: {pre_tokenizer: {type: whitespace}}}
  - is: error invalid-regex /pre_tokenizer/pattern/Regex
    file: {pre_tokenizer: {<<: *split, pattern: {Regex: "(?P<x>a)"}}}
  - is: error invalid-charsmap /normalizer/precompiled_charsmap
    file: {normalizer: {type: Precompiled, precompiled_charsmap: null}}
  - is: error metaspace-prefix-conflict /pre_tokenizer/add_prefix_space
    file: {pre_tokenizer: {<<: *metaspace, add_prefix_space: false}, decoder: *metaspace}
    fix: safe
  - {is: error unk-id-out-of-range /model/unk_id, file: {model: {<<: *unigram, unk_id: 3}}}
  - {is: error malformed-merge /model/merges/1, file: {model: {<<: *bpe, merges: [a b, abc]}}}
  - is: error merge-not-in-vocab /model/merges/2
    file: {model: {<<: *bpe, merges: ["#version: 0.2", a b, a x, ab c, b c]}}
    fix: unsafe
  - is: warning unsupported-pipeline /pre_tokenizer/pattern
    file: {pre_tokenizer: {<<: *split, pattern: {String: ""}}}
    also: [unreachable-vocab]
  - is: warning version-2-file /version
    file: {version: "2.0", model: {<<: *bpe, merges: [[a, b], [ab, c]], byte_level: false}}
  - {is: note merges-as-pairs /model/merges, file: {model: {<<: *bpe, merges: [[a, b], [ab, c]]}}}
  - {is: note needs-newer-release /model/dropout, file: {model: {<<: *bpe, dropout: 0}}}

  - is: warning loads-by-accident /post_processor/type
    file: {post_processor: {type: RobertaProcessing, cls: [c, 3], sep: [c, 3]}}
    also: [release-differs]
  - is: warning loads-by-accident /model
    file: {version: "2.0", model: {<<: *bpe, merges: [[a, b], [ab, c]]}}
    also: [version-2-file]
  - {is: warning misspelled-field /model/fuse_unks, file: {model: {<<: *bpe, fuse_unks: true}}, fix: unsafe}
  - {is: note ignored-field /model/comment, file: {model: {<<: *bpe, comment: x}}}

  - {is: error unk-not-in-vocab /model/unk_token, file: {model: {<<: *bpe, unk_token: "[UNK]"}}, fix: unsafe}
  - is: error unk-not-in-vocab /model/unk_token
    file: {added_tokens: [*token], model: {type: WordLevel, vocab: *vocab, unk_token: <s>}}
    fix: unsafe
  - {is: error unk-id-missing /model/unk_id, file: {model: {<<: *unigram, unk_id: null}}, fix: unsafe}
  - {is: warning byte-alphabet-gap /model/vocab, file: {pre_tokenizer: *bytes, decoder: *bytes}}
  - {is: warning byte-alphabet-gap /model/vocab, file: {model: {<<: *bpe, byte_fallback: true}}}
  - {is: warning unknown-text-dropped /model/unk_token, file: {model: {<<: *bpe, unk_token: null, vocab: {a: 0}, merges: []}}}

  - is: error fixed-length-zero /pre_tokenizer/length
    file: {pre_tokenizer: {type: FixedLength, length: 0}}
    also: [needs-newer-release]
  - is: error lost-alignment /normalizer/normalizers/0
    file:
      normalizer: &lossy
        type: Sequence
        normalizers: [{type: Replace, pattern: {Regex: ^}, content: a}, {type: Lowercase}]
  - {is: error lost-alignment /normalizer/normalizers/0, file: {normalizer: *lossy, added_tokens: [*word]}}
  - is: error regex-gives-up /pre_tokenizer/pattern/Regex
    file: {pre_tokenizer: {<<: *split, pattern: {Regex: (x+x+)+y}}}
  - is: error corrupt-charsmap /normalizer/precompiled_charsmap
    file: {normalizer: {type: Precompiled, precompiled_charsmap: AAAAAA==}}
  - is: error added-tokens-overlap /added_tokens/1/lstrip
    file: {added_tokens: [{<<: *token, rstrip: true}, {<<: *token, id: 7, content: " ", lstrip: true}]}
  - is: error added-token-normalizes-to-empty /added_tokens/0/content
    file:
      added_tokens: [{<<: *word, content: " "}]
      normalizer: {type: Strip, strip_left: true, strip_right: true}
  - {is: error template-single-uses-b /post_processor/single/0, file: {post_processor: {<<: *template, single: [*B]}}}
  - {is: error template-token-undeclared /post_processor/single/0, file: {post_processor: {<<: *template, special_tokens: {}}}}
  - is: warning template-token-undeclared /post_processor/pair/0
    file: {post_processor: {<<: *template, single: [*A], special_tokens: {}}}
  - is: error template-after-template /post_processor/processors/1
    file: {post_processor: {type: Sequence, processors: [*template, *template]}}
  - {is: warning template-drops-text /post_processor/pair, file: {post_processor: {<<: *template, pair: [*A]}}}
  - is: error special-id-mismatch /post_processor/cls/1
    file: {post_processor: {type: BertProcessing, cls: [c, 101], sep: [c, 3]}}
    fix: unsafe

  - {is: warning saved-truncation /truncation, file: {truncation: *cut}, fix: unsafe}
  - {is: warning saved-padding /padding, file: {padding: *pad}, fix: unsafe}
  - is: warning truncation-needs-pair /truncation/strategy
    file: {truncation: {<<: *cut, strategy: OnlySecond}}
    also: [saved-truncation]
  - {is: warning stride-too-long /truncation/stride, file: {truncation: {<<: *cut, stride: 2}}, also: [saved-truncation]}
  - {is: warning bpe-dropout /model/dropout, file: {model: {<<: *bpe, dropout: 1}}, fix: unsafe}

  - {is: warning shared-id /model/vocab/d, file: {model: {<<: *bpe, vocab: {<<: *vocab, d: 5}}}}
  - is: warning shared-id /added_tokens/0/content
    file: {added_tokens: [{<<: *token, id: 7}], model: {<<: *bpe, vocab: {<<: *vocab, d: 7}}}
    also: [vocab-id-hole]
  - {is: warning vocab-id-hole /model/vocab, file: {model: {<<: *bpe, vocab: {<<: *vocab, d: 8}}}, fix: unsafe}
  - {is: warning repeated-piece /model/vocab/2, file: {model: {<<: *unigram, vocab: [[<unk>, 0], [a, -1], [a, -2]]}}}
  - {is: warning empty-vocab /model/vocab, file: {model: {type: BPE, vocab: {}, merges: []}}}
  - {is: warning added-token-renumbered /added_tokens/0/id, file: {added_tokens: [{<<: *token, id: 9}]}}
  - {is: warning added-token-repeated /added_tokens/1/content, file: {added_tokens: [*token, *token]}}
  - is: warning added-tokens-alike /added_tokens/1/content
    file: {normalizer: {type: Lowercase}, added_tokens: [{<<: *word, content: <X>}, {<<: *word, id: 7, content: <x>}]}

  - is: warning added-token-mangled /added_tokens/0/content
    file: {added_tokens: [{<<: *word, content: <día>}], decoder: *bytes}
  - is: warning added-token-gains-space /added_tokens/0/content
    file: {added_tokens: [{<<: *word, id: 10, content: xy}], pre_tokenizer: *metaspace, decoder: *metaspace, model: *marked}
  - {is: warning added-token-cuts-words /added_tokens/0/content, file: {added_tokens: [{<<: *word, content: bc}]}}
  - is: warning special-token-normalized /added_tokens/0/normalized
    file: {added_tokens: [{<<: *token, normalized: true}], normalizer: {type: Prepend, prepend: ▁}}
    fix: unsafe

  - {is: warning unreachable-vocab /pre_tokenizer/pattern, file: {pre_tokenizer: {<<: *split, pattern: {Regex: .}}}}
  - is: warning unreachable-vocab /normalizer
    file: {normalizer: {type: Lowercase}, model: {<<: *unigram, vocab: [[<unk>, 0], [a, -1], [Ab, -2]]}}
  - {is: warning space-marker-unused /pre_tokenizer, file: {model: *marked}}
  - {is: warning pipeline-of-another-vocabulary /decoder, file: {model: *marked, pre_tokenizer: *bytes, decoder: *bytes}}
  - {is: warning token-without-merge /model/vocab/abc, file: {model: {<<: *bpe, merges: [a b]}}}
  - {is: note repeated-merge /model/merges, file: {model: {<<: *bpe, merges: [a b, ab c, a b]}}}
  - {is: warning decoder-mismatch /decoder, file: {pre_tokenizer: *metaspace, model: *marked, decoder: null}}
  - is: warning strip-past-token /decoder/stop
    file: {decoder: {type: Strip, content: a, start: 1, stop: 1}}

  - is: note release-differs /model/ignore_merges
    file: {model: {<<: *bpe, merges: [a b], ignore_merges: true}}
  - is: note release-differs /normalizer/strip_left
    file: {normalizer: {type: Prepend, prepend: a, strip_left: true, strip_right: true}}
    also: [ignored-field]
  - is: note release-differs /pre_tokenizer/prepend_scheme
    file: {pre_tokenizer: {<<: *metaspace, prepend_scheme: never}, decoder: *metaspace, model: *marked}
  - is: warning release-differs /truncation/max_length
    file: {truncation: {<<: *cut, max_length: 1}, post_processor: *template}
    also: [saved-truncation]
  - is: note regex-dialect /normalizer/pattern/Regex
    file: {normalizer: {type: Replace, pattern: {Regex: "[[:upper:]]"}, content: a}}
  - {is: note unicode-version /normalizer, file: {normalizer: {type: NFKC}}}
  - {is: note unicode-version /normalizer, file: {normalizer: {type: NFKD}}}
  - {is: note unicode-version /normalizer, file: {normalizer: {type: NFC}}}
  - {is: note unicode-version /normalizer, file: {normalizer: {type: NFD}}}
  - is: note unicode-version /normalizer
    file: {normalizer: {type: Lowercase}, model: {<<: *bpe, vocab: {<<: *vocab, ɷ: 6}}}
  - is: note unicode-version /normalizer
    file: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
  - is: note unicode-version /pre_tokenizer
    file: {pre_tokenizer: {type: BertPreTokenizer}, model: &words {type: WordLevel, vocab: *vocab, unk_token: "?"}}
  - {is: note unicode-version /pre_tokenizer, file: {pre_tokenizer: {type: Punctuation, behavior: Removed}}}
  - {is: note unicode-version /pre_tokenizer, file: {pre_tokenizer: {type: Digits, individual_digits: true}, model: *words}}
  - {is: note unicode-version /added_tokens/0/single_word, file: {added_tokens: [{<<: *token, single_word: true}]}}
