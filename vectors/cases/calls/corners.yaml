# Edge cases of the additional calls, as separate features.
version: 1
carriers:
  framed:
    carrier: letters
    set:
      model.merges: [Ġ a, Ġ b, Ġ c]
      added: [<s>, </s>]
      post_processor: {type: TemplateProcessing, single: "<s> $A </s>", pair: "<s> $A </s> $B:1 </s>:1"}
  fallback:
    carrier: spaced
    set:
      model.merges: [▁ a]
      vocabulary: [byte-tokens, merges]
      decoder: {type: Sequence, decoders: [{type: ByteFallback}, {type: Fuse}]}

groups:
  calls.stream/broken-bytes:
    about: Bytes that never make a character are sent as U+FFFD with the next text.
    requires: [stream-text, stream-whole-characters]
    carrier: bytes
    stream:
      stray-byte: {tokens: [97, 128, 98]}
      cut-off-character: {tokens: [226, 130, 98, 99]}
      true-replacement-character: {tokens: [239, 191, 189, 97]}
      unknown-id: {tokens: [97, 9999, 98]}
      special-token-inside-a-character: {tokens: [195, <e>, 169], skip_special_tokens: true}
      ends-inside-a-character: {tokens: [97, 226, 130]}
      ends-on-a-replacement-character: {tokens: [97, 239, 191, 189]}
      prompt-ends-inside-a-character: {tokens: [72, 105, 240, 159, 152, 128, 33], prompt: 4}
    quirks:
      ends-inside-a-character: quirk-stream-ending
      ends-on-a-replacement-character: quirk-stream-ending
      prompt-ends-inside-a-character: quirk-stream-prompt
  calls.stream_prompt/leading-space:
    about: The first token after a prompt keeps the space that the start of a text would lose.
    requires: [stream-prompt]
    carrier: unigram
    set: {decoder: {type: Metaspace, replacement: ▁, add_prefix_space: true, prepend_scheme: always, split: true}}
    stream: {after-a-word: {tokens: [▁, a, ▁, b], prompt: 2}}
  calls.stream/byte-fallback:
    about: A run of byte tokens that turns out broken changes text that was already sent.
    requires: [stream-text]
    carrier: fallback
    stream:
      whole-run: {tokens: [<0x41>, <0xE2>, <0x82>, <0xAC>, a]}
      broken-run: {tokens: [<0x41>, <0xE2>, <0x82>, a]}
    fails: [broken-run]
    quirks: {broken-run: quirk-stream-takes-back}
  calls.stream/word-ends:
    about: The space after a word is sent with the word that follows.
    requires: [stream-text]
    carrier: characters
    set: {model.vocab: [<unk>, a, b</w>], decoder: {type: BPEDecoder, suffix: </w>}}
    stream: {words: {tokens: [a, b</w>, b</w>, a, a, b</w>]}}
  calls.stream/repeats:
    about: CTC merges a repeat with an id that was sent before.
    requires: [stream-text]
    carrier: characters
    set: {model.vocab: [<unk>, a, b, <pad>, "|"], decoder: {type: CTC, pad_token: <pad>, word_delimiter_token: "|", cleanup: true}}
    stream: {repeats: {tokens: [a, a, a, <pad>, <pad>, a, b, b, "|", "|", b]}}
  calls.stream/no-decoder:
    about: With no decoder, the space between two tokens is sent with the second.
    requires: [stream-text]
    carrier: characters
    stream: {words: {tokens: [a, b, <unk>, c], skip_special_tokens: true}}

  calls.split_special_tokens/other-added-tokens:
    about: Only special tokens lose their match, and a discarded match still hides a token inside it.
    requires: [special-tokens-as-text]
    carrier: bytes
    set: {added: [<e>, <xy>, {content: <t>}, {content: xy}, {content: <n>, normalized: true, special: true}, {content: <l>, lstrip: true, special: true}]}
    encode:
      not-special: {text: <e><t>xy, split_special_tokens: true}
      normalized: {text: a<n>b, split_special_tokens: true}
      stripping: {text: a <l>, split_special_tokens: true}
      hidden-inside: {text: <xy>, split_special_tokens: true}
      second-text: {text: a, pair: <e>, split_special_tokens: true}
  calls.split_special_tokens/in-the-vocabulary:
    about: A model that has the token as a word still gives its id.
    requires: [special-tokens-as-text]
    carrier: wordpiece
    set: {pre_tokenizer: {type: WhitespaceSplit}}
    encode:
      whole-word: {text: "a [SEP]", split_special_tokens: true}
      inside-a-word: {text: "a[SEP]", split_special_tokens: true}

  calls.masks/cut-and-padded:
    about: Both outputs are cut with the text, and padding counts as inserted.
    requires: [special-tokens-mask, word-ids, split-words]
    carrier: framed
    set:
      truncation: {direction: Left, max_length: 6, strategy: LongestFirst, stride: 0}
      padding: &padding {strategy: {Fixed: 7}, direction: Left, pad_id: 4, pad_type_id: 2, pad_token: _}
    outputs: &masks [ids, tokens, offsets, special_tokens_mask, word_ids]
    encode: {short: a, special: a</s>, cut: a b c a b c, pair: {text: a b c, pair: c b a}}
    words: {words-cut: {words: [a b, c, a b c]}, no-words: {words: []}}
  calls.masks/word-without-tokens:
    about: A word counts although the model makes no token of it.
    requires: [word-ids]
    carrier: letters
    set: {pre_tokenizer: {type: WhitespaceSplit}}
    outputs: *masks
    encode: {dropped: a x b}
  calls.words/each-is-a-text:
    about: Every word is the start of a text, so each gets the prefix that only a first word gets.
    requires: [split-words]
    carrier: unigram
    set: {pre_tokenizer.prepend_scheme: first}
    outputs: *masks
    words: {prefixed: {words: [ab, c, a b]}, token-across-words: {words: [<un, k>]}}

  calls.batches/saved-padding:
    about: The file's padding applies to the batch as a whole, unless the caller gives its own.
    requires: [batch-rows, batch-padding, padding-length, padding-multiple]
    carrier: framed
    set: {padding: {<<: *padding, strategy: BatchLongest, pad_to_multiple_of: 4}}
    batch: &batches
      longest-last: {texts: &rows [a, "", a b c]}
      longest-first: {texts: [a b c a b c a, b]}
      pairs: {texts: [a, a b], pairs: [b c a, c]}
      callers-own: {texts: *rows, pad: true, pad_id: 3, pad_side: right}
      no-rows: {texts: []}
  calls.batches/saved-lengths:
    about: Each row is cut alone, and a fixed target is not raised to the longest row.
    requires: [batch-rows, batch-padding]
    carrier: framed
    set:
      truncation: {direction: Right, max_length: 6, strategy: LongestFirst, stride: 0}
      padding: {<<: *padding, strategy: {Fixed: 4}, direction: Right}
    batch: *batches

  calls.vocabulary/added-tokens:
    about: Added tokens count once, under the ids that they really get.
    requires: [vocabulary-token-to-id, vocabulary-id-to-token, vocabulary-size]
    carrier: characters
    set: {model.merges: [a b], added: [<unk>, <s>, {content: ab}, {content: new, id: 90}]}
    token_to_id: {tokens: [<unk>, <s>, ab, new, NEW]}
    id_to_token: {ids: [0, 5, 6, 7, 8, 90]}
    vocab_size: true
  calls.vocabulary/gaps:
    about: The size counts tokens, and is not the highest id plus one.
    requires: [vocabulary-id-to-token, vocabulary-size]
    carrier: characters
    set: {model.vocab: {<unk>: 0, a: 1, b: 70000}}
    id_to_token: {ids: [1, 2, 4464, 70000]}
    vocab_size: true
  calls.vocabulary/not-normalized:
    about: A look-up does not run the normalizer.
    requires: [vocabulary-token-to-id]
    carrier: characters
    set: {normalizer: {type: Lowercase}, added: [<unk>, {content: NEW, normalized: true}]}
    token_to_id: {tokens: [a, A], added-token: [NEW, new]}
    id_to_token: {added-id: [5]}
    quirks: {added-token: quirk-normalized-added-lookup, added-id: quirk-normalized-added-lookup}
