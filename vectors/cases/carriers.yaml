# The host models for single-feature tests. Each uses only what the most libraries accept: every
# top-level key written, dense ids in merge order, no unreachable token, one added token at least,
# and no component that it does not need.
version: 1
carriers:
  blank:
    set:
      "tokenizer.json:":
        version: "1.0"
        truncation: null
        padding: null
        added_tokens: []
        normalizer: null
        pre_tokenizer: null
        post_processor: null
        decoder: null

  bpe:
    carrier: blank
    set:
      model:
        type: BPE
        dropout: null
        unk_token: null
        continuing_subword_prefix: null
        end_of_word_suffix: null
        fuse_unk: false
        byte_fallback: false
        ignore_merges: false
        vocab: []
        merges: []

  byte-level:
    carrier: bpe
    set:
      pre_tokenizer: &byte-level {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
      decoder: *byte-level
      added_tokens: []
      added: [<e>]

  # No merges, and each byte's id is its value, so the ids are the UTF-8 bytes of the normalized text.
  bytes:
    carrier: byte-level
    set: {vocabulary: bytes}

  # The letters a to d and the space, plus the results of the group's merges.
  letters:
    carrier: byte-level
    set: {model.vocab: [a, b, c, d, Ġ], vocabulary: merges}

  # Does no splitting of its own, and returns one id for each piece that `splitter` produces.
  pieces:
    carrier: byte-level
    set: {pre_tokenizer.use_regex: false, vocabulary: byte-pieces}

  # The same design with the layout of Llama's vocabulary, for steps that write U+2581.
  spaced:
    carrier: bpe
    set:
      model.unk_token: <unk>
      model.fuse_unk: true
      model.byte_fallback: true
      model.vocab: [<unk>, <s>, </s>]
      vocabulary: [byte-tokens, spaced-pieces]
      added: [<unk>, <s>, </s>]

  characters:
    carrier: bpe
    set:
      model.unk_token: <unk>
      model.vocab: [<unk>, a, b, c, d]
      vocabulary: merges
      added: [<unk>]

  wordpiece:
    carrier: blank
    set:
      pre_tokenizer: {type: BertPreTokenizer}
      model:
        type: WordPiece
        unk_token: "[UNK]"
        continuing_subword_prefix: "##"
        max_input_chars_per_word: 100
        vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", a, b, c, d, e, f, g, h, "##a", "##b", "##c", "##d"]
      added: ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]

  unigram:
    carrier: blank
    set:
      pre_tokenizer: {type: Metaspace, replacement: ▁, add_prefix_space: true, prepend_scheme: always, split: true}
      model:
        type: Unigram
        unk_id: 0
        vocab: [[<unk>, 0.0], [▁, -2.0], [a, -3.0], [b, -3.0], [c, -3.0]]
        byte_fallback: false
      added: [<unk>]

  wordlevel:
    carrier: blank
    set:
      pre_tokenizer: {type: WhitespaceSplit}
      model: {type: WordLevel, vocab: [<unk>, a, b, c, ab], unk_token: <unk>}
      added: [<unk>]

  # For the groups of a profile: every published file has a decoder.
  unigram-with-decoder:
    carrier: unigram
    set:
      decoder: &metaspace {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}

  # For `also`: the simplest file of each other family, in place of a byte-level host model.
  on-sentencepiece:
    replaces: &byte-level-carriers [bytes, letters, pieces]
    carrier: bpe
    set:
      normalizer: {type: Replace, pattern: {String: " "}, content: ▁}
      decoder: {type: Sequence, decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}]}
      model.unk_token: <unk>
      model.fuse_unk: true
      model.byte_fallback: true
      model.vocab: [<unk>]
      vocabulary: [byte-tokens, ascii, merges]
      added_tokens: [&unknown {id: 0, content: <unk>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}]
      added: [<e>]

  on-wordpiece:
    replaces: *byte-level-carriers
    carrier: wordpiece
    set:
      normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: false}
      decoder: {type: WordPiece, prefix: "##", cleanup: true}
      model.vocab: ["[UNK]"]
      vocabulary: [ascii-word-pieces, word-pieces]
      added_tokens: [{<<: *unknown, content: "[UNK]"}]
      added: [<e>]

  on-unigram:
    replaces: *byte-level-carriers
    carrier: unigram-with-decoder
    set:
      pre_tokenizer: *metaspace
      model.vocab: [[<unk>, 0.0]]
      vocabulary: scored-characters
      added_tokens: [*unknown]
      added: [<e>]
