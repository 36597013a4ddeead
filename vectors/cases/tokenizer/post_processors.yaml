version: 1
texts:
  trimming:
    no-space: ab
    inner-space: a b
    leading-space: " a"
    two-leading-spaces: "  a"
    trailing-space: "a "
    space-run: "a   b"
    only-space: " "
    newline-stays: "a\n b"
    after-added-token: <e> a
    stripping-token: "a  <x>  b"
    pair: {text: " a b", pair: " c d"}

carriers:
  marked:
    carrier: bytes
    set: {added: [<e>, <s>, </s>]}
  template:
    carrier: marked
    set: {post_processor: {type: TemplateProcessing, single: <s> $A </s>, pair: "<s> $A </s> $B:1 </s>:1"}}
  start-token:
    carrier: template
    set: {post_processor.single: <s> $A, post_processor.pair: "<s> $A <s>:1 $B:1"}
  trimmed:
    carrier: byte-level
    set:
      model.merges: [Ġ a, Ġ b, Ġ c, Ġ d, Ġ Ġ]
      vocabulary: [bytes, merges]
      added: [<e>, <s>, </s>, {content: <x>, lstrip: true, rstrip: true}]
  roberta:
    carrier: trimmed
    set: {post_processor: {type: RobertaProcessing, sep: [</s>, 263], cls: [<s>, 262], trim_offsets: false, add_prefix_space: false}}

