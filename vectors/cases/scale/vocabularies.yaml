# Generated vocabularies of realistic size. A change here rewrites megabytes of golden files.
# Each `vocab_size` covers the largest id of a family in tools/scripts/support/real_models.toml.
version: 1
groups:
  scale.large_vocabulary/past-16-bits:
    <<: &large
      about: Ids go as high as in the family's largest model, and merge ranks go past 65,535.
      requires: [pipeline-any-size]
      generate: [large-vocabulary, 66000]
      outputs: [ids]
      add_special_tokens: false
      encode: {added-token: a<x>b, template-token: {text: a, add_special_tokens: true}}
    carrier: bytes
    set:
      <<: &added
        added: [<s>, <x>]
        post_processor: {type: TemplateProcessing, single: <s> $A, pair: "<s> $A $B:1"}
      vocab_size: 200100
  scale.large_vocabulary/past-16-bits-on-sentencepiece:
    <<: *large
    carrier: on-sentencepiece
    set: {<<: *added, vocab_size: 262400}
  scale.large_vocabulary/past-16-bits-on-wordpiece:
    <<: *large
    carrier: on-wordpiece
    set: {<<: *added, vocab_size: 119600}
  scale.large_vocabulary/past-16-bits-on-unigram:
    <<: *large
    carrier: on-unigram
    set: {<<: *added, vocab_size: 250100}
