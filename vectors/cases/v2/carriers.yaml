# The host models of version 2.0.
version: 1
carriers:
  v2-bytes:  # the id of a byte is its value
    set:
      "tokenizer.json:":
        version: "2.0"
        truncation: null
        padding: null
        added_tokens: []
        normalizer: null
        piece_normalizer: null
        pre_tokenizer: null
        post_processor: null
        decoder: {type: ByteLevel}
        model: {type: BPE, byte_level: true, vocab: [], merges: [[a, b], [Ġ, a], [ab, ab], ["1", "2"]]}
        vocabulary: [bytes, merges]
        added: [{content: <s>, special: true, control: false}]
  v2-marked:
    carrier: v2-bytes
    set:
      piece_normalizer: {type: Metaspace, replacement: ▁, prepend: always, whitespace_match: only_space}
      decoder: {type: Metaspace, replacement: ▁, prepend_scheme: always}
      model: {type: Unigram, unk_id: 0, vocab: [[<unk>, 0], [▁, -2], [a, -2], [b, -2], [▁a, -3], [▁b, -3], [a▁b, -1]]}
      vocabulary: null
  v2-plain:  # with no merges, the ids are the UTF-8 bytes of the normalized text
    carrier: v2-bytes
    set: {model.merges: []}
  v2-pieces:  # one id for each piece that the pre-tokenizer produces
    carrier: v2-plain
    set: {vocabulary: byte-pieces}
  v2-characters:
    carrier: v2-bytes
    set:
      decoder: null
      model: {type: BPE, byte_level: false, unk_token: <unk>, vocab: [<unk>, a, b, c, d], merges: []}
      vocabulary: merges
  v2-words:  # for decoders
    carrier: v2-bytes
    set:
      decoder: null
      pre_tokenizer: {type: WhitespaceSplit}
      model:
        type: WordLevel
        unk_token: <unk>
        vocab: [<unk>, a, b, "##b", "@@b", a</w>, a@@, ., "n't", ▁a, ▁b, _a, "  a  ", <pad>, "-", "|", <0xC3>, <0xA9>, <0x61>, Ġa, Ã, ©]
      vocabulary: null