groups:
  pipeline.pairs/no-processor:
    about: Each text is encoded alone, and the second has type 1.
    requires: [pipeline-pairs, offsets-original-text]
    carrier: letters
    set: {model.merges: [a b]}
    encode:
      two-words: {text: ab, pair: cd}
      no-merge-across: {text: a, pair: b}
      no-added-token-across: {text: a<e>, pair: <e>b}
      empty-first: {text: "", pair: ab}
      without-special-tokens: {text: ab, pair: cd, add_special_tokens: false}
  pipeline.empty_second_text/template:
    about: An empty second text still makes a pair.
    requires: [pipeline-pairs, pipeline-empty-text]
    carrier: template
    control: &off {post_processor: null}
    encode: {empty-second: {text: ab, pair: ""}, both-empty: {text: "", pair: ""}}

  post_processor.BertProcessing/wraps:
    about: cls goes first and sep after each text; the second text and its sep have type 1.
    requires: [processor-bert, processor-without-special-tokens, offsets-inserted-tokens]
    carrier: marked
    set: {post_processor: {type: BertProcessing, sep: [</s>, 258], cls: [<s>, 257]}}
    control: *off
    texts: [templates]
    encode: {already-wrapped: <s>a</s>}
  post_processor.BertProcessing.cls/own-token:
    about: The id and text of cls are the processor's own.
    requires: [processor-bert]
    carrier: marked
    set: {post_processor: {type: BertProcessing, sep: [</s>, 258], cls: [<e>, 256]}}
    control: {post_processor.cls: [<s>, 257]}
    encode: &single-and-pair {single: a, pair: {text: a, pair: b}}
  post_processor.BertProcessing.sep/own-token:
    about: The id and text of sep are the processor's own.
    requires: [processor-bert]
    carrier: marked
    set: {post_processor: {type: BertProcessing, sep: [<e>, 256], cls: [<s>, 257]}}
    control: {post_processor.sep: [</s>, 258]}
    encode: *single-and-pair

  post_processor.RobertaProcessing/wraps:
    about: Two seps stand between the texts of a pair, and every type id is 0.
    requires: [processor-roberta, processor-without-special-tokens, offsets-inserted-tokens]
    carrier: roberta
    control: *off
    outputs: [ids, tokens, offsets, type_ids]
    texts: [templates]
    encode: {spaces-are-not-trimmed: a b}
  post_processor.RobertaProcessing.cls/own-token:
    about: The id and text of cls are the processor's own.
    requires: [processor-roberta]
    carrier: roberta
    set: {post_processor.cls: [<e>, 261]}
    control: {post_processor.cls: [<s>, 262]}
    encode: *single-and-pair
  post_processor.RobertaProcessing.sep/own-token:
    about: The id and text of sep are the processor's own.
    requires: [processor-roberta]
    carrier: roberta
    set: {post_processor.sep: [<e>, 261]}
    control: {post_processor.sep: [</s>, 263]}
    encode: *single-and-pair
  post_processor.RobertaProcessing.trim_offsets/spaces:
    about: Offsets leave out the spaces at a token's ends.
    requires: [offsets-trimming]
    carrier: roberta
    set: {post_processor.trim_offsets: true}
    control: {post_processor.trim_offsets: false}
    texts: [trimming]
    encode: {without-special-tokens: {text: a b, add_special_tokens: false}}
  post_processor.RobertaProcessing.add_prefix_space/first-token:
    about: The first token keeps one leading space, which is taken to be an added one.
    requires: [offsets-trimming]
    carrier: roberta
    set: {post_processor.trim_offsets: true, post_processor.add_prefix_space: true}
    control: {post_processor.add_prefix_space: false}
    texts: [trimming]

  post_processor.ByteLevel/adds-nothing:
    about: It adds no token and no space, and keeps both texts of a pair.
    requires: [processor-byte-level]
    carrier: marked
    set: {post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}}
    twin: *off
    texts: [templates]
    encode: {spaces: " a b"}
  post_processor.ByteLevel.trim_offsets/spaces:
    about: Offsets leave out the spaces at a token's ends.
    requires: [processor-byte-level, offsets-trimming]
    carrier: trimmed
    set: {post_processor: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}
    control: {post_processor.trim_offsets: false}
    texts: [trimming]
  post_processor.ByteLevel.add_prefix_space/first-token:
    about: The first token keeps one leading space, which is taken to be an added one.
    requires: [offsets-trimming]
    carrier: trimmed
    set:
      pre_tokenizer.add_prefix_space: true
      post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}
    control: {post_processor.add_prefix_space: false}
    texts: [trimming]

  post_processor.TemplateProcessing/wraps:
    about: The template of BERT.
    requires: [processor-template, processor-template-type-ids, processor-without-special-tokens, offsets-inserted-tokens]
    carrier: template
    also: [on-sentencepiece, on-wordpiece, on-unigram]
    control: *off
    texts: [templates]
    encode: {already-wrapped: <s>a</s>}
  post_processor.TemplateProcessing/start-only:
    about: The template of Llama.
    requires: [processor-template]
    carrier: start-token
    also: [on-sentencepiece]
    control: *off
    texts: [templates]
  post_processor.TemplateProcessing/end-only:
    about: The template of T5, in which every type id is 0.
    requires: [processor-template, processor-template-type-ids]
    carrier: template
    also: [on-unigram]
    set: {post_processor.single: $A </s>, post_processor.pair: $A </s> $B </s>}
    control: *off
    outputs: [ids, tokens, offsets, type_ids]
    texts: [templates]
  post_processor.TemplateProcessing/no-special-tokens:
    about: A template may add nothing.
    requires: [processor-template]
    carrier: template
    set: {post_processor.single: $A, post_processor.pair: "$A $B:1"}
    encode: *single-and-pair
  post_processor.TemplateProcessing.single/several-tokens:
    about: Any number of tokens may stand on either side, as in Whisper and NLLB.
    requires: [processor-template]
    carrier: template
    set: {post_processor.single: <s> <e> <s> $A </s> <e>}
    control: {post_processor.single: <s> $A </s> <e>}
    encode: {word: ab, empty: ""}
  post_processor.TemplateProcessing.single/type-ids:
    about: Each piece has its own type id, which holds without special tokens too.
    requires: [processor-template-type-ids, processor-without-special-tokens]
    carrier: template
    set: {post_processor.single: "$A:3 </s>:1 <s>:2", post_processor.pair: "$A:1 </s>:0 $B:0 </s>:1 <s>:2"}
    control: {post_processor.single: $A </s> <s>, post_processor.pair: $A </s> $B </s> <s>}
    texts: [templates]
  post_processor.TemplateProcessing.single/wide-type-id:
    about: One oracle keeps only the low byte of a type id.
    requires: [quirk-wide-type-id]
    carrier: template
    set: {post_processor.single: "<s>:255 $A:300"}
    quirk: quirk-wide-type-id
    encode: {word: a}
  post_processor.TemplateProcessing.single/text-twice:
    about: A template may repeat its text.
    requires: [processor-template]
    carrier: template
    set: {post_processor.single: "$A </s> $A:1"}
    control: {post_processor.single: <s> $A </s>}
    encode: {word: ab, without-special-tokens: {text: ab, add_special_tokens: false}}
  post_processor.TemplateProcessing.pair/second-text-first:
    about: The template's order holds, without special tokens too.
    requires: [processor-template, processor-without-special-tokens]
    carrier: template
    set: {post_processor.pair: "<s> $B </s> $A:1"}
    control: {post_processor.pair: "<s> $A </s> $B:1"}
    texts: [templates]
  post_processor.TemplateProcessing.pair/type-ids:
    about: The type ids are the template's, not 0 and 1 by position.
    requires: [processor-template-type-ids]
    carrier: template
    set: {post_processor.pair: "<s>:2 $A:1 </s>:0 $B:3"}
    control: {post_processor.pair: <s> $A </s> $B}
    encode: {pair: {text: a, pair: b}, without-special-tokens: {text: a, pair: b, add_special_tokens: false}}
  post_processor.TemplateProcessing.pair/text-left-out:
    about: A text that the template does not name is dropped.
    requires: [processor-template]
    carrier: template
    set: {post_processor.pair: <s> $A </s>}
    control: {post_processor.pair: <s> $A </s> $B}
    encode: *single-and-pair
  post_processor.TemplateProcessing.special_tokens/several-ids:
    about: A name in the template stands for the list of ids in its entry.
    requires: [processor-template]
    carrier: start-token
    set: {post_processor.special_tokens: {<s>: {id: <s>, ids: [257, 97, 256], tokens: [<s>, a, <e>]}}}
    control: {post_processor.special_tokens: {}}
    encode: *single-and-pair
  post_processor.TemplateProcessing.special_tokens/name-is-no-token:
    about: The name is only a key; the entry gives the id and the string.
    requires: [processor-template]
    carrier: start-token
    set: {post_processor.special_tokens: {<s>: {id: <s>, ids: [256], tokens: [<e>]}}}
    control: {post_processor.special_tokens: {}}
    encode: *single-and-pair
  post_processor.TemplateProcessing.special_tokens/ids-are-not-looked-up:
    about: The entry's id is used, although the vocabulary has no such id and gives its text another.
    requires: [processor-template]
    outputs: [ids, offsets, type_ids]  # 1.0.0 has no token string for such an id
    carrier: start-token
    set: {post_processor.special_tokens: {<s>: {id: <s>, ids: [999], tokens: [<s>]}}}
    control: {post_processor.special_tokens: {}}
    encode: *single-and-pair

  post_processor.Sequence/byte-level-then-template:
    about: The processors of Llama 3.
    requires: [processor-sequence]
    carrier: marked
    set:
      post_processor:
        type: Sequence
        processors:
          - &keeps {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: true}
          - &adds {type: TemplateProcessing, single: <s> $A, pair: "<s> $A <s>:1 $B:1"}
    control: *off
    texts: [templates]
  post_processor.Sequence/trims-then-adds:
    about: Every member runs.
    requires: [processor-sequence, offsets-trimming]
    carrier: trimmed
    set: {post_processor: {type: Sequence, processors: [{type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}, *adds]}}
    control: {post_processor: *adds}
    encode: {words: a b, pair: {text: a b, pair: c d}}
  post_processor.Sequence/template-first:
    about: A member after the template sees its tokens.
    requires: [processor-sequence]
    carrier: marked
    set: {post_processor: {type: Sequence, processors: [*adds, *keeps]}}
    control: {post_processor: *keeps}
    encode: *single-and-pair
  post_processor.Sequence/empty:
    about: An empty Sequence adds nothing.
    requires: [processor-sequence]
    carrier: marked
    set: {post_processor: {type: Sequence, processors: []}}
    twin: *off
    encode: *single-and-pair
