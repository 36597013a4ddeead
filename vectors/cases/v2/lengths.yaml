# Truncation, templates and padding in version 2.0. More are in basics.yaml.
version: 1
layer: tokenizer-2.0
groups:
  v2.truncation.strategy.LongestFirst/shares:
    about: The longer text is cut first, and the template's ids count.
    requires: [v2-length]
    carrier: v2-plain
    set: {truncation: {max_length: 8, stride: 0, strategy: LongestFirst, direction: Right}, post_processor: {type: TemplateProcessing, single: [{ids: [1]}, {seq: A}, {ids: [2]}], pair: [{ids: [1]}, {seq: A}, {ids: [2]}, {seq: B, type_id: 1}, {ids: [2], type_id: 1}]}}
    control: {truncation: null}
    encode: {single: abcdefgh, fits: abcdef, bare: {text: abcdefghi, add_special_tokens: false}, short-second: {text: abcdef, pair: x}, both-long: {text: abcde, pair: wxyz}, equal: {text: abcd, pair: wxyz}}
  v2.truncation.strategy.OnlyFirst/first:
    about: Only the first text is cut, and something of it must stay.
    requires: [v2-length]
    carrier: v2-plain
    set: {truncation: {max_length: 4, stride: 0, strategy: OnlyFirst, direction: Right}}
    control: {truncation.strategy: LongestFirst}
    encode: {pair: {text: abc, pair: xyz}, too-short: {text: a, pair: wxyz}}
    fails: [too-short]
  v2.truncation.strategy.OnlySecond/second:
    about: Only the second text is cut, and there must be one.
    requires: [v2-length]
    carrier: v2-plain
    set: {truncation: {max_length: 4, stride: 0, strategy: OnlySecond, direction: Right}}
    control: {truncation.strategy: LongestFirst}
    encode: {pair: {text: abc, pair: xyz}, single: abcde}
    fails: [single]
  v2.truncation.direction.Left/end-stays:
    about: The start is cut off.
    requires: [v2-length]
    carrier: v2-plain
    set: {truncation: {max_length: 2, stride: 0, strategy: LongestFirst, direction: Left}}
    control: {truncation.direction: Right}
    encode: {single: abcde}
  v2.truncation.max_length/no-room:
    about: If the template's ids leave no room, only they remain.
    requires: [v2-length]
    carrier: v2-plain
    set: {truncation: {max_length: 1, stride: 0, strategy: LongestFirst, direction: Right}, post_processor: {type: TemplateProcessing, single: [{ids: [1]}, {seq: A}, {ids: [2]}], pair: [{ids: [1]}, {seq: A}, {ids: [2]}, {seq: B, type_id: 1}, {ids: [2], type_id: 1}]}}
    control: {truncation: null}
    encode: {single: ab, pair: {text: a, pair: b}}
  v2.post_processor.TemplateProcessing.type_id/each-item:
    about: Each item has its own type id, with special tokens or without.
    requires: [v2-template]
    carrier: v2-plain
    set: {post_processor: {type: TemplateProcessing, single: [{ids: [1], type_id: 2}, {seq: A, type_id: 255}], pair: [{seq: A, type_id: 1}, {ids: []}, {seq: B}]}}
    control: {post_processor: null}
    encode: {single: a, bare: {text: a, add_special_tokens: false}, pair: {text: a, pair: b}}
  v2.padding.strategy.Fixed/right:
    about: Padding follows the text, and nothing is cut.
    requires: [v2-length]
    carrier: v2-plain
    set: {padding: {strategy: {Fixed: 4}, direction: Right, pad_id: 256, pad_type_id: 0, pad_token: <s>, pad_to_multiple_of: null}}
    control: {padding: null}
    encode: {short: a, long: abcde, pair: {text: a, pair: b}}
  v2.padding.pad_to_multiple_of/longest:
    about: A lone text is the longest of its batch, and that length is rounded up.
    requires: [v2-length]
    carrier: v2-plain
    set: {padding: {strategy: BatchLongest, direction: Right, pad_id: 256, pad_type_id: 0, pad_token: <s>, pad_to_multiple_of: 3}}
    control: {padding.pad_to_multiple_of: null}
    encode: {short: a, exact: abc, long: abcd}
  v2.padding.pad_type_id/own-type:
    about: Padding has its own type id.
    requires: [v2-length]
    carrier: v2-plain
    set: {padding: {strategy: {Fixed: 3}, direction: Right, pad_id: 256, pad_type_id: 7, pad_token: <s>, pad_to_multiple_of: null}}
    control: {padding.pad_type_id: 0}
    encode: {short: a}
