# Directories that both oracles reject, then those that only one rejects. Each host model is the fixed copy.
version: 1
layer: folder
groups:
  rejects.config/not-json:
    about: A config that is cut off.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer_config.json:": '{"tokenizer_class": "PreTrainedTokenizerFast"'}
  rejects.config/two-documents:
    about: A config with a second value after the first.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer_config.json:": '{"tokenizer_class": "PreTrainedTokenizerFast"}{}'}
  rejects.config/byte-order-mark:
    about: A config that starts with a byte order mark.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer_config.json:@edit": ["", "\uFEFF"]}
  rejects.config/array:
    about: A config that is not an object.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer_config.json:": []}
  rejects.config/padding-side:
    about: A padding side in the spelling of tokenizer.json.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:padding_side: Left}
  rejects.config/truncation-side:
    about: A truncation side that is neither left nor right.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:truncation_side: both}
  rejects.config/method-name:
    about: A key that is named like a method of the tokenizer.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:add_special_tokens: true}
  rejects.config/boolean-as-string:
    about: A BERT option written as a string.
    requires: [folder-refusals]
    carrier: bert
    fault: {tokenizer_config.json:do_lower_case: "false"}
  rejects.roles/array:
    about: A role that is an array.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:eos_token: [</s>, <pad>]}
  rejects.roles/number:
    about: A role that is an id.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:eos_token: 257}
  rejects.roles/object-without-type:
    about: A role object in the config that lacks __type.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:eos_token: {content: </s>}}
  rejects.roles/list-as-string:
    about: An unnamed list that is one string.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:additional_special_tokens: <x>}
  rejects.added_tokens_decoder/null:
    about: An added_tokens_decoder of null.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:added_tokens_decoder: null}
  rejects.added_tokens_decoder/array:
    about: An added_tokens_decoder that is an array.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:added_tokens_decoder: [{content: <x>}]}
  rejects.added_tokens_decoder/bare-string:
    about: An entry that is a bare string.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:added_tokens_decoder: {"259": <x>}}
  rejects.added_tokens_decoder/key-not-a-number:
    about: An entry whose key is not an id.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:added_tokens_decoder: {first: {content: <x>}}}
  rejects.added_tokens_decoder/flag-as-string:
    about: An entry with a flag that is not a boolean.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:added_tokens_decoder: {"259": {content: <x>, lstrip: "true"}}}
  rejects.side_files/map-not-json:
    about: An empty special_tokens_map.json, where it is read.
    requires: [folder-refusals]
    carrier: generic
    fault: {"special_tokens_map.json:": ""}
  rejects.side_files/added-tokens-array:
    about: An added_tokens.json that is an array, where it is read.
    requires: [folder-refusals]
    carrier: generic
    fault: {"added_tokens.json:": [<x>]}
  rejects.vocabulary/generic-without-file:
    about: The generic class with no vocabulary.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer.json:": !delete }
  rejects.vocabulary/lfs-pointer:
    about: A tokenizer.json that is a Git LFS pointer.
    requires: [folder-refusals]
    carrier: gpt2
    fault: {"tokenizer.json:": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"}
  rejects.vocabulary/bad-tokenizer-file:
    about: A tokenizer.json that must itself be refused.
    requires: [folder-refusals]
    carrier: generic
    fault: {model.merges: [a b]}
  rejects.vocabulary/merges-missing:
    about: vocab.json with no merges.txt.
    requires: [folder-refusals]
    carrier: gpt2-files
    fault: {"merges.txt:": !delete }
  rejects.vocabulary/merge-outside-vocabulary:
    about: A merge in merges.txt whose result vocab.json lacks.
    requires: [folder-refusals]
    carrier: gpt2-files
    fault: {"merges.txt:": "#version: 0.2\nq z\n"}
  rejects.vocabulary/broken-sentencepiece:
    about: A spiece.model that is not a SentencePiece model.
    requires: [folder-refusals]
    carrier: t5-files
    fault: {"spiece.model:": "not a model"}
  rejects.config/unknown-class:
    about: A class that transformers does not have.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:tokenizer_class: NoSuchTokenizer}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.config/new-generic-name:
    about: The name that transformers 5 writes for the generic class.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:tokenizer_class: TokenizersBackend}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.config/no-class:
    about: tokenizer.json alone.
    requires: [folder-refusals]
    carrier: generic
    fault: {"tokenizer_config.json:": !delete }
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.config/stale-path:
    about: A tokenizer_file key that leads nowhere.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:tokenizer_file: missing/tokenizer.json}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.config/extra-ids-mismatch:
    about: An extra_ids that does not match the listed sentinels.
    requires: [folder-refusals]
    carrier: t5-files
    fault: {tokenizer_config.json:extra_ids: 2, tokenizer_config.json:additional_special_tokens: [<extra_id_0>]}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.roles/extra-tokens-array:
    about: An extra_special_tokens that is an array, as transformers 5 writes it.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:extra_special_tokens: [<x>]}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.roles/extra-tokens-null:
    about: An extra_special_tokens of null.
    requires: [folder-refusals]
    carrier: generic
    fault: {tokenizer_config.json:extra_special_tokens: null}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.vocabulary/named-class-without-file:
    about: A named class with no vocabulary.
    requires: [folder-refusals]
    carrier: gpt2
    fault: {"tokenizer.json:": !delete }
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.vocabulary/generic-from-sentencepiece:
    about: The generic class over tokenizer.model alone.
    requires: [folder-refusals]
    carrier: llama-files
    fault: {tokenizer_config.json:tokenizer_class: PreTrainedTokenizerFast}
    if_oracles_differ: quirk-folder-one-sided-refusals
  rejects.vocabulary/prefix-space-without-model:
    about: Llama with add_prefix_space and no tokenizer.model.
    requires: [folder-refusals]
    carrier: llama
    fault: {tokenizer_config.json:add_prefix_space: true}
    if_oracles_differ: quirk-folder-one-sided-refusals
