# What the files of every family have in common, on each family's own model.
version: 1
groups:
  document.strings/object-keys:
    about: Tokens may be named like the members of a language's objects, or look like array indexes.
    requires: [document-strings]
    carrier: bytes
    also: &others [on-sentencepiece, on-wordpiece, on-unigram]
    set: {words: [constructor, __proto__, __, "null", "10", "02"]}
    encode: {constructor: constructor, proto: __proto__, not-in-vocabulary: toString, inside-a-word: avalueOf, null-word: "null", integer-like: "10", leading-zero: "02"}
  document.strings/look-alike-tokens:
    about: Tokens that differ only by normalization, case or a byte order mark stay apart.
    requires: [document-strings]
    carrier: bytes
    also: *others
    set: {words: ["\u00e9a", "e\u0301a", "\u00c5", "\u212b", "\ufeffab", ab, AB]}
    encode: {composed: "\u00e9a", decomposed: "e\u0301a", letter: "\u00c5", angstrom-sign: "\u212b", byte-order-mark: "\ufeffab", lower-case: ab, upper-case: AB}
    decode: {byte-order-mark-decoded: {text: "\ufeffab"}}
  document.layout/indented:
    about: Files are saved with line breaks and indentation as often as without.
    requires: [document-optional-keys]
    carrier: bytes
    also: *others
    set: {"@edit": ['"model":{', "\n  \"model\": {\n    "]}
    twin: {"@edit": !delete ""}
    encode: {words: ab c}
  added_tokens/in-the-vocabulary:
    about: Most special tokens are entries of the vocabulary too, and have its ids.
    requires: [added-token-ids, added-token-matching]
    carrier: bytes
    also: *others
    set: {added: [<e>, q]}
    encode: {inside-a-word: aqb, alone: q}
  added_tokens/round-trip:
    about: An added token that the vocabulary lacks goes through the decoder like any other.
    requires: [decode-lookup]
    carrier: bytes
    also: *others
    set: {added: [<e>, {content: <x>}]}
    decode: {between-words: {text: a <x> b}, inside-a-word: {text: a<x>b}, not-skipped: {text: <x><e>, skip_special_tokens: true}}
  model.BPE.merges/number-signs:
    about: A merge that starts with a number sign is no comment.
    requires: [bpe-merge-list]
    carrier: bytes
    set: {words: [ab, "####"]}
    encode: {heading: "#### ab"}

  truncation/saved:
    about: Truncation as sentence embedders save it, with no direction, counts the template's tokens.
    requires: [truncation-budget, truncation-direction]
    carrier: bytes
    also: *others
    set:
      added: [<s>, </s>]
      post_processor: &template {type: TemplateProcessing, single: <s> $A </s>, pair: "<s> $A </s> $B:1 </s>:1"}
      truncation: {max_length: 8, strategy: LongestFirst, stride: 0}
    control: {truncation: null}
    outputs: [ids, tokens, offsets]
    texts: [lengths]
    encode: {without-special-tokens: {text: abcdefghijk, add_special_tokens: false}, first-of-pair-longer: {text: abcdefgh, pair: A}}
  padding.strategy.Fixed/saved:
    about: Padding to a fixed length, as sentence embedders save it, comes after the template.
    requires: [padding-length, padding-values]
    carrier: bytes
    also: *others
    set:
      added: [<s>, </s>]
      post_processor: *template
      padding: &padding {strategy: {Fixed: 8}, direction: Right, pad_to_multiple_of: null, pad_id: 1, pad_type_id: 0, pad_token: <pad>}
    control: {padding: null}
    outputs: [ids, attention_mask]
    texts: [lengths]
  padding.strategy.BatchLongest/saved:
    about: Padding to the longest text of a batch leaves a single text alone.
    requires: [padding-length]
    carrier: bytes
    also: *others
    set: {padding: {<<: *padding, strategy: BatchLongest}}
    twin: {padding: null}
    encode: {word: abc}

  normalizer.Replace/spaces-on-sentencepiece:
    about: Every space becomes the marker, and no other whitespace does.
    requires: [normalizer-replace]
    carrier: on-sentencepiece
    control: {normalizer: null}
    texts: [whitespace]
  model.BPE.byte_fallback/rare-characters-on-sentencepiece:
    about: A character outside the vocabulary becomes a token for each of its bytes.
    requires: [bpe-byte-fallback]
    carrier: on-sentencepiece
    texts: [emoji, scripts, controls]
    encode: {byte-token-text: "<0x41>"}
  normalizer.Replace.pattern.Regex/space-runs-on-unigram:
    about: A run of spaces becomes one, and no other whitespace does.
    requires: [normalizer-replace]
    carrier: on-unigram
    set: {normalizer: {type: Replace, pattern: {Regex: " {2,}"}, content: " "}}
    control: {normalizer: null}
    texts: [whitespace]
  pre_tokenizer.Metaspace/markers-on-unigram:
    about: Each space becomes the marker and starts a word, and the text gets one unless it has one.
    requires: [pre-tokenizer-metaspace, pre-tokenizer-metaspace-prepend]
    carrier: on-unigram
    set: {words: [" a", " b", "a b", "  "]}
    texts: [whitespace]
    encode: {leading-marker: ▁a, after-added-token: a<e>b}
  model.WordPiece/hundred-characters:
    about: The usual limit counts characters, and a word of 100 is within it.
    requires: [wordpiece-length-limit]
    carrier: on-wordpiece
    outputs: [ids]
    encode:
      at-the-limit: {text: a, repeat: 100}
      over-the-limit: {text: a, repeat: 101}
      bytes-do-not-count: {text: ж, repeat: 100}
      utf16-units-do-not-count: {text: "\U00010428", repeat: 100}
