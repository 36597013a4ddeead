# The source of the schemas of tokenizer_config.json and its side files; build_config_schemas.py
# assembles them. It turns a list of types into `anyOf`, and `values` into a described enum.
# `only` limits a key to some generations. `in` replaces a key's schema in one generation.

generations:
  v1: >-
    tokenizer_config.json as transformers reads it up to 4.33. Keys that arrived later and
    that this generation would silently ignore are refused.
  v2: >-
    tokenizer_config.json as transformers 4.34 to 4.57 read it. Forms that only transformers 5
    loads are refused.
  v3: tokenizer_config.json as transformers 5 reads it.
  any: >-
    tokenizer_config.json of any generation. The file has no version field and keeps unknown keys
    through a load and a save, so real files mix generations.

definitions:
  Token: &token_union
    description: A token's text, or an object that adds how it is matched.
    anyOf: [{type: string}, {$ref: "#/definitions/TokenObject"}]
  OptionalToken: &optional_token_union
    description: A token, or null to remove the class's default.
    anyOf: [{type: string}, {$ref: "#/definitions/TokenObject"}, {type: "null"}]
  TokenObject:
    description: A token, with how it is matched.
    $comment: "requirements: folder-token-objects; features: config.roles, config.added_tokens_decoder"
    type: object
    required: [__type, content]
    properties:
      __type:
        description: Marks the object as a token. Without it the config does not load.
        type: string
        const: AddedToken
      <<: &token_fields
        content: {description: The token's text., type: string}
        single_word: &single_word
          description: Match only where no word character touches the token.
          type: boolean
          default: false
        lstrip: {description: Swallow whitespace to the left of a match., type: boolean, default: false}
        rstrip: &rstrip {description: Swallow whitespace to the right of a match., type: boolean, default: false}
        normalized:
          description: >-
            Match in normalized text rather than in the input. Defaults to the opposite of `special`.
          type: boolean
        special: &special
          description: Leave the token out when decoding with skip_special_tokens.
          type: boolean
          default: false
  AddedToken:
    only: [v2, v3, any]
    description: A token that is cut out of the text before the model runs.
    $comment: "requirements: folder-added-token-flags; features: config.added_tokens_decoder"
    type: object
    required: [content]
    properties: *token_fields

keys:
  tokenizer_class:
    description: >-
      The Python class that reads the folder. transformers 4 refuses an unknown name;
      transformers 5 falls back to its generic class.
    type: [string, "null"]
    examples: [PreTrainedTokenizerFast]
    in:
      v1: &class_before_5
        description: >-
          The Python class that reads the folder. TokenizersBackend exists only from transformers 5.
        type: [string, "null"]
        if: {const: TokenizersBackend}
        then: {message: "a class of transformers 4, such as PreTrainedTokenizerFast"}
        examples: [PreTrainedTokenizerFast]
      v2: *class_before_5
  <<: &roles
    bos_token:
      description: The token that begins a sequence. One missing from the vocabulary is appended to it.
      $ref: &optional_token "#/definitions/OptionalToken"
    eos_token: {description: The token that ends a sequence., $ref: *optional_token}
    unk_token: {description: The token that stands for text outside the vocabulary., $ref: *optional_token}
    sep_token: {description: The token between the two texts of a pair., $ref: *optional_token}
    pad_token: {description: The token that fills a batch to one length., $ref: *optional_token}
    cls_token: {description: The token whose position represents the whole input., $ref: *optional_token}
    mask_token: {description: The token that hides a word in masked language modelling., $ref: *optional_token}
  additional_special_tokens:
    description: >-
      Special tokens without a role. transformers 5 ignores them when extra_special_tokens is a
      non-empty array.
    type: [array, "null"]
    items: &token {$ref: "#/definitions/Token"}
  extra_special_tokens:
    description: >-
      Further special tokens: an object of name to token or, in transformers 5 only, an array.
    type: [object, array, "null"]
    additionalProperties: *token
    items: *token
    in:
      v1: {description: Not read before transformers 4.47., not: {}}
      v2:
        description: Further special tokens, by name. Any array stops transformers 4.57 from loading.
        type: object
        additionalProperties: *token
  model_specific_special_tokens:
    only: [v3, any]
    description: Special tokens by name, such as image_token. Read by transformers 5.
    type: [object, "null"]
    additionalProperties: *token
  added_tokens_decoder:
    description: >-
      The added tokens, by decimal id. Only slow classes take the ids literally; the others use them
      as an order. When present, special_tokens_map.json and added_tokens.json are not read.
    type: object
    propertyNames:
      if: {type: string, minLength: 1, not: {pattern: "[^0-9]"}}  # validators differ on $
      else: {message: a token id in decimal digits}
    additionalProperties: {$ref: "#/definitions/AddedToken"}
    in:
      v1:
        description: Not read before transformers 4.34, so its tokens are lost. Use added_tokens.json.
        not: {}
  model_max_length:
    description: >-
      The length to which truncation=True cuts. Null and any number above 10^20, such as the usual
      1000000000000000019884624838656, mean no limit.
    type: [integer, "null"]
    minimum: 0
  max_len:
    description: The old name of model_max_length, read when that key is absent.
    type: [integer, "null"]
    minimum: 0
  padding_side:
    description: The side on which padding goes. The default is the class's, right for most.
    values:
      left: Pad before the text, as batched generation with a decoder-only model needs.
      right: Pad after the text.
  truncation_side:
    description: The side from which tokens are cut.
    default: right
    values:
      left: Cut the start of the text, and keep its end.
      right: Cut the end of the text, and keep its start.
  clean_up_tokenization_spaces:
    description: >-
      When decoding, drop the space before punctuation and English contractions. The default is true
      up to transformers 4.45.0 and false by 4.46.3. transformers 5.27 ignores true for BPE.
    type: [boolean, "null"]
  clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output:
    only: [v3, any]
    description: Makes transformers 5.27 obey clean_up_tokenization_spaces for BPE too.
    type: boolean
    default: false
  split_special_tokens:
    description: Encode special tokens in the input as plain text. transformers 4.30 ignores it.
    type: boolean
    default: false
  add_bos_token:
    description: >-
      Put bos_token before each text. Only some classes read it, and transformers 5 does not when
      the folder has a tokenizer.json.
    type: [boolean, "null"]
  add_eos_token:
    description: Put eos_token after each text. Read where add_bos_token is.
    type: [boolean, "null"]
  add_prefix_space:
    description: >-
      Treat the first word as if a space came before it. For many classes this key, or its default,
      overrides tokenizer.json.
    type: [boolean, "null"]
  legacy:
    description: >-
      In SentencePiece classes, put the space marker after every special token as well as at the
      start of the text.
    type: [boolean, "null"]
  model_input_names:
    description: The fields that encoding returns.
    type: array
    items: {type: string, examples: [input_ids, attention_mask, token_type_ids]}
  chat_template:
    description: >-
      A Jinja template that turns messages into a prompt, or several by name. Any template file in
      the folder replaces the whole value.
    type: [string, array, object, "null"]
    items:
      type: object
      required: [name, template]
      properties:
        name:
          description: "`default`, `tool_use` (chosen when tools are passed) or a name of your own."
          type: string
          examples: [default, tool_use]
        template: {description: The Jinja source., type: string}
    additionalProperties: {type: string}
    in:
      v1: {description: Not read before transformers 4.34., not: {}}
  response_template:
    only: [v3, any]
    description: How to parse a model's reply into a message. Read by transformers 5.27.
    type: [object, "null"]
  chat_control_tokens:
    only: [v3, any]
    description: The tokens that sanitize_control_tokens applies to.
    type: [array, "null"]
    items: {type: string}
  sanitize_control_tokens:
    only: [v3, any]
    description: Encode control tokens inside chat messages as plain text.
    type: boolean
    default: false
  fast_tokenizer_files:
    description: >-
      Files named tokenizer.VERSION.json. The newest that is not newer than the library replaces
      tokenizer.json.
    type: array
    items: {type: string, examples: [tokenizer.4.0.0.json]}
  auto_map:
    description: >-
      Python code shipped with the model: an object of auto class to code, or the pair of slow and
      fast tokenizer classes alone. What that code does cannot be known from data.
    type: [object, array]
    items: &class_reference {type: [string, "null"]}
    properties:
      AutoTokenizer:
        description: The slow and the fast class, each MODULE.CLASS or null.
        type: [array, string]
        items: *class_reference
  fix_mistral_regex:
    only: [v2, v3, any]
    description: Replace the split pattern of a Mistral-like tokenizer of over 100,000 tokens.
    type: [boolean, "null"]
  add_special_tokens:
    only: [v3]
    description: An argument for encoding. A key named like a method stops the config from loading.
    not: {}
  init_inputs: {description: Positional arguments for the class's constructor., type: array}
  processor_class: {description: The processor that owns this tokenizer., type: [string, "null"]}
  tokenizer_file:
    description: A path that transformers 4 prefers to the folder's own tokenizer.json. Best left out.
    type: [string, "null"]
  vocab_file:
    description: A path that transformers 4 prefers to the folder's own vocabulary. Best left out.
    type: [string, "null"]
  name_or_path: {description: Where the tokenizer was once loaded from. No effect., type: [string, "null"]}
  special_tokens_map_file:
    description: A path on the machine that saved the file. No effect.
    type: [string, "null"]
  backend:
    only: [v3, any]
    description: The kind of class that saved the file. It selects nothing.
    type: [string, "null"]
    examples: [tokenizers, sentencepiece, custom]
  is_local:
    only: [v3, any]
    description: Whether the tokenizer was loaded from disk before it was saved. No effect.
    type: boolean
  local_files_only: {description: An argument of an earlier load. No effect., type: boolean}
  max_length:
    description: An echo of the truncation or padding in tokenizer.json. It does not truncate.
    type: [integer, "null"]
  stride: {description: An echo of truncation.stride in tokenizer.json., type: [integer, "null"]}
  truncation_strategy:
    description: An echo of truncation.strategy in tokenizer.json.
    type: [string, "null"]
    examples: [longest_first, only_first, only_second]
  pad_to_multiple_of:
    description: An echo of padding.pad_to_multiple_of in tokenizer.json.
    type: [integer, "null"]
  pad_token_type_id:
    description: An echo of padding.pad_type_id in tokenizer.json.
    type: [integer, "null"]

other_keys: >-
  Other keys are allowed. transformers 5 takes any key that ends in _token as a special token, and
  appends it to the vocabulary if it is missing; transformers 4 ignores those that the class does
  not know.

# The `$comment` of each key: its requirements and features, or why it has no vector.
pairing:
  "requirements: folder-class-choice; features: config.tokenizer_class": [tokenizer_class]
  "requirements: folder-roles; features: config.roles":
    [bos_token, eos_token, unk_token, sep_token, pad_token, cls_token, mask_token]
  "requirements: folder-special-lists; features: config.additional_special_tokens":
    [additional_special_tokens]
  "requirements: folder-special-lists; features: config.extra_special_tokens": [extra_special_tokens]
  "requirements: folder-added-token-ids; features: config.added_tokens_decoder": [added_tokens_decoder]
  "requirements: folder-length-limit; features: config.model_max_length": [model_max_length, max_len]
  "requirements: folder-padding; features: config.padding_side": [padding_side]
  "requirements: folder-length-limit; features: config.truncation_side": [truncation_side]
  "requirements: folder-clean-up; features: config.clean_up_tokenization_spaces":
    [clean_up_tokenization_spaces]
  "requirements: folder-split-special-tokens; features: config.split_special_tokens":
    [split_special_tokens]
  "requirements: folder-add-bos-token; features: config.add_bos_token": [add_bos_token]
  "requirements: folder-add-bos-token; features: config.add_eos_token": [add_eos_token]
  "requirements: folder-add-prefix-space; features: config.add_prefix_space": [add_prefix_space]
  "requirements: folder-legacy; features: config.legacy": [legacy]
  "requirements: folder-settings; features: calls.settings": [model_input_names]
  "requirements: chat-template-source, chat-template-choice; features: chat_template.source, chat_template.choice":
    [chat_template]
  "requirements: folder-refusals; features: rejects.config": [add_special_tokens, tokenizer_file]
  "requirements: folder-unknown-keys; features: config.unknown_keys":
    [processor_class, name_or_path, special_tokens_map_file, backend, max_length, stride]
  "no vector: it has no effect, like the keys that config.unknown_keys tests":
    [is_local, local_files_only, truncation_strategy, pad_to_multiple_of, pad_token_type_id]
  "no vector: only transformers 5 reads it, so the two oracles cannot agree":
    - model_specific_special_tokens
    - clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
    - response_template
    - chat_control_tokens
    - sanitize_control_tokens
  "no vector: it selects code or files by the library's version or by a path":
    [fast_tokenizer_files, auto_map, init_inputs, vocab_file]
  "no vector: it takes effect only with a vocabulary of over 100,000 tokens": [fix_mistral_regex]
class_pairing:
  Bert:
    do_lower_case: "requirements: folder-bert-options; features: config.do_lower_case"
    strip_accents: "requirements: folder-bert-options; features: config.strip_accents"
    tokenize_chinese_chars: "requirements: folder-bert-options; features: config.tokenize_chinese_chars"
  T5: {extra_ids: "requirements: folder-t5-sentinels; features: config.extra_ids"}
  ByT5: {extra_ids: "requirements: folder-byt5-sentinels; features: config.extra_ids"}

# Each entry applies to NAMETokenizer and NAMETokenizerFast for every NAME in `names`, unless
# `suffixes` says that there is no fast class. These keys get their intended types. All other
# options of all classes come from class_options.json, with the types that the real class loads.
classes:
  Bert:
    names: [Bert, DistilBert, MPNet]
    keys:
      do_lower_case:
        description: Lower-case the text. The default applies even over a cased tokenizer.json.
        type: boolean
        default: true
      tokenize_chinese_chars: {description: Make each CJK ideograph a word., type: boolean, default: true}
      strip_accents:
        description: Remove accents. Null follows do_lower_case.
        type: [boolean, "null"]
        default: null
      do_basic_tokenize:
        description: Split on whitespace and punctuation before WordPiece. Slow class only.
        type: boolean
        default: true
      never_split:
        description: Words that the basic tokenizer leaves whole. Slow class only.
        type: [array, "null"]
        items: {type: string}
  GPT2:
    names: [GPT2, Qwen2, CLIP]
    keys:
      errors: &errors
        description: The Python error handler for bytes that are not UTF-8 in decoding. Slow class only.
        type: string
        default: replace
        examples: [replace, ignore, strict]
  Roberta:
    names: [Roberta, Bart]
    keys:
      errors: *errors
      trim_offsets: &trim_offsets
        description: Leave whitespace out of the tokens' offsets.
        type: boolean
        default: true
  GPTNeoX:
    names: [GPTNeoX]
    keys:
      errors: *errors
      trim_offsets: *trim_offsets
  Whisper:
    names: [Whisper]
    keys:
      errors: *errors
      language:
        description: The language whose token goes in the prefix.
        type: [string, "null"]
        examples: [english]
      task:
        description: The task whose token goes in the prefix.
        type: [string, "null"]
        examples: [transcribe, translate]
      predict_timestamps:
        description: Leave <|notimestamps|> out of the prefix.
        type: boolean
        default: false
  Llama:
    names: [Llama, Gemma]
    keys:
      use_default_system_prompt: &system_prompt
        description: Once added Llama 2's system prompt to chats.
        type: boolean
        default: false
      spaces_between_special_tokens:
        description: Put spaces around added tokens when decoding. Slow class only.
        type: boolean
        default: false
      sp_model_kwargs: &sp_model_kwargs
        description: Arguments for SentencePieceProcessor, such as enable_sampling. Slow class only.
        type: [object, "null"]
  CodeLlama:
    names: [CodeLlama]
    keys:
      prefix_token: {description: Goes before the code that precedes the gap to fill., $ref: *optional_token}
      middle_token: {description: Asks for the code that fills the gap., $ref: *optional_token}
      suffix_token: {description: Goes before the code that follows the gap., $ref: *optional_token}
      eot_token: {description: Ends the code that fills the gap., $ref: *optional_token}
      fill_token: {description: Marks the gap in the input text., $ref: *optional_token}
      suffix_first:
        description: Put the code that follows the gap first. Slow class only.
        type: boolean
        default: false
      use_default_system_prompt: *system_prompt
      sp_model_kwargs: *sp_model_kwargs
  T5:
    names: [T5]
    keys:
      extra_ids:
        description: >-
          How many <extra_id_N> sentinels end the vocabulary, numbered downwards: <extra_id_0> has
          the highest id. transformers 4 refuses a count that additional_special_tokens contradicts.
        type: integer
        minimum: 0
        default: 100
      sp_model_kwargs: *sp_model_kwargs
  ByT5:
    names: [ByT5]
    suffixes: [""]
    keys:
      extra_ids:
        description: >-
          How many <extra_id_N> sentinels follow the bytes, numbered upwards from 259. transformers 4
          refuses a count that additional_special_tokens contradicts.
        type: integer
        minimum: 0
        default: 125
  XLMRoberta:
    names: [XLMRoberta]
    keys:
      sp_model_kwargs: *sp_model_kwargs
  Nllb:
    names: [Nllb]
    keys:
      src_lang: {description: The language code added to source texts., type: [string, "null"], examples: [eng_Latn]}
      tgt_lang: {description: The language code added to target texts., type: [string, "null"], examples: [hau_Latn]}
      legacy_behaviour:
        description: Put the language code after the text rather than before it.
        type: boolean
        default: false
      sp_model_kwargs: *sp_model_kwargs
  DebertaV2:
    names: [DebertaV2]
    keys:
      do_lower_case: &cased {description: Lower-case the text., type: boolean, default: false}
      split_by_punct: {description: Split on punctuation before the model runs., type: boolean, default: false}
      unk_id:
        only: [v3, any]
        description: The id of the unknown token in the Unigram model.
        type: integer
        minimum: 0
        default: 1
      sp_model_kwargs: *sp_model_kwargs
  Albert:
    names: [Albert]
    keys:
      do_lower_case: {description: Lower-case the text., type: boolean, default: true}
      keep_accents: {description: Keep accents rather than strip them., type: boolean, default: false}
      remove_space:
        description: Strip the text and collapse runs of whitespace. Read by transformers 4.
        type: boolean
        default: true
      trim_offsets: *trim_offsets
      sp_model_kwargs: *sp_model_kwargs
  Marian:
    names: [Marian]
    suffixes: [""]
    keys:
      source_lang: {description: The language of source texts., type: [string, "null"]}
      target_lang: {description: The language of target texts., type: [string, "null"]}
      separate_vocabs:
        description: Encode target texts with target_vocab.json rather than vocab.json.
        type: boolean
        default: false
      sp_model_kwargs: *sp_model_kwargs
  Wav2Vec2CTC:
    names: [Wav2Vec2CTC]
    suffixes: [""]
    keys:
      word_delimiter_token: {description: The token that stands between words., $ref: *optional_token}
      replace_word_delimiter_char:
        description: What the word delimiter decodes to.
        type: string
        default: " "
      do_lower_case:
        <<: *cased
        description: Upper-case the input and lower-case decoded text.
      target_lang:
        description: The language to take from a vocab.json that holds one vocabulary per language.
        type: [string, "null"]

# Descriptions of the recorded options, where no class above has a fitting one.
option_descriptions:
  add_blank: Put the blank token between all other tokens.
  bod_token: The token that begins a document.
  cell_trim_length: The number of tokens to which each table cell is cut, if positive.
  chain_break_token: The token between two protein chains.
  clean_text: Remove control characters, and turn all whitespace into spaces.
  cls_token_box: The bounding box of cls_token.
  delimiter: The string at which a line is split into words. Null means whitespace.
  do_clean_text: Replace URLs, e-mail addresses, dates and the like with placeholders.
  do_lower_case: Convert the case of the text, to lower case in most classes.
  do_lowercase: Lower-case the text.
  do_lowercase_and_remove_accent: Lower-case the text, and remove its accents.
  do_normalize: Scale the audio to zero mean and unit variance.
  do_phonemize: Convert the text to phonemes first.
  do_subword_tokenize: Split words into subwords.
  do_upper_case: Upper-case decoded text.
  do_word_tokenize: Split the text into words first.
  empty_token: The token for an empty table cell.
  encoding: The character encoding of the text.
  entity_1_token: The token that marks the first entity's span.
  entity_2_token: The token that marks the second entity's span.
  entity_mask2_token: The entity that hides the second entity of a pair.
  entity_mask_token: The entity that hides an entity.
  entity_pad_token: The entity that fills a list of entities to one length.
  entity_token_1: The token that marks the first entity's span.
  entity_token_2: The token that marks the second entity's span.
  entity_unk_token: The entity that stands for one outside the entity vocabulary.
  entity_vocab: The id of each entity.
  eod_token: The token that ends a document.
  extra_ids: How many <extra_id_N> sentinels are added.
  id2lang: The language of each language id.
  is_uroman: Whether the text must be romanized first.
  jumanpp_kwargs: Arguments for the Juman++ word tokenizer.
  lang2id: The id of each language.
  lang_codes: The name of the set of language codes.
  langs: The source language and the target language.
  language: The language of the text.
  language_codes: The name of the set of language codes.
  line_token: The token for a line break.
  lower_case: Lower-case the text.
  mask_token_sent: The token that hides a whole sentence.
  max_cell_length: The number of tokens to which each table cell is cut.
  max_column_id: The highest table column that is read.
  max_depth: The greatest depth of an XPath.
  max_entity_length: The greatest number of entities in an input.
  max_mention_length: The greatest number of tokens in an entity's span.
  max_n_lyric_tokens: The greatest number of tokens of lyrics.
  max_question_length: The length above which a question is skipped.
  max_row_id: The highest table row that is read.
  max_size: The greatest size of a vocabulary that the class builds.
  max_width: The highest subscript in an XPath.
  mecab_kwargs: Arguments for the MeCab word tokenizer.
  min_freq: How often a word must occur to enter a vocabulary that the class builds.
  min_question_length: The length below which a question is skipped.
  n_genres: The greatest number of genres in an input.
  normalization: Normalize the text as a tweet.
  normalize: Apply the class's own normalization to the text.
  num_madeup_words: How many placeholder ids follow the language codes.
  offset: How many ids are reserved before those of ordinary tokens.
  only_label_first_subword: Give a word's label to its first token only.
  pad_token_box: The bounding box of pad_token.
  pad_token_label: The label of pad_token.
  pad_width: The XPath subscript that is used for padding.
  phone_delimiter_token: The token between two phonemes.
  phonemize: Convert the text to phonemes first.
  phonemizer_backend: The backend of the phonemizer library.
  phonemizer_lang: The language that is given to the phonemizer.
  question_token: The token that stands for the question.
  return_attention_mask: Return an attention mask.
  return_token_type_ids: Return token type ids.
  sep_token_box: The bounding box of sep_token.
  should_strip_spaces: Whether spaces are stripped.
  space_token: The token for a space.
  special: The special tokens of a vocabulary that the class builds.
  strip_column_names: Replace the table's column names with empty strings.
  subword_tokenizer_type: The algorithm that splits words into subwords.
  sudachi_kwargs: Arguments for the Sudachi word tokenizer.
  target_lang: The language of target texts.
  task: The task that the inputs are prepared for.
  token_type_ids_pattern: How token type ids are assigned.
  update_answer_coordinates: Recompute the coordinates of answers from their text.
  version: The version of each of the model's priors.
  word_tokenizer_type: The algorithm that splits the text into words.
  wordpieces_prefix: The prefix of a token that continues a word.
  x_sep_token: The token between two sentences of a summary.

side_files:
  special-tokens-map:
    title: special_tokens_map.json
    description: >-
      The special tokens by role. transformers 4.34 and later read it only when tokenizer_config.json
      has no added_tokens_decoder, and then prefer it to that file.
    properties:
      <<: *roles
      additional_special_tokens:
        description: Special tokens without a role. transformers 5 loads strings here, but not objects.
        type: [array, "null"]
        items: *token
    pairing:
      "requirements: folder-file-precedence, folder-roles; features: special_tokens_map, precedence.roles":
        [bos_token, eos_token, pad_token]
      "requirements: folder-special-lists; features: special_tokens_map": [additional_special_tokens]
      "requirements: folder-roles; no vector: it is read as eos_token is":
        [unk_token, sep_token, cls_token, mask_token]
    definitions:
      Token: *token_union
      OptionalToken: {<<: *optional_token_union, description: "A token, or null for none."}
      TokenObject:
        description: A token, with how it is matched.
        $comment: "requirements: folder-token-objects; features: special_tokens_map"
        type: object
        required: [content]
        properties:
          <<: *token_fields
          single_word:
            <<: *single_word
            $comment: &tested_in_config >-
              requirements: folder-token-objects; no vector: the flag is tested in tokenizer_config.json
          rstrip: {<<: *rstrip, $comment: *tested_in_config}
          special: {<<: *special, $comment: *tested_in_config}
  added-tokens:
    title: added_tokens.json
    description: >-
      Tokens added to the vocabulary, with their ids. transformers 4.34 and later read it only when
      tokenizer_config.json has no added_tokens_decoder. Only slow classes take the ids literally;
      the others use them as an order.
    additionalProperties:
      description: A token's id.
      $comment: "requirements: folder-added-token-ids, folder-file-precedence; features: added_tokens_file"
      type: integer
      minimum: 0
      maximum: 4294967295
  chat-template-json:
    title: chat_template.json
    description: >-
      The chat template of a processor, in the older of its two forms. A processor takes it before
      chat_template.jinja, and refuses it beside additional_chat_templates/. No tokenizer reads it.
    required: [chat_template]
    properties:
      chat_template: {description: The Jinja source of the default template., type: string}
    pairing:
      "requirements: chat-template-source; features: chat_template.source": [chat_template]
  generation-config:
    title: generation_config.json
    description: >-
      The token ids that `generate` uses. They must agree with the tokenizer, which does not read
      this file. Its other keys are allowed, and not checked.
    properties:
      bos_token_id:
        description: The token that generation starts from when there is no prompt.
        type: [integer, "null"]
      eos_token_id:
        description: The token that ends generation, or several of which any does.
        <<: &one_or_more_ids {type: [integer, array, "null"], items: {type: integer}}
      pad_token_id:
        description: The token that fills the finished rows of a batch. Without it, the first EOS does.
        type: [integer, "null"]
      decoder_start_token_id:
        description: >-
          The first token of an encoder-decoder model's output, or one for each row of the batch.
        <<: *one_or_more_ids
      forced_bos_token_id:
        description: The token that is forced as the first generated one, such as a language code.
        type: [integer, "null"]
      forced_eos_token_id:
        description: The token or tokens that are forced when max_length is reached.
        <<: *one_or_more_ids
      suppress_tokens:
        description: The ids of tokens that are never generated.
        <<: &ids {type: [array, "null"], items: {type: integer}}
      begin_suppress_tokens:
        description: The ids of tokens that are not generated first.
        <<: *ids
      bad_words_ids:
        description: Sequences of token ids that are never generated.
        type: [array, "null"]
        items: {type: array, items: {type: integer}}
      stop_strings:
        description: The text that ends generation, or several of which any does.
        type: [string, array, "null"]
        items: {type: string}
    comment: "no vector: no tokenizer reads this file"
  processor-config:
    title: processor_config.json
    description: >-
      The class and the placeholder tokens of a multimodal processor. Many classes prefer the
      tokenizer's token of the same name. Its other keys are allowed, and not checked.
    properties:
      processor_class:
        description: The Python class that AutoProcessor loads.
        type: [string, "null"]
        examples: [LlavaProcessor]
      image_token: {description: The placeholder for an image in the text., $ref: *optional_token}
      video_token: {description: The placeholder for a video in the text., $ref: *optional_token}
      audio_token: {description: The placeholder for audio in the text., $ref: *optional_token}
      audio_bos_token: {description: The token before the placeholders of audio., $ref: *optional_token}
      audio_eos_token: {description: The token after the placeholders of audio., $ref: *optional_token}
      image_break_token: {description: The token between two rows of image patches., $ref: *optional_token}
      image_end_token: {description: The token after the last image patch., $ref: *optional_token}
    comment: "no vector: no tokenizer reads this file"
    definitions:
      OptionalToken: {<<: *optional_token_union, description: "A token, or null for none."}
      TokenObject:
        description: A token, with how it is matched.
        $comment: "no vector: no tokenizer reads this file"
        type: object
        required: [content]
        properties: *token_fields
