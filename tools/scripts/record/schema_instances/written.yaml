# Documents for the schemas of users' files, by family or schema. record_schema_instances.py adds the
# verdicts. Each document is merged over `base`. Those under `edited` are also recorded with each
# key removed, and with each value replaced by one of another JSON type.

tokenizer/1.0:
  base: {model: {type: WordLevel, vocab: {a: 0}, unk_token: a}}
  edited:
    version: {version: "1.0"}
    BPE:
      model:
        type: BPE
        vocab: &vocab {a: 0, b: 1, ab: 2}
        merges: [[a, b]]
        <<: &bpe_options
          dropout: null
          unk_token: a
          continuing_subword_prefix: ""
          end_of_word_suffix: ""
          fuse_unk: false
          byte_fallback: false
          ignore_merges: false
    <<: &shared
      WordPiece: {model: {type: WordPiece, vocab: *vocab, unk_token: a, continuing_subword_prefix: "##", max_input_chars_per_word: 100}}
      WordLevel: {model: {type: WordLevel, vocab: *vocab, unk_token: a}}
      Unigram: {model: {type: Unigram, vocab: [[a, -1.5]], unk_id: 0, byte_fallback: false}}
      NFC: {normalizer: {type: NFC}}
      BertNormalizer: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
      Strip normalizer: {normalizer: {type: Strip, strip_left: true, strip_right: false}}
      Prepend: {normalizer: {type: Prepend, prepend: ▁}}
      Replace normalizer: {normalizer: {type: Replace, pattern: {String: b}, content: a}}
      Sequence normalizer:
        normalizer:
          type: Sequence
          normalizers: [{type: NFD}, {type: NFKC}, {type: NFKD}, {type: Lowercase}, {type: StripAccents}, {type: Nmt}, {type: ByteLevel}]
      Split: {pre_tokenizer: {type: Split, pattern: {String: " "}, behavior: Removed, invert: false}}
      Punctuation: {pre_tokenizer: {type: Punctuation, behavior: Contiguous}}
      Digits: {pre_tokenizer: {type: Digits, individual_digits: true}}
      FixedLength: {pre_tokenizer: {type: FixedLength, length: 2}}
      CharDelimiterSplit: {pre_tokenizer: {type: CharDelimiterSplit, delimiter: "-"}}
      Sequence pre-tokenizer:
        pre_tokenizer:
          type: Sequence
          pretokenizers: [{type: BertPreTokenizer}, {type: Whitespace}, {type: WhitespaceSplit}, {type: UnicodeScripts}]
      WordPiece decoder: {decoder: {type: WordPiece, prefix: "##", cleanup: true}}
      BPEDecoder: {decoder: {type: BPEDecoder, suffix: </w>}}
      CTC: {decoder: {type: CTC, pad_token: <pad>, word_delimiter_token: "|", cleanup: true}}
      Replace decoder: {decoder: {type: Replace, pattern: {String: ▁}, content: " "}}
      Strip decoder: {decoder: {type: Strip, content: " ", start: 1, stop: 0}}
      Sequence decoder: {decoder: {type: Sequence, decoders: [{type: ByteFallback}, {type: Fuse}]}}
      truncation: {truncation: {max_length: 8, strategy: LongestFirst, stride: 0, direction: Left}}
      padding: {padding: {strategy: {Fixed: 4}, direction: Right, pad_to_multiple_of: 2, pad_id: 0, pad_type_id: 0, pad_token: a}}
    added token: {added_tokens: [&token {id: 1, content: <s>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}]}
    Metaspace pre-tokenizer: {pre_tokenizer: &metaspace {type: Metaspace, replacement: ▁, prepend_scheme: first, split: true}}
    Metaspace decoder: {decoder: *metaspace}
    ByteLevel pre-tokenizer: {pre_tokenizer: &byte_level {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}
    ByteLevel post-processor: {post_processor: *byte_level}
    ByteLevel decoder: {decoder: *byte_level}
    BertProcessing: {post_processor: {type: BertProcessing, sep: [a, 0], cls: [a, 0]}}
    RobertaProcessing: {post_processor: {type: RobertaProcessing, sep: [a, 0], cls: [a, 0], trim_offsets: true, add_prefix_space: true}}
    TemplateProcessing:
      post_processor:
        type: TemplateProcessing
        single: [{SpecialToken: {id: a, type_id: 0}}, {Sequence: {id: A, type_id: 0}}]
        pair: [{Sequence: {id: A, type_id: 0}}, {Sequence: {id: B, type_id: 1}}]
        special_tokens: {a: {id: a, ids: [0], tokens: [a]}}
    Sequence post-processor: {post_processor: {type: Sequence, processors: [*byte_level]}}
  unedited:
    <<: &shared_unedited
      null slots: {truncation: null, padding: null, normalizer: null, pre_tokenizer: null, post_processor: null, decoder: null}
      unknown top-level key: {pretokenizer: null}
      unknown version: {version: "1.1"}
      unknown key in a component: {normalizer: {type: NFC, note: x}}
      unknown type: {pre_tokenizer: {type: whitespace}}
      unknown type with the fields of Prepend: {normalizer: {type: Bogus, prepend: x}}
      enum value in the wrong case: {pre_tokenizer: {type: Punctuation, behavior: isolated}}
      pattern as a string: {normalizer: {type: Replace, pattern: b, content: a}}
      delimiter of two characters: {pre_tokenizer: {type: CharDelimiterSplit, delimiter: ab}}
      delimiter outside the Basic Multilingual Plane: {pre_tokenizer: {type: CharDelimiterSplit, delimiter: 😀}}
      negative id: {model: {type: WordLevel, vocab: {a: -1}, unk_token: a}}
      nested Sequence: {pre_tokenizer: {type: Sequence, pretokenizers: [{type: Sequence, pretokenizers: []}]}}
      character map that is not base64: {normalizer: {type: Precompiled, precompiled_charsmap: not base64}}
      padding to the longest input: {padding: {strategy: BatchLongest, direction: Left, pad_id: 0, pad_type_id: 0, pad_token: a}}
    merges as strings: {model: {type: BPE, vocab: *vocab, merges: [a b]}}
    merge without a space: {model: {type: BPE, vocab: *vocab, merges: [ab]}}
    merge that equals the error message: {model: {type: BPE, vocab: *vocab, merges: [two tokens with exactly one space between them]}}
    merges in both forms: {model: {type: BPE, vocab: *vocab, merges: [a b, [a, b]]}}
    merge of three tokens: {model: {type: BPE, vocab: *vocab, merges: [[a, b, a]]}}
    merge of a token that is not in the vocabulary: {model: {type: BPE, vocab: *vocab, merges: [[a, c]]}}
    untyped model with invalid merges: {model: {vocab: *vocab, unk_token: a, merges: 7}}
    regex: {pre_tokenizer: {type: Split, pattern: {Regex: \s+}, behavior: Isolated, invert: true}}
    legacy Metaspace: {pre_tokenizer: {type: Metaspace, replacement: ▁, add_prefix_space: true, str_rep: ▁}}
    Metaspace with contradictory prefix keys: {pre_tokenizer: {type: Metaspace, replacement: ▁, add_prefix_space: false}}

tokenizer/2.0:
  base: {version: "2.0", model: {type: WordLevel, vocab: {a: 0}, unk_token: a}}
  edited:
    <<: *shared
    BPE: {model: {type: BPE, byte_level: false, vocab: *vocab, merges: [[a, b]], <<: *bpe_options}}
    added token: {added_tokens: [{<<: *token, control: false}]}
    roles: {role_to_token: {eos_token: a}}
    PrefixSpace: {piece_normalizer: {type: PrefixSpace}}
    Metaspace piece normalizer: {piece_normalizer: {type: Metaspace, replacement: ▁, prepend: always, whitespace_match: only_space}}
    Metaspace decoder: {decoder: {type: Metaspace, replacement: ▁, prepend_scheme: always}}
    ByteLevel decoder: {decoder: {type: ByteLevel}}
    regex: {pre_tokenizer: {type: Split, pattern: {Regex: {pattern: \s+, syntax: oniguruma}}}}
    TemplateProcessing: {post_processor: {type: TemplateProcessing, single: [{ids: [0]}, {seq: A}], pair: [{seq: A}, {seq: B, type_id: 1}]}}
  unedited:
    <<: *shared_unedited
    merges as strings: {model: {type: BPE, byte_level: false, vocab: *vocab, merges: [a b]}}
    dropout: {model: {type: BPE, byte_level: false, vocab: *vocab, merges: [], dropout: 0.5}}
    model with files: {model: {type: WordLevel, vocab: {a: 0}, unk_token: a, files: {}}}
    ByteLevel pre-tokenizer of version 1.0: {pre_tokenizer: *byte_level}

tokenizer/any:
  base: {model: {type: WordLevel, vocab: {a: 0}, unk_token: a}}
  unedited:
    no version: {}
    version 1.0: {version: "1.0", pre_tokenizer: *metaspace}
    version 2.0: {version: "2.0", piece_normalizer: {type: PrefixSpace}}
    unknown version: {version: "3.0"}
    key of 2.0 without a version: {piece_normalizer: {type: PrefixSpace}}
    key of 2.0 in 1.0: {version: "1.0", piece_normalizer: {type: PrefixSpace}}
    component of 1.0 in 2.0: {version: "2.0", pre_tokenizer: *metaspace}

tokenizer-config:
  base: {tokenizer_class: PreTrainedTokenizerFast}
  edited:
    token object: {bos_token: {__type: AddedToken, content: <s>, lstrip: true}}
    added tokens: {added_tokens_decoder: {"3": {content: <s>, special: true}}}
    named templates: {chat_template: [{name: default, template: "{{ messages }}"}]}
  unedited:
    class alone: {}
    unknown key: {note: [1]}
    roles: {eos_token: </s>, unk_token: null, additional_special_tokens: [<a>]}
    role as an array: {bos_token: [<s>]}
    length and sides: {model_max_length: 512, padding_side: left, truncation_side: right}
    no length limit: {model_max_length: 1000000000000000019884624838656}
    length as a string: {model_max_length: "512"}
    side in the wrong case: {padding_side: Left}
    boolean as a string: {clean_up_tokenization_spaces: "false"}
    template: {chat_template: "{{ messages }}"}
    added token under a name: {added_tokens_decoder: {first: {content: <s>}}}
    extra tokens by name: {extra_special_tokens: {image_token: <image>}}
    extra tokens as an array: {extra_special_tokens: [<image>]}
    key that hides a method: {add_special_tokens: true}
    class of transformers 5: {tokenizer_class: TokenizersBackend}
    class key: {tokenizer_class: BertTokenizer, do_lower_case: false}
    class key as a string: {tokenizer_class: BertTokenizer, do_lower_case: "false"}
    key of another class: {extra_ids: "100"}

special-tokens-map:
  edited:
    token object: {bos_token: {content: <s>, single_word: false, lstrip: true, rstrip: false, normalized: false}}
    token strings: {eos_token: </s>, additional_special_tokens: [<a>]}
  unedited:
    no token: {pad_token: null}
    additional tokens as a string: {additional_special_tokens: <a>}
    additional tokens as objects: {additional_special_tokens: [{content: <a>}]}

added-tokens:
  edited:
    one token: {<a>: 3}
  unedited:
    negative id: {<a>: -1}
    id as a string: {<a>: "3"}

vocab:
  unedited:
    one vocabulary: {a: 0, b: 1, type: 2}
    one vocabulary for each language: {eng: {a: 0}, hau: {a: 0, ƙ: 1}}
    both forms: {hau: {a: 0}, a: 0}
    negative id: {a: -1}
    fractional id: {a: 0.5}
    id as a string: {a: "0"}

chat-template-json:
  edited:
    template: {chat_template: "{{ messages }}"}

generation-config:
  edited:
    token ids: {bos_token_id: 0, eos_token_id: 1, pad_token_id: 2}
  unedited:
    several stop tokens: {eos_token_id: [1, 2], do_sample: true}
    no padding token: {pad_token_id: null}
    token in place of an id: {eos_token_id: </s>}
    negative stop token: {eos_token_id: [-1]}

processor-config:
  edited:
    template: {chat_template: "{{ messages }}"}
  unedited:
    class alone: {processor_class: LlavaProcessor}
    image token: {image_token: <image>}
    image token as a number: {image_token: 7}

gguf:
  base:
    general.architecture: llama
    tokenizer.ggml.model: gpt2
    tokenizer.ggml.pre: gpt-2
    tokenizer.ggml.tokens: [a, b, ab]
    tokenizer.ggml.merges: [a b]
    tokenizer.ggml.bos_token_id: 0
    tokenizer.ggml.eos_token_id: 1
  edited:
    BPE:
      general.architecture: llama
      tokenizer.ggml.model: gpt2
      tokenizer.ggml.tokens: [a, b, ab]
      tokenizer.ggml.merges: [a b]
      tokenizer.ggml.add_bos_token: false
  unedited:
    merge without a space: {tokenizer.ggml.merges: [ab]}
    repeated token: {tokenizer.ggml.tokens: [a, b, ab, a]}
    token types: {tokenizer.ggml.token_type: [1, 1, 1]}
    unknown token type: {tokenizer.ggml.token_type: [1, 1, 9]}
    named template: {tokenizer.chat_template.tool_use: "{{ tools }}"}
