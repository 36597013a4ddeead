# One tiny tokenizer.json and one text for each form on which releases of tokenizers may part.
# record_releases.py runs them. A file that names no model gets `model` below.
version: 1
model: &bpe
  type: BPE
  vocab: {a: 0, b: 1, ab: 2, "▁": 3, "?": 4, y: 5, x: 6, "b▁": 7, ba: 8}
  merges: [a b, b ▁]
  unk_token: "?"
parts:
  - &token {id: 9, content: <s>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}
  - &metaspace {type: Metaspace, replacement: ▁, add_prefix_space: true}
  - &strip {type: Strip, strip_left: true, strip_right: true}
  - &insert {type: Replace, pattern: {Regex: ^}, content: x}
  - &split {type: Split, behavior: Isolated, invert: false}
  - &cut {max_length: 2, strategy: LongestFirst, stride: 0, direction: Right}
  - &unigram {type: Unigram, unk_id: 0, vocab: [["?", 0], [a, -1], [<0x62>, -2]]}
  - &A {Sequence: {id: A, type_id: 0}}
  - &B {Sequence: {id: B, type_id: 1}}
  - &X {SpecialToken: {id: x, type_id: 0}}
  - &template
    type: TemplateProcessing
    single: [*X, *A, *X]
    pair: [*X, *A, *B]
    special_tokens: {x: {id: x, ids: [6], tokens: [x]}}
  - &empty-trie {type: Precompiled, precompiled_charsmap: AAAAAA==}

forms:
  # Loading
  version-2-file:
    file: {version: "2.0", model: {<<: *bpe, merges: [[a, b]], byte_level: false}}
  merges-as-pairs:
    file: {model: {<<: *bpe, merges: [[a, b]]}}
  metaspace-without-add-prefix-space:
    file: {pre_tokenizer: {type: Metaspace, replacement: ▁}}
  metaspace-prefix-conflict:
    file: {pre_tokenizer: {<<: *metaspace, add_prefix_space: false}}
  byte-level-normalizer:
    file: {normalizer: {type: ByteLevel}}
  dropout-zero:
    file: {model: {<<: *bpe, dropout: 0}}
  fixed-length:
    file: {pre_tokenizer: {type: FixedLength, length: 1}}
  fields-of-another-type:
    file: {normalizer: {type: Strip, prepend: x}}
  # "KEY again" is written as a second KEY, which YAML cannot hold.
  repeated-component-key:
    file: {normalizer: {<<: *strip, strip_left again: true}}
  repeated-prepend_scheme:
    file: {pre_tokenizer: {<<: *metaspace, prepend_scheme: always, prepend_scheme again: always}}
  repeated-split:
    file: {pre_tokenizer: {<<: *metaspace, split: true, split again: true}}
  # A release that does not know a key takes any value for it.
  bad-prepend_scheme:
    file: {pre_tokenizer: {<<: *metaspace, prepend_scheme: 1}}
  bad-split:
    file: {pre_tokenizer: {<<: *metaspace, split: 1}}
  bad-ignore_merges:
    file: {model: {<<: *bpe, ignore_merges: 1}}
  bad-byte_fallback:
    file: {model: {<<: *unigram, byte_fallback: 1}}

  # Other ids
  normalizer-by-fields:
    file: {normalizer: {<<: *strip, type: Prepend, prepend: x}}
  untyped-merges-as-pairs:
    file: {model: {vocab: {a: 0, b: 1, ab: 2, "?": 3}, merges: [[a, b]], unk_token: "?"}}
    text: aba
  prepend-scheme:
    file: {pre_tokenizer: {<<: *metaspace, prepend_scheme: never}}
  prepend-first-after-added-token:
    file: {added_tokens: [*token], pre_tokenizer: {<<: *metaspace, prepend_scheme: first}}
    text: <s>a
  prepend-first-after-removal:
    file: {normalizer: *strip, pre_tokenizer: {<<: *metaspace, prepend_scheme: first}}
    text: " a"
  metaspace-split:
    file: {pre_tokenizer: {<<: *metaspace, split: false}}
    text: b a
  ignore-merges:
    file: {model: {<<: *bpe, ignore_merges: true}}
    text: ba
  unigram-byte-fallback:
    file: {model: {<<: *unigram, byte_fallback: true}}
    text: b
  added-token-in-vocab:
    file: {added_tokens: [{<<: *token, id: 8, content: ba, special: false}]}
    text: bab
  added-token-after-high-id:
    file:
      added_tokens: [{<<: *token, id: 20, content: x}, *token]
      model: {type: BPE, vocab: {a: 0, x: 20}, merges: []}
    text: <s>
  rstrip-overlap:
    file:
      added_tokens: [{<<: *token, rstrip: true}, {<<: *token, id: 10, content: " a"}]
    text: <s> a
  replace-empty-string:
    file: {normalizer: {type: Replace, pattern: {String: ""}, content: x}}
  no-room-beside-special-tokens:
    file: {truncation: {<<: *cut, max_length: 1}, post_processor: *template}
  regex-dialect:
    file: {pre_tokenizer: {<<: *split, pattern: {Regex: "a{2}?b"}}}
  unicode-version:
    file: {normalizer: {type: NFKC}}
    text: ㋿

  # Failing on a text. The names are the reference's causes.
  unk-not-in-vocab:
    file: {model: {type: WordLevel, vocab: {a: 0}, unk_token: "?"}}
  unk-id-missing:
    file: {model: {<<: *unigram, unk_id: null}}
  lost-alignment:
    file: {normalizer: {type: Sequence, normalizers: [*insert, {type: Lowercase}]}}
  added-tokens-overlap:
    file:
      added_tokens: [{<<: *token, rstrip: true}, {<<: *token, id: 10, content: " ", lstrip: true}]
    text: "<s>  "
  added-token-normalizes-to-empty:
    file: {added_tokens: [{<<: *token, content: " ", normalized: true}], normalizer: *strip}
    text: é
  fixed-length-zero:
    file: {pre_tokenizer: {type: FixedLength, length: 0}}
  template-token-undeclared:
    file: {post_processor: {<<: *template, special_tokens: {}}}
  template-single-uses-b:
    file: {post_processor: {<<: *template, single: [*B]}}
  template-after-template:
    file: {post_processor: {type: Sequence, processors: [*template, *template]}}
  regex-gives-up:
    file: {pre_tokenizer: {<<: *split, pattern: {Regex: (a+)+$}}}
    text: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab
  corrupt-charsmap:
    file: {normalizer: *empty-trie}
  stride-too-long:
    file: {truncation: {<<: *cut, stride: 2}}
    text: aaa
  truncation-needs-pair:
    file: {truncation: {<<: *cut, strategy: OnlySecond}}
    text: aaa
