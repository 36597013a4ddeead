# A case starts from a valid directory. It merges keys into JSON files, and null removes a file.
# `is` gives the finding, and `verdicts` those of transformers 4 and 5. Both are `ok` by default.
parts:
  - &flags {single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}
  - &word {<<: *flags, normalized: true, special: false}
  - &bos {SpecialToken: {id: <s>, type_id: 0}}
  - &A {Sequence: {id: A, type_id: 0}}
  - &B {Sequence: {id: B, type_id: 1}}
  - &declared {"0": {<<: *flags, content: <unk>}, "1": {<<: *flags, content: <s>}, "2": {<<: *flags, content: </s>}, "3": {<<: *flags, content: <pad>}}
  - &unk {<<: *flags, id: 0, content: <unk>}
  - &s {<<: *flags, id: 1, content: <s>}
  - &end {<<: *flags, id: 2, content: </s>}
  - &pad {<<: *flags, id: 3, content: <pad>}
  - &roles {unk_token: <unk>, bos_token: <s>, eos_token: </s>, pad_token: <pad>}
  - &common {model_max_length: 64, clean_up_tokenization_spaces: false}
  - &vocab {<unk>: 0, <s>: 1, </s>: 2, <pad>: 3, a: 4, b: 5, ab: 6, Ġ: 7}
  - &bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}

valid:
  generic:
    tokenizer.json: &file
      version: "1.0"
      added_tokens: [*unk, *s, *end, *pad]
      pre_tokenizer: *bytes
      decoder: *bytes
      model: {type: BPE, vocab: *vocab, merges: [a b]}
    tokenizer_config.json: {<<: [*roles, *common], tokenizer_class: PreTrainedTokenizerFast}
  gpt2:
    tokenizer.json: *file
    tokenizer_config.json: {<<: [*roles, *common], tokenizer_class: GPT2Tokenizer}
  bert:
    vocab.txt: "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n##b\n"
    tokenizer_config.json: {<<: *common, tokenizer_class: BertTokenizer}
  byt5:
    tokenizer_config.json: {<<: *common, tokenizer_class: ByT5Tokenizer, extra_ids: 0}
  t5:
    tokenizer.json: {copy: t5-tokenizer.json}
    tokenizer_config.json: {<<: *common, tokenizer_class: T5Tokenizer, extra_ids: 0, legacy: true}
  llama:
    tokenizer.model: {copy: llama.model}
    tokenizer_config.json: {<<: *common, tokenizer_class: LlamaTokenizer, legacy: true, add_bos_token: false}

