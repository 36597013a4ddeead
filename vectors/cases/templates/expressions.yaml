# Printing, lookups and operators, on each type of value.
version: 1
layer: chat-template

templates:
  jinja-printing:
    jinja.print.TYPE/values:
      about: How this type is printed.
      template: "[{{ value }}]"
    jinja.print.list/nested:
      about: Collections inside a list are printed the same way.
      template: "{{ value }}"
      values: {nested: [1, 2.5, [a], {k: v}]}
    jinja.print.mapping/nested:
      about: A mapping is printed in insertion order.
      template: "{{ value }}"
      values: {nested: {z: 1, a: {k: [v]}}}
    jinja.print.tuple/values:
      about: A tuple is printed in parentheses.
      template: "{% for pair in value.items() %}{{ pair }}{% endfor %}"
      values: {one-key: {a: 1}}
    jinja.print.markup/values:
      about: Markup is printed as its text.
      template: "{{ value|safe }}"
      values: {html: "<a>&'\""}
    jinja.print.view/values:
      about: A view is printed with the name of its Python type.
      template: "{{ value.keys() }} {{ value.values() }} {{ value.items() }}"
      values: {one-key: {a: 1}}
    jinja.text.whole_float/point-zero:
      about: A whole float keeps its fraction.
      template: "{{ value }}"
      values: {one: 1.0, forty: 40.0, negative-zero: -0.0, largest-positional: 1.0e+15}
    jinja.text.whole_float/string-filter:
      about: The filter string keeps the fraction.
      template: "{{ value|string }}"
      values: {one: 1.0, forty: 40.0}
    jinja.text.whole_float/concatenated:
      about: The operator ~ keeps the fraction.
      template: "{{ 'a' ~ value }}"
      values: {one: 1.0, forty: 40.0}
    jinja.text.exponent_float/thresholds:
      about: Floats below 1e-4 or from 1e16 have an exponent of at least two digits.
      template: "{{ value }}"
      values: {small: 1.0e-5, fraction: 2.5e-7, large: 1.5e+16}
    jinja.text.long_float/shortest-digits:
      about: A float has the fewest digits that identify it.
      template: "{{ value }}"
      values: {coordinate: 48.8566123, seventeen-digits: 0.30000000000000004, million: 1234567.5}
    jinja.text.large_integer/exact:
      about: An integer beyond 2^53 keeps every digit.
      template: "{{ value }}"
      values: {above-53-bits: 9007199254740993}
    jinja.text.constant/in-collection:
      about: Booleans and none inside a collection have Python's spelling.
      template: "{{ value|string }}"
      values: {list: [true, false, null], mapping: {a: null}}
    jinja.text.quote/choice:
      about: A nested string has double quotes only if it contains a single quote and no double quote.
      template: "{{ value|string }}"
      values: {single: ["it's"], double: ['a "b"'], both: ["it's \"b\""]}
    jinja.text.escape/unprintable:
      about: Backslashes and unprintable characters in a nested string are escaped.
      template: "{{ value|string }}"
      values: {common: ["a\nb\tc\r\\"], control: ["\x01\x7f"], invisible: ["\xa0\u200d"]}
    jinja.text.invisible/in-literal:
      about: Unprintable characters beyond ASCII are also escaped in a collection that the template builds.
      template: "{{ [value] }} {{ {'a': value} }}"
      values: {no-break-space: "a\xa0b", joiner: "a\u200db"}
    jinja.text.non_ascii/kept:
      about: Printable characters in a nested string are not escaped.
      template: "{{ value|string }}"
      values: {letters: ["é緑🌿"]}

  jinja-values:
    jinja.operator.add.large_integer/exact:
      about: An integer has no maximum.
      template: "{{ value + 1 }}"
      values: {largest-signed-64-bit: 9223372036854775807}

  jinja-truth:
    jinja.truth.TYPE/values:
      about: Which values of this type are true.
      template: "{% if value %}yes{% else %}no{% endif %} {% if not value %}no{% else %}yes{% endif %}"
    jinja.truth.string/false-looking:
      about: Every string but the empty one is true.
      template: "{% if value %}yes{% else %}no{% endif %}"
      values: {zero: "0", space: " ", word: "false"}
    jinja.truth.empty/collections:
      about: A collection is false only if it is empty.
      template: "{% if value %}yes{% else %}no{% endif %}"
      values: {list: [], mapping: {}, list-of-empty: [""]}
    jinja.truth.markup/values:
      about: Empty markup is false.
      template: "{% if value|safe %}yes{% else %}no{% endif %}"
      values: {text: a, empty: ""}
    jinja.truth.view/values:
      about: An empty view is false.
      template: "{% if value.items() %}yes{% else %}no{% endif %}"
      values: {one-key: {a: 1}, empty: {}}
    jinja.truth.iterator/always-true:
      about: An iterator is true even if it has no item.
      template: "{% if messages|selectattr('role', 'equalto', value) %}yes{% else %}no{% endif %}"
      values: {match: user, no-match: system}
    jinja.truth.function/always-true:
      about: A function is true.
      template: "{% if strftime_now %}yes{% else %}no{% endif %}"
    jinja.operator.and/returns-operand:
      about: and gives an operand, and skips the right one after a false left one.
      template: "[{{ value and 'b' }}]{% if false and x.y.z %}{% endif %}"
      values: {text: a, empty: ""}
    jinja.operator.or/returns-operand:
      about: or gives an operand, and skips the right one after a true left one.
      template: "[{{ value or 'b' }}]{% if true or x.y.z %}{% endif %}"
      variables: {text: {value: a}, empty: {value: ""}, none: {value: null}, undefined: {}}
    jinja.operator.not/returns-boolean:
      about: not gives a boolean.
      template: "{% if (not value) == true %}true{% endif %}{% if (not not value) == true %}twice{% endif %}"
      values: {text: a, empty: ""}

  jinja-lookup:
    jinja.attribute.TYPE/values:
      about: What a dot finds on this type.
      template: "{% if value.a is defined %}{{ value.a }}{% else %}undefined{% endif %}"
      fails: [undefined]
    jinja.attribute.namespace/values:
      about: A dot reads a namespace.
      template: "{% set ns = namespace(a='x') %}{{ ns.a }}"
    jinja.attribute.namespace.method_name/attribute:
      about: A namespace has no methods to hide an attribute.
      template: "{% set ns = namespace(items='x') %}{% set ns.items = ns.items + 'y' %}{{ ns.items }}"
    jinja.attribute.iterator/undefined:
      about: An iterator does not have the keys of its items.
      template: "[{{ (messages|selectattr('role', 'equalto', 'user')).content }}]"
    jinja.attribute.missing/not-none:
      about: A missing key is undefined, and a null one is none.
      template: "{% if value.a is defined %}defined {% endif %}{% if value.a is none %}none{% endif %}"
      values: {missing: {b: 1}, "null": {a: null}}
    jinja.attribute.method/before-key:
      about: A dot finds a mapping's method before its key of that name.
      template: "{% if value.items is defined %}defined {% endif %}{% if value.items is mapping %}key{% else %}method{% endif %}"
      values: {with-key: {items: {type: string}}, without-key: {type: string}}
    jinja.attribute.function/undefined:
      about: A method has no attributes.
      template: "[{{ value['items'].type }}]"
      values: {without-key: {type: array}}
    jinja.subscript.TYPE/index:
      about: What an integer subscript finds on this type.
      template: "{% if value[0] is defined %}{{ value[0] }}{% else %}undefined{% endif %}"
      types: [none, boolean, integer, float, string, list]
      without: [empty]
      fails: [undefined]
    jinja.subscript.mapping/key:
      about: A subscript finds a key before a method of that name.
      template: "{{ value['a b'] }}{{ value['items'] }}"
      values: {with-keys: {a b: x, items: y}}
    jinja.subscript.string_key/not-a-mapping:
      about: A string subscript on another type is undefined.
      template: "{% if value['a'] is defined %}defined{% else %}undefined{% endif %}"
      values: {string: abc, list: [a]}
    jinja.subscript.integer_key/mapping:
      about: An integer subscript on a mapping with string keys is undefined.
      template: "{% if value[0] is defined %}defined{% else %}undefined{% endif %}"
      values: {mapping: {a: x}}
    jinja.subscript.integer_key/literal:
      about: An integer key differs from the string of its digits.
      template: "{% set m = {512: 'a', 0: 'b'} %}{{ m[0] }}{{ m[512] }}[{{ m['0'] }}]"
    jinja.subscript.tuple/index:
      about: A tuple is indexed as a list is.
      template: "{% for pair in value.items() %}{{ pair[1] }}{{ pair[0] }}{% endfor %}"
      values: {one-key: {a: x}}
    jinja.subscript.namespace/attribute:
      about: A subscript reads a namespace.
      template: "{% set ns = namespace(a='x') %}{{ ns['a'] }}"
    jinja.subscript.missing/undefined:
      about: An index out of range and a missing key are undefined.
      template: "{% if value[key] is defined %}defined{% else %}undefined{% endif %}"
      variables:
        past-end: {value: [a], key: 1}
        before-start: {value: [a], key: -2}
        empty-list: {value: [], key: 0}
        missing-key: {value: {a: x}, key: b}
    jinja.subscript.negative/from-end:
      about: A negative index counts from the end.
      template: "{{ value[-1] }}{{ value[-3] }}"
      values: {list: [a, b, c]}
    jinja.subscript.string/negative:
      about: A negative index counts from the end of a string.
      template: "{{ value[-1] }}"
      values: {text: abc}
    jinja.subscript.method/after-key:
      about: A subscript that is no key finds the method of that name.
      template: "{% if value['items'] is defined %}defined {% endif %}{% if value['items'] %}true{% endif %}"
      values: {without-key: {type: array}}
    jinja.subscript.function/undefined:
      about: A method has no items.
      template: "[{{ value['items']['type'] }}]"
      values: {without-key: {type: array}}
    jinja.subscript.undefined_key/undefined:
      about: An undefined or none key finds nothing.
      template: "[{{ {'a': 'x'}[value] }}]"
      variables: {undefined: {}, none: {value: null}}
    jinja.subscript.list_key/undefined:
      about: A list as a key finds nothing.
      template: "[{{ {'a': 'x'}[value] }}]"
      values: {list: [a]}
    jinja.subscript.non_ascii/code-points:
      about: A string is indexed by code point.
      template: "{{ value[1] }}{{ value[2] }}"
      values: {astral: "é🌿z"}

  jinja-slicing:
    jinja.slice.TYPE/values:
      about: The bounds of a slice of this type are clamped.
      template: "{% for x in value[1:] %}[{{ x }}]{% endfor %}|{% for x in value[:2] %}[{{ x }}]{% endfor %}|{{ value[1:99]|length }}{{ value[2:1]|length }}{{ value[:]|length }}"
      types: [list]
      fails: [undefined, none, boolean, integer, float, mapping]
    jinja.slice.negative/from-end:
      about: A negative bound counts from the end.
      template: "{{ value[:-1]|join(',') }} {{ value[-2:]|join(',') }} {{ value[-9:-1]|join(',') }}"
      values: {list: [a, b, c], short: [a]}
    jinja.slice.string/values:
      about: The bounds of a slice of a string are clamped.
      template: "{{ value[1:] }}|{{ value[:2] }}|{{ value[1:99] }}|{{ value[2:1] }}|{{ value[:] }}"
      values: {text: abc, empty: ""}
    jinja.slice.string/negative:
      about: A negative bound counts from the end of a string.
      template: "{{ value[:-1] }} {{ value[-2:] }} {{ value[-9:-1] }}"
      values: {text: abc}
    jinja.slice.step/both-directions:
      about: A negative step starts from the end.
      template: "{{ value[::-1]|join(',') }} {{ value[::2]|join(',') }}"
      values: {list: [a, b, c], empty: []}
    jinja.slice.step.bounded/backwards:
      about: With a negative step, the start is the higher index.
      template: "{{ value[1::-1]|join(',') }} {{ value[:0:-1]|join(',') }} {{ value[1::2]|join(',') }}"
      values: {list: [a, b, c]}
    jinja.slice.non_ascii/code-points:
      about: A string is sliced by code point.
      template: "{{ value[:2] }}|{{ value[2:] }}"
      values: {accent: "éaz", astral: "a🌿z"}

  jinja-arithmetic:
    jinja.operator.add.TYPE.TYPE/scalars:
      about: The sum of these types.
      template: "[{{ left + right }}]"
      types: [string.string, integer.integer, integer.float, float.integer, integer.boolean, boolean.integer]
      fails: [string.undefined, string.none, string.boolean, string.integer, string.float, string.list, string.mapping,
              undefined.string, none.string, integer.string, list.string, mapping.string, list.none, list.undefined,
              list.mapping, mapping.mapping, integer.undefined, integer.none]
    jinja.operator.add.list.list/new-list:
      about: Adding lists makes a new list.
      template: "{{ (value + ['c'])|join(',') }} {{ value|length }}"
      values: {strings: [a, b], empty: []}
    jinja.operator.subtract.TYPE.TYPE/values:
      about: The difference of these types.
      template: "{{ left - right }}"
      types: [integer.integer, float.integer, integer.boolean]
      fails: [string.integer, undefined.integer, none.integer]
    jinja.operator.multiply.TYPE.TYPE/values:
      about: The product of these types. A string is repeated.
      template: "[{{ left * right }}]"
      types: [integer.integer, string.integer, integer.string]
      fails: [string.string, none.integer]
    jinja.operator.divide.integer.integer/float:
      about: A quotient is a float.
      template: "{{ value / 2 }}"
      values: {odd: 7, even: 4}
    jinja.operator.floor_divide.integer.integer/rounds-down:
      about: The quotient is rounded towards negative infinity.
      template: "{{ value // 2 }}"
      values: {positive: 7, negative: -7}
    jinja.operator.modulo.integer.integer/remainder:
      about: The remainder of a non-negative integer.
      template: "{{ value % 2 }}{{ value % 3 }}"
      values: {odd: 7, even: 4, zero: 0}
    jinja.operator.modulo.negative/sign-of-divisor:
      about: A remainder has the sign of the divisor.
      template: "{{ value % 2 }}"
      values: {negative: -1}
    jinja.operator.modulo.string.string/format:
      about: The operator formats a string.
      template: "{{ '<%s>' % value }}"
      values: {text: a}
    jinja.operator.negate.TYPE/values:
      about: The negation of this type.
      template: "{{ -value }}"
      types: [integer, float]
      fails: [undefined, none, string]
    jinja.operator.concat.TYPE/values:
      about: The operator ~ prints this type.
      template: "{{ '[' ~ value ~ ']' }}"
    jinja.operator.concat.markup/not-escaped:
      about: The operator ~ escapes nothing.
      template: "{{ (value|safe) ~ '<' }}"
      values: {html: "<a>"}

  jinja-comparison:
    jinja.operator.equal.TYPE.TYPE/values:
      about: When these types are equal.
      template: "{% if left == right %}equal{% endif %}{% if left != right %}different{% endif %}"
      without: [empty]
    jinja.operator.equal.string.string/empty-string:
      about: Whether this type equals the empty string.
      template: "{% if value == '' %}equal{% endif %}{% if value != '' %}different{% endif %}"
      values: {empty: "", space: " "}
    jinja.operator.equal.none.string/empty-string:
      about: Whether this type equals the empty string.
      template: "{% if value == '' %}equal{% endif %}{% if value != '' %}different{% endif %}"
      values: {none: null}
    jinja.operator.equal.undefined.string/empty-string:
      about: Whether this type equals the empty string.
      template: "{% if value == '' %}equal{% endif %}{% if value != '' %}different{% endif %}"
    jinja.operator.equal.list.string/empty-string:
      about: Whether this type equals the empty string.
      template: "{% if value == '' %}equal{% endif %}{% if value != '' %}different{% endif %}"
      values: {strings: [a]}
    jinja.operator.equal.list.list/deep:
      about: Lists are compared by content, in order.
      template: "{% if value == ['a', {'k': [1]}] %}equal{% else %}different{% endif %}"
      values: {same: [a, {k: [1]}], reordered: [{k: [1]}, a], nested-difference: [a, {k: [2]}]}
    jinja.operator.equal.mapping.mapping/deep:
      about: Mappings are compared by content.
      template: "{% if value == {'a': 1, 'b': ['x']} %}equal{% else %}different{% endif %}"
      values: {same: {a: 1, b: [x]}, nested-difference: {a: 1, b: [y]}}
    jinja.operator.equal.key_order/ignored:
      about: The order of keys does not matter.
      template: "{% if value == {'a': 1, 'b': 2} %}equal{% else %}different{% endif %}"
      values: {reordered: {b: 2, a: 1}}
    jinja.operator.equal.coercible/not-converted:
      about: A string never equals a number or a boolean.
      template: "{% if left == right %}equal{% else %}different{% endif %}"
      variables:
        digit-one: {left: "1", right: 1}
        digit-false: {left: "0", right: false}
        empty-false: {left: "", right: false}
        zero-empty: {left: 0, right: ""}
    jinja.operator.equal.markup.string/by-text:
      about: Markup equals the string with its text.
      template: "{% if value|safe == '<' %}equal{% else %}different{% endif %}"
      values: {same: "<", other: a}
    jinja.operator.equal.function.string/different:
      about: A method equals no string.
      template: "{% if value.items == 'a' %}equal{% else %}different{% endif %}"
      values: {with-key: {items: a}}
    jinja.operator.order.TYPE.TYPE/values:
      about: How these types are ordered.
      template: "{% if left < right %}<{% endif %}{% if left <= right %}l{% endif %}{% if left > right %}>{% endif %}{% if left >= right %}g{% endif %}"
      types: [integer.integer, integer.float, float.integer, boolean.integer, string.string]
      fails: [undefined.integer, none.integer, string.integer, integer.undefined, integer.none, list.integer]

  jinja-membership:
    jinja.operator.in.TYPE.TYPE/values:
      about: When the left type is in the right one.
      template: "{% if left in right %}in{% endif %}{% if left not in right %}out{% endif %}"
      types: [string.string, string.list, string.mapping, string.undefined, undefined.list, none.list, boolean.list, integer.list,
              float.list, list.list, mapping.list, undefined.mapping, none.mapping, integer.mapping]
      fails: [string.none, string.boolean, string.integer, string.float, undefined.string, none.string, integer.string, list.mapping]
    jinja.operator.in.string.string/substring:
      about: The search is for a substring, and is case-sensitive.
      template: "{% if '</think>' in value %}in{% else %}out{% endif %}"
      values: {middle: "a</think>b", upper-case: "</THINK>"}
    jinja.operator.in.string.mapping/keys-only:
      about: A key counts whatever its value, and a value does not.
      template: "{% for k in ['a', 'x'] %}{% if k in value %}in {% else %}out {% endif %}{% endfor %}"
      values: {null-value: {a: null, b: x}}
    jinja.operator.in.method_name/not-a-key:
      about: The name of a method is not a key.
      template: "{% if 'items' in value %}in{% else %}out{% endif %}"
      values: {without-key: {type: array}}
    jinja.operator.in.mapping.list/by-content:
      about: Items are compared by content.
      template: "{% if value in [{'a': 1}] %}in{% else %}out{% endif %}"
      values: {equal: {a: 1}}
    jinja.operator.in.integer.list/member:
      about: An integer is an item, not an index.
      template: "{% if value in [5, 7] %}in{% else %}out{% endif %}"
      values: {item: 7, index: 1}
    jinja.operator.in.TYPE.tuple/values:
      about: A tuple is searched as a list is.
      template: "{% if value in ('a', 'b') %}in{% else %}out{% endif %}"
      types: [undefined, none, boolean, string, list]
    jinja.operator.in.string.view/keys:
      about: A view of keys is searched as a list is.
      template: "{% if value in messages[0].keys() %}in{% else %}out{% endif %}"
      values: {key: role, other: user}
    jinja.operator.in.string.iterator/items:
      about: An iterator is searched as a list is.
      template: "{% if value in messages|map(attribute='role') %}in{% else %}out{% endif %}"
      values: {item: user, other: system}

  jinja-markup:
    jinja.filter.safe.TYPE/values:
      about: safe prints this type.
      template: "[{{ value|safe }}]"
    jinja.operator.add.string.markup/plain-text:
      about: Text with no HTML character is added to markup unchanged.
      template: "{{ 'a' + value|safe }}"
      values: {html: "<b>"}
    jinja.operator.add.markup.string/plain-text:
      about: Text with no HTML character is added to markup unchanged.
      template: "{{ value|safe + 'a' }}"
      values: {html: "<b>"}
    jinja.operator.add.markup.markup/not-escaped:
      about: Two markup values are added unchanged.
      template: "{{ value|safe + value|safe }}"
      values: {html: "<b>"}
    jinja.operator.add.escaped/html:
      about: A string that is added to markup is HTML-escaped, on either side.
      template: "{{ value + '<'|safe + value }}"
      values: {html: "<&>\"'"}
