# The additional calls on the pipeline of each family, so that a certificate can name them.
version: 1
texts:
  masks:
    sentence: The cat's hat, 12.
    spaces: "  a  cat "
    empty: ""
    characters-of-several-tokens: "naïve \U0001F600 你好"
    pair: {text: A cat, pair: a dog.}

carriers:
  gpt2:
    carrier: byte-level
    set:
      model.merges: [Ġ c, a t, Ġc at, Ġ a, h e, Ġ ð, Ġð Ł, ¯ v]  # some tokens contain part of a character
      vocabulary: [bytes, merges]
      added: [<s>, </s>]
      post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}
  llama2:
    carrier: spaced
    set:
      model.merges: [▁ a]
      vocabulary: [byte-tokens, short-spaced-pieces]
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
      post_processor: {type: TemplateProcessing, single: <s> $A, pair: "<s> $A <s>:1 $B:1"}
      decoder:
        type: Sequence
        decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}, {type: Strip, content: " ", start: 1, stop: 0}]
  bert:
    carrier: wordpiece
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", the, cat, dog]
      vocabulary: word-pieces
      normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}
      post_processor: {type: TemplateProcessing, single: "[CLS] $A [SEP]", pair: "[CLS] $A [SEP] $B:1 [SEP]:1"}
      decoder: {type: WordPiece, prefix: "##", cleanup: true}
  t5:
    carrier: unigram
    set:
      model: {type: Unigram, unk_id: 2, vocab: [[<pad>, 0.0], [</s>, 0.0], [<unk>, 0.0]]}
      vocabulary: scored-pieces
      added: [<pad>, </s>, <unk>]
      pre_tokenizer:
        type: Sequence
        pretokenizers: [{type: WhitespaceSplit}, &metaspace {type: Metaspace, replacement: ▁, add_prefix_space: true, prepend_scheme: always, split: true}]
      post_processor: {type: TemplateProcessing, single: $A </s>, pair: $A </s> $B </s>}
      decoder: *metaspace

groups:
  pipeline.gpt2/calls: &calls
    about: Streams, batches, look-ups, split words and special tokens as text, on this family's pipeline.
    requires: [stream-text, stream-whole-characters, special-tokens-as-text, special-tokens-mask, word-ids, split-words, batch-rows, batch-padding, vocabulary-token-to-id, vocabulary-id-to-token, vocabulary-size]
    carrier: gpt2
    outputs: [ids, tokens, offsets, type_ids, special_tokens_mask, word_ids]
    texts: [masks]
    encode:
      matched: &marked a</s> b[SEP]c
      as-text: {text: *marked, split_special_tokens: true}
      matched-again: *marked
      as-text-alone: {text: "</s>[SEP]", split_special_tokens: true, add_special_tokens: false}
    stream:
      stream-words: {text: "The cat , a  dog's hat."}
      stream-lines: {text: "One.\n Two\n\n  three\n"}
      stream-characters: {text: "naïve \U0001F600\U0001F600 你好 ok"}
      stream-special-tokens: {text: "a</s> b [SEP] c"}
      stream-skipping: {text: "a</s></s> b [SEP] c", skip_special_tokens: true}
      stream-ends-on-a-character: {text: "a \U0001F600", skip_special_tokens: true}
      stream-long: {text: "The cat sat, é. The dog ran, é. The cat ran, é. The dog sat, é. A cat, a dog, a hat, and é again."}
      stream-nothing: {tokens: []}
    words:
      words: {words: [The, "cat's", hat, "12."]}
      words-with-spaces: {words: [a cat, " dog", "hat "]}
      words-empty: {words: [a, "", cat]}
      words-with-special-token: {words: [a</s>b, "[SEP]"]}
      words-pair: {words: [A, cat], pair: [a, dog.]}
    batch:
      batch-unpadded: {texts: &rows [A cat, "The cat's hat, 12.", "", a]}
      batch-padded-right: {texts: *rows, pad: true, pad_id: 1, pad_side: right}
      batch-padded-left: {texts: *rows, pad: true, pad_id: 2, pad_side: left}
      batch-unpadded-again: {texts: *rows}
      batch-of-one: {texts: [A cat], pad: true, pad_id: 1, pad_side: right}
      batch-holds-the-pad-id: {texts: ["a</s>[PAD][UNK]<s>", a], pad: true, pad_id: 1, pad_side: right}
    token_to_id:
      known-tokens: [a, </s>, "[SEP]", Ġc, ▁c, "##a", <0x41>]
      unknown-tokens: [no such token, "", " a", A cat, __proto__, constructor]
    id_to_token:
      known-ids: [0, 1, 2, 3, 10, 32, 40, 256, 257, 258, 300]
      unknown-ids: [65536, 1000000]
    vocab_size: true
  pipeline.llama2/calls: {<<: *calls, carrier: llama2}
  pipeline.bert/calls: {<<: *calls, carrier: bert}
  pipeline.t5/calls: {<<: *calls, carrier: t5}

  pipeline.gpt2/stream-after-prompt: &prompted
    about: The prompt decides how the next token is decoded, and is not sent.
    requires: [stream-prompt]
    carrier: gpt2
    stream:
      one-id: {text: a cat a dog, prompt: 1}
      two-ids: {text: a cat a dog, prompt: 2}
      three-ids: {text: a cat a dog, prompt: 3}
      four-ids: {text: a cat a dog, prompt: 4}
      skipping: {text: a cat a dog, prompt: 1, skip_special_tokens: true}
      all-of-it: {text: a cat, prompt: 99}
  pipeline.llama2/stream-after-prompt: {<<: *prompted, carrier: llama2}
  pipeline.bert/stream-after-prompt: {<<: *prompted, carrier: bert}
  pipeline.t5/stream-after-prompt: {<<: *prompted, carrier: t5}
