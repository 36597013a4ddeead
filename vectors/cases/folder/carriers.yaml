# Small model directories that the cases in this directory patch. The files under files/ come from
# tools/scripts/generate/build_vocabulary_files.py.
version: 1
layer: folder
carriers:
  generic:  # the id of a byte is its value; <s> is 256, </s> 257 and <pad> 258
    set:
      "tokenizer.json:":
        version: "1.0"
        truncation: null
        padding: null
        added_tokens: []
        normalizer: null
        pre_tokenizer: &byte-level {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
        post_processor: *byte-level
        decoder: *byte-level
        model: {type: BPE, vocab: [], merges: []}
        vocabulary: bytes
        added: [<s>, </s>, <pad>]
      "tokenizer_config.json:": {tokenizer_class: PreTrainedTokenizerFast, clean_up_tokenization_spaces: false}
  gpt2:  # the same under a named class; <|endoftext|> is 256
    carrier: generic
    set:
      added: [<|endoftext|>]
      tokenizer_config.json:tokenizer_class: GPT2Tokenizer
  gpt2-files:  # no tokenizer.json; <s> <pad> </s> <unk>, the bytes from id 4, and 16 merges up to id 275
    set:
      "vocab.json:": !file files/bytes-vocab.json
      "merges.txt:": !file files/bytes-merges.txt
      "tokenizer_config.json:": {tokenizer_class: GPT2Tokenizer, bos_token: <s>, eos_token: </s>, unk_token: <unk>}
  bert-files:
    set:
      "vocab.txt:": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhi\nHi\ncafe\ncafé\nCafe\nCafé\n##s\n你\n好\n##好\na\nb\nc\n.\n,\n'\n!\n?\nt\ns\ndon\n"
      "tokenizer_config.json:": {tokenizer_class: BertTokenizer, clean_up_tokenization_spaces: false}
  bert:
    set:
      "tokenizer.json:":
        version: "1.0"
        truncation: null
        padding: null
        added_tokens: []
        normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}
        pre_tokenizer: {type: BertPreTokenizer}
        post_processor: {type: TemplateProcessing, single: "[CLS] $A [SEP]", pair: "[CLS] $A [SEP] $B:1 [SEP]:1"}
        decoder: {type: WordPiece, prefix: "##", cleanup: true}
        model:
          type: WordPiece
          unk_token: "[UNK]"
          continuing_subword_prefix: "##"
          max_input_chars_per_word: 100
          vocab: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", hi, Hi, cafe, café, Cafe, Café, "##s", 你, 好, "##好", a, b, c, ., ",", "'", "!", "?", t, s, don]
        added: ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
      "tokenizer_config.json:": {tokenizer_class: BertTokenizer, clean_up_tokenization_spaces: false}
  llama:
    set:
      "tokenizer.json:":
        version: "1.0"
        truncation: null
        padding: null
        added_tokens: []
        normalizer: null
        pre_tokenizer: {type: Metaspace, replacement: ▁, prepend_scheme: first, split: false}
        post_processor: {type: TemplateProcessing, single: "<s> $A", pair: "<s> $A <s>:1 $B:1"}
        decoder:
          type: Sequence
          decoders:
            - {type: Replace, pattern: {String: ▁}, content: " "}
            - {type: ByteFallback}
            - {type: Fuse}
            - {type: Strip, content: " ", start: 1, stop: 0}
        model: {type: BPE, unk_token: <unk>, fuse_unk: true, byte_fallback: true, vocab: [<unk>, <s>, </s>], merges: [▁ a, ▁ b, ▁ h, ▁h i]}
        vocabulary: [byte-tokens, merges]
        added: [<unk>, <s>, </s>]
      "tokenizer_config.json:": {tokenizer_class: LlamaTokenizer, legacy: false, add_bos_token: true}
  llama-files:
    set:
      "tokenizer.model:": !file files/llama.model
      "tokenizer_config.json:": {tokenizer_class: LlamaTokenizer, legacy: false, add_bos_token: true}
  t5-files:  # 84 pieces, so sentinels start at id 84
    set:
      "spiece.model:": !file files/t5.model
      "tokenizer_config.json:": {tokenizer_class: T5Tokenizer}
  t5:
    carrier: t5-files
    set:
      "tokenizer.json:": !file files/t5-tokenizer.json
  byt5:
    set:
      "tokenizer_config.json:": {tokenizer_class: ByT5Tokenizer}