cases:
  # Loading
  - is: error missing-vocabulary tokenizer_config.json /tokenizer_class
    from: gpt2
    tokenizer.json: null
    verdicts: refuses differs
  - is: error file-refused config.json
    tokenizer_config.json: null
    config.json: "[]"
    verdicts: refuses refuses
  - is: warning no-tokenizer-class tokenizer_config.json
    tokenizer_config.json: {tokenizer_class: null}
    verdicts: refuses ok
  - is: warning unknown-tokenizer-class tokenizer_config.json /tokenizer_class
    tokenizer_config.json: {tokenizer_class: TokenizersBackend}
    verdicts: refuses ok
  - is: warning class-cannot-read-file tokenizer.json /model
    tokenizer_config.json: {tokenizer_class: T5Tokenizer, extra_ids: 0}
    verdicts: ok refuses
  - is: error config-value-refused tokenizer_config.json /padding_side
    tokenizer_config.json: {padding_side: Left}
    verdicts: refuses refuses
  - is: warning extra-special-tokens-list tokenizer_config.json /extra_special_tokens
    tokenizer_config.json: {extra_special_tokens: [<s>]}
    verdicts: refuses ok
  - is: error model-input-names-invalid tokenizer_config.json /model_input_names
    tokenizer_config.json: {model_input_names: 7}
    verdicts: fails refuses
  - is: note class-needs-layout tokenizer_config.json /tokenizer_class
    tokenizer_config.json: {tokenizer_class: LayoutLMv3Tokenizer}
    verdicts: fails fails
  - is: error key-shadows-method tokenizer_config.json /encode
    tokenizer_config.json: {encode: true}
    verdicts: refuses refuses
  - is: warning stale-file-path tokenizer_config.json /tokenizer_file
    tokenizer_config.json: {tokenizer_file: /cache/gone/tokenizer.json}
    verdicts: refuses ok
  - is: warning extra-ids-mismatch tokenizer_config.json /extra_ids
    from: t5
    tokenizer_config.json: {extra_ids: 3, additional_special_tokens: [<extra_id_0>]}
    verdicts: refuses ok
  - is: warning empty-special-token tokenizer_config.json /pad_token
    tokenizer_config.json: {pad_token: ""}
  - is: warning tokenizer-json-discarded tokenizer_config.json /from_slow
    from: gpt2
    tokenizer_config.json: {from_slow: true}
    verdicts: refuses ok
  - is: warning stale-file-path tokenizer_config.json /vocab_file
    from: bert
    tokenizer_config.json: {vocab_file: null}
    verdicts: refuses ok
  - is: error config-value-refused tokenizer_config.json /pad_token
    from: byt5
    tokenizer_config.json: {pad_token: null}
    verdicts: refuses refuses
  - is: error class-unk-not-in-vocab tokenizer_config.json /unk_token
    from: bert
    tokenizer_config.json: {unk_token: <none>}
    verdicts: fails fails

  - is: warning token-type-ids-for-decoder tokenizer_config.json /model_input_names
    config.json: {model_type: llama}

  # The pipeline
  - is: note post-processor-contradicts-config tokenizer.json /post_processor
    tokenizer.json:
      post_processor: {type: TemplateProcessing, single: [*bos, *A], pair: [*bos, *A, *B], special_tokens: {<s>: {id: <s>, ids: [1], tokens: [<s>]}}}
    tokenizer_config.json: {add_bos_token: false}
  - is: warning class-overrides-tokenizer-json tokenizer_config.json /tokenizer_class
    from: gpt2
    tokenizer.json: {normalizer: {type: Lowercase}}
    verdicts: ok differs
  - is: warning config-overrides-tokenizer-json tokenizer_config.json /add_prefix_space
    from: gpt2
    tokenizer_config.json: {add_prefix_space: true}
    verdicts: differs differs
  - is: warning config-overrides-tokenizer-json tokenizer_config.json /do_lower_case
    from: bert
    tokenizer.json:
      added_tokens: []
      normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, lowercase: true}
      model: {type: WordPiece, unk_token: "[UNK]", continuing_subword_prefix: "##", max_input_chars_per_word: 99, vocab: {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, GENE: 3}}
    vocab.txt: null
    tokenizer_config.json: {do_lower_case: false}
    verdicts: differs differs
  - is: warning major-versions-differ tokenizer_config.json /tokenizer_class
    from: llama
    verdicts: differs differs
  - is: warning bos-never-added tokenizer_config.json /add_bos_token
    tokenizer_config.json: {add_bos_token: true}
  - is: warning eos-never-added tokenizer_config.json /add_eos_token
    tokenizer_config.json: {add_eos_token: true}
  - is: warning bos-added-twice tokenizer.json /post_processor
    tokenizer.json:
      post_processor:
        type: TemplateProcessing
        single: [*bos, *bos, *A]
        pair: [*A, *B]
        special_tokens: {<s>: {id: <s>, ids: [1], tokens: [<s>]}}
  - is: warning post-processor-missing tokenizer.json /post_processor
    tokenizer_config.json: {cls_token: <s>, sep_token: </s>}

  # Added tokens
  - is: warning added-token-only-in-config tokenizer.json /added_tokens
    tokenizer_config.json: {added_tokens_decoder: {<<: *declared, "8": {<<: *flags, content: <ba>}}}
    verdicts: differs differs
  - is: warning added-token-only-in-tokenizer-json tokenizer.json /added_tokens/4/content
    from: gpt2
    tokenizer.json: {added_tokens: [*unk, *s, *end, *pad, {<<: *flags, id: 8, content: <ba>}]}
    tokenizer_config.json: {added_tokens_decoder: *declared}
    verdicts: ok differs
  - is: warning class-adds-token tokenizer_config.json /tokenizer_class
    tokenizer_config.json: {tokenizer_class: RobertaTokenizer}
    verdicts: differs differs
  - is: warning added-token-flags-disagree tokenizer_config.json /added_tokens_decoder/1
    tokenizer_config.json: {added_tokens_decoder: {<<: *declared, "1": {<<: *flags, content: <s>, lstrip: true}}}
    verdicts: differs differs
  - is: warning added-token-ids-disagree tokenizer_config.json /added_tokens_decoder/8
    from: gpt2
    tokenizer.json: {added_tokens: [*unk, *s, *end, *pad, {<<: *flags, id: 8, content: <a>}, {<<: *flags, id: 9, content: <b>}]}
    tokenizer_config.json: {added_tokens_decoder: {<<: *declared, "8": {<<: *flags, content: <b>}, "9": {<<: *flags, content: <a>}}}
    verdicts: ok differs
  - is: warning declared-id-ignored added_tokens.json /<x>
    from: bert
    added_tokens.json: {<x>: 20}
  - is: warning declared-id-shared added_tokens.json /<x>
    from: bert
    added_tokens.json: {<x>: 8, <y>: 8}
  - is: warning added-tokens-file-unread added_tokens.json /<x>
    tokenizer_config.json: {added_tokens_decoder: *declared}
    added_tokens.json: {<x>: 8}
  - is: note added-tokens-lost-before-4-34 tokenizer_config.json /added_tokens_decoder/8
    from: bert
    tokenizer_config.json: {added_tokens_decoder: {"8": {<<: *word, content: <x>}}}
  - is: note embedding-rows-needed added_tokens.json /<x>
    from: bert
    added_tokens.json: {<x>: 8}
  - is: note decoding-spaces-added-tokens added_tokens.json /<x>
    from: bert
    added_tokens.json: {<x>: 8}
  - is: warning token-after-sentinels added_tokens.json /<x>
    from: t5
    tokenizer_config.json: {extra_ids: 4}
    added_tokens.json: {<x>: 999}
    verdicts: differs differs
  - is: warning sentinels-out-of-order tokenizer_config.json /added_tokens_decoder/259
    from: byt5
    tokenizer_config.json:
      added_tokens_decoder: {"259": {<<: *flags, content: <extra_id_1>}, "260": {<<: *flags, content: <extra_id_0>}}

  # Roles, and the model's configs
  - is: warning role-files-disagree tokenizer_config.json /pad_token
    special_tokens_map.json: {pad_token: <s>}
  - is: warning role-token-not-in-vocab tokenizer_config.json /mask_token
    from: bert
    tokenizer_config.json: {mask_token: <mask>}
  - is: note pad-equals-eos tokenizer_config.json /pad_token
    tokenizer_config.json: {pad_token: </s>}
  - is: note roles-share-token tokenizer_config.json /unk_token
    tokenizer_config.json: {unk_token: </s>}
  - is: note no-role-tokens tokenizer_config.json /tokenizer_class
    tokenizer_config.json: {unk_token: null, bos_token: null, eos_token: null, pad_token: null}
  - is: warning token-beyond-vocab-size config.json /vocab_size
    config.json: {vocab_size: 7}
  - is: warning eos-token-disagrees-with-config tokenizer_config.json /eos_token
    generation_config.json: {eos_token_id: [1, 3]}
  - is: warning role-id-disagrees-with-config tokenizer_config.json /bos_token
    config.json: {bos_token_id: 2}
  - is: warning negative-token-id config.json /pad_token_id
    config.json: {pad_token_id: -1}
  - is: warning config-token-id-out-of-range generation_config.json /eos_token_id
    generation_config.json: {eos_token_id: 8}
  - is: note class-files-disagree config.json /tokenizer_class
    config.json: {tokenizer_class: BertTokenizer}
  - is: warning vocab-files-disagree vocab.json /a
    vocab.json: {<<: *vocab, a: 5, b: 4}
  - is: warning vocab-files-disagree vocab.txt
    from: bert
    vocab.json: {"[PAD]": 0, "[UNK]": 1}
  - is: warning vocab-files-disagree added_tokens.json /<pad>
    tokenizer_config.json: {added_tokens_decoder: *declared}
    added_tokens.json: {<pad>: 8}

  # Ordinary calls
  - is: note no-pad-token tokenizer_config.json /pad_token
    tokenizer_config.json: {pad_token: null}
  - is: warning no-pad-token tokenizer_config.json /pad_token
    tokenizer_config.json: {pad_token: null}
    generation_config.json: {pad_token_id: 3}
  - is: warning pad-token-is-ordinary tokenizer_config.json /pad_token
    tokenizer_config.json: {pad_token: ab}
  - is: warning appended-token-is-not-eos tokenizer_config.json /eos_token
    tokenizer.json:
      post_processor:
        {type: TemplateProcessing, single: [*A, *bos], pair: [*A, *B], special_tokens: {<s>: {id: <s>, ids: [1], tokens: [<s>]}}}
  - is: warning model-max-length-unset config.json /model_type
    from: bert
    tokenizer_config.json: null
    config.json: {model_type: bert, max_position_embeddings: 32}
  - is: warning processor-token-not-named tokenizer_config.json /extra_special_tokens
    processor_config.json: {processor_class: Gemma3Processor}
  - is: warning processor-token-not-in-vocab tokenizer.json /added_tokens
    tokenizer_config.json: {processor_class: Qwen2VLProcessor}
  - is: warning ordinary-word-is-special tokenizer_config.json /additional_special_tokens/0
    tokenizer_config.json: {additional_special_tokens: [ab]}
  - is: warning ordinary-words-lost tokenizer_config.json /do_lower_case
    from: bert
    vocab.txt: "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\nand\n"
    tokenizer_config.json: {do_lower_case: false}

  # Model configs and batches
  - is: warning generation-config-without-eos generation_config.json /eos_token_id
    config.json: {eos_token_id: 2}
    generation_config.json: {do_sample: true}
  - is: warning config-id-names-other-token generation_config.json /lang_to_id/<s>
    generation_config.json: {lang_to_id: {<s>: 2}}
  - is: note generation-setting-unused generation_config.json /temperature
    generation_config.json: {do_sample: false, temperature: 0.5}
  - is: warning image-processor-class-missing processor_config.json /image_processor/image_processor_type
    config.json: {model_type: llava}
    processor_config.json: {image_processor: {image_processor_type: ClipImageProcessor}}
  - is: warning classifier-without-pad-id config.json /pad_token_id
    config.json: {model_type: gpt2, architectures: [GPT2ForSequenceClassification]}
  - is: warning pooled-token-missing tokenizer.json /post_processor
    config.json: {model_type: bert, architectures: [BertForSequenceClassification]}
  - is: warning pooled-position-is-padding tokenizer_config.json /padding_side
    from: bert
    tokenizer_config.json: {padding_side: left}
    config.json: {model_type: bert, architectures: [BertForSequenceClassification]}
  - is: warning token-type-ids-missing tokenizer_config.json /model_input_names
    from: bert
    tokenizer_config.json: {model_input_names: [input_ids, attention_mask]}
    config.json: {model_type: bert, type_vocab_size: 2}
  - is: warning token-type-id-beyond-embedding tokenizer_config.json /model_input_names
    from: bert
    config.json: {model_type: roberta, type_vocab_size: 1, pad_token_id: 0}
  - is: warning image-token-count-mismatch processor_config.json /patch_size
    processor_config.json: {processor_class: LlavaProcessor, image_token: <s>}
    config.json: {image_token_index: 1, vision_config: {patch_size: 14}}

  # Settings
  - is: note model-max-length-unset tokenizer_config.json /model_max_length
    tokenizer_config.json: {model_max_length: 1000000000000000019884624838656}
  - is: error model-max-length-invalid tokenizer_config.json /model_max_length
    tokenizer_config.json: {model_max_length: "64"}
    verdicts: fails fails
  - is: note model-max-length-beyond-positions tokenizer_config.json /model_max_length
    config.json: {max_position_embeddings: 32}
  - is: warning padding-files-disagree tokenizer_config.json /truncation_side
    tokenizer.json: {truncation: {direction: Right, max_length: 999, strategy: LongestFirst, stride: 0}}
    tokenizer_config.json: {truncation_side: left}
  - is: warning saved-padding tokenizer.json /padding
    tokenizer.json: {padding: {strategy: {Fixed: 8}, direction: Right, pad_id: 3, pad_type_id: 0, pad_token: <pad>}}
  - is: warning cleanup-spaces-on-bpe tokenizer_config.json /clean_up_tokenization_spaces
    tokenizer_config.json: {clean_up_tokenization_spaces: true}
  - is: warning near-miss-key tokenizer_config.json /padding_sied
    tokenizer_config.json: {padding_sied: left}
  - is: note leaked-home-path tokenizer_config.json /name_or_path
    tokenizer_config.json: {name_or_path: /home/someone/run}
  - is: warning custom-code tokenizer_config.json /auto_map
    tokenizer_config.json: {auto_map: {AutoTokenizer: [mine.Mine, null]}}
    verdicts: unknown unknown
  - is: note unigram-tie-differs tokenizer_config.json /tokenizer_class
    from: t5
    tokenizer.json:
      added_tokens: [{<<: *pad, id: 0}, {<<: *end, id: 1}, {<<: *unk, id: 2}]
      model: {type: Unigram, unk_id: 2, vocab: [[<pad>, 0.0], [</s>, 0.0], [<unk>, 0.0], [▁, -3.102534532546997], [g, -8.41312313079834], [gg, -9.547440528869629]]}
    verdicts: ok differs
