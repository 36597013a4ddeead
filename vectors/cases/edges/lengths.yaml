# Edge cases of truncation and post-processing.
version: 1
carriers:
  stacked:
    carrier: wordlevel
    set: {truncation: {direction: Right, max_length: 9, strategy: LongestFirst, stride: 0}}

texts:
  long-enough:
    single: a b c a b c a b
    pair: {text: a b c, pair: c b a}

groups:
  truncation.max_length/zero-with-only-first:
    about: A budget of 0 cuts both texts to nothing, although OnlyFirst names one.
    requires: [truncation-budget, truncation-only-one]
    carrier: wordlevel
    set: {truncation: {direction: Right, max_length: 0, strategy: OnlyFirst, stride: 0}}
    control: {truncation: null}
    encode: {single: a b, pair: {text: a b, pair: c}}
  truncation.max_length/zero-with-only-second:
    about: With a budget of 0, OnlySecond does not fail for want of a second text.
    requires: [truncation-budget, truncation-only-one]
    carrier: wordlevel
    set: {truncation: {direction: Right, max_length: 0, strategy: OnlySecond, stride: 0}}
    control: {truncation: null}
    encode: {single: a b, pair: {text: a b, pair: c}}

  pipeline.stacked_processors/bert-after-roberta:
    about: Each processor wraps what the one before has made, and the budget counts them all.
    requires: [processor-sequence, truncation-budget]
    carrier: stacked
    set:
      post_processor:
        type: Sequence
        processors:
          - &roberta {type: RobertaProcessing, cls: [<s>, 20], sep: [</s>, 21], trim_offsets: false, add_prefix_space: false}
          - &bert {type: BertProcessing, cls: ["[CLS]", 10], sep: ["[SEP]", 11]}
    control: {post_processor: *bert}
    texts: [long-enough]
  pipeline.stacked_processors/roberta-after-bert:
    about: The same in the other order, where Roberta resets the type ids that Bert has set.
    requires: [processor-sequence, truncation-budget]
    carrier: stacked
    set: {post_processor: {type: Sequence, processors: [*bert, *roberta]}}
    control: {post_processor: *bert}
    texts: [long-enough]

  pipeline.odd_templates/special-token-named-a:
    about: A special token that is named A has nothing to do with the text A, in the budget either.
    requires: [processor-template, truncation-budget]
    carrier: wordlevel
    set:
      truncation: {direction: Right, max_length: 3, strategy: LongestFirst, stride: 0}
      post_processor:
        type: TemplateProcessing
        single: A $A
        pair: A $A $B
        special_tokens: {A: {id: A, ids: [9], tokens: [A]}}
    control: {truncation: null}
    encode: {fits: a b, cut: a b c}
  pipeline.odd_templates/empty:
    about: An empty template gives no tokens.
    requires: [processor-template]
    carrier: wordlevel
    set: {post_processor: {type: TemplateProcessing, single: [], pair: [], special_tokens: {}}}
    control: {post_processor: null}
    encode: {single: a, pair: {text: a, pair: b}}
