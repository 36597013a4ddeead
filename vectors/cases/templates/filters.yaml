# Filters and tests, on each type of value.
version: 1
layer: chat-template

templates:
  jinja-tojson:
    jinja.filter.tojson.TYPE/values:
      about: The JSON of this type.
      template: "{{ value|tojson }}"
      fails: [undefined]
    jinja.filter.tojson.mapping/nested:
      about: A space follows each comma and colon.
      template: "{{ value|tojson }}"
      values: {nested: {a: [1, 2.5, true, null], b: {c: "d, e: f"}}}
    jinja.filter.tojson.string/escapes:
      about: Quotes and backslashes are escaped, and the result is a plain string.
      template: "{{ '<' + value|tojson }}"
      values: {quotes: "a\"b\\c/d\r"}
    jinja.filter.tojson.tuple/array:
      about: A tuple is an array.
      template: "{{ ('a', 1)|tojson }}"
    jinja.filter.tojson.markup/string:
      about: Markup is a string.
      template: "{{ 'a'|safe|tojson }}"
    jinja.filter.tojson.iterator/fails:
      about: An iterator has no JSON.
      template: "{{ messages|map(attribute='role')|tojson }}"
      fails: [default]
    jinja.filter.tojson.function/fails:
      about: A method has no JSON.
      template: "{{ value.items|tojson }}"
      values: {with-key: {items: a}}
      fails: [with-key]
    jinja.filter.tojson.key_order/insertion:
      about: Keys are not sorted.
      template: "{{ value|tojson }}"
      values: {unsorted: {type: a, name: {z: 1, b: 2}}}
    jinja.filter.tojson.numeric_key/insertion:
      about: A key of digits keeps its position.
      template: "{{ value|tojson }}"
      values: {digits: {b: 1, "10": 2, "2": 3}}
    jinja.filter.tojson.html/not-escaped:
      about: HTML characters are not escaped.
      template: "{{ value|tojson }}"
      values: {html: "<a> & 'b'"}
    jinja.filter.tojson.non_ascii/not-escaped:
      about: Characters beyond ASCII are not escaped.
      template: "{{ value|tojson }}"
      values: {letters: "é緑🌿\u2028", key: {é: 1}}
    jinja.filter.tojson.control/escaped:
      about: Control characters have short escapes or lower-case hexadecimal ones.
      template: "{{ value|tojson }}"
      values: {controls: "\b\f\x01\x1b\x7f"}
    jinja.filter.tojson.whole_float/point-zero:
      about: A whole float keeps its fraction.
      template: "{{ value|tojson }}"
      values: {one: 1.0, nested: {a: [20.0]}}
    jinja.filter.tojson.exponent_float/thresholds:
      about: A float has an exponent where printing gives it one.
      template: "{{ value|tojson }}"
      values: {small: 1.0e-5, large: 1.5e+16}
    jinja.filter.tojson.long_float/shortest-digits:
      about: A float has the fewest digits that identify it.
      template: "{{ value|tojson }}"
      values: {coordinate: 48.8566123, seventeen-digits: 0.30000000000000004}
    jinja.filter.tojson.large_integer/exact:
      about: An integer beyond 2^53 keeps every digit.
      template: "{{ value|tojson }}"
      values: {above-53-bits: 9007199254740993}
    jinja.filter.tojson.indent/nested:
      about: With indent, each item has a line, and no space follows a comma.
      template: "{{ value|tojson(indent=2) }} {{ value|tojson(indent=4) }}"
      values: {nested: {a: [1, {b: x}], c: y}, scalar: a}
    jinja.filter.tojson.indent_empty/one-line:
      about: An empty collection stays on one line.
      template: "{{ value|tojson(indent=2) }}"
      values: {nested: {a: [], b: {}}, list: []}
    jinja.filter.tojson.ensure_ascii/turned-off:
      about: ensure_ascii=False is the default.
      template: "{{ value|tojson(ensure_ascii=False) }}"
      values: {letters: {a: "é"}}
    jinja.filter.tojson.ascii_escape/surrogates:
      about: ensure_ascii=True escapes UTF-16 code units.
      template: "{{ value|tojson(ensure_ascii=True) }}"
      values: {letters: "é🌿\x7f"}
    jinja.filter.tojson.separators/compact:
      about: separators replaces the comma and the colon.
      template: "{{ value|tojson(separators=(',', ':')) }}"
      values: {nested: {a: [1, 2], b: "c, d: e"}}
    jinja.filter.tojson.sort_keys/nested:
      about: sort_keys orders keys by code point, at every depth.
      template: "{{ value|tojson(sort_keys=true) }}"
      values: {nested: {b: {z: 1, a: 2}, C: 3}}

  jinja-text-filters:
    jinja.filter.string.TYPE/values:
      about: string prints this type.
      template: "{{ '[' + value|string + ']' }}"
    jinja.filter.string.markup/stays-markup:
      about: string keeps markup.
      template: "{{ value|safe|string }}"
      values: {html: "<a>"}
    jinja.filter.trim.TYPE/values:
      about: trim prints this type, and strips both ends.
      template: "[{{ value|trim }}]"
    jinja.filter.trim.markup/values:
      about: trim strips markup.
      template: "[{{ value|safe|trim }}]"
      values: {html: " <a> "}
    jinja.filter.trim.unicode_space/python-set:
      about: White space is Python's set.
      template: "[{{ value|trim }}]"
      values: {no-break: "\xa0a\u3000", line-separators: "\u2028a\v\f"}
    jinja.filter.trim.separator_control/python-set:
      about: U+001C to U+001F and U+0085 are white space, and U+FEFF and U+200B are not.
      template: "[{{ value|trim }}]"
      values: {separators: "\x1ca\x1f", next-line: "\x85a", zero-width: "\ufeffa\u200b"}
    jinja.filter.trim.chars/set:
      about: The argument is a set of characters.
      template: "[{{ value|trim('ab') }}]"
      values: {both-ends: "ba c ab"}
    jinja.filter.upper.TYPE/values:
      about: upper prints this type in upper case.
      template: "[{{ value|upper }}]"
    jinja.filter.upper.non_ascii/full-mapping:
      about: upper uses Unicode's full mappings.
      template: "{{ value|upper }}"
      values: {accents: "éж", sharp-s: "ß"}
    jinja.filter.lower.TYPE/values:
      about: lower prints this type in lower case.
      template: "[{{ value|lower }}]"
    jinja.filter.lower.non_ascii/full-mapping:
      about: lower uses Unicode's full mappings.
      template: "{{ value|lower }}"
      values: {accents: "ÉЖ", final-sigma: "ΟΣ"}
    jinja.filter.capitalize.TYPE/values:
      about: capitalize prints this type with only its first character in upper case.
      template: "[{{ value|capitalize }}]"
      types: [undefined, none, boolean, integer, string]
      without: [words]
    jinja.filter.capitalize.non_ascii/accents:
      about: capitalize maps characters beyond ASCII.
      template: "{{ value|capitalize }}"
      values: {accents: "éÉ"}
    jinja.filter.title.non_ascii/accents:
      about: title maps characters beyond ASCII.
      template: "{{ value|title }}"
      values: {accents: "élan жé"}
    jinja.filter.title.TYPE/values:
      about: title prints this type with each word capitalized.
      template: "[{{ value|title }}]"
      types: [undefined, none, string]
      without: [words]
    jinja.filter.capitalize.string/words:
      about: Only the first word is capitalized.
      template: "{{ 'tool call'|capitalize }}"
    jinja.filter.title.string/words:
      about: Each word is capitalized.
      template: "{{ 'tool call'|title }}"
    jinja.filter.capitalize.mixed_case/lowered:
      about: Later capitals become lower case.
      template: "{{ 'tool CALL'|capitalize }}"
    jinja.filter.title.mixed_case/lowered:
      about: Later capitals become lower case.
      template: "{{ 'tool CALL'|title }}"
    jinja.filter.title.word_boundary/punctuation:
      about: A word starts after white space, a hyphen or an opening bracket.
      template: "{{ value|title }}"
      values: {punctuation: "tool_call it's a-b (c) d.e"}
    jinja.filter.replace.TYPE/values:
      about: replace prints this type, and replaces in the text.
      template: "[{{ value|replace('l', 'L') }}]"
      types: [undefined, none, boolean, integer, string, list]
    jinja.filter.replace.string/literal:
      about: Every occurrence is replaced, and neither argument is a pattern.
      template: "{{ value|replace('.', '$&') }} {{ value|replace('aa', 'a') }}"
      values: {repeated: "aaaa.b."}
    jinja.filter.replace.count/first:
      about: A third argument limits the replacements.
      template: "{{ 'aaa'|replace('a', 'b', 2) }}"
    jinja.filter.indent.string/lines:
      about: indent skips the first line and empty lines.
      template: "[{{ value|indent(2) }}]"
      values: {lines: "a\nb\n\nc", final-line-feed: "a\n", empty: ""}
    jinja.filter.indent.first/lines:
      about: first=true indents the first line too.
      template: "[{{ value|indent(4, first=true) }}]"
      values: {lines: "a\nb"}
    jinja.filter.format.string/percent:
      about: format fills in the placeholders of its subject.
      template: "{{ '<%s> %%'|format(value) }} {{ '%d'|format(3) }}"
      values: {text: a, integer: 2}

  jinja-default:
    jinja.filter.default.TYPE/values:
      about: Only an undefined value is replaced.
      template: "{% if value|default('d') is string and value|default('d') == 'd' %}replaced{% else %}kept{% endif %}"
    jinja.filter.default.falsy/false-values:
      about: With a true second argument, every false value is replaced.
      template: "{{ value|default('d', true) }}"
      variables: {undefined: {}, none: {value: null}, "false": {value: false}, empty: {value: ""}, empty-list: {value: []}, text: {value: a}}

  jinja-number-filters:
    jinja.filter.int.TYPE/values:
      about: int converts this type, or gives 0.
      template: "{{ value|int }}"
      fails: [undefined]
    jinja.filter.int.string/digits:
      about: int parses a number, and truncates it.
      template: "{{ value|int + 1 }}"
      values: {digits: "42", leading-zero: "09", negative: "-7", fraction: "2.9"}
    jinja.filter.round.float/precision:
      about: round keeps that many decimals.
      template: "{{ value|round(2) }}"
      values: {up: 1.236, down: 1.234, short: 2.5}
    jinja.filter.round.integer/unchanged:
      about: An integer stays an integer.
      template: "{{ 3|round(2) }}"
    jinja.filter.round.tie/half-to-even:
      about: An exact tie goes to the even digit.
      template: "{{ value|round(2) }}"
      values: {tie: 0.125}

  jinja-sequence-filters:
    jinja.filter.length.TYPE/values:
      about: The length of this type.
      template: "{{ value|length }}"
      fails: [none, boolean, integer, float]
    jinja.filter.length.non_ascii/code-points:
      about: A length counts code points.
      template: "{{ value|length }}"
      values: {accent: "é緑", astral: "🌿"}
    jinja.filter.length.tuple/values:
      about: The length of a tuple.
      template: "{{ ('a', 'b')|length }}"
    jinja.filter.length.view/values:
      about: The length of a view.
      template: "{{ messages[0].items()|length }}"
    jinja.filter.length.iterator/fails:
      about: An iterator has no length.
      template: "{{ messages|map(attribute='role')|length }}"
      fails: [default]
    jinja.filter.list.TYPE/values:
      about: list collects what this type yields.
      template: "{% for x in value|list %}[{{ x }}]{% endfor %}."
      fails: [none, boolean, integer, float]
    jinja.filter.list.iterator/values:
      about: The list of an iterator has a length and can be read twice.
      template: "{% set roles = messages|map(attribute='role')|list %}{{ roles|length }}{{ roles[0] }}{{ roles[-1] }}"
    jinja.filter.list.view/values:
      about: The list of a view.
      template: "{{ (messages[0].keys()|list)[1] }}"
    jinja.filter.list.range/values:
      about: The list of a range.
      template: "{{ (range(3)|list)[2] }}"
    jinja.filter.first.TYPE/values:
      about: The first item of this type.
      template: "[{{ value|first }}]"
      without: [empty]
      fails: [none, boolean, integer, float]
    jinja.filter.first.iterator/values:
      about: The first item of an iterator.
      template: "{{ messages|map(attribute='role')|first }}"
    jinja.filter.first.empty/undefined:
      about: An empty list has an undefined first item.
      template: "{% if []|first is defined %}defined{% else %}undefined{% endif %}"
    jinja.filter.first.empty/iterator:
      about: An iterator with no item has an undefined first item.
      template: "{{ messages|selectattr('role', 'equalto', 'system')|first|default('d') }}"
    jinja.filter.last.TYPE/values:
      about: The last item of this type.
      template: "[{{ value|last }}]"
      without: [empty]
      fails: [none, boolean, integer, float]
    jinja.filter.last.empty/undefined:
      about: An empty list has an undefined last item.
      template: "{% if []|last is defined %}defined{% else %}undefined{% endif %}"
    jinja.filter.last.iterator/fails:
      about: An iterator has no last item.
      template: "{{ messages|map(attribute='role')|last }}"
      fails: [default]
    jinja.filter.join.TYPE/values:
      about: join prints what this type yields.
      template: "[{{ value|join(', ') }}]"
      fails: [none, boolean, integer, float]
    jinja.filter.join.list/numbers:
      about: Items need not be strings.
      template: "{{ value|join('') }}"
      values: {numbers: [1, a, 2.5]}
    jinja.filter.join.non_string/printed:
      about: Constants and collections are printed as Python prints them.
      template: "{{ value|join(' ') }}"
      values: {constants: [true, null], collections: [[a], {k: v}]}
    jinja.filter.join.iterator/values:
      about: join reads an iterator.
      template: "{{ messages|map(attribute='content')|join(' ') }}"
      chats: [repeated-role]
    jinja.filter.join.view/values:
      about: join reads a view.
      template: "{{ messages[0].keys()|join(' ') }}"
    jinja.filter.items.TYPE/values:
      about: The pairs of this type.
      template: "{% for k, v in value|items %}[{{ k }}={{ v }}]{% endfor %}."
      fails: [none, boolean, integer, float, string, list]
    jinja.filter.items.mapping/insertion-order:
      about: Pairs come in the caller's order.
      template: "{% for k, v in value|items %}[{{ k }}={{ v }}]{% endfor %}"
      values: {unsorted: {z: x, items: y, a: w}}
    jinja.filter.dictsort.TYPE/values:
      about: The sorted pairs of this type.
      template: "{% for k, v in value|dictsort %}[{{ k }}={{ v }}]{% endfor %}."
      fails: [undefined, none, boolean, integer, float, string, list]
    jinja.filter.dictsort.mapping/by-key:
      about: Pairs are sorted by key.
      template: "{% for k, v in value|dictsort %}[{{ k }}={{ v }}]{% endfor %}"
      values: {unsorted: {z: 1, ab: 2, a_c: 3, a: 4}}
    jinja.filter.dictsort.mixed_case/ignores-case:
      about: Keys are compared in lower case, and equal ones keep their order.
      template: "{% for k, v in value|dictsort %}[{{ k }}]{% endfor %}"
      values: {mixed-case: {b: 1, C: 2, a: 3, B: 4}}
    jinja.filter.sort.list/ignores-case:
      about: Strings are sorted in lower case, and numbers by value.
      template: "{{ value|sort|join(',') }}"
      values: {strings: [b, C, a], integers: [10, 9, -1]}
    jinja.filter.sort.attribute/stable:
      about: Items with equal attributes keep their order.
      template: "{% for x in value|sort(attribute='k') %}{{ x.v }}{% endfor %}"
      values: {ties: [{k: 2, v: a}, {k: 10, v: b}, {k: 2, v: c}, {k: 1, v: d}]}
    jinja.filter.sort.view/pairs:
      about: Pairs can be sorted by an index.
      template: "{% for k, v in value.items()|sort(attribute='0') %}{{ k }}{% endfor %}"
      values: {unsorted: {b: 1, a: 2}}
    jinja.filter.unique.list/first-occurrence:
      about: The first of equal items is kept.
      template: "{% for x in value|unique %}[{{ x }}]{% endfor %}"
      values: {strings: [b, a, b], integers: [2, 1, 2], empty: []}
    jinja.filter.unique.iterator/first-occurrence:
      about: unique reads an iterator.
      template: "{{ messages|map(attribute='role')|unique|list|length }}"
      chats: [repeated-role]
    jinja.filter.unique.mixed_case/ignores-case:
      about: Strings are compared in lower case.
      template: "{% for x in ['A', 'a']|unique %}[{{ x }}]{% endfor %}"
    jinja.filter.min.list/smallest:
      about: min gives the smallest item.
      template: "{{ value|min }}"
      values: {integers: [10, 9, 11], strings: [b, a]}
    jinja.filter.min.empty/undefined:
      about: An empty list has an undefined minimum.
      template: "[{{ []|min }}]"

  jinja-selection-filters:
    jinja.filter.map.TYPE/values:
      about: map yields nothing for a false subject, and otherwise iterates it.
      template: "{% for x in value|map('upper') %}[{{ x }}]{% endfor %}."
      types: [undefined, none, string, list, mapping]
    jinja.filter.map.filter/by-name:
      about: map applies the filter that it names.
      template: "{% for x in value|map('trim') %}[{{ x }}]{% endfor %}{% for x in value|map('tojson') %}[{{ x }}]{% endfor %}"
      values: {strings: [" a ", b]}
    jinja.filter.map.attribute/missing-is-undefined:
      about: map looks a key up in each item.
      template: "{% for x in value|map(attribute='a') %}[{{ x }}]{% endfor %}"
      values: {present: [{a: x}, {a: y}], missing: [{b: x}]}
    jinja.filter.map.dotted_attribute/path:
      about: A dot in the attribute separates keys.
      template: "{% for x in value|map(attribute='a.b') %}[{{ x }}]{% endfor %}"
      values: {nested: [{a: {b: x}}]}
    jinja.filter.map.iterator/chained:
      about: map reads an iterator.
      template: "{% for x in messages|selectattr('role', 'equalto', 'user')|map(attribute='content') %}[{{ x }}]{% endfor %}"
      chats: [repeated-role]
    jinja.filter.selectattr.TYPE/empty-subject:
      about: selectattr yields nothing for this type.
      template: "{{ value|selectattr('a', 'equalto', 'x')|list|length }}"
      types: [undefined, none, string, mapping]
    jinja.filter.selectattr.list/tests:
      about: selectattr keeps the items whose attribute passes the test.
      template: "{% for x in value|selectattr('a', 'equalto', 'x') %}{{ x.n }}{% endfor %}"
      values: &records {records: [{a: x, n: 1}, {a: "", n: 2}, {n: 3}, {a: x, n: 4}], empty: []}
    jinja.filter.selectattr.unary_test/defined:
      about: A test may take no argument.
      template: "{% for x in value|selectattr('a', 'defined') %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.rejectattr.unary_test/defined:
      about: A test may take no argument.
      template: "{% for x in value|rejectattr('a', 'defined') %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.rejectattr.truth/no-test:
      about: With no test, rejectattr drops true attributes.
      template: "{% for x in value|rejectattr('a') %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.selectattr.truth/no-test:
      about: With no test, selectattr keeps true attributes.
      template: "{% for x in value|selectattr('a') %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.selectattr.iterator/chained:
      about: selectattr reads an iterator.
      template: "{% for x in value|selectattr('a', 'equalto', 'x')|selectattr('n', 'equalto', 4) %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.rejectattr.list/tests:
      about: rejectattr drops the items whose attribute passes the test.
      template: "{% for x in value|rejectattr('a', 'equalto', 'x') %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.rejectattr.iterator/chained:
      about: rejectattr reads an iterator.
      template: "{% for x in value|rejectattr('n', 'equalto', 1)|rejectattr('n', 'equalto', 2) %}{{ x.n }}{% endfor %}"
      values: *records
    jinja.filter.reject.TYPE/values:
      about: reject drops the items that pass the test.
      template: "{% for x in value|reject('equalto', 'a') %}[{{ x }}]{% endfor %}."
      types: [undefined, none, list, mapping]
    jinja.filter.select.list/values:
      about: select keeps the items that pass the test.
      template: "{% for x in value|select('equalto', 'a') %}[{{ x }}]{% endfor %}."
      values: {strings: [a, b, a]}

  jinja-tests:
    jinja.test.defined.TYPE/values:
      about: Whether this type is defined.
      template: "{% if value is defined %}yes{% endif %}{% if value is not defined %}no{% endif %}"
    jinja.test.undefined.TYPE/values:
      about: Whether this type is undefined.
      template: "{% if value is undefined %}yes{% else %}no{% endif %}"
    jinja.test.none.TYPE/values:
      about: Whether this type is none.
      template: "{% if value is none %}yes{% endif %}{% if value is not none %}no{% endif %}"
    jinja.test.boolean.TYPE/values:
      about: Whether this type is a boolean.
      template: "{% if value is boolean %}yes{% else %}no{% endif %}"
    jinja.test.true.TYPE/values:
      about: Whether this type is the constant true.
      template: "{% if value is true %}yes{% else %}no{% endif %}"
    jinja.test.false.TYPE/values:
      about: Whether this type is the constant false.
      template: "{% if value is false %}yes{% else %}no{% endif %}"
    jinja.test.number.TYPE/values:
      about: Whether this type is a number.
      template: "{% if value is number %}yes{% else %}no{% endif %}"
    jinja.test.string.TYPE/values:
      about: Whether this type is a string.
      template: "{% if value is string %}yes{% else %}no{% endif %}"
    jinja.test.mapping.TYPE/values:
      about: Whether this type is a mapping.
      template: "{% if value is mapping %}yes{% else %}no{% endif %}"
    jinja.test.iterable.TYPE/values:
      about: Whether this type is iterable.
      template: "{% if value is iterable %}yes{% else %}no{% endif %}"
    jinja.test.sequence.TYPE/values:
      about: Whether this type is a sequence.
      template: "{% if value is sequence %}yes{% else %}no{% endif %}"
    jinja.test.equalto.TYPE/values:
      about: Whether this type equals a string.
      template: "{{ [{'k': value}]|selectattr('k', 'equalto', 'a')|list|length }}{{ [{'k': value}]|selectattr('k', 'eq', 'a')|list|length }}"
    jinja.test.defined.function/globals:
      about: The global functions are defined.
      template: "{% if strftime_now is defined %}a{% endif %}{% if raise_exception is defined %}b{% endif %}"
    jinja.test.defined.namespace/values:
      about: A namespace is defined.
      template: "{% set ns = namespace() %}{% if ns is defined %}yes{% endif %}"
    jinja.test.string.markup/values:
      about: Markup is a string.
      template: "{% if 'a'|safe is string %}yes{% else %}no{% endif %}"
    jinja.test.mapping.function/method:
      about: A method is not a mapping.
      template: "{% if value['items'] is mapping %}yes{% else %}no{% endif %}"
      values: {without-key: {type: array}}
