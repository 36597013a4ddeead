# Generated long texts. A change here rewrites megabytes of golden files.
version: 1
groups:
  scale.long_text/distinct-words:
    about: A text of over 130,000 tokens, in more different words than a cache holds, changes no later answer.
    requires: [pipeline-any-length, pipeline-no-memory]
    carrier: bytes
    also: &others [on-sentencepiece, on-wordpiece, on-unigram]
    generate: [long-text, 66000]
    outputs: [ids]
  scale.long_text/offsets-and-decoding:
    about: Offsets go past 65,535, no token is cut at any position, and the ids decode in one call.
    requires: [pipeline-any-length, offsets-original-text]
    carrier: bytes
    also: *others
    generate: [long-tokens-text, 70000]
    outputs: [ids, offsets]
  scale.long_word/no-spaces:
    about: A word of any length is encoded whole.
    requires: [pipeline-any-length]
    carrier: bytes
    also: *others
    generate: [long-word, 20000]
    outputs: [ids]
