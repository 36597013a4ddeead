# Whole templates, written for this suite. Each combines constructs as one family of models does.
version: 1
layer: chat-template

templates:
  jinja-variables:
    jinja.family.chatml/turns:
      about: Role-tagged turns on one line, with a default system turn.
      chats: [one-turn, dialogue]
      template: |-
        {% for turn in messages %}{% if loop.first and turn['role'] != 'system' %}{{ '<|open|>system\nBe helpful.<|close|>\n' }}{% endif %}{{ '<|open|>' + turn['role'] + '\n' + turn['content'] + '<|close|>\n' }}{% endfor %}{% if add_generation_prompt %}{{ '<|open|>assistant\n' }}{% endif %}

    jinja.family.zephyr/bare-lines:
      about: Tags on their own lines, which rely on trim_blocks and lstrip_blocks.
      chats: [one-turn, dialogue]
      template: |
        {% for turn in messages %}
          {% if turn.role in ['system', 'user'] %}
        ### {{ turn.role.capitalize() }}
        {{ turn.content.strip() }}
          {% else %}
        ### Reply
        {{ turn.content.strip() + eos_token }}
          {% endif %}
          {# The prompt follows the last turn. #}
          {% if loop.last and add_generation_prompt %}
        ### Reply
          {% endif %}
        {% endfor %}

    jinja.family.llama2/alternating:
      about: The system text is merged into the first turn, and roles must alternate.
      chats: [one-turn, dialogue, repeated-role]
      fails: [repeated-role]
      template: |-
        {%- set preamble = messages[0]['content'] if messages[0]['role'] == 'system' else false -%}
        {%- set turns = messages[1:] if preamble else messages -%}
        {%- for turn in turns -%}
          {%- if (loop.index0 % 2 == 1) != (turn['role'] == 'assistant') -%}
            {{ raise_exception('Turn ' ~ loop.index ~ ' has the wrong role.') }}
          {%- endif -%}
          {%- set text = turn['content'] -%}
          {%- if loop.index0 == 0 and preamble != false -%}
            {%- set text = '<<RULES>>\n' + preamble + '\n<</RULES>>\n\n' + text -%}
          {%- endif -%}
          {%- if turn['role'] == 'user' -%}
            {{ bos_token + '[ASK] ' + text.strip() + ' [/ASK]' }}
          {%- else -%}
            {{ ' ' + text|trim + ' ' + eos_token }}
          {%- endif -%}
        {%- endfor -%}

    jinja.family.llama3/indented-tools:
      about: Optional variables get defaults, and tools are indented JSON.
      chats: [one-turn, dialogue, tool-calls]
      template: |
        {{- bos_token }}
        {%- if not today is defined %}{%- set today = '1 Mar 2024' %}{%- endif %}
        {%- if not tools is defined %}{%- set tools = none %}{%- endif %}
        {%- set rules = '' %}
        {%- if messages[0].role == 'system' %}
            {%- set rules = messages[0].content|trim %}
            {%- set messages = messages[1:] %}
        {%- endif %}
        {{- '<|head|>system<|body|>\n\nDate: ' + today + '\n' + rules }}
        {%- if tools is not none %}
            {%- for tool in tools %}{{- tool|tojson(indent=4) }}{{- "\n\n" }}{%- endfor %}
        {%- endif %}
        {%- for turn in messages %}
            {{- '<|end|><|head|>' + turn.role + '<|body|>\n\n' }}
            {%- if 'tool_calls' in turn %}
                {%- for call in turn.tool_calls %}
                    {{- '{"name": "' + call.function.name + '", "parameters": ' }}
                    {{- call.function.arguments|tojson }}{{- "}" }}
                {%- endfor %}
            {%- elif turn.role == 'tool' and (turn.content is mapping or turn.content is iterable) %}
                {{- turn.content|tojson }}
            {%- else %}
                {{- turn.content|trim }}
            {%- endif %}
        {%- endfor %}
        {{- '<|end|>' }}{%- if add_generation_prompt %}{{- '<|head|>assistant<|body|>\n\n' }}{%- endif %}

    jinja.family.mistral/tools-before-last-question:
      about: Messages are selected by role and compared by content, and JSON is sliced as text.
      chats: [one-turn, dialogue, tool-calls]
      template: |
        {%- set questions = messages|selectattr('role', 'equalto', 'user')|list %}
        {{- bos_token }}
        {%- for turn in messages|rejectattr('role', 'equalto', 'system') %}
            {%- if turn.role == 'user' %}
                {%- if tools is not none and turn == questions[-1] %}
                    {{- '[TOOLS]' }}
                    {%- for tool in tools %}
                        {%- for key, item in tool.function.items() if key != 'description' %}
                            {{- key + '=' + (item if item is string else item|tojson) }}
                            {%- if not loop.last %}, {% endif %}
                        {%- endfor %}
                    {%- endfor %}
                {%- endif %}
                {{- '[ASK]' + turn.content + '[/ASK]' }}
            {%- elif turn.tool_calls is defined and turn.tool_calls is not none %}
                {%- for call in turn.tool_calls %}
                    {%- if call.id|length != 9 %}{{ raise_exception('An id has 9 characters.') }}{% endif %}
                    {%- set json = call.function|tojson %}
                    {{- json[:-1] + ', "id": "' + call.id + '"}' }}
                {%- endfor %}
            {%- else %}
                {{- turn.content|string + eos_token }}
            {%- endif %}
        {%- endfor %}

    jinja.family.qwen/reasoning-after-last-question:
      about: A reversed loop finds the last question, and earlier reasoning is cut out.
      chats: [thinking-off, reasoning, tool-calls, edge-values]
      template: |
        {%- set state = namespace(last_question=-1) %}
        {%- for turn in messages[::-1] %}
            {%- if state.last_question < 0 and turn.role == 'user' and not turn.content.startswith('<result>') %}
                {%- set state.last_question = (messages|length - 1) - loop.index0 %}
            {%- endif %}
        {%- endfor %}
        {%- for tool in tools or [] %}{{- tool|tojson ~ '\n' }}{%- endfor %}
        {%- for turn in messages %}
            {%- set text = turn.content %}
            {%- if turn.role != 'tool' or messages[loop.index0 - 1].role != 'tool' %}
                {{- '<|open|>' + turn.role + '\n' }}
            {%- endif %}
            {%- if turn.role == 'assistant' and '</think>' in text %}
                {%- set halves = text.split('</think>') %}
                {%- if loop.index0 > state.last_question %}
                    {{- '<think>' + halves[0].split('<think>')[-1].strip('\n') + '</think>' }}
                {%- endif %}
                {%- set text = halves[-1].lstrip('\n') %}
            {%- endif %}
            {{- text }}
            {%- for call in turn.tool_calls %}
                {%- if call.function %}{%- set call = call.function %}{%- endif %}
                {{- '<call>' + call.name + ' ' }}{{- call.arguments|tojson }}{{- '</call>' }}
            {%- endfor %}
        {%- endfor %}
        {%- if add_generation_prompt %}
            {{- '<|open|>assistant\n' }}
            {%- if enable_thinking is defined and enable_thinking is false %}{{- '<think></think>' }}{%- endif %}
        {%- endif %}

    jinja.family.deepseek/state-flags:
      about: One line of tags, with the state in a namespace.
      chats: [dialogue, reasoning, tool-calls]
      template: |-
        {% set state = namespace(rules='', in_results=false) %}{% for turn in messages %}{% if turn['role'] == 'system' %}{% set state.rules = state.rules + turn['content'] %}{% endif %}{% endfor %}{{ bos_token }}{{ state.rules }}{% for turn in messages %}{% if turn['role'] == 'tool' %}{% if not state.in_results %}{{'<｜results▁open｜>'}}{% set state.in_results = true %}{% endif %}{{turn['content']}}{% elif turn['role'] == 'user' %}{{'<｜Ask｜>' + turn['content']}}{% elif turn['role'] == 'assistant' %}{% set state.in_results = false %}{{turn['content'].split('</think>')|last}}{% for call in turn['tool_calls'] %}{{'<｜call｜>' + call['function']['name'] + '\n```json\n' + call['function']['arguments']|tojson + '\n```'}}{% endfor %}{{eos_token}}{% endif %}{% endfor %}{% if add_generation_prompt and not state.in_results %}{{'<｜Reply｜>'}}{% endif %}

    jinja.family.gemma/parts-and-sorted-arguments:
      about: Content is a string or a list of parts, and a recursive macro writes sorted arguments.
      chats: [dialogue, parts, tool-calls]
      template: |
        {%- macro write(item) -%}
          {%- if item is string -%}<q>{{ item }}<q>
          {%- elif item is boolean -%}{{ 'yes' if item else 'no' }}
          {%- elif item is mapping -%}
            { {%- for key, member in item|dictsort -%}{{ key }}:{{ write(member) }}{{ ',' if not loop.last }}{%- endfor -%} }
          {%- elif item is sequence -%}
            [{%- for member in item -%}{{ write(member) }}{{ ',' if not loop.last }}{%- endfor -%}]
          {%- else -%}{{ item }}
          {%- endif -%}
        {%- endmacro -%}
        {{ bos_token }}
        {%- for turn in messages -%}
          {{ '<turn>' + ('model' if turn['role'] == 'assistant' else turn['role']) + '\n' }}
          {%- if turn['content'] is string -%}
            {{ turn['content']|trim }}
          {%- else -%}
            {%- for part in turn['content'] -%}
              {{ '<image>' if part['type'] == 'image' else part['text']|trim }}
            {%- endfor -%}
          {%- endif -%}
          {%- for call in turn.get('tool_calls', []) -%}
            {{ call['function']['name']|upper }}{{ write(call['function']['arguments']) }}
          {%- endfor -%}
          {{ '</turn>\n' }}
        {%- endfor -%}

    jinja.family.gpt_oss/typed-signatures:
      about: Macros turn JSON schemas into type signatures.
      chats: [one-turn, tool-calls]
      template: |
        {%- macro write_type(schema) -%}
            {%- if schema.enum -%}"{{ schema.enum|join('" | "') }}"
            {%- elif schema.type is iterable and schema.type is not string -%}{{ schema.type|join(' | ') }}
            {%- elif schema.type == 'array' -%}{{ write_type(schema['items']) }}[]
            {%- else -%}{{ {'integer': 'number', 'string': 'string'}[schema.type] }}
            {%- endif -%}
        {%- endmacro -%}
        {%- set header -%}
        Effort: {{ effort|default('medium') }}
        {% for tool in tools or [] %}
            {%- set parameters = tool.function.parameters -%}
        // {{ tool.function.description }}
        type {{ tool.function.name }} = (
            {%- for name, schema in parameters.properties.items() -%}
                {{ name }}{{ '' if name in (parameters.required or []) else '?' }}: {{ write_type(schema) }}
                {%- if schema.default is defined %} = {{ schema.default|tojson }}{% endif %}
                {{- ', ' if not loop.last else '' }}
            {%- endfor -%}
        );
        {% endfor %}
        {%- endset -%}
        <|start|>system<|text|>{{ header|trim }}<|end|>
        {%- for turn in messages -%}
            <|start|>{{ turn.role }}<|text|>{{ turn.content }}{{ '<|return|>' if loop.last and not add_generation_prompt else '<|end|>' }}
        {%- endfor %}

    jinja.family.glm/tagged-arguments:
      about: Each argument is a tag, and neighbouring results share a turn.
      chats: [reasoning, tool-calls]
      template: |
        {% for turn in messages %}
        {% if turn.role != 'tool' or loop.previtem.role != 'tool' %}<|{{ turn.role }}|>{% endif %}
        {% if turn.role == 'assistant' %}
        {% generation %}
        {{ turn.content.replace('<think>', '').strip() }}
        {% for call in turn.tool_calls %}
        <call>{{ call.function.name }}
        {% for key, item in call.function.arguments|items %}
        <key>{{ key }}</key><value>{{ item|tojson(ensure_ascii=False)|safe if item is mapping or (item is sequence and item is not string) else item|string }}</value>
        {% endfor %}
        {% endfor %}
        {% endgeneration %}
        {% continue %}
        {% endif %}
        {{ turn.content }}
        {% if turn.role == 'tool' and (loop.last or loop.nextitem.role != 'tool') %}<|done|>{% endif %}
        {% endfor %}

    jinja.family.command_r/python-signatures:
      about: Tools are written as Python functions, and values as Python prints them.
      chats: [tool-calls, edge-values]
      template: |
        {%- for tool in tools|map(attribute='function') %}
            {{- 'def ' + tool.name + '(' + tool.parameters.properties|list|join(', ') + '):\n' }}
            {{- '    """' + tool.description|trim + '"""\n' }}
        {%- endfor %}
        {%- for index in range(messages|length) %}
            {%- for call in messages[index].tool_calls|default([], true) %}
                {{- index ~ ': ' ~ call.function.name ~ '(**' ~ call.function.arguments|string ~ ')\n' }}
            {%- endfor %}
            {%- if messages[index].role|lower == 'tool' %}{%- break %}{%- endif %}
        {%- endfor %}
