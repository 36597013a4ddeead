# Shrunk differences from `tokspec fuzz run` that no other group showed.
version: 1
carriers:
  fused:
    carrier: characters
    set: {decoder: {type: Fuse}}
  ends:
    carrier: fused
    set: {model.vocab: [<unk>, a, b, ax, xb, a#, "#", a_, "\n"]}
  marked:
    carrier: bytes
    set: {added: [<e>, <s>, </s>]}

groups:
  pipeline.unknown_text/neighbours-merge:
    about: With no unknown token, the neighbours of a dropped character meet, and can merge.
    requires: [bpe-unknown, bpe-merge-order]
    carrier: bpe
    set: {model.vocab: [b], model.merges: [b b], vocabulary: merges}
    control: {model.merges: []}
    outputs: [ids, tokens]
    encode: {one-between: bab, none-between: bb}
  pipeline.decoder_and_model/byte-fallback:
    about: A ByteFallback decoder does not turn on the model's byte fallback.
    requires: [bpe-unknown]
    carrier: characters
    set: {vocabulary: byte-tokens, decoder: {type: ByteFallback}}
    twin: {decoder: null}
    encode: {unknown-character: a>b}
  pipeline.decoder_and_model/fuse-over-wordpiece:
    about: The decoder alone decides how tokens are joined, whatever the model is.
    requires: [decoder-fuse]
    carrier: wordpiece
    set: {decoder: {type: Fuse}}
    control: {decoder: {type: WordPiece, prefix: "##", cleanup: false}}
    decode: {words: [a, b], continuation: [a, "##b"]}
  pipeline.decoder_and_model/fuse-over-a-suffix:
    about: The model's word suffix means nothing to a decoder.
    requires: [decoder-fuse]
    carrier: fused
    set: {model.vocab: [<unk>, a, a</w>, " "], model.end_of_word_suffix: </w>}
    twin: {model.end_of_word_suffix: null}
    decode: {suffix-stays: [a</w>, a], last-space-stays: [a, " "]}
  pipeline.unknown_text/across-words:
    about: Unknown characters fuse within a word, and never across two.
    requires: [unigram-unknown]
    carrier: unigram
    set: {pre_tokenizer: {type: Whitespace}}
    control: {pre_tokenizer: null}
    outputs: [ids]
    encode: {letter-then-symbol: "x>", one-word: xy}
  model.Unigram.vocab/order-of-addition:
    about: Two paths with the same pieces are told apart by the rounding of their running sums.
    requires: [unigram-best-path, unigram-ties]
    carrier: unigram
    set: {pre_tokenizer: null, model.vocab: [[<unk>, -2.7], [b, -2.4], [a, -1.3], [bab, -3.5]]}
    encode: {same-pieces: bababa}
  pipeline.raw_added_tokens/under-prepend:
    about: A token that is not normalized is matched before Prepend, and never in what Prepend writes.
    requires: [added-token-normalized, normalizer-prepend]
    carrier: characters
    set: {normalizer: {type: Prepend, prepend: ab}, added: [<unk>, {content: abc}, {content: d}]}
    control: {normalizer: null}
    encode: {token-alone: d, spelled-by-the-prefix: c}
  pipeline.raw_added_tokens/under-nfkc:
    about: A token that is not normalized does not match text that only normalizes to it.
    requires: [added-token-normalized, normalizer-unicode-forms]
    carrier: bytes
    set: {normalizer: {type: NFKC}, added: [<e>, <x>]}
    control: {normalizer: null}
    encode: {full-width: "\uff1cx\uff1e", as-written: <x>}
  pipeline.added_and_vocabulary/continuation:
    about: A continuation piece that is also an added token still serves the model.
    requires: [added-token-ids, wordpiece-longest-match]
    carrier: wordpiece
    set: {added: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "##a"]}
    twin: {added: ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]}
    encode: {inside-a-word: ba}
  pipeline.added_and_vocabulary/outnumbered:
    about: The added tokens may outnumber the vocabulary.
    requires: [added-token-ids]
    carrier: characters
    set: {model.vocab: [<unk>], added: [<unk>, <s>, </s>, <pad>]}
    encode: {last-token: <pad>}
  pipeline.added_and_vocabulary/decoding:
    about: An added token that is not special and not in the vocabulary is decoded like any other.
    requires: [decode-lookup]
    carrier: fused
    set: {added: [<unk>, {content: " "}]}
    decode: {between-tokens: [a, " ", b]}
  pipeline.split_over_wordpiece/multibyte-delimiter:
    about: A String pattern may be a character of several bytes.
    requires: [pre-tokenizer-split, pattern-string]
    carrier: wordpiece
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", a, 你]
      pre_tokenizer: {type: Split, pattern: {String: 你}, behavior: Isolated, invert: false}
    control: {pre_tokenizer: null}
    encode: {alone: 你, between-letters: a你a}
  pipeline.odd_whitespace/byte-level:
    about: To the pattern of ByteLevel, U+0085 is whitespace and U+FEFF is not.
    requires: [pre-tokenizer-byte-level, unicode-whitespace]
    carrier: pieces
    set: {pre_tokenizer.use_regex: true}
    control: {pre_tokenizer.use_regex: false}
    encode: {next-line-after-a-symbol: ">\x85", mark-after-a-space: " \ufeffa"}

  pipeline.empty_second_text/bert:
    about: An empty second text still gets its sep.
    requires: [pipeline-pairs, pipeline-empty-text, processor-bert]
    carrier: marked
    set: {post_processor: {type: BertProcessing, sep: [</s>, 258], cls: [<s>, 257]}}
    control: {post_processor: null}
    encode: {empty-second: {text: ab, pair: ""}}
  pipeline.empty_second_text/roberta:
    about: An empty second text still gets both of its seps.
    requires: [pipeline-pairs, pipeline-empty-text, processor-roberta]
    carrier: marked
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 258], cls: [<s>, 257], trim_offsets: false, add_prefix_space: false}}
    control: {post_processor: null}
    encode: {empty-second: {text: ab, pair: ""}}
  post_processor.RobertaProcessing/without-special-tokens:
    about: RobertaProcessing makes every type id 0, even when it adds no token.
    requires: [processor-roberta, processor-without-special-tokens]
    carrier: marked
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 258], cls: [<s>, 257], trim_offsets: false, add_prefix_space: false}}
    outputs: [ids, type_ids]
    encode: {pair: {text: a, pair: b, add_special_tokens: false}}

  decoder.BPEDecoder.suffix/spans-two-tokens:
    about: A suffix that only two strings spell together is no suffix.
    requires: [decoder-bpe]
    carrier: ends
    set: {decoder: {type: BPEDecoder, suffix: "##"}}
    twin: {decoder.suffix: </w>}
    decode: {across-the-join: [a#, "#"]}
  decoder.Metaspace.replacement/inside-the-first-token:
    about: The first string loses every marker, not only a leading one.
    requires: [decoder-metaspace]
    carrier: ends
    set: {decoder: {type: Metaspace, replacement: x, prepend_scheme: always, split: true}}
    control: {decoder.replacement: y}
    decode: {trailing-marker: [ax]}
  decoder.Strip.start/later-token:
    about: Each string is stripped, not only the first.
    requires: [decoder-strip]
    carrier: ends
    set: {decoder: {type: Strip, content: x, start: 1, stop: 0}}
    control: {decoder.start: 0}
    decode: {second-string: [a, xb]}
  decoder.Strip.stop/earlier-token:
    about: Each string is stripped, not only the last.
    requires: [decoder-strip]
    carrier: ends
    set: {decoder: {type: Strip, content: x, start: 0, stop: 1}}
    control: {decoder.stop: 0}
    decode: {first-string: [ax, b]}
  decoder.CTC.pad_token/inside-a-token:
    about: The pad token is deleted inside a longer string too.
    requires: [decoder-ctc]
    carrier: ends
    set: {decoder: {type: CTC, pad_token: _, word_delimiter_token: "|", cleanup: false}}
    control: {decoder.pad_token: <pad>}
    decode: {at-its-end: [a_]}
  decoder.Replace.pattern.Regex/after-a-last-line-feed:
    about: A line start does not match after a line feed that ends the string.
    requires: [decoder-replace, regex-anchors]
    carrier: ends
    set: {decoder: {type: Replace, pattern: {Regex: ^}, content: x}}
    control: {decoder.pattern: {Regex: y}}
    decode: {line-feed: ["\n"]}

  pipeline.affixes_as_bytes/under-byte-level:
    about: Under ByteLevel, a character with its prefix falls back to the bytes of its stand-in.
    requires: [bpe-byte-fallback, bpe-subword-prefix]
    carrier: characters
    set:
      pre_tokenizer: {type: ByteLevel, add_prefix_space: false, trim_offsets: false, use_regex: true}
      model.vocab: [<unk>, a, <0x23>, <0x62>]
      model.byte_fallback: true
      model.continuing_subword_prefix: "#"
    control: {model.byte_fallback: false}
    outputs: [ids]
    if_oracles_differ: quirk-byte-level-fallback
    encode: {first: b, later: ab}

  regex.anchors/before-astral-character:
    about: The search after an empty match resumes at the next character, not inside it.
    requires: [regex-anchors, pattern-matching]
    carrier: characters
    set:
      model.vocab: [<unk>, a, "\U0001F600", "\n", "\na"]
      model.merges: [["\n", a]]
      pre_tokenizer: {type: Split, pattern: {Regex: ^}, behavior: Isolated, invert: false}
    control: {pre_tokenizer: null}
    encode: {astral: "a\U0001F600", line-start: "\na"}
  document.inert_options/str-rep-as-prefix:
    about: The marker before a text with no space is replacement too, whatever str_rep says.
    requires: [options-without-effect, pre-tokenizer-metaspace-legacy]
    carrier: unigram
    set: {pre_tokenizer.str_rep: bc}
    twin: {pre_tokenizer.str_rep: ▁}
    encode: {one-word: a}
  pipeline.decoder_and_model/suffix-and-skipping:
    about: Under a word suffix, skipping special tokens strips no space.
    requires: [decoder-fuse, decode-lookup]
    carrier: fused
    set: {model.vocab: [<unk>, a, a</w>, " "], model.end_of_word_suffix: </w>}
    twin: {model.end_of_word_suffix: null}
    decode: {outer-spaces: {tokens: [" ", a, " "], skip_special_tokens: true}}
  pipeline.splitter_chains/metaspace-then-first-marker:
    about: After one Metaspace has split the text, another with the scheme first marks only its start.
    requires: [pre-tokenizer-sequence, pre-tokenizer-metaspace-prepend]
    carrier: unigram
    set:
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - {type: Metaspace, replacement: ▁, prepend_scheme: never, split: true}
          - {type: Metaspace, replacement: c, prepend_scheme: first, split: true}
    control: {pre_tokenizer.pretokenizers.1.prepend_scheme: always}
    outputs: [ids]
    encode: {two-words: a b}
  decoder.none/under-bpe:
    about: With no decoder, a space stands between the tokens of a BPE model too.
    requires: [decode-without-decoder]
    carrier: characters
    decode: {two-tokens: [a, b]}
  model.BPE.dropout/overrides-ignore-merges:
    about: With a dropout of 1, a whole word is not looked up, although ignore_merges is set.
    requires: [bpe-dropout-bounds, bpe-ignore-merges]
    carrier: letters
    set: {model.merges: [a b], model.ignore_merges: true, model.dropout: 1.0}
    control: {model.dropout: null}
    encode: {whole-word: ab}
  model.BPE.ignore_merges/without-the-suffix:
    about: The whole word is looked up without the word suffix.
    requires: [bpe-ignore-merges, bpe-word-suffix]
    carrier: characters
    set: {model.vocab: [<unk>, a, a</w>], model.end_of_word_suffix: </w>, model.ignore_merges: true}
    control: {model.ignore_merges: false}
    encode: {one-character: a}
  pipeline.decoder_chains/strip-fuse-wordpiece:
    about: Steps that act on each string may stand on both sides of Fuse.
    requires: [decoder-sequence, decoder-strip, decoder-fuse, decoder-wordpiece]
    carrier: ends
    set:
      decoder:
        type: Sequence
        decoders:
          - {type: Strip, content: x, start: 1, stop: 0}
          - {type: Fuse}
          - {type: WordPiece, prefix: "##", cleanup: false}
    decode: {two-tokens: [a, xb]}
  model.Unigram.byte_fallback/offsets-of-a-run:
    about: Each byte token of two unknown characters has the offsets of both.
    requires: [unigram-byte-fallback]
    carrier: unigram
    set: {pre_tokenizer: null, model.vocab: [[<unk>, 0.0], [a, -1.0], [<0x78>, -9.0]], model.byte_fallback: true}
    encode: {two-characters: xx}
  pipeline.replace_over_bpe/merge-with-a-space:
    about: A Replace normalizer does not make the space a word boundary.
    requires: [normalizer-replace, bpe-merge-order]
    carrier: characters
    set:
      normalizer: {type: Replace, pattern: {String: cd}, content: cd}
      model.vocab: [<unk>, a, " ", "a "]
      model.merges: [[a, " "]]
    twin: {normalizer: null}
    encode: {trailing-space: "a "}
  pipeline.many_tokens_per_byte/roberta:
    about: The last special token is kept when every byte of the text is a token.
    requires: [processor-roberta, pipeline-any-length]
    carrier: marked
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 258], cls: [<s>, 257], trim_offsets: false, add_prefix_space: false}}
    control: {post_processor: null}
    outputs: [ids]
    encode: {multibyte: "\ufb01e \uff21\uff22\uff23 \u2122 \u338f \u00c5 \u212b"}
  pipeline.raw_added_tokens/written-by-prepend:
    about: What Prepend writes goes to the model, even if it is the whole of a token that is not normalized.
    requires: [added-token-normalized, normalizer-prepend]
    carrier: characters
    set: {normalizer: {type: Prepend, prepend: b}, added: [<unk>, b]}
    control: {normalizer: null}
    encode: {one-letter: a}
  padding.pad_token/is-not-special:
    about: The pad token is not skipped in decoding unless it is a special added token.
    requires: [added-token-special, decode-lookup]
    carrier: unigram-with-decoder
    set:
      padding: {strategy: {Fixed: 4}, direction: Right, pad_to_multiple_of: null, pad_id: 3, pad_type_id: 0, pad_token: b}
    twin: {padding: null}
    decode: {skipping: {tokens: [a, b], skip_special_tokens: true}}
  pipeline.decoder_and_model/steps-after-byte-level:
    about: Under a byte-level model, a decoder step after ByteLevel runs in one oracle only.
    requires: [quirk-byte-level-without-decoder]
    carrier: letters
    set:
      decoder:
        type: Sequence
        decoders:
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: false, use_regex: true}
          - {type: Replace, pattern: {String: a}, content: b}
    quirk: quirk-byte-level-without-decoder
    decode: {replaced: [a]}
  document.untyped_model/bpe-without-affix-keys:
    about: Merges make a model BPE, with no need for the keys of a prefix or a suffix.
    requires: [document-untyped-model, document-optional-keys]
    carrier: characters
    set:
      model.merges: [a b]
      model.type: !delete ""
      model.continuing_subword_prefix: !delete ""
      model.end_of_word_suffix: !delete ""
    twin: {model.type: BPE}
    encode: {merged: abc}
  document.untyped_model/bpe-with-merge-pairs:
    about: Merges make a model BPE when they are arrays too, although it has the fields of WordLevel.
    requires: [document-untyped-model, bpe-merge-list]
    carrier: characters
    set: {model.merges: [a b], merges_as_pairs: true, model.type: !delete ""}
    twin: {model.type: BPE, merges_as_pairs: false}
    encode: {merged: abc}
  pipeline.decoder_and_model/wordpiece-over-bpe:
    about: The WordPiece decoder puts a space between the tokens of a BPE model too.
    requires: [decoder-wordpiece]
    carrier: characters
    set: {decoder: {type: WordPiece, prefix: "##", cleanup: false}}
    decode: {two-tokens: [a, b]}
