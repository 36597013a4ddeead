# Roles, added tokens, their ids, and which file takes precedence.
version: 1
layer: folder
carriers:
  roles:  # the template shows which token has each role
    carrier: generic
    set:
      tokenizer_config.json:chat_template: "{{ bos_token }}|{{ eos_token }}|{{ pad_token }}"
texts:
  xyz: {x: a<x>b, y: <y>, z: <z>}
groups:
  config.roles/new-tokens:
    about: Role tokens that the vocabulary lacks are appended in a fixed order, whatever the order of the keys.
    requires: [folder-roles, folder-added-token-order]
    carrier: generic
    set:
      "tokenizer_config.json:":
        {tokenizer_class: PreTrainedTokenizerFast, mask_token: <m>, cls_token: <c>, pad_token: <p>, sep_token: <d>, unk_token: <u>, eos_token: <e>, bos_token: <b>}
    control: &no-roles {"tokenizer_config.json:": {tokenizer_class: PreTrainedTokenizerFast}}
    encode: {bos: <b>, eos: <e>, unk: <u>, sep: <d>, pad: <p>, cls: <c>, mask: <m>, inside-a-word: a<m>b, nothing-inserted: a}
    decode:
      kept: [259, 97, 265]
      skipped: {tokens: [259, 97, 265], skip_special_tokens: true}
  config.roles/one-token-many-roles:
    about: A token that holds several roles takes one id.
    requires: [folder-roles, folder-added-token-order]
    carrier: generic
    set: {"tokenizer_config.json:": {tokenizer_class: PreTrainedTokenizerFast, bos_token: <x>, eos_token: <x>, unk_token: <y>, pad_token: <x>, mask_token: <z>}}
    control: *no-roles
    texts: [xyz]
  config.roles/vocabulary-entry:
    about: A role makes a vocabulary entry an added special token, which keeps its id.
    requires: [folder-roles]
    carrier: gpt2-files
    set: {tokenizer_config.json:pad_token: <pad>, tokenizer_config.json:sep_token: um}
    control: {tokenizer_config.json:pad_token: !delete , tokenizer_config.json:sep_token: !delete }
    encode: {cut-out: a<pad>b, cuts-a-merge: uma}
    decode: {skipped: {tokens: [101, 1, 271, 102], skip_special_tokens: true}}
  config.roles/class-defaults:
    about: A role that no file names takes the class's default, which is appended if the vocabulary lacks it.
    requires: [folder-role-defaults]
    carrier: gpt2-files
    set: {"tokenizer_config.json:": {tokenizer_class: GPT2Tokenizer}}
    control: {"tokenizer_config.json:": {tokenizer_class: GPT2Tokenizer, bos_token: <s>, eos_token: </s>, unk_token: <unk>}}
    encode: {default: a<|endoftext|>b, not-a-role: </s>}
    decode: {skipped: {tokens: [101, 276], skip_special_tokens: true}}
  config.roles/null-removes-default:
    about: Null leaves a role empty, where a missing key would take the default.
    requires: [folder-role-defaults]
    carrier: bert-files
    set: {tokenizer_config.json:mask_token: null}
    control: {tokenizer_config.json:mask_token: !delete }
    encode: {removed: "a [MASK]", others-stay: "a [SEP] [PAD]"}
  config.roles/empty-string:
    about: A role that is the empty string adds no token.
    requires: [folder-roles]
    carrier: generic
    set: {tokenizer_config.json:pad_token: "", tokenizer_config.json:mask_token: <x>}
    encode: {next-role: a<x>b}
  config.roles/used-by-the-class:
    about: BERT builds its post-processor from the cls and sep roles.
    requires: [folder-roles, folder-named-class]
    carrier: bert-files
    set: {tokenizer_config.json:cls_token: "[MASK]", tokenizer_config.json:sep_token: "[PAD]"}
    control: {tokenizer_config.json:cls_token: !delete , tokenizer_config.json:sep_token: !delete }
    encode: {single: a, pair: {text: a, pair: b}}
  config.roles/token-object:
    about: A role given as an object brings its flags.
    requires: [folder-token-objects]
    carrier: generic
    set:
      tokenizer_config.json:mask_token: {__type: AddedToken, content: <m>, lstrip: true, rstrip: false, single_word: false, normalized: false}
      tokenizer_config.json:sep_token: {__type: AddedToken, content: <d>, rstrip: true}
    control: {tokenizer_config.json:mask_token: <m>, tokenizer_config.json:sep_token: <d>}
    encode: {lstrip: a <m> b, rstrip: a <d> b}
    decode: {still-special: {tokens: [97, 259, 260], skip_special_tokens: true}}
  config.roles/other-token-keys:
    about: Any other key that ends in _token is a role in transformers 5 alone.
    requires: [folder-roles]
    carrier: generic
    set: {tokenizer_config.json:image_token: <x>}
    encode: {named: <x>, other: <y>}
    if_oracles_differ: quirk-folder-named-tokens
  config.additional_special_tokens/list:
    about: Unnamed special tokens are appended in list order, after the roles.
    requires: [folder-special-lists, folder-added-token-order]
    carrier: generic
    set: {tokenizer_config.json:additional_special_tokens: [<z>, </s>, <x>, <z>], tokenizer_config.json:mask_token: <y>}
    control: {tokenizer_config.json:additional_special_tokens: !delete }
    texts: [xyz]
    encode: {known-keeps-its-id: </s>}
    decode: {skipped: {tokens: [260, 97, 261], skip_special_tokens: true}, kept: [260, 97, 261]}
  config.extra_special_tokens/object:
    about: An object of extra special tokens gives each a role of its own name.
    requires: [folder-special-lists]
    carrier: generic
    set:
      tokenizer_config.json:extra_special_tokens: {image_token: <y>, audio_token: <x>}
      tokenizer_config.json:chat_template: "{{ image_token }}{{ audio_token }}."
    control: {tokenizer_config.json:extra_special_tokens: {}}
    texts: [xyz]
    decode: {skipped: {tokens: [259, 97, 260], skip_special_tokens: true}}
    chat: {named-in-templates: {messages: &hi [{role: user, content: hi}]}}
  config.extra_special_tokens/beside-the-list:
    about: Named extras and the unnamed list are appended in opposite orders by the two oracles.
    requires: [folder-added-token-order]
    carrier: generic
    set: {tokenizer_config.json:extra_special_tokens: {image_token: <y>}, tokenizer_config.json:additional_special_tokens: [<x>]}
    encode: {both: <x><y>, neither: <z>}
    if_oracles_differ: quirk-folder-named-tokens
  config.added_tokens_decoder/in-order:
    about: Declared tokens follow the vocabulary in the numeric order of their ids, not in key order.
    requires: [folder-added-token-ids]
    carrier: gpt2-files
    set: {tokenizer_config.json:added_tokens_decoder: {"278": {content: <z>}, "276": {content: <x>}, "277": {content: <y>, special: true}}}
    control: &undeclared {tokenizer_config.json:added_tokens_decoder: {}}
    texts: [xyz]
    decode:
      kept: [276, 277, 278]
      only-special-skipped: {tokens: [276, 277, 278], skip_special_tokens: true}
  config.added_tokens_decoder/gaps:
    about: Declared ids only give an order, so gaps close. 1000 sorts after 300.
    requires: [folder-added-token-ids]
    carrier: gpt2-files
    set: {tokenizer_config.json:added_tokens_decoder: {"1000": {content: <z>}, "300": {content: <x>}, "999": {content: <y>}}}
    control: *undeclared
    texts: [xyz]
  config.added_tokens_decoder/id-in-use:
    about: A token that claims the id of a vocabulary entry takes the next free id instead.
    requires: [folder-added-token-ids]
    carrier: gpt2-files
    set: {tokenizer_config.json:added_tokens_decoder: {"101": {content: <x>}}}
    control: *undeclared
    encode: {added: <x>, owner-of-the-id: a}
    decode: {claimed-id: [101]}
  config.added_tokens_decoder/already-in-vocabulary:
    about: A declared token that the vocabulary has keeps that id, and the tokens after it move down.
    requires: [folder-added-token-ids]
    carrier: gpt2-files
    set: {tokenizer_config.json:added_tokens_decoder: {"276": {content: hi}, "277": {content: <x>}}}
    control: *undeclared
    encode: {known: " hi", moved-down: <x>}
  config.added_tokens_decoder/before-undeclared-roles:
    about: Declared tokens come before roles and lists that were not declared.
    requires: [folder-added-token-order]
    carrier: gpt2-files
    set:
      tokenizer_config.json:additional_special_tokens: [<x>]
      tokenizer_config.json:pad_token: <y>
      tokenizer_config.json:added_tokens_decoder: {"276": {content: <z>}}
    control: *undeclared
    texts: [xyz]
  config.added_tokens_decoder/flags:
    about: Declared tokens match by their flags, as in tokenizer.json.
    requires: [folder-added-token-flags, folder-token-objects]
    carrier: generic
    set:
      tokenizer_config.json:added_tokens_decoder:
        {"259": {content: <x>, lstrip: true}, "260": {content: <y>, rstrip: true}, "261": {content: ab, single_word: true}}
    control:
      tokenizer_config.json:added_tokens_decoder: {"259": {content: <x>}, "260": {content: <y>}, "261": {content: ab}}
    encode: {lstrip: "a  <x> b", rstrip: "a <y>\n b", whole-word: c ab., inside-a-word: cab}
  config.added_tokens_decoder/normalized-default:
    about: Where normalized is left out, it is the opposite of special.
    requires: [folder-token-objects]
    carrier: generic
    set:
      normalizer: {type: Lowercase}
      tokenizer_config.json:added_tokens_decoder: {"259": {content: <x>}, "260": {content: <y>, special: true}}
    encode: {ordinary-in-capitals: <X>, special-in-capitals: <Y>, special: <y>}
  config.added_tokens_decoder/role-makes-special:
    about: A declared token that holds a role is special, whatever its entry says.
    requires: [folder-added-token-flags, folder-roles]
    carrier: generic
    set:
      tokenizer_config.json:added_tokens_decoder: {"259": {content: <x>, special: false, lstrip: true}}
      tokenizer_config.json:mask_token: <x>
    control: {tokenizer_config.json:mask_token: !delete }
    encode: {keeps-its-flags: a <x>}
    decode: {skipped: {tokens: [97, 259], skip_special_tokens: true}}
  config.added_tokens_decoder/list-makes-special:
    about: The unnamed list does the same in transformers 4 alone.
    requires: [folder-added-token-flags]
    carrier: generic
    set:
      tokenizer_config.json:added_tokens_decoder: {"259": {content: <x>, special: false}}
      tokenizer_config.json:additional_special_tokens: [<x>]
    encode: {matched: a<x>}
    decode: {skipped: {tokens: [97, 259], skip_special_tokens: true}}
    if_oracles_differ: quirk-folder-token-flags
  precedence.added_tokens/config-flags-win:
    about: Where both files have a token, the config's flags win.
    requires: [folder-added-token-flags, folder-file-precedence]
    carrier: generic
    set: {tokenizer_config.json:added_tokens_decoder: {"257": {content: </s>, special: true, lstrip: true}}}
    control: {tokenizer_config.json:added_tokens_decoder: !delete }
    encode: {stripped: a </s> b, others-untouched: a <s> b}
  precedence.added_tokens/only-in-tokenizer-file:
    about: With no added_tokens_decoder, a named class keeps the added tokens of tokenizer.json.
    requires: [folder-file-precedence]
    carrier: gpt2
    set: {added.-: {content: <x>, lstrip: true}}
    encode: {kept: a<x>, with-its-flags: a <x>}
  precedence.added_tokens/generic-keeps-both:
    about: The generic class keeps the tokens of tokenizer.json, and appends a config token that claims one's id.
    requires: [folder-file-precedence, folder-added-token-ids]
    carrier: generic
    set: {tokenizer_config.json:added_tokens_decoder: {"257": {content: <x>}}}
    encode: {from-the-file: </s>, from-the-config: <x>}
  precedence.added_tokens/named-class-loses-one:
    about: Beside added_tokens_decoder, a named class in transformers 5 loses a token that only tokenizer.json has.
    requires: [folder-file-precedence]
    carrier: gpt2
    set:
      added.-: {content: <x>}
      tokenizer_config.json:added_tokens_decoder: {"256": {content: <|endoftext|>, special: true}}
    encode: {undeclared: <x>, declared: <|endoftext|>}
    if_oracles_differ: quirk-folder-lost-added-tokens
  added_tokens_file/ids:
    about: With no added_tokens_decoder, added_tokens.json declares tokens, and its ids too only give an order.
    requires: [folder-added-token-ids, folder-file-precedence]
    carrier: gpt2-files
    set: {"added_tokens.json:": {<z>: 400, <x>: 276, <y>: 277}, tokenizer_config.json:pad_token: <y>}
    control: {"added_tokens.json:": !delete }
    texts: [xyz]
    decode: {only-the-role-skipped: {tokens: [276, 277, 278], skip_special_tokens: true}}
  added_tokens_file/same-id:
    about: Where it gives another token an id of tokenizer.json, that token is lost.
    requires: [folder-file-precedence]
    carrier: gpt2
    set: {"added_tokens.json:": {<x>: 256, <y>: 257}}
    encode: {lost: <x>, kept: <y>}
  added_tokens_file/unread:
    about: Beside added_tokens_decoder, even an empty one, added_tokens.json is not read.
    requires: [folder-file-precedence]
    carrier: gpt2-files
    set: {"added_tokens.json:": {<x>: 276}, tokenizer_config.json:added_tokens_decoder: {}}
    control: {tokenizer_config.json:added_tokens_decoder: !delete }
    encode: {not-added: <x>}
  special_tokens_map/roles:
    about: special_tokens_map.json names roles, as strings or as objects with no __type.
    requires: [folder-roles, folder-token-objects]
    carrier: roles
    set: {"special_tokens_map.json:": {bos_token: <x>, eos_token: {content: <y>, lstrip: true, normalized: false}}}
    control: {"special_tokens_map.json:": !delete }
    encode: {string: a <x>, object: a <y>}
    decode: {both-special: {tokens: [259, 97, 260], skip_special_tokens: true}}
    chat: &shown {roles: {messages: *hi}}
  special_tokens_map/list:
    about: It can hold the unnamed list too.
    requires: [folder-special-lists]
    carrier: generic
    set: {"special_tokens_map.json:": {additional_special_tokens: [<y>, <x>]}}
    control: {"special_tokens_map.json:": !delete }
    texts: [xyz]
  special_tokens_map/option:
    about: Any other key of the map is laid over the config too.
    requires: [folder-file-precedence]
    carrier: bert-files
    set: {"special_tokens_map.json:": {do_lower_case: false}, tokenizer_config.json:do_lower_case: true}
    control: {"special_tokens_map.json:": !delete }
    encode: {capital: Hi}
  precedence.roles/map-wins:
    about: With no added_tokens_decoder, the map wins role by role, and the loser is not added.
    requires: [folder-file-precedence]
    carrier: roles
    set:
      tokenizer_config.json:eos_token: <x>
      tokenizer_config.json:pad_token: <z>
      "special_tokens_map.json:": {eos_token: <y>}
    control: {"special_tokens_map.json:": !delete }
    texts: [xyz]
    chat: *shown
  precedence.roles/config-wins:
    about: Beside added_tokens_decoder, even an empty one, the map is not read.
    requires: [folder-file-precedence]
    carrier: roles
    set:
      tokenizer_config.json:eos_token: <x>
      tokenizer_config.json:added_tokens_decoder: {}
      "special_tokens_map.json:": {eos_token: <y>, pad_token: <z>}
    control: {tokenizer_config.json:added_tokens_decoder: !delete }
    texts: [xyz]
    chat: *shown
  precedence.roles/two-lists:
    about: Where both files have an unnamed list, transformers 4 joins them and 5 takes the config's.
    requires: [folder-file-precedence, folder-special-lists]
    carrier: generic
    set: {tokenizer_config.json:additional_special_tokens: [<x>], "special_tokens_map.json:": {additional_special_tokens: [<y>]}}
    encode: {in-the-config: <x>, in-the-map: <y>}
    if_oracles_differ: quirk-folder-two-lists
