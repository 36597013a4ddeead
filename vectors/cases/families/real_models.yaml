# The whole pipelines of real models, in the forms that their files have, on small vocabularies.
# Most texts are encoded without special tokens, so that a post-processor bug hides no other bug.
version: 1
texts:
  wrapped:
    wrapped: {text: The cat, add_special_tokens: true}
    wrapped-empty: {text: "", add_special_tokens: true}
    wrapped-spaces: {text: " a ", add_special_tokens: true}
    pair: {text: A cat, pair: a dog., add_special_tokens: true}
    pair-with-spaces: {text: " a ", pair: " b ", add_special_tokens: true}
  prose:
    question: "What's 12+345? Don't ask!"
    paragraphs: "One.\r\n\r\n  Two...\n"
    indented-code: "if x:\n\treturn  y"
    mixed-scripts: "naïve 你好 \U0001F600!"
    nul: "a\0b"
    leading-byte-order-mark: "\ufeffa"
  # Texts that a platform's regex classes and its plain objects handle incorrectly.
  rare:
    next-line-in-a-run: "a \x85b!\x85"
    unit-separator-in-a-run: "a \x1fb!\x1f"
    byte-order-mark-in-a-run: "a \ufeffb!\ufeff"
    long-s-contraction: "it'\u017fo"
    capital-contractions: IT'Sx WE'LLx
    other-digits: "a\u0663\u0664\u00b2\u2167\u0967!"
    title-case: "a\u01c5b \u02b0A"
    letters-outside-bmp: "a\U00010400\U00010428 \U0001D7CE1"
    slashes: "a://\n/b"
    constructor: constructor
    object-methods: toString valueOf
    proto: __proto__

