# Requests that collide in a tokenizer with a faulty cache.
version: 1
groups:
  state.cache_keys/alike-words:
    about: Words that share a start, an end or a common 32-bit hash each have their own tokens.
    requires: [pipeline-no-memory]
    carrier: bytes
    also: &others [on-sentencepiece, on-wordpiece, on-unigram]
    generate: [alike-words, 80]
  state.repeated_requests/same-text:
    about: A text that comes again, alone or in a pair, with or without special tokens, is encoded afresh.
    requires: [pipeline-no-memory]
    carrier: bytes
    also: *others
    set:
      words: [ab, " ab"]
      added: [<s>, </s>]
      post_processor: {type: TemplateProcessing, single: <s> $A </s>, pair: "<s> $A </s> $B:1 </s>:1"}
    encode:
      first: ab
      again: ab
      without-special-tokens: {text: ab, add_special_tokens: false}
      in-a-pair: {text: ab, pair: ab}
      after-the-pair: ab
      further-in-the-text: c ab ab
    decode:
      kept: {text: ab}
      skipped: {text: ab, skip_special_tokens: true}
