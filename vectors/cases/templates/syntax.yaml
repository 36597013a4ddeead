# The lexer and the parser.
version: 1
layer: chat-template

templates:
  jinja-variables:
    jinja.input.messages/keys:
      about: Each message has the caller's keys, and its text is never read as a template.
      template: "{% for m in messages %}[{{ m['role'] }}:{{ m['content'] }}]{% endfor %}"
      chats: [one-turn, dialogue]
    jinja.input.variables/tokens-and-prompt:
      about: The special tokens and add_generation_prompt are variables.
      template: "{{ bos_token }}{% if add_generation_prompt %}prompt{% endif %}{{ eos_token }}[{{ pad_token }}]"
      chats: [one-turn, dialogue]
    jinja.input.tools/none-if-absent:
      about: Without tools, the variable is none and not undefined.
      template: "{% if tools is defined %}defined {% endif %}{% if tools is none %}none{% else %}{{ tools|length }}{% endif %}"
      chats: [one-turn, tool-calls]
    jinja.input.documents/none-if-absent:
      about: Without documents, the variable is none and not undefined.
      template: "{% if documents is defined %}defined {% endif %}{% if documents is none %}none{% else %}{{ documents[0].text }}{% endif %}"
      variables: {absent: {}, given: {documents: [{title: a, text: b}]}}

  jinja-tags:
    jinja.syntax.text/verbatim:
      about: Text outside tags is copied, with single braces, backslashes and closing delimiters.
      template: '{"a": {"b": 1}} \n % # %} <｜é🌿｜> &'
    jinja.syntax.text/spacing-in-tags:
      about: White space inside a tag is optional, and may span lines.
      template: "{{'a'}}{%if true%}b{%endif%}{{\n\t'c'\n  +\n'd' }}{%\n if true\n and true %}e{% endif %}"
    jinja.syntax.text/no-escaping:
      about: A printed value is not HTML-escaped.
      template: "{{ value }}"
      values: {html: "<a href=\"x\">&'</a>"}
    jinja.syntax.comment/contents:
      about: A comment prints nothing, and may hold tags, quotes and line feeds.
      template: "a{# {{ x }} {% if %} it's\n# #}b{##}c"
    jinja.syntax.raw/contents:
      about: A raw block prints its tags.
      template: "a{% raw %}{{ x }}{% if %}{# c #}{% endraw %}b"
    jinja.syntax.delimiter_in_string/tags:
      about: A delimiter inside a string literal does not end the tag.
      template: "{{ '}}' }}{{ '{{' }}{% set x = '%}{% #}' %}{{ x }}{{ \"{# a #}\" }}"

  jinja-whitespace:
    jinja.syntax.trim_blocks/one-line-feed:
      about: A block tag removes one line feed directly after it, and an expression none.
      template: "{% if true %}\n\na{% endif %} \nb{{ 'c' }}\nd"
    jinja.syntax.trim_blocks/comment:
      about: A comment removes the line feed after it.
      template: "a{# c #}\nb"
    jinja.syntax.lstrip_blocks/indentation:
      about: Spaces and tabs go before a block tag that starts its line, and stay elsewhere.
      template: "a\n \t {% if true %}b {% endif %}c\n  {{ 'd' }}  {% if true %}e{% endif %}"
    jinja.syntax.lstrip_blocks/first-line:
      about: The start of the template is the start of a line.
      template: "  {% if true %}a{% endif %}"
    jinja.syntax.lstrip_blocks/after-trimmed-line-feed:
      about: A line still starts where trim_blocks removed the line feed.
      template: "{% if true %}\n  {% if true %}\n  a\n  {% endif %}\n  {# c #}\n{% endif %}\nb"
    jinja.syntax.strip_marker/all-tags:
      about: A minus sign removes all white space on its side.
      template: "a \n\t{{- 'b' -}} \n\n c \n {%- if true -%} \n d \n {%- endif %} e \n {#- c -#} \n f"
    jinja.syntax.strip_marker/only-template-text:
      about: A minus sign does not strip a printed value.
      template: "{{ ' a ' -}} {{- ' b\\n' }} {%- if true %}c{% endif %}"
    jinja.syntax.keep_marker/both-sides:
      about: A plus sign turns lstrip_blocks or trim_blocks off for one tag.
      template: "a\n  {%+ if true +%}\nb{% endif %}"
    jinja.syntax.trailing_newline/one:
      about: The final line feed of the source is dropped.
      template: "{{ 'a' }}\n"
    jinja.syntax.trailing_newline/two:
      about: Only one final line feed is dropped.
      template: "a\n\n"
    jinja.syntax.crlf/source-only:
      about: CR LF in the source is a line feed, and a value keeps its own.
      template: "a\r\n{% if true %}\r\nb{% endif %}{{ value }}{{ 'c\r\nd' }}\r\n"
      values: {crlf: "x\r\ny"}

  jinja-string-literals:
    jinja.syntax.string_escape/common:
      about: The escapes for line feed, tab, return, backslash and both quotes.
      template: |-
        {{ 'a\nb\tc\rd\\n\'e\"' }}{{ "f\"g\'\\" }}
    jinja.syntax.numeric_escape/code-points:
      about: Hexadecimal escapes name code points.
      template: |-
        {{ '\x41\xe9 \u00e9\u2581' }}
    jinja.syntax.rare_escape/control-and-long:
      about: Octal, eight-digit and control escapes, and a continued line.
      template: |-
        {{ '\101\U0001F33F\a\b\f\v' }}{{ 'a\
        b' }}
    jinja.syntax.unknown_escape/kept:
      about: A backslash before another character stays.
      template: |-
        {{ '\d \{ \_ \/' }}
    jinja.syntax.multiline_string/line-feed:
      about: A literal may contain line feeds, which no white space rule touches.
      template: "{{ 'a\n  b\n' }}{% set x = \"\n\" %}[{{ x }}]"
    jinja.syntax.adjacent_strings/joined:
      about: Adjacent literals are one string.
      template: "{{ 'a' \"b\"\n  'c' }}{{ 'd' 'e'|upper }}"

  jinja-literals:
    jinja.syntax.constant/lower-case:
      about: true, false and none are constants, and null is an undefined name.
      template: "{% if true %}a{% endif %}{% if false %}b{% endif %}{% if none is none %}c{% endif %}{% if null is defined %}d{% endif %}"
    jinja.syntax.capitalized_constant/python-spelling:
      about: True, False and None are the same constants.
      template: "{% if True %}a{% endif %}{% if False is defined and not False %}b{% endif %}{% if None is none %}c{% endif %}"
    jinja.syntax.float/forms:
      about: A number with a point or an exponent is a float.
      template: "{{ 1.5 }} {{ 2.0 }} {{ 1e3 }} {{ 1_000 }}"
    jinja.syntax.list/nested:
      about: Lists hold any expressions.
      template: "{% for x in ['a', 1 + 1, ['b'][0]] %}[{{ x }}]{% endfor %}{{ []|length }}"
    jinja.syntax.tuple/parenthesized:
      about: A comma in parentheses makes a tuple.
      template: "{% if 'a' in ('ab', 'c') %}in{% else %}out{% endif %}{{ ('c') }}"
    jinja.syntax.short_tuple/one-and-zero:
      about: Tuples of one item and of none.
      template: "{{ ('ab',)|length }}{{ ()|length }}"
    jinja.syntax.mapping/nested:
      about: A mapping keeps its order, takes expressions as keys, and may end in two braces.
      template: "{% set m = {'z': 1, value: {'c': 'd'}} %}{% for k in m %}[{{ k }}]{% endfor %}{{ m.a.c }}{{ {'x': {'y': 'w'}}['x'].y }}"
      values: {key: a}
    jinja.syntax.integer_key/keys:
      about: A key may be an integer, which it stays.
      template: "{% set m = {512: 'a', 0: 'b'} %}{% for k in m %}{{ k + 1 }},{% endfor %}"
    jinja.syntax.trailing_comma/collections-and-calls:
      about: A list, a mapping and a call may end in a comma.
      template: "{{ ['a', 'b',]|length }}{{ {'a': 1,}|length }}{% set ns = namespace(a=3,) %}{{ ns.a }}"

  jinja-precedence:
    jinja.syntax.precedence/filter-before-operator:
      about: A filter applies to the nearest operand.
      template: "{{ ' a ' + ' b '|trim + ' c ' }}|{{ (' a ' + ' b ')|trim }}|{{ 'abc'|length - 1 }}|{{ 'a' ~ 'b'|upper }}"
    jinja.syntax.precedence/arithmetic:
      about: Multiplication and remainder bind tighter than addition, and all associate to the left.
      template: "{{ 'a' + 'b' * 2 }} {{ 7 - 2 - 1 }} {{ 1 + 5 % 2 }} {{ (1 + 5) % 2 }} {{ -1 + 3 }}"
    jinja.syntax.precedence/logic:
      about: not binds tighter than and, which binds tighter than or.
      template: "{% if true or true and false %}a{% endif %}{% if not false and false %}b{% endif %}{% if not 1 == 2 %}c{% endif %}{% if not 'x' in 'abc' %}d{% endif %}"
    jinja.syntax.precedence/tests:
      about: A test binds tighter than not, and follows a filter.
      template: "{% if not x is defined %}a{% endif %}{% if x is not defined and true %}b{% endif %}{% if 'c'|trim is string %}c{% endif %}"
    jinja.syntax.precedence/alternation-check:
      about: Two comparisons are compared as booleans.
      template: "{% for m in messages %}{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}x{% else %}o{% endif %}{% endfor %}"
      chats: [repeated-role]
    jinja.syntax.concat_precedence/before-addition:
      about: The operator ~ binds tighter than + and looser than *.
      template: "{{ 'a' + 1 ~ 'b' }} {{ 'a' ~ 2 * 3 }}"
    jinja.syntax.conditional/lowest-precedence:
      about: A conditional takes whole expressions, chains to the right, and evaluates one branch.
      template: "{{ 'a' + 'b' if value == 1 else 'c' + 'd' if value == 2 else 'e' }}{{ 'f' if true else x.y.z }}"
      values: {first: 1, second: 2, third: 3}
    jinja.syntax.conditional_without_else/undefined:
      about: A false conditional without else is undefined.
      template: "[{{ 'a' if value }}]{% set x = 'a' if value %}{% if x is defined %}defined{% endif %}"
      values: {"true": true, "false": false}
    jinja.syntax.chained_comparison/both-hold:
      about: A chain holds if each adjacent pair does.
      template: "{% if 3 > value > 1 %}yes{% else %}no{% endif %}"
      values: {inside: 2, outside: 0}
    jinja.syntax.test_argument/without-parentheses:
      about: A test may take one argument with or without parentheses.
      template: "{% if value is equalto 'a' %}a{% endif %}{% if value is not equalto('b') %}b{% endif %}"
      values: {equal: a, different: b}
    jinja.syntax.negative_literal/integer:
      about: A minus sign makes a literal negative.
      template: "{{ -1 }} {% set x = -2 %}{{ x + 5 }}"
    jinja.syntax.negated_expression/variable:
      about: A minus sign applies to any operand.
      template: "{{ -value }}"
      values: {integer: 2}
    jinja.syntax.numeric_attribute/index:
      about: A number after a dot is an index.
      template: "{{ messages.0.content }}"

  jinja-errors:
    jinja.syntax.unknown_filter/branch-not-taken:
      about: An unknown filter inside an if fails only when it is reached.
      template: "{% if value %}{{ 'a'|fromjson }}{% endif %}b"
      values: {skipped: false}
    jinja.errors.unknown_filter/branch-taken:
      about: An unknown filter fails when it is reached.
      template: "{% if true %}{{ '1'|fromjson }}{% endif %}"
      fails: [default]
    jinja.errors.unknown_function/called:
      about: Calling an undefined name fails.
      template: "{{ str(1) }}"
      fails: [default]
    jinja.errors.division_by_zero/remainder:
      about: A zero divisor fails.
      template: "{{ 1 % value }}"
      values: {zero: 0}
      fails: [zero]