carriers:
  short-bytes:
    carrier: byte-level
    set:
      vocabulary: [bytes, short-byte-pieces]
      decoder: {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}
  llama2:
    carrier: spaced
    set:
      model.merges: [▁ a]  # otherwise "# #" comes first, which some libraries parse as a header
      vocabulary: [byte-tokens, short-spaced-pieces]
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ▁}, {type: Replace, pattern: {String: " "}, content: ▁}]}
      post_processor: {type: TemplateProcessing, single: <s> $A, pair: "<s> $A <s>:1 $B:1"}
      decoder:
        type: Sequence
        decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}, {type: Strip, content: " ", start: 1, stop: 0}]
  bert:
    carrier: wordpiece
    set:
      model.vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", the, The, cat, dog, hello, world, cafe, café, ask, "##ll", "##ald", "20", "##24"]
      vocabulary: word-pieces
      added: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
      normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}
      post_processor: {type: TemplateProcessing, single: "[CLS] $A [SEP]", pair: "[CLS] $A [SEP] $B:1 [SEP]:1"}
      decoder: {type: WordPiece, prefix: "##", cleanup: true}
  t5:
    carrier: unigram
    set:
      model: {type: Unigram, unk_id: 2, vocab: [[<pad>, 0.0], [</s>, 0.0], [<unk>, 0.0], [<extra_id_1>, 0.0], [<extra_id_0>, 0.0]]}
      vocabulary: scored-pieces
      added: [<pad>, </s>, <unk>, <extra_id_1>, <extra_id_0>]
      # The rules of SentencePiece's nmt_nfkc that matter most for these texts.
      normalizer: &charsmap
        type: Precompiled
        precompiled_charsmap:
          "\t": " "
          "\n": " "
          "\r": " "
          "\u00a0": " "
          "\u200d": " "
          "\u3000": " "
          "\ufeff": " "
          ▁: " "
          "\ufb01": fi
          "\uff01": "!"
          "\uff0c": ","
          "\uff11": "1"
          "\uff21": A
          "\u0e33": "\u0e4d\u0e32"
          "e\u0301": "\u00e9"
          "\u1112\u1161\u11ab": "\ud55c"
          "e\u0323": "\u1eb9"
          "e\u0323\u0302": "\u1ec7"
      pre_tokenizer:
        type: Sequence
        pretokenizers: [{type: WhitespaceSplit}, &old-metaspace {type: Metaspace, replacement: ▁, str_rep: ▁, add_prefix_space: true}]
      post_processor: {type: TemplateProcessing, single: $A </s>, pair: $A </s> $B </s>}
      decoder: *old-metaspace
  gpt2:
    carrier: short-bytes
    set:
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: ""
      added: [{content: <|endoftext|>, normalized: true, special: true}]
      post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: false}
      model.type: !delete ""
      model.byte_fallback: !delete ""
      model.ignore_merges: !delete ""
      pre_tokenizer.use_regex: !delete ""
      decoder.use_regex: !delete ""
  llama3:
    carrier: short-bytes
    set:
      model.vocab: [Ġworld, NASA, ĠNASA]
      model.ignore_merges: true
      pre_tokenizer.use_regex: false
      splitter:
        type: Split
        pattern:
          Regex: (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
        behavior: Isolated
        invert: false
      added: [<|begin_of_text|>, <|start_header_id|>, <|end_header_id|>, <|eot_id|>]
      post_processor:
        type: Sequence
        processors:
          - {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}
          - {type: TemplateProcessing, single: <|begin_of_text|> $A, pair: "<|begin_of_text|> $A <|begin_of_text|>:1 $B:1"}
  qwen:
    carrier: short-bytes
    set:
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: ""
      normalizer: {type: NFC}
      pre_tokenizer: &qwen-bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: false, use_regex: false}
      splitter:
        type: Split
        pattern:
          Regex: (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
        behavior: Isolated
        invert: false
      added: [<|endoftext|>, <|im_start|>, <|im_end|>, {content: <tool_call>}]
      post_processor: *qwen-bytes
      decoder: *qwen-bytes
      merges_as_pairs: true
  clip:
    carrier: short-bytes
    set:
      model.unk_token: <|endoftext|>
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: </w>
      model.vocab: [<|startoftext|>, <|endoftext|>]
      model.merges: [t h, th e</w>, c a, ca t</w>, d o, do g</w>, l l</w>, "' ll</w>", "' s</w>", h e, l l, he ll, hell o</w>, Ã ©</w>, ca f, caf Ã©</w>, . .</w>, "2 0", ä ½, ä½ ł]
      vocabulary: [bytes, word-ends, merges]
      added: [{content: <|startoftext|>, normalized: true, special: true}, <|endoftext|>]
      normalizer: {type: Sequence, normalizers: [{type: NFC}, {type: Replace, pattern: {Regex: '\s+'}, content: " "}, {type: Lowercase}]}
      splitter:
        type: Split
        pattern:
          Regex: <\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+
        behavior: Removed
        invert: true
      post_processor: {type: RobertaProcessing, sep: [<|endoftext|>, 1], cls: [<|startoftext|>, 0], trim_offsets: false, add_prefix_space: false}
      model.byte_fallback: !delete ""
      model.ignore_merges: !delete ""
      pre_tokenizer.use_regex: !delete ""
      decoder.use_regex: !delete ""
  gemma:
    carrier: llama2
    set:
      model.vocab: [<pad>, <eos>, <bos>, <unk>, <start_of_turn>, <end_of_turn>, "\n", "\n\n", ▁▁, ▁▁▁, <b>]
      added: [<pad>, <eos>, <bos>, <unk>, <start_of_turn>, <end_of_turn>, {content: "\n"}, {content: "\n\n"}, {content: ▁▁}, {content: ▁▁▁}, {content: <b>}]
      normalizer: {type: Replace, pattern: {String: " "}, content: ▁}
      pre_tokenizer: {type: Split, pattern: {String: " "}, behavior: MergedWithPrevious, invert: false}
      post_processor: {type: TemplateProcessing, single: <bos> $A, pair: "<bos> $A <bos>:1 $B:1"}
      decoder.decoders.3: !delete ""
      merges_as_pairs: true
  smollm:
    carrier: short-bytes
    set:
      splitter: {type: Digits, individual_digits: true}
      added: [<|endoftext|>, <|im_start|>, <|im_end|>]
  gpt-oss:
    carrier: llama3
    set:
      splitter.pattern.Regex: '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
      added: [<|startoftext|>, <|start|>, <|message|>, <|end|>]
      post_processor: &untrimmed {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}
      merges_as_pairs: true
  deepseek:
    carrier: short-bytes
    set:
      model.vocab: [<｜begin▁of▁sentence｜>, <｜end▁of▁sentence｜>]
      model.ignore_merges: !delete ""
      normalizer: {type: Sequence, normalizers: []}
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - {type: Split, pattern: {Regex: '\p{N}{1,3}'}, behavior: Isolated, invert: false}
          - {type: Split, pattern: {Regex: "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"}, behavior: Isolated, invert: false}
          - type: Split
            pattern: {Regex: "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"}
            behavior: Isolated
            invert: false
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
      added: [<｜begin▁of▁sentence｜>, <｜end▁of▁sentence｜>, {content: <｜User｜>, normalized: true}, {content: <|EOT|>, normalized: true, special: true}]
      post_processor: *untrimmed
  xlm-roberta:
    carrier: t5
    set:
      model: {unk_id: 3, vocab: [[<s>, 0.0], [<pad>, 0.0], [</s>, 0.0], [<unk>, 0.0], [<mask>, 0.0]]}
      added: [<s>, <pad>, </s>, <unk>, <mask>]
      post_processor: {type: TemplateProcessing, single: <s> $A </s>, pair: <s> $A </s> </s> $B </s>}

groups:
  pipeline.gpt2/shape:
    <<: &whole
      add_special_tokens: false
      texts: [plain, whitespace, marks, emoji, scripts, look-alikes, numbers, prose, wrapped]
      decode:
        round-trip: {text: " It's  a café, 你好 \U0001F600.\n"}
        round-trip-skipping: {text: "The cat , a dog .", skip_special_tokens: true}
    about: GPT-2. Byte-level BPE that adds no token.
    requires: [pipeline-order, pre-tokenizer-byte-level, processor-byte-level]
    carrier: gpt2
    encode: {end-of-text: a<|endoftext|>b, spaces-around-end-of-text: a <|endoftext|> b, unfinished-end-of-text: <|endoftext|}
  pipeline.roberta/shape:
    <<: *whole
    about: RoBERTa. The mask takes the space before it, and offsets are trimmed.
    requires: [pipeline-order, processor-roberta, offsets-trimming, added-token-lstrip]
    carrier: short-bytes
    set:
      model.vocab: [<s>, <pad>, </s>, <unk>]
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: ""
      added:
        - {content: <s>, normalized: true, special: true}
        - {content: <pad>, normalized: true, special: true}
        - {content: </s>, normalized: true, special: true}
        - {content: <unk>, normalized: true, special: true}
        - {content: <mask>, lstrip: true, normalized: true, special: true}
      post_processor: {type: RobertaProcessing, sep: [</s>, 2], cls: [<s>, 0], trim_offsets: true, add_prefix_space: false}
      model.type: !delete ""
      model.byte_fallback: !delete ""
      model.ignore_merges: !delete ""
      pre_tokenizer.use_regex: !delete ""
      decoder.use_regex: !delete ""
    encode: {mask: The <mask> sat., mask-first: <mask> cat, two-masks: "a  <mask> <mask>", already-wrapped: <s>a</s>}
  pipeline.llama3/shape:
    <<: *whole
    about: Llama 3. Its own pattern, whole words looked up first, and a start token from a Sequence.
    requires: [pipeline-order, pre-tokenizer-split, bpe-ignore-merges, processor-sequence]
    carrier: llama3
    encode:
      chat-turn: "<|start_header_id|>user<|end_header_id|>\n\nHi<|eot_id|>"
      start-token-twice: <|begin_of_text|>a
      capital-contraction: IT'S
  pipeline.qwen/shape:
    <<: *whole
    about: Qwen 2. NFC, single digits, and added tokens that are not special.
    requires: [pipeline-order, normalizer-unicode-forms, pre-tokenizer-split]
    carrier: qwen
    encode: {chat-turn: "<|im_start|>user\nHi<|im_end|>\n", tool-call: "<tool_call>\n{}", mark-after-special: "<|im_end|>\u0338"}
  pipeline.clip/shape:
    <<: *whole
    about: CLIP. Lowercased words without their spaces, each ended by a suffix.
    requires: [pipeline-order, pre-tokenizer-split-invert, bpe-word-suffix, processor-roberta]
    carrier: clip
    encode: {capital-start-token: <|STARTOFTEXT|>a, capital-end-token: a<|ENDOFTEXT|>}

  pipeline.llama2/shape:
    <<: *whole
    about: Llama 2. The normalizer writes the markers, nothing splits, and rare characters fall back to bytes.
    requires: [pipeline-order, normalizer-prepend, bpe-byte-fallback, decoder-sequence]
    carrier: llama2
    set: {model.ignore_merges: !delete ""}
    encode: &turns
      instruction: "<s>[INST] Hi [/INST] Yes</s>"
      word-after-special: </s>a
      space-after-special: </s> a
      space-before-special: a </s>
  pipeline.llama2/normalized-specials:
    about: Early conversions marked the special tokens as normalized, so they match only after a marker.
    requires: [added-token-normalized, normalizer-prepend]
    carrier: llama2
    set: {added: [{content: <unk>, normalized: true, special: true}, {content: <s>, normalized: true, special: true}, {content: </s>, normalized: true, special: true}]}
    add_special_tokens: false
    encode: *turns
  pipeline.mistral/shape:
    about: Mistral, and later conversions of Llama 2. Only the start of the text gets a marker.
    requires: [pipeline-order, pre-tokenizer-metaspace-prepend, bpe-byte-fallback]
    carrier: llama2
    set: {normalizer: null, pre_tokenizer: {type: Metaspace, replacement: ▁, prepend_scheme: first, split: false}}
    add_special_tokens: false
    texts: [plain, whitespace, prose, wrapped]
    encode: *turns
  pipeline.gemma/shape:
    <<: *whole
    about: Gemma. No leading marker, a Split that finds nothing left to match, and added tokens for layout.
    requires: [pipeline-order, normalizer-replace, bpe-byte-fallback, added-token-matching]
    carrier: gemma
    encode: {chat-turn: "<start_of_turn>user\nHi<end_of_turn>\n", three-line-feeds: "a\n\n\nb", markers-as-added-token: a▁▁b, markup: <b>a</b>}

  pipeline.bert/uncased:
    <<: *whole
    about: Uncased BERT.
    requires: [pipeline-order, normalizer-bert-clean-text, pre-tokenizer-bert, wordpiece-longest-match, processor-template]
    carrier: bert
    set: &untyped {model.type: !delete ""}
    encode: {mask: "The [MASK] sat.", lower-case-mask: "a [mask]", mask-in-word: "a[MASK]b", long-word: {text: a, repeat: 101}}
  pipeline.bert/cased:
    about: Cased BERT keeps capitals and accents.
    requires: [pipeline-order, normalizer-bert-strip-accents, normalizer-bert-lowercase]
    carrier: bert
    set: {normalizer.lowercase: false, model.type: !delete ""}
    add_special_tokens: false
    texts: [plain, marks, scripts]

  pipeline.t5/shape:
    <<: *whole
    about: T5. A charsmap, words split on whitespace, Unigram, and an end token.
    requires: [pipeline-order, normalizer-precompiled, pre-tokenizer-metaspace-legacy, unigram-best-path]
    carrier: t5
    set: *untyped
    encode: &sentinels
      sentinels: A <extra_id_0> sat <extra_id_1>.
      word-after-sentinel: <extra_id_0>a
      already-ended: a</s>
  pipeline.t5/flan:
    about: Flan-T5 squeezes spaces instead of splitting on them, so a trailing space is a token.
    requires: [pipeline-order, normalizer-precompiled, normalizer-replace, pre-tokenizer-metaspace]
    carrier: t5
    set:
      normalizer: {type: Sequence, normalizers: [*charsmap, {type: Replace, pattern: {Regex: " {2,}"}, content: " "}]}
      pre_tokenizer: &flan-metaspace {type: Metaspace, replacement: ▁, add_prefix_space: true}
      decoder: *flan-metaspace
    add_special_tokens: false
    texts: [whitespace, prose]
    encode: *sentinels
  pipeline.t5/stripping:
    about: Later conversions strip the end, and write the marker for a run of spaces.
    requires: [pipeline-order, normalizer-precompiled, normalizer-strip, pre-tokenizer-metaspace]
    carrier: t5
    set:
      normalizer: &stripping
        type: Sequence
        normalizers: [*charsmap, {type: Strip, strip_left: false, strip_right: true}, {type: Replace, pattern: {Regex: " {2,}"}, content: ▁}]
      pre_tokenizer: &new-metaspace {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}
      decoder: *new-metaspace
      model.byte_fallback: false
    add_special_tokens: false
    texts: [whitespace, prose]
    encode: *sentinels
  pipeline.xlm_roberta/shape:
    <<: *whole
    about: XLM-R. The steps of T5, with RoBERTa's tokens in a template.
    requires: [pipeline-order, normalizer-precompiled, unigram-best-path, processor-template]
    carrier: xlm-roberta
    encode: {mask: The <mask> sat., decomposed-hangul: "\u1112\u1161\u11ab", next-line: "b\x85c"}

  pipeline.deepseek/shape:
    <<: *whole
    about: DeepSeek V3. An empty normalizer, and three patterns in a row.
    requires: [pipeline-order, normalizer-sequence, pre-tokenizer-sequence, pre-tokenizer-split]
    carrier: deepseek
    encode: {chat-turn: <｜begin▁of▁sentence｜><｜User｜>Hi<|EOT|>, sign-before-word: a.b(cd), kana-and-latin: aカナ漢b}
  pipeline.gpt_oss/shape:
    <<: *whole
    about: gpt-oss. A pattern that cuts where the case changes, and merges written as pairs.
    requires: [pipeline-order, pre-tokenizer-split, bpe-ignore-merges]
    carrier: gpt-oss
    encode: {chat-turn: <|start|>user<|message|>Hi<|end|>, camel-case: getHTTPCode}
  pipeline.smollm/shape:
    <<: &brief
      add_special_tokens: false
      texts: [plain, whitespace, prose, wrapped]
      decode: {round-trip: {text: " It's  a café, 你好 \U0001F600.\n"}}
    about: SmolLM2. Single digits before the byte-level pattern, and no post-processor.
    requires: [pipeline-order, pre-tokenizer-digits]
    carrier: smollm
    encode: {chat-turn: "<|im_start|>user\nHi<|im_end|>\n", spaces-before-digit: a  1}
  pipeline.modernbert/shape:
    <<: *brief
    about: ModernBERT. NFC, runs of spaces as added tokens, and a mask that takes the spaces before it.
    requires: [pipeline-order, added-token-normalized, added-token-lstrip, processor-template]
    carrier: short-bytes
    set:
      normalizer: {type: NFC}
      decoder.add_prefix_space: false
      added: [{content: "    ", normalized: true}, {content: "   ", normalized: true}, {content: "  ", normalized: true}, "[CLS]", "[SEP]", {content: "[MASK]", lstrip: true, special: true}]
      post_processor: {type: TemplateProcessing, single: "[CLS] $A [SEP]", pair: "[CLS] $A [SEP] $B [SEP]"}
      post_processor.special_tokens: {"[MASK]": {id: "[MASK]", ids: [0], tokens: ["[MASK]"]}}  # which no template names
    encode: {mask: "The [MASK] sat.", spaces-before-mask: "a   [MASK]  b", nine-spaces: "a         b", decomposed-accent: "cafe\u0301"}
  pipeline.modernbert/gpt-neox:
    about: GPT-NeoX, whose vocabulary ModernBERT extends. It adds no token, and trims offsets.
    requires: [pipeline-order, added-token-normalized, offsets-trimming]
    carrier: short-bytes
    set:
      model.byte_fallback: !delete ""
      model.ignore_merges: !delete ""
      normalizer: {type: NFC}
      decoder.add_prefix_space: false
      added: [<|endoftext|>, {content: "   ", normalized: true}, {content: "  ", normalized: true}]
      post_processor: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
    texts: [whitespace]
  pipeline.whisper/shape:
    <<: *brief
    about: Whisper. Two tokens before the text, and timestamps as added tokens that are not special.
    requires: [pipeline-order, added-token-normalized, processor-template]
    carrier: short-bytes
    set:
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: ""
      model.ignore_merges: !delete ""
      added: [<|endoftext|>, <|startoftranscript|>, <|en|>, <|notimestamps|>, {content: <|0.00|>, normalized: true}, {content: <|0.02|>, normalized: true}]
      post_processor:
        type: TemplateProcessing
        single: <|startoftranscript|> <|notimestamps|> $A <|endoftext|>
        pair: "<|startoftranscript|> <|notimestamps|> $A $B:1 <|endoftext|>:1"
    encode: {timestamps: <|en|><|0.00|> Hi<|0.02|>, no-such-timestamp: <|0.01|>}
  pipeline.phi2/shape:
    <<: *brief
    about: Phi-2 and CodeGen. The steps of GPT-2, with runs of spaces and of tabs as added tokens.
    requires: [pipeline-order, added-token-normalized, added-token-matching]
    carrier: short-bytes
    set:
      model.continuing_subword_prefix: ""
      model.end_of_word_suffix: ""
      model.ignore_merges: !delete ""
      added: [<|endoftext|>, {content: "    ", normalized: true}, {content: "   ", normalized: true}, {content: "  ", normalized: true}, {content: "\t\t", normalized: true}]
      post_processor: *untrimmed
    encode: {nine-spaces: "a         b", three-tabs: "\t\t\ta"}
  pipeline.phi3/shape:
    <<: *brief
    about: Phi-3. The steps of Llama 2, with chat tokens that take the whitespace after them.
    requires: [pipeline-order, added-token-rstrip, normalizer-prepend]
    carrier: llama2
    set:
      added: [<unk>, <s>, {content: </s>, rstrip: true}, {content: <|user|>, rstrip: true, special: true}, {content: <|end|>, rstrip: true, special: true}]
    encode: {chat-turn: "<|user|>\nHi<|end|>\n", spaces-after-end: a</s>  b, space-before-user: a <|user|>b}
  pipeline.bert/typed:
    about: Later files, such as those of MiniLM and E5, name the model's type.
    requires: [pipeline-order, wordpiece-longest-match]
    carrier: bert
    texts: [plain]
  pipeline.mpnet/shape:
    <<: *brief
    about: MPNet. The steps of BERT, with the tokens and the post-processor of RoBERTa.
    requires: [pipeline-order, processor-roberta, added-token-lstrip]
    carrier: bert
    set:
      model.vocab: [<s>, <pad>, </s>, <unk>, "[UNK]", <mask>, the, cat, dog, hello]
      added: [<s>, <pad>, </s>, {content: <unk>, normalized: true, special: true}, "[UNK]", {content: <mask>, lstrip: true, special: true}]
      post_processor: {type: RobertaProcessing, sep: [</s>, 2], cls: [<s>, 0], trim_offsets: true, add_prefix_space: false}
    encode: {mask: The <mask> sat., capital-unknown-token: a <UNK>}
  pipeline.xlm_roberta/multilingual-minilm:
    about: Later files name the model's type, and their mask takes the space before it.
    requires: [pipeline-order, added-token-lstrip, pre-tokenizer-metaspace-legacy]
    carrier: xlm-roberta
    set:
      model.type: Unigram
      added.4: {content: <mask>, lstrip: true, special: true}
      pre_tokenizer.pretokenizers.1: *flan-metaspace
      decoder: *flan-metaspace
    texts: [plain]
    encode: {mask: The <mask> sat.}
  pipeline.t5/stripping-sentinels:
    about: In the T5 of Stable Diffusion 3, sentinels take the whitespace on both sides.
    requires: [pipeline-order, added-token-lstrip, added-token-rstrip]
    carrier: t5
    set:
      normalizer: *stripping
      pre_tokenizer: *new-metaspace
      decoder: *new-metaspace
      model.byte_fallback: false
      added: [<pad>, </s>, <unk>, {content: <extra_id_1>, lstrip: true, rstrip: true, special: true}, {content: <extra_id_0>, lstrip: true, rstrip: true, special: true}]
    encode: *sentinels

  pipeline.gpt2/rare-texts:
    <<: &rare
      about: Characters and words on which a platform's own classes and objects go wrong.
      requires: [pipeline-order, unicode-whitespace, document-strings]
      add_special_tokens: false
      texts: [rare-whitespace, controls, rare]
    carrier: gpt2
  pipeline.llama3/rare-texts:
    <<: *rare
    carrier: llama3
  pipeline.qwen/rare-texts:
    <<: *rare
    carrier: qwen
  pipeline.gpt_oss/rare-texts:
    <<: *rare
    carrier: gpt-oss
  pipeline.deepseek/rare-texts:
    <<: *rare
    carrier: deepseek
  pipeline.smollm/rare-texts:
    <<: *rare
    carrier: smollm
  pipeline.gemma/rare-texts:
    <<: *rare
    carrier: gemma
  pipeline.bert/rare-texts:
    <<: *rare
    carrier: bert
  pipeline.t5/rare-texts:
    <<: *rare
    carrier: t5

  pipeline.gpt2/code-points:
    <<: &sweep
      about: The characters at which Unicode's categories begin and end, among those of Unicode 3.2.
      requires: [unicode-class-versions]
      add_special_tokens: false
      outputs: [ids]
      generate: [code-points, 4]
      set: {vocabulary: [bytes, class-probes]}
    carrier: gpt2
  pipeline.llama3/code-points:
    <<: *sweep
    carrier: llama3
  pipeline.gpt_oss/code-points:
    <<: *sweep
    carrier: gpt-oss
  pipeline.deepseek/code-points:
    <<: *sweep
    carrier: deepseek
  pipeline.smollm/code-points:
    <<: *sweep
    carrier: smollm
  pipeline.clip/code-points:
    <<: *sweep
    carrier: clip
    set: {vocabulary: [bytes, word-ends, class-probes]}
  pipeline.bert/code-points:
    <<: *sweep
    carrier: bert
    generate: [code-points, 1]
    set: {vocabulary: ascii-word-pieces}

  pipeline.arithmetic/example:
    about: examples/arithmetic. WordLevel with a pair template, and an unknown token that its vocabulary lacks.
    requires: [wordlevel-lookup, pre-tokenizer-whitespace, processor-template, model-missing-unknown]
    set: {"tokenizer.json:": !file ../../../examples/arithmetic/tokenizer.json}
    encode:
      sum: 12 + 34 = 46
      no-spaces: 7*8=56
      ends-of-the-vocabulary: 0 99
      empty: ""
      special-tokens-in-text: "[BOS]1[PAD]"
      without-special-tokens: {text: 1+1, add_special_tokens: false}
      pair: {text: 2 + 3 =, pair: "5"}
      pair-without-special-tokens: {text: 2 + 3 =, pair: "5", add_special_tokens: false}
      three-digits: "100"
      leading-zero: "07"
      operators-run-together: 1 += 2
    fails: [three-digits, leading-zero, operators-run-together]
    decode:
      round-trip: {text: 7*8=56}
      round-trip-skipping: {text: 7*8=56, skip_special_tokens: true}
