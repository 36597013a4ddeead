expect: load_processor_config()["chat_template"] == tokenizer.chat_template
steps:
- rule: template-copies-differ
  help: copy the right template over the other
  edits:
  - file: processor_config.json
    set:
      /chat_template: '{%- if tools %}{{- ''<|im_start|>system\nTools:'' }}{%- for t in tools %}{{- ''\n''
        + (t | tojson) }}{%- endfor %}{{- ''<|im_end|>\n'' }}{%- endif %}

        {%- for m in messages %}

        {%- set ns = namespace(text=m.content if m.content is string else '''') %}{%- if m.content and
        m.content is not string %}{%- for p in m.content %}{%- set ns.text = ns.text + (''<image>'' if
        p.type == ''image'' else p.text) %}{%- endfor %}{%- endif %}{%- set text = ns.text %}

        {%- if m.role == ''assistant'' %}

        {{- ''<|im_start|>assistant\n'' }}

        {%- generation %}

        {{- text }}

        {%- for c in m.tool_calls or [] %}{{- ''<tool_call>'' + c.function.name + '' '' + (c.function.arguments
        if c.function.arguments is string else c.function.arguments | tojson) + ''</tool_call>'' }}{%-
        endfor %}

        {{- ''<|im_end|>'' }}{%- endgeneration %}

        {{- ''\n'' }}

        {%- else %}{{- ''<|im_start|>'' + m.role + ''\n'' + text + ''<|im_end|>\n'' }}

        {%- endif %}

        {%- endfor %}

        {%- if add_generation_prompt %}{{- ''<|im_start|>assistant\n'' }}{%- endif %}'
