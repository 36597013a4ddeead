# Chat templates: where they come from, the Jinja that they are written in, and their ids.
version: 1
layer: folder
carriers:
  chat:
    carrier: generic
    set: {tokenizer_config.json:bos_token: <s>, tokenizer_config.json:eos_token: </s>}
groups:
  chat_template.source/config-string:
    about: A template as a string in the config, in the shape of ChatML.
    requires: [chat-template-source, chat-template-variables, chat-template-encoding]
    carrier: chat
    set:
      added: [<s>, </s>, <pad>, <|im_start|>, <|im_end|>]
      tokenizer_config.json:chat_template: "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    chat:
      one-turn: &one {messages: &hi [{role: user, content: hi}]}
      prompt: &prompt {messages: *hi, add_generation_prompt: true}
      three-turns: &three {messages: &talk [{role: system, content: Be brief.}, {role: user, content: " hi "}, {role: assistant, content: "Hello.\n"}]}
      empty-content: {messages: [{role: user, content: ""}]}
      not-ascii: {messages: [{role: user, content: "ƙasa 你好 😀\r\n"}]}
      markup-is-not-escaped: {messages: [{role: user, content: "<b>&\"'"}]}
      jinja-is-not-run: {messages: [{role: user, content: "{{ 1 + 1 }}{% x %}"}]}
      marker-in-content: {messages: [{role: user, content: a<|im_end|>b}]}
  chat_template.source/file:
    about: A template in chat_template.jinja.
    requires: [chat-template-source]
    carrier: chat
    set: {"chat_template.jinja:": "é {{ messages[0].content }}{{ eos_token }}"}
    chat: {one-turn: *one}
  chat_template.source/file-wins:
    about: The file wins over the config.
    requires: [chat-template-source]
    carrier: chat
    set: {"chat_template.jinja:": file, tokenizer_config.json:chat_template: config}
    control: {"chat_template.jinja:": !delete }
    chat: {one-turn: *one}
  chat_template.source/named-file-discards-config:
    about: Any template file discards the config's templates, so a named one alone leaves no default.
    requires: [chat-template-source, chat-template-errors]
    carrier: chat
    set: {"additional_chat_templates/tool_use.jinja:": tools, tokenizer_config.json:chat_template: config}
    chat:
      no-tools: *one
      tools: &with-tools {messages: *hi, tools: [{type: function, function: {name: sum, description: "Adds <a> & b, café", parameters: {type: object, required: [b, a]}}}]}
    fails: [no-tools]
  chat_template.source/processor-file-is-unread:
    about: chat_template.json belongs to processors, and a tokenizer does not read it.
    requires: [chat-template-source]
    carrier: chat
    set: {"chat_template.json:": {chat_template: processor}, tokenizer_config.json:chat_template: config}
    chat: {one-turn: *one}
  chat_template.source/none:
    about: With no template there is no default, and only chat fails.
    requires: [chat-template-errors]
    carrier: chat
    encode: {still-encodes: hi}
    chat: {one-turn: *one}
    fails: [one-turn]
  chat_template.choice/array:
    about: Of an array of named templates, tool_use is chosen when tools are passed, and default otherwise.
    requires: [chat-template-choice, chat-template-source]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: [{name: rag, template: rag}, {name: tool_use, template: tools}, {name: default, template: plain}]
    chat: &choices {no-tools: *one, tools: *with-tools, empty-tools: {messages: *hi, tools: []}}
  chat_template.choice/object:
    about: The same as an object from name to template.
    requires: [chat-template-choice, chat-template-source]
    carrier: chat
    set: {tokenizer_config.json:chat_template: {tool_use: tools, default: plain}}
    chat: *choices
  chat_template.choice/files:
    about: The same as files.
    requires: [chat-template-choice, chat-template-source]
    carrier: chat
    set: {"chat_template.jinja:": plain, "additional_chat_templates/tool_use.jinja:": tools}
    chat: *choices
  chat_template.choice/no-tool-template:
    about: With no tool_use template, default serves for tools too.
    requires: [chat-template-choice]
    carrier: chat
    set: {tokenizer_config.json:chat_template: [{name: rag, template: rag}, {name: default, template: plain}]}
    chat: {tools: *with-tools}
  chat_template.variables/defaults:
    about: tools and documents are none unless given, and only roles that are set are defined.
    requires: [chat-template-variables]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% if tools is none %}no tools {% endif %}{% if documents is none %}no documents {% endif %}{% if add_generation_prompt is false %}no prompt {% endif %}{% if pad_token is not defined %}no pad {% endif %}{{ bos_token }}{{ eos_token }}"
    chat: {plain: *one, prompt: *prompt, tools: *with-tools}
  chat_template.variables/from-the-caller:
    about: The caller's own arguments are variables, and win over roles.
    requires: [chat-template-variables]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{{ bos_token }}{% if enable_thinking is defined and enable_thinking is false %}no{% endif %}{{ date | default('today') }}"
    chat:
      none: *one
      flag: {messages: *hi, variables: {enable_thinking: false}}
      string: {messages: *hi, variables: {date: 1 May}}
      over-a-role: {messages: *hi, variables: {bos_token: "^"}}
  chat_template.variables/role-object:
    about: A role that was given as an object is its content, a plain string.
    requires: [chat-template-variables]
    carrier: chat
    set:
      tokenizer_config.json:eos_token: {__type: AddedToken, content: </s>, lstrip: false}
      tokenizer_config.json:chat_template: "{{ 'a' + eos_token }} {% if eos_token is string %}string{% endif %}"
    chat: {one-turn: *one}
  chat_template.variables/message-shapes:
    about: Messages reach the template as they are, with any keys and any content.
    requires: [chat-template-variables, chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% for m in messages %}{{ m.name }}:{% if m.content is string %}{{ m.content }}{% elif m.tool_calls %}{{ m.tool_calls[0].function.name }}{% else %}{% for part in m.content %}{{ part.text if part.type == 'text' else '[' ~ part.type ~ ']' }}{% endfor %}{% endif %}{% endfor %}"
    chat:
      extra-key: {messages: [{role: user, name: Ada, content: hi}]}
      parts: {messages: [{role: user, content: [{type: image}, {type: text, text: What?}]}]}
      tool-call: {messages: [{role: assistant, content: null, tool_calls: [{type: function, function: {name: sum, arguments: {}}}]}]}
  chat_template.variables/reasoning:
    about: transformers 5 shows a message's reasoning under both of its usual keys.
    requires: [chat-template-variables]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "[{{ messages[-1].thinking }}]"}
    chat:
      same-key: {messages: [{role: assistant, content: a, thinking: hmm}]}
      other-key: {messages: [{role: assistant, content: a, reasoning_content: hmm}]}
    if_oracles_differ: quirk-folder-template-extensions
  chat_template.variables/null-content:
    about: transformers 5 drops a content of null.
    requires: [chat-template-variables]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "{{ 'null' if messages[0].content is none else 'other' }}"}
    chat:
      is-null: {messages: [{role: assistant, content: null}]}
      is-empty: {messages: [{role: assistant, content: ""}]}
    if_oracles_differ: quirk-folder-template-extensions
  chat_template.whitespace/blocks:
    about: A block tag or comment takes the indent before it and the newline after it; an expression takes neither.
    requires: [chat-template-whitespace]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% for m in messages %}\n  {# a comment #}\n\t{% if m.role == 'user' %}\n  {{ m.content }}\n  {% else %} x {% endif %}\n\n{% endfor %}\nend"
    chat: {one-turn: *one, three-turns: *three}
  chat_template.whitespace/signs:
    about: A minus strips all whitespace on its side, and a plus keeps what would be taken.
    requires: [chat-template-whitespace]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "a \n {{- 'b' -}} \n c\n  {%+ if true +%}\nd \n{%- endif -%}\n\n e"}
    chat: {one-turn: *one}
  chat_template.whitespace/final-newline:
    about: One newline at the end of a template is dropped, and no more.
    requires: [chat-template-whitespace]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "\n{{ 'a' }}\n\n"}
    chat: {one-turn: *one}
  chat_template.source/crlf-file:
    about: Line ends in a template file become line feeds.
    requires: [chat-template-source, chat-template-whitespace]
    carrier: chat
    set: {"chat_template.jinja:": &crlf "{% if true %}\r\na\r\nb\rc{{ '\\r\\n' }}{% endif %}\r\n"}
    chat: {one-turn: *one}
  chat_template.whitespace/crlf-config:
    about: Line ends in a template become line feeds.
    requires: [chat-template-whitespace]
    carrier: chat
    set: {tokenizer_config.json:chat_template: *crlf}
    chat: {one-turn: *one}
  chat_template.language/loops:
    about: The loop variable, slices, a loop filter, break and continue.
    requires: [chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% for m in messages[::-1] %}{{ loop.index0 }}{{ loop.last }}{{ m.role[0] }},{% endfor %}|{% for m in messages if m.role != 'user' %}{{ loop.index }}/{{ loop.length }}{% else %}none{% endfor %}|{% for n in range(9) %}{% if n == 1 %}{% continue %}{% elif n > messages | length %}{% break %}{% endif %}{{ n }}{% endfor %}"
    chat: {one-turn: *one, three-turns: *three}
  chat_template.language/scope:
    about: A set inside a loop is lost after it, unless it goes through a namespace.
    requires: [chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% set last = 'none' %}{% set ns = namespace(last='none') %}{% for m in messages %}{% set last = m.role %}{% set ns.last = m.role %}{% endfor %}{{ last }} {{ ns.last }}"
    chat: {one-turn: *one, three-turns: *three}
  chat_template.language/macros:
    about: Macros, block assignments and generation blocks.
    requires: [chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% macro turn(m, end='.') %}{{ m.role | upper }}{{ end }}{% endmacro %}{% set all %}{% for m in messages %}{{ turn(m) }}{% endfor %}{% endset %}{{ all }}{% generation %}{{ turn(messages[-1], end='!') }}{% endgeneration %}"
    chat: {one-turn: *one, three-turns: *three}
  chat_template.language/python-methods:
    about: Strings and mappings have Python's methods.
    requires: [chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% set m = messages[-1] %}{{ m.content.split('</think>')[-1].lstrip('\\n').strip() }}|{{ m.content.startswith('<') }}|{{ m.content.replace('a', 'b') }}|{{ m.role.title() }}|{{ m.get('name', '-') }}|{% for key, value in m.items() %}{{ key }} {% endfor %}"
    chat:
      one-turn: *one
      reasoning: {messages: [{role: assistant, name: Bo, content: "<think>a</think>\n\n an answer "}]}
  chat_template.language/filters:
    about: The filters that real templates use, and lengths in characters.
    requires: [chat-template-language]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{{ messages | map(attribute='role') | join(',') }}|{{ messages | selectattr('role', 'equalto', 'user') | list | length }}|{{ (messages | last).content | trim }}|{{ messages[0].content | length }}|{{ 'a' ~ 1 }}|{{ 7 // 2 }} {{ 7 / 2 }} {{ -7 % 2 }}"
    chat: {three-turns: *three, astral: {messages: [{role: user, content: "\t😀é\u3000"}]}}
  chat_template.language/printing:
    about: Values print as Python prints them, and empty ones are false.
    requires: [chat-template-language]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "{{ value }}|{{ 'yes' if value else 'no' }}"}
    chat:
      undefined: *one
      none: {messages: *hi, variables: {value: null}}
      boolean: {messages: *hi, variables: {value: true}}
      fraction: {messages: *hi, variables: {value: 0.5}}
      empty-list: {messages: *hi, variables: {value: []}}
      empty-mapping: {messages: *hi, variables: {value: {}}}
      nested: {messages: *hi, variables: {value: {b: [1, a, null], a: "it's"}}}
  chat_template.tojson/default:
    about: tojson keeps the order of keys, puts a space after separators, and escapes neither HTML nor non-ASCII.
    requires: [chat-template-tojson]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "{{ (tools or value) | tojson }}"}
    chat:
      tools: *with-tools
      escapes: {messages: *hi, variables: {value: "\"\\/\n\x01\x7F'😀\u2028"}}
      scalars: {messages: *hi, variables: {value: [true, null, 1, 0.5, [], {}]}}
  chat_template.tojson/arguments:
    about: tojson takes indent, separators, sort_keys and ensure_ascii.
    requires: [chat-template-tojson]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{% set v = {'b': [1, {}], 'a': 'é😀'} %}{% if how == 'indent' %}{{ v | tojson(indent=2) }}{% elif how == 'separators' %}{{ v | tojson(separators=(',', ':')) }}{% elif how == 'sorted' %}{{ v | tojson(sort_keys=true) }}{% else %}{{ v | tojson(ensure_ascii=true) }}{% endif %}"
    chat:
      indent: {messages: *hi, variables: {how: indent}}
      separators: {messages: *hi, variables: {how: separators}}
      sorted: {messages: *hi, variables: {how: sorted}}
      ascii: {messages: *hi, variables: {how: ascii}}
  chat_template.errors/raise-exception:
    about: A template in the shape of Mistral's turns down roles that do not alternate.
    requires: [chat-template-errors]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "{{ bos_token }}{% for m in messages %}{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('Roles must alternate') }}{% endif %}{{ '[INST] ' + m.content + ' [/INST]' if m.role == 'user' else m.content + eos_token }}{% endfor %}"
    chat:
      alternating: {messages: [{role: user, content: a}, {role: assistant, content: b}]}
      system-first: *three
    fails: [system-first]
  chat_template.errors/undefined:
    about: An undefined name prints nothing, but using it in any other way fails.
    requires: [chat-template-errors]
    carrier: chat
    set:
      tokenizer_config.json:chat_template: "a{% if how == 'attribute' %}{{ nothing.name }}{% elif how == 'sum' %}{{ 'b' + pad_token }}{% elif how == 'number' %}{{ 'b' + 1 }}{% else %}{{ nothing }}{{ messages[0].name }}{% for x in nothing %}c{% endfor %}{% endif %}"
    chat:
      printed: *one
      attribute: {messages: *hi, variables: {how: attribute}}
      unset-role-in-a-sum: {messages: *hi, variables: {how: sum}}
      string-plus-number: {messages: *hi, variables: {how: number}}
    fails: [attribute, unset-role-in-a-sum, string-plus-number]
  chat_template.errors/immutable:
    about: A template cannot change a list.
    requires: [chat-template-errors]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "{% set seen = [] %}{% if add_generation_prompt %}{{ seen.append(1) }}{% endif %}{{ seen + [2] }}"}
    chat: {new-list: *one, append: *prompt}
    fails: [append]
  chat_template.errors/no-messages:
    about: An empty list of messages fails, whatever the template.
    requires: [chat-template-errors]
    carrier: chat
    set: {tokenizer_config.json:chat_template: fixed}
    chat: {one-turn: *one, empty: {messages: []}}
    fails: [empty]
  chat_template.errors/syntax:
    about: A template that does not compile loads, and fails at its first use.
    requires: [chat-template-errors]
    carrier: chat
    set: {tokenizer_config.json:chat_template: "{% for m in messages %}{{ m.content }}"}
    encode: {still-encodes: hi}
    chat: {one-turn: *one}
    fails: [one-turn]
  chat_template.encoding/no-second-start-token:
    about: The rendered text is encoded with special tokens off, so the template's start token is the only one.
    requires: [chat-template-encoding]
    carrier: llama
    set: {tokenizer_config.json:chat_template: "<s>{% for m in messages %}{{ m.content }}</s>{% endfor %}"}
    encode: {rendered-text-again: <s>hi</s>}
    chat: {one-turn: *one, three-turns: *three}
  chat_template.encoding/no-start-token:
    about: A template that writes no start token gets none, and no length limit applies.
    requires: [chat-template-encoding]
    carrier: llama
    set: {tokenizer_config.json:chat_template: "{% for m in messages %}{{ m.content }}{% endfor %}", tokenizer_config.json:model_max_length: 2}
    chat: {one-turn: *one, three-turns: *three}
