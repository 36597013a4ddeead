# Each family's pipeline as tokenizers 1.0.0 saves it, with the calls that servers make.
version: 1
layer: tokenizer-2.0
texts:
  prose:
    sentence: "The cat's hat, 12345. I'LL go"
    spaces: "  a  cat \t\n\n b "
    empty: ""
    scripts: "naïve \U0001F600 你好"
    added-tokens: a<s> b <s>
    pair: {text: A cat, pair: a dog.}
groups:
  v2.pipeline.gpt2/calls: &calls
    about: Encoding, decoding and the further calls, on this family's pipeline.
    requires: [v2-pre-tokenizers, v2-calls]
    carrier: v2-plain
    set:
      vocabulary: [bytes, short-byte-pieces]
      pre_tokenizer: &split
        type: Split
        behavior: Isolated
        invert: false
        pattern: {Regex: {syntax: fancy_regex, pattern: "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"}}
    texts: [prose]
    encode: {as-text: {text: a<s> b, split_special_tokens: true}}
    decode:
      round-trip: {text: &decoded "The cat<s>, naïve \U0001F600 ok"}
      skipping: {text: *decoded, skip_special_tokens: true}
    stream:
      streamed: {text: *decoded}
      after-a-prompt: {text: a cat a cat, prompt: 2, skip_special_tokens: true}
    batch:
      batch-unpadded: {texts: &rows [A cat, "The cat's hat", ""]}
      batch-padded: {texts: *rows, pad: true, pad_id: 1, pad_side: left}
    token_to_id: {look-up: [a, <s>, absent]}
    id_to_token: {ids: [0, 4, 99999]}
    vocab_size: true
  v2.pipeline.llama3/calls:
    <<: *calls
    set:
      vocabulary: [bytes, short-byte-pieces]
      model.ignore_merges: true
      pre_tokenizer:
        <<: *split
        pattern: {Regex: {syntax: oniguruma, pattern: "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"}}
      post_processor: &opening {type: TemplateProcessing, single: [{ids: [1]}, {seq: A}], pair: [{ids: [1]}, {seq: A}, {ids: [1], type_id: 1}, {seq: B, type_id: 1}]}
  v2.pipeline.mistral/calls:
    <<: *calls
    set:
      model: {type: BPE, byte_level: false, byte_fallback: true, fuse_unk: true, unk_token: <unk>, vocab: [<unk>, <s>], merges: []}
      vocabulary: [byte-tokens, short-spaced-pieces]
      piece_normalizer: {type: Metaspace, replacement: ▁, prepend: first, whitespace_match: only_space}
      post_processor: *opening
      decoder:
        type: Sequence
        decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}, {type: Strip, content: " ", start: 1, stop: 0}]
  v2.pipeline.bert/calls:
    <<: *calls
    set:
      model: {type: WordPiece, unk_token: "[UNK]", continuing_subword_prefix: "##", max_input_chars_per_word: 100, vocab: ["[UNK]", <s>, "[SEP]", the, cat, dog]}
      vocabulary: word-pieces
      normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}
      pre_tokenizer: {type: BertPreTokenizer}
      post_processor: {type: TemplateProcessing, single: [{ids: [1]}, {seq: A}, {ids: [2]}], pair: [{ids: [1]}, {seq: A}, {ids: [2]}, {seq: B, type_id: 1}, {ids: [2], type_id: 1}]}
      decoder: {type: WordPiece, prefix: "##", cleanup: true}
  v2.pipeline.t5/calls:
    <<: *calls
    carrier: v2-marked
    set:
      model: {type: Unigram, unk_id: 2, vocab: [[<pad>, 0.0], [<s>, 0.0], [<unk>, 0.0]]}
      vocabulary: scored-pieces
      normalizer: {type: Precompiled, precompiled_charsmap: {"\t": " ", ï: i}}
      piece_normalizer.whitespace_match: any_unicode
      pre_tokenizer: {type: Split, pattern: {String: ▁}, behavior: MergedWithNext, invert: false}
      post_processor: {type: TemplateProcessing, single: [{seq: A}, {ids: [1]}], pair: [{seq: A}, {ids: [1]}, {seq: B}, {ids: [1]}]}

  v2.calls.vocabulary/normalized:
    about: A normalized added token goes by its normalized content, and is counted once.
    requires: [v2-calls]
    carrier: v2-characters
    set:
      normalizer: {type: Lowercase}
      added: [{content: NEW, normalized: true, control: false}, {content: New, normalized: true, control: false}, {content: A, normalized: true, control: false}]
    token_to_id: {tokens: [NEW, new, a]}
    id_to_token: {ids: [5, 6]}
    vocab_size: true
  v2.calls.vocabulary/byte-level:
    about: A byte-level entry goes by its spelling in the alphabet, whatever the file writes.
    requires: [v2-calls]
    carrier: v2-plain
    set: {model.vocab: [好, Ġa], added: [{content: 好, control: false}]}
    token_to_id: {tokens: [好, å¥½, Ġa, " a"]}
    id_to_token: {ids: [0, 1]}
    vocab_size: true
  v2.calls.vocabulary/repeated-piece:
    about: Each entry of a Unigram vocabulary counts.
    requires: [v2-calls]
    carrier: v2-marked
    set: {model.vocab.-: [a, -1]}
    vocab_size: true
  v2.calls.split_special_tokens/other-added-tokens:
    about: Only special tokens lose their match.
    requires: [v2-calls]
    carrier: v2-plain
    set: {added: [{content: <xy>, special: true, control: false}, {content: xy, control: true}]}
    encode:
      not-special: {text: a<xy> xy, split_special_tokens: true}
      matched: a<xy> xy
  v2.calls.batches/saved-padding:
    about: The file's padding applies to the batch as a whole, unless the caller gives its own.
    requires: [v2-calls]
    carrier: v2-plain
    set: {padding: {strategy: BatchLongest, direction: Right, pad_id: 256, pad_type_id: 0, pad_token: <s>, pad_to_multiple_of: null}}
    batch:
      saved: {texts: [a, abc]}
      callers-own: {texts: [a, abc], pad: true, pad_id: 3, pad_side: left}
