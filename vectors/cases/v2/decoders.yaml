# Decoding in version 2.0.
version: 1
layer: tokenizer-2.0
groups:
  v2.decode/no-decoder:
    about: Tokens are joined with spaces, and an id that no token has is passed over.
    requires: [v2-shared-components]
    carrier: v2-words
    decode: {words: [a, b], missing-id: [a, 999, b], skipped: {tokens: [a, <s>, b], skip_special_tokens: true}}
  v2.model.BPE.byte_level/decoder-unused:
    about: A byte-level model decodes by itself, whatever the decoder.
    requires: [v2-byte-level-decoding]
    carrier: v2-bytes
    set: {decoder: {type: Replace, pattern: {String: a}, content: X}}
    control: {model.byte_level: false}
    decode: {bytes: [Ġa, Ã, ©], missing-id: [a, 999]}
  v2.model.BPE.byte_level/added-tokens:
    about: An added token decodes as its own text, unless it is an entry of the vocabulary.
    requires: [v2-byte-level-decoding]
    carrier: v2-plain
    set: {added: [{content: café, control: false}, {content: Ġ, control: false}]}
    decode: {outside: [café], inside: [a, Ġ, b]}
  v2.decoder.ByteLevel/bytes:
    about: Under any other model, letters of the byte alphabet become bytes.
    requires: [v2-decoders]
    carrier: v2-words
    set: {decoder: {type: ByteLevel}}
    control: {decoder: null}
    decode: {space: [a, Ġa], two-bytes: [Ã, ©], cut: [Ã, a], outside-alphabet: [▁a]}
  v2.decoder.ByteFallback/runs:
    about: A run of byte tokens becomes text, or U+FFFD for each.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: ByteFallback}}
    control: {decoder: null}
    decode: {valid: [a, <0xC3>, <0xA9>], invalid: [<0x61>, <0xC3>, b]}
  v2.decoder.Fuse/joined:
    about: The tokens become one.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: Fuse}}
    control: {decoder: null}
    decode: {words: [a, b]}
  v2.decoder.Metaspace.replacement/other-marker:
    about: Any one character may be the marker.
    requires: [v2-decoders]
    carrier: v2-words
    set: {decoder: {type: Metaspace, replacement: _, prepend_scheme: first}}
    control: {decoder.replacement: ▁}
    decode: {words: [_a, _a, ▁a]}
  v2.decoder.Metaspace.prepend_scheme/never:
    about: The first marker is a space too.
    requires: [v2-decoders]
    carrier: v2-words
    set: {decoder: {type: Metaspace, replacement: ▁, prepend_scheme: never}}
    control: {decoder.prepend_scheme: always}
    decode: {words: [▁a, ▁b]}
  v2.decoder.WordPiece/continued:
    about: A token with the prefix joins the one before.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: WordPiece, prefix: "##", cleanup: false}}
    control: {decoder: null}
    decode: {words: [a, "##b", b, .], first: ["##b", a]}
  v2.decoder.WordPiece.prefix/other:
    about: Any string may be the prefix.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: WordPiece, prefix: "@@", cleanup: false}}
    control: {decoder.prefix: "##"}
    decode: {words: [a, "@@b", "##b"]}
  v2.decoder.WordPiece.cleanup/spaces:
    about: The space before some marks and contractions goes.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: WordPiece, prefix: "##", cleanup: true}}
    control: {decoder.cleanup: false}
    decode: {words: [a, "n't", .]}
  v2.decoder.BPEDecoder/suffix:
    about: The suffix becomes a space, except in the last token.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: BPEDecoder, suffix: </w>}}
    control: {decoder: null}
    decode: {words: [a</w>, b, a</w>]}
  v2.decoder.BPEDecoder.suffix/other:
    about: Any string may be the suffix.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: BPEDecoder, suffix: "@@"}}
    control: {decoder.suffix: </w>}
    decode: {words: [a@@, a</w>, b]}
  v2.decoder.CTC/repeats:
    about: Repeats collapse, and then the pad token goes.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: CTC, pad_token: "<pad>", word_delimiter_token: "|", cleanup: false}}
    control: {decoder: null}
    decode: {letters: [a, a, <pad>, a, "|", b]}
  v2.decoder.CTC.pad_token/other:
    about: Any string may be the pad token.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: CTC, pad_token: "-", word_delimiter_token: "|", cleanup: false}}
    control: {decoder.pad_token: <pad>}
    decode: {letters: [a, "-", a, <pad>]}
  v2.decoder.CTC.cleanup/delimiter:
    about: The word delimiter becomes a space.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: CTC, pad_token: "<pad>", word_delimiter_token: "|", cleanup: true}}
    control: {decoder.cleanup: false}
    decode: {words: [a, "|", b]}
  v2.decoder.CTC.word_delimiter_token/other:
    about: Any string may be the delimiter.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: CTC, pad_token: "<pad>", word_delimiter_token: "-", cleanup: true}}
    control: {decoder.word_delimiter_token: "|"}
    decode: {words: [a, "-", b, "|"]}
  v2.decoder.Strip.start/each-token:
    about: So many of the character go from the start of each token.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: Strip, content: " ", start: 1, stop: 0}}
    control: {decoder.start: 0}
    decode: {words: ["  a  ", b, "  a  "]}
  v2.decoder.Strip.stop/each-token:
    about: And from its end.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: Strip, content: " ", start: 0, stop: 3}}
    control: {decoder.stop: 0}
    decode: {words: ["  a  ", b]}
  v2.decoder.Replace.pattern.String/each-token:
    about: Each occurrence in each token is replaced.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: Replace, pattern: {String: ▁}, content: " "}}
    control: {decoder: null}
    decode: {words: [▁a, ▁b]}
  v2.decoder.Replace.pattern.Regex/each-token:
    about: A regex sees one token at a time.
    requires: [v2-patterns]
    carrier: v2-words
    set: {decoder: {type: Replace, pattern: {Regex: {pattern: '^\W', syntax: fancy_regex}}, content: X}}
    control: {decoder: null}
    decode: {words: [▁a, "##b"]}
  v2.decoder.Sequence/in-order:
    about: Each member takes the tokens of the one before.
    requires: [v2-shared-components]
    carrier: v2-words
    set: {decoder: {type: Sequence, decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}, {type: Strip, content: " ", start: 1, stop: 0}]}}
    control: {decoder: null}
    decode: {words: [▁a, ▁b, <0xC3>, <0xA9>]}
