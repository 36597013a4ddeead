# Generated long tokens, added tokens and rules.
version: 1
groups:
  scale.long_tokens/up-to-512:
    <<: &long-tokens
      about: A token may be far longer than a word.
      requires: [pipeline-any-size]
      carrier: bytes
    generate: [long-tokens, 512]
  scale.long_tokens/up-to-64:
    <<: *long-tokens
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    generate: [long-tokens, 64]
  scale.added_tokens/two-thousand:
    <<: &added-tokens
      about: A file may have thousands of added tokens.
      requires: [pipeline-any-size, added-token-matching]
      outputs: [ids]
    carrier: bytes
    also: [on-wordpiece, on-unigram]
    generate: [many-added-tokens, 2100]
  scale.added_tokens/as-many-as-gemma:
    <<: *added-tokens
    carrier: on-sentencepiece
    generate: [many-added-tokens, 6500]
  scale.charsmap/nfkc:
    about: A charsmap has thousands of rules, and its offsets go past 16 bits.
    requires: [pipeline-any-size, normalizer-precompiled-format]
    carrier: on-unigram
    generate: [large-charsmap, 23]
    outputs: [ids]
