version: 1
carriers:
  cut:
    carrier: bytes
    set: {truncation: {direction: Right, max_length: 4, strategy: LongestFirst, stride: 0}}
  cut-pairs:
    carrier: cut
    set: {truncation.max_length: 6}
  wrapped:
    carrier: cut
    set:
      added: [<e>, <s>, </s>]
      post_processor: {type: TemplateProcessing, single: <s> $A </s>, pair: "<s> $A </s> $B:1 </s>:1"}
      truncation.max_length: 8
  padded:
    carrier: bytes
    set: {padding: {strategy: {Fixed: 5}, direction: Right, pad_to_multiple_of: null, pad_id: 256, pad_type_id: 0, pad_token: <e>}}

groups:
  truncation/single-text:
    about: Tokens past max_length are cut, and come back as overflow windows.
    requires: [truncation-budget, truncation-overflow]
    carrier: cut
    control: &uncut {truncation: null}
    texts: [lengths]
    encode: {inside-a-character: abc你, several-words: a b c d e f, added-tokens-count: a<e>b<e>c<e>d}
  truncation.max_length/other-length:
    about: The limit is the file's own, and counts tokens.
    requires: [truncation-budget]
    carrier: letters
    set: {model.merges: [a b], truncation: {direction: Right, max_length: 1, strategy: LongestFirst, stride: 0}}
    control: {truncation.max_length: 4}
    encode: {one-token: ab, two-tokens: aa, three-tokens: ababc}
  truncation/special-tokens-count:
    about: The template's tokens come out of max_length, unless they are not added.
    requires: [truncation-budget, truncation-overflow]
    carrier: wrapped
    control: *uncut
    texts: [lengths]
    encode:
      exactly-full: abcdef
      one-too-many: abcdefg
      without-special-tokens: {text: abcdefghij, add_special_tokens: false}
      pair: {text: abcd, pair: ABCDE}
      pair-without-special-tokens: {text: abcde, pair: ABCDEF, add_special_tokens: false}
  pipeline.truncation_budget/bert-processor:
    about: BertProcessing takes two places, or three for a pair.
    requires: [truncation-budget, processor-bert]
    carrier: wrapped
    set: {post_processor: {type: BertProcessing, sep: [</s>, 258], cls: [<s>, 257]}}
    control: *uncut
    encode: &too-long {single: abcdefgh, pair: {text: abcd, pair: ABCDE}}
  pipeline.truncation_budget/roberta-processor:
    about: RobertaProcessing takes two places, or four for a pair.
    requires: [truncation-budget, processor-roberta]
    carrier: wrapped
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 258], cls: [<s>, 257], trim_offsets: true, add_prefix_space: false}}
    control: *uncut
    encode: *too-long
  pipeline.truncation_budget/sequence-of-processors:
    about: A Sequence takes the places of all its members.
    requires: [truncation-budget, processor-sequence]
    carrier: wrapped
    set:
      post_processor:
        type: Sequence
        processors: [{type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}, {type: TemplateProcessing, single: <s> $A, pair: "<s> $A <s>:1 $B:1"}]
    control: *uncut
    encode: *too-long
  truncation.max_length/zero:
    about: A limit of 0 leaves nothing.
    requires: [truncation-budget]
    carrier: cut
    set: {truncation.max_length: 0}
    control: {truncation.max_length: 4}
    encode: {single: ab, pair: {text: ab, pair: AB}}
  truncation.max_length/only-special-tokens-fit:
    about: The special tokens may use the whole limit.
    requires: [truncation-budget]
    carrier: wrapped
    set: {truncation.max_length: 2}
    control: {truncation.max_length: 8}
    encode: {single: ab}
  truncation.max_length/below-special-tokens:
    about: When the special tokens alone are too many, one oracle cuts nothing and the other everything.
    requires: [quirk-truncation-negative-budget]
    carrier: wrapped
    set: {truncation.max_length: 1}
    quirk: quirk-truncation-negative-budget
    encode: {single: ab, pair: {text: ab, pair: AB}}

  truncation.direction.Right/keeps-the-start:
    about: Right cuts the end, and is the default.
    requires: [truncation-direction]
    carrier: cut
    set: {truncation.direction: !delete ""}
    control: *uncut
    encode: {one-too-many: abcde, pair: {text: abc, pair: ABC}}
  truncation.direction.Left/keeps-the-end:
    about: Left cuts the start, and its windows run backwards.
    requires: [truncation-direction, truncation-overflow]
    carrier: cut
    set: {truncation.direction: Left}
    control: &right {truncation.direction: Right}
    texts: [lengths]
  truncation.direction.Left/pairs-with-template:
    about: Each text of a pair loses its start, and the special tokens stay.
    requires: [truncation-direction, truncation-pair-overflow]
    carrier: wrapped
    set: {truncation.direction: Left}
    control: *right
    texts: [pair-lengths]

  truncation.strategy.LongestFirst/even-budget:
    about: The longer text is cut first, then both alike. Overflow is every combination of their windows.
    requires: [truncation-longest-first, truncation-pair-overflow]
    carrier: cut-pairs
    control: *uncut
    texts: [pair-lengths]
    encode: {empty-first: {text: "", pair: ABCDEFGH}}
  truncation.strategy.LongestFirst/odd-budget:
    about: The odd token goes to the longer text, or to the second on a tie, however long both are.
    requires: [truncation-longest-first, truncation-pair-overflow]
    carrier: wrapped
    control: *uncut
    texts: [pair-lengths]
    encode:
      many-words-first-longer: {text: a b c d e f, pair: A B C D E}
      many-words-second-longer: {text: a b c d e, pair: A B C D E F}
  truncation.strategy.LongestFirst/budget-of-one:
    about: One text may be left with nothing.
    requires: [truncation-longest-first]
    carrier: cut
    set: {truncation.max_length: 1}
    control: *uncut
    encode: {first-longer: {text: ab, pair: A}, second-longer: {text: a, pair: AB}, equally-long: {text: a, pair: A}}
  truncation.strategy.OnlyFirst/pairs:
    about: Only the first text is cut, and it is an error if that would leave none of it.
    requires: [truncation-only-one, truncation-pair-overflow]
    carrier: cut-pairs
    set: {truncation.strategy: OnlyFirst}
    control: &longest-first {truncation.strategy: LongestFirst}
    texts: [pair-lengths]
    encode: {single-fits: abc, single-too-long: abcdefgh}
    fails: [second-longer, both-long-first-longer, both-long-second-longer]
  truncation.strategy.OnlySecond/pairs:
    about: Only the second text is cut, and it is an error if that would leave none of it or there is none.
    requires: [truncation-only-one, truncation-pair-overflow]
    carrier: cut-pairs
    set: {truncation.strategy: OnlySecond}
    control: *longest-first
    texts: [pair-lengths]
    encode: {single-fits: abc, single-exactly-full: abcdef, single-too-long: abcdefgh}
    fails: [first-longer, both-long-first-longer, both-long-second-longer, single-too-long]

  truncation.stride/overlap:
    about: Each window repeats the last tokens of the one before.
    requires: [truncation-overflow]
    carrier: cut
    set: {truncation.stride: 1}
    control: &no-stride {truncation.stride: 0}
    texts: [lengths]
    encode: {ends-with-a-window: abcdefg, many-words: a b c d e f}
  truncation.stride/largest:
    about: Windows may advance by a single token.
    requires: [truncation-overflow]
    carrier: cut
    set: {truncation.stride: 3}
    control: *no-stride
    encode: {one-too-many: abcde, three-too-many: abcdefg}
  truncation.stride/leftwards:
    about: Windows overlap when they run backwards too.
    requires: [truncation-overflow, truncation-direction]
    carrier: cut
    set: {truncation.stride: 2, truncation.direction: Left}
    control: *no-stride
    texts: [lengths]
  truncation.stride/question-and-passage:
    about: The setting of extractive question answering; every window has the question and the special tokens.
    requires: [truncation-pair-overflow, truncation-only-one]
    carrier: wrapped
    set: {truncation.stride: 1, truncation.strategy: OnlySecond}
    control: *no-stride
    encode: {fits: {text: ab, pair: ABC}, two-windows: {text: ab, pair: ABCDE}, many-windows: {text: a, pair: A B C D E F}}

  padding/appends:
    about: Pad tokens are masked out, and have no offsets.
    requires: [padding-length, padding-values, offsets-inserted-tokens]
    carrier: padded
    control: &unpadded {padding: null}
    encode: {word: ab, pad-token-in-text: a<e>, without-special-tokens: {text: ab, add_special_tokens: false}, pair: {text: a, pair: b}}
  padding.pad_id/other-id:
    about: pad_id is not looked up in the vocabulary.
    requires: [padding-values]
    carrier: padded
    set: {padding.pad_id: 0}
    control: {padding.pad_id: 256}
    encode: {word: ab}
  padding.pad_token/other-token:
    about: The pad token is the file's own.
    requires: [padding-values]
    carrier: padded
    set: {added.-: <pad>, padding.pad_id: 257, padding.pad_token: <pad>}
    control: {padding.pad_id: 256, padding.pad_token: <e>}
    encode: {word: ab}
  padding/after-the-template:
    about: Padding comes last, and counts the special tokens.
    requires: [padding-length, pipeline-order]
    carrier: padded
    set: {added: [<e>, <s>, </s>], post_processor: {type: TemplateProcessing, single: <s> $A </s>, pair: "<s> $A </s> $B:1 </s>:1"}, padding.strategy.Fixed: 8}
    control: *unpadded
    texts: [templates]
  padding.strategy.Fixed/never-cuts:
    about: A short text is padded to the length, and a long one is left alone.
    requires: [padding-length]
    carrier: padded
    control: {padding.strategy: BatchLongest}
    texts: [lengths]
  padding.strategy.BatchLongest/batch-of-one:
    about: A single text is the longest of its batch.
    requires: [padding-length]
    carrier: padded
    set: {padding.strategy: BatchLongest}
    outputs: [ids, tokens, attention_mask]
    encode: {empty: "", word: abc, pair: {text: a, pair: bc}}
  padding.direction.Right/after-the-text:
    about: Right pads after the text.
    requires: [padding-direction]
    carrier: padded
    control: *unpadded
    encode: {word: abc, pair: {text: ab, pair: c}}
  padding.direction.Left/before-the-text:
    about: Left pads before it.
    requires: [padding-direction]
    carrier: padded
    set: {padding.direction: Left}
    control: {padding.direction: Right}
    texts: [lengths]
    encode: {pair: {text: ab, pair: c}}
  padding.pad_to_multiple_of/batch-longest:
    about: The text's own length is rounded up.
    requires: [padding-multiple]
    carrier: padded
    set: {padding.strategy: BatchLongest, padding.pad_to_multiple_of: 4}
    control: &any-length {padding.pad_to_multiple_of: null}
    texts: [lengths]
  padding.pad_to_multiple_of/fixed:
    about: The fixed length is rounded up, and a text longer than that is not.
    requires: [padding-multiple]
    carrier: padded
    set: {padding.pad_to_multiple_of: 4}
    control: *any-length
    texts: [lengths]
  padding.pad_to_multiple_of/zero:
    about: A multiple of 0 is no multiple.
    requires: [padding-multiple]
    carrier: padded
    set: {padding.pad_to_multiple_of: 0}
    twin: {padding.pad_to_multiple_of: null}
    encode: {word: ab}
  padding.pad_type_id/own-type:
    about: Pad tokens have their own type id.
    requires: [padding-values]
    carrier: padded
    set: {padding.pad_type_id: 3}
    control: {padding.pad_type_id: 0}
    encode: {word: ab, pair: {text: a, pair: b}, nothing-to-pad: abcde}
  pipeline.truncate_and_pad/windows:
    about: Overflow windows are padded too, and padding may pass max_length.
    requires: [padding-overflow, pipeline-order]
    carrier: padded
    set: {truncation: {direction: Right, max_length: 4, strategy: LongestFirst, stride: 1}}
    control: *unpadded
    texts: [lengths]
  pipeline.truncate_and_pad/sentence-embedding:
    about: One length for both, as sentence-transformers saves it.
    requires: [padding-overflow, truncation-budget]
    carrier: wrapped
    set: {padding: {strategy: {Fixed: 8}, direction: Left, pad_to_multiple_of: null, pad_id: 256, pad_type_id: 0, pad_token: <e>}}
    control: *unpadded
    texts: [lengths, pair-lengths]
