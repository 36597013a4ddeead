# The additional calls on a model directory, its settings, and the assistant mask.
version: 1
layer: folder
carriers:
  roles:
    carrier: generic
    set: {tokenizer_config.json:bos_token: <s>, tokenizer_config.json:eos_token: </s>, tokenizer_config.json:pad_token: <pad>}
groups:
  calls.folder/generic: &calls
    about: The further calls give what they give on the pipeline that the class has built.
    requires: [folder-calls]
    carrier: roles
    outputs: [ids, special_tokens_mask, word_ids]
    encode:
      masks: hi a</s>[SEP]
      masks-of-a-pair: {text: hi a, pair: b}
      as-text: {text: "a</s>[SEP]", split_special_tokens: true}
      matched-again: a</s>[SEP]
    stream:
      stream-words: {text: "hi a, café 你好 b"}
      stream-skipping: {text: "hi a</s> b", skip_special_tokens: true}
    token_to_id: {known-tokens: [a, b]}
    id_to_token: {known-ids: [0, 1, 2, 5]}
    vocab_size: true
  calls.folder/bert:
    <<: *calls
    carrier: bert
    words: {words: {words: [Hi, "cafes,", a b]}, words-pair: {words: [a], pair: [b, c]}}
    token_to_id: {known-tokens: [a, "##s", "[SEP]"], unknown-token: [no such token]}
  calls.folder/llama: {<<: *calls, carrier: llama}
  calls.folder/config-tokens:
    about: Tokens that only the config adds are in the vocabulary, and no unknown token stands in.
    requires: [folder-calls]
    carrier: roles
    set: {tokenizer_config.json:mask_token: <mask>}
    token_to_id: {added: [<mask>], unknown-token: [no such token]}
    id_to_token: {added-id: [259]}
    vocab_size: true

  calls.folder_batches/right: &batches
    about: A batch is padded to its longest row, with the pad role and on the folder's side.
    requires: [folder-batches]
    carrier: bert
    set: &pad-role {tokenizer_config.json:pad_token: "[PAD]"}
    batch:
      unpadded: {texts: &rows [a, a b c hi, b c]}
      padded: {texts: *rows, pad: true}
      cut: {texts: *rows, pad: true, truncate: true, max_length: 4}
      pairs: {texts: *rows, pairs: [b, c, a a a a a], pad: true}
  calls.folder_batches/left:
    <<: *batches
    set: {<<: *pad-role, tokenizer_config.json:padding_side: left, tokenizer_config.json:truncation_side: left}
  calls.folder_batches/no-pad-role:
    about: Padding fails where there is no pad role.
    requires: [folder-batches]
    carrier: generic
    batch: {unpadded: {texts: *rows}, padded: {texts: *rows, pad: true}}
    fails: [padded]

  calls.settings/defaults:
    about: What the generic class reports where the config says nothing.
    requires: [folder-settings]
    carrier: generic
    describe: &all [size, roles, model_max_length, padding_side, truncation_side, clean_up_tokenization_spaces, chat_templates]
  calls.settings/stated:
    about: Each setting has the value that the config states.
    requires: [folder-settings]
    carrier: roles
    set:
      tokenizer_config.json:mask_token: <mask>
      tokenizer_config.json:additional_special_tokens: [<tool>]
      tokenizer_config.json:model_max_length: 77
      tokenizer_config.json:padding_side: left
      tokenizer_config.json:truncation_side: left
      tokenizer_config.json:clean_up_tokenization_spaces: true
      tokenizer_config.json:model_input_names: [input_ids]
      tokenizer_config.json:chat_template: config
      "chat_template.jinja:": file
    describe: &more [size, roles, special_tokens, model_input_names, model_max_length, padding_side, truncation_side, clean_up_tokenization_spaces, chat_templates]
  calls.settings/bert: &class
    about: The class gives the defaults.
    requires: [folder-settings]
    carrier: bert
    describe: *more
  calls.settings/llama: {<<: *class, carrier: llama}
  calls.settings/generic-inputs:
    about: The oracles give a model other inputs where the config names none.
    requires: [folder-settings]
    carrier: generic
    describe: [model_input_names]
    if_oracles_differ: quirk-folder-model-inputs

  chat_template.generation/marked:
    about: The mask covers what generation blocks render, and nothing else.
    requires: [chat-template-assistant-mask]
    carrier: roles
    set:
      tokenizer_config.json:chat_template: "{% for m in messages %}{{ bos_token + m.role }}:{% if m.role == 'assistant' %}{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% else %}{{ m.content + eos_token }}{% endif %}{% endfor %}{% if add_generation_prompt %}<s>assistant:{% endif %}"
    chat:
      one-answer: &answered {messages: [&hi {role: user, content: hi}, &yes {role: assistant, content: "yes"}], assistant_mask: true}
      two-answers: {messages: [*hi, *yes, {role: user, content: "yes"}, *yes], add_generation_prompt: true, assistant_mask: true}
      no-answer: {messages: [*hi], add_generation_prompt: true, assistant_mask: true}
      after-wide-characters: {messages: [{role: user, content: "你好 \U0001F600"}, {role: assistant, content: "é\U0001F600"}], assistant_mask: true}
  chat_template.generation/unmarked:
    about: A template with no generation block gives a mask of zeros.
    requires: [chat-template-assistant-mask]
    carrier: roles
    set: {tokenizer_config.json:chat_template: "{% for m in messages %}{{ m.content }}{% endfor %}"}
    chat: {one-answer: *answered}
  chat_template.generation/token-across-the-edge:
    about: A token that lies partly in a block is masked.
    requires: [chat-template-assistant-mask]
    carrier: bert
    set: {tokenizer_config.json:chat_template: "a ca{% generation %}fe b h{% endgeneration %}i c"}
    chat: {one-answer: *answered}
