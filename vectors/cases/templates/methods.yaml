# The Python methods of strings, mappings and lists.
version: 1
layer: chat-template

templates:
  jinja-string-methods:
    jinja.method.strip.TYPE/values:
      about: strip removes white space from both ends of a string.
      template: "[{{ value.strip() }}]"
      fails: &not-strings [undefined, none, boolean, integer, float, list, mapping]
    jinja.method.lstrip.TYPE/values:
      about: lstrip removes white space from the start of a string.
      template: "[{{ value.lstrip() }}]"
      types: [string]
      fails: &other-contents [undefined, none, list]
    jinja.method.rstrip.TYPE/values:
      about: rstrip removes white space from the end of a string.
      template: "[{{ value.rstrip() }}]"
      types: [string]
      fails: *other-contents
    jinja.method.strip.chars/set:
      about: The argument is a set of characters, and other white space stays.
      template: "[{{ value.strip('\\n') }}][{{ value.strip('ba') }}]"
      values: &ends {line-feeds: "\n\n x\n \n", letters: "abaxabb", only-line-feeds: "\n\n"}
    jinja.method.lstrip.chars/set:
      about: The argument is a set of characters, not a prefix.
      template: "[{{ value.lstrip('\\n') }}][{{ value.lstrip('ba') }}]"
      values: *ends
    jinja.method.rstrip.chars/set:
      about: The argument is a set of characters, not a suffix.
      template: "[{{ value.rstrip('\\n') }}][{{ value.rstrip('ba') }}]"
      values: *ends
    jinja.method.strip.unicode_space/python-set:
      about: White space is Python's set.
      template: "[{{ value.strip() }}]"
      values: &spaces {no-break: "\xa0\u3000a\u3000\xa0"}
    jinja.method.lstrip.unicode_space/python-set:
      about: White space is Python's set.
      template: "[{{ value.lstrip() }}]"
      values: *spaces
    jinja.method.rstrip.unicode_space/python-set:
      about: White space is Python's set.
      template: "[{{ value.rstrip() }}]"
      values: *spaces
    jinja.method.split.TYPE/values:
      about: split cuts a string at each separator.
      template: "{% for x in value.split(' ') %}[{{ x }}]{% endfor %}"
      fails: *not-strings
    jinja.method.split.string/long-separator:
      about: Empty parts are kept, and the separator is not a pattern.
      template: "{% for x in value.split('<|.|>') %}[{{ x }}]{% endfor %}{{ value.split('<|.|>')[-1] }}"
      values: {ends: "<|.|>a<|.|><|.|>é<|.|>", absent: "a<|b|>"}
    jinja.method.split.maxsplit/rest-is-kept:
      about: The last part holds the rest.
      template: "{% for x in value.split(',', 1) %}[{{ x }}]{% endfor %}"
      values: &commas {three-parts: "a,b,c", absent: a}
    jinja.method.split.whitespace/runs:
      about: With no separator, runs of white space separate, and no part is empty.
      template: "{% for x in value.split() %}[{{ x }}]{% endfor %}"
      values: {runs: " a \t\nb ", empty: ""}
    jinja.errors.empty_separator/split:
      about: An empty separator fails.
      template: "{{ 'ab'.split('')|length }}"
      fails: [default]
    jinja.method.rsplit.string/values:
      about: With no limit, rsplit gives the parts from left to right.
      template: "{% for x in value.rsplit(',') %}[{{ x }}]{% endfor %}"
      values: *commas
    jinja.method.rsplit.maxsplit/rest-is-kept:
      about: The first part holds the rest.
      template: "{% for x in value.rsplit(',', 1) %}[{{ x }}]{% endfor %}"
      values: *commas
    jinja.method.splitlines.string/line-ends:
      about: A final line end adds no empty line.
      template: "{% for x in value.splitlines() %}[{{ x }}]{% endfor %}"
      values: {lines: "a\n\nb\r\nc\n", empty: ""}
    jinja.method.startswith.TYPE/values:
      about: startswith tests a prefix of a string.
      template: "{% if value.startswith(' Hello') %}yes{% else %}no{% endif %}"
      fails: *not-strings
    jinja.method.endswith.TYPE/values:
      about: endswith tests a suffix of a string.
      template: "{% if value.endswith('WORLD\\n') %}yes{% else %}no{% endif %}"
      types: [string]
      fails: *other-contents
    jinja.method.startswith.tuple/any:
      about: A tuple holds alternatives.
      template: "{% if value.startswith(('a', 'b')) %}yes{% else %}no{% endif %}"
      values: {second: bc, neither: cb}
    jinja.method.endswith.tuple/any:
      about: A tuple holds alternatives.
      template: "{% if value.endswith(('a', 'b')) %}yes{% else %}no{% endif %}"
      values: {second: cb, neither: bc}
    jinja.method.replace.TYPE/values:
      about: replace replaces every occurrence in a string.
      template: "[{{ value.replace('l', '$&') }}]"
      types: [string]
      fails: *other-contents
    jinja.method.replace.string/one-pass:
      about: The result is not searched again.
      template: "{{ value.replace('\\n\\n', '\\n') }}"
      values: {run: "a\n\n\n\nb"}
    jinja.method.replace.count/first:
      about: A third argument limits the replacements.
      template: "{{ 'aaa'.replace('a', 'b', 2) }}"
    jinja.method.upper.TYPE/values:
      about: upper maps a string to upper case.
      template: "[{{ value.upper() }}]"
      types: [string]
    jinja.method.upper.non_ascii/accents:
      about: upper maps characters beyond ASCII.
      template: "{{ 'éжß'.upper() }}"
    jinja.method.lower.TYPE/values:
      about: lower maps a string to lower case.
      template: "[{{ value.lower() }}]"
      types: [string]
      fails: *other-contents
    jinja.method.lower.non_ascii/accents:
      about: lower maps characters beyond ASCII.
      template: "{{ 'ÉЖ'.lower() }}"
    jinja.method.capitalize.string/values:
      about: Only the first character is in upper case.
      template: "[{{ value.capitalize() }}]"
      values: {word: user, words: "tool call", empty: ""}
    jinja.method.title.string/values:
      about: Each word is capitalized.
      template: "[{{ value.title() }}]"
      values: {word: user, words: "tool call", empty: ""}
    jinja.method.capitalize.non_ascii/accents:
      about: capitalize maps characters beyond ASCII.
      template: "{{ value.capitalize() }}"
      values: {accents: "élan ж"}
    jinja.method.title.non_ascii/accents:
      about: title maps characters beyond ASCII.
      template: "{{ value.title() }}"
      values: {accents: "élan жé"}
    jinja.method.capitalize.mixed_case/lowered:
      about: Later capitals become lower case.
      template: "{{ 'tool CALL'.capitalize() }}"
    jinja.method.title.mixed_case/lowered:
      about: Later capitals become lower case.
      template: "{{ 'tool CALL'.title() }}"
    jinja.method.title.word_boundary/punctuation:
      about: A word starts after any character that has no case.
      template: "{{ value.title() }}"
      values: {punctuation: "tool_call it's a1b"}
    jinja.method.find.string/index:
      about: find gives the first index, or -1.
      template: "{{ value.find('ab') }}"
      values: {twice: cabab, start: ab, absent: ba}
    jinja.method.find.non_ascii/code-points:
      about: The index counts code points.
      template: "{{ value.find('a') }}"
      values: {astral: "é🌿a"}
    jinja.method.index.string/index:
      about: index gives the first index.
      template: "{{ 'cabab'.index('ab') }}"
    jinja.errors.index/absent:
      about: index fails if the text is absent.
      template: "{{ 'a'.index('b') }}"
      fails: [default]
    jinja.method.format.string/placeholders:
      about: format prints its argument at a pair of braces, and doubled braces are literal.
      template: "{{ '<a{}>'.format(value) }}{{ '{0}{{}}{0}'.format(value) }}"
      values: {text: ":b", integer: 2}

  jinja-collection-methods:
    jinja.method.items.TYPE/values:
      about: items gives the pairs of a mapping.
      template: "{% for k, v in value.items() %}[{{ k }}={{ v }}]{% endfor %}."
      fails: &not-mappings [undefined, none, boolean, integer, float, string, list]
    jinja.method.items.shadowed/key-of-that-name:
      about: A key named as the method does not hide it.
      template: "{% for k, v in value.items() %}[{{ k }}={{ v }}]{% endfor %}"
      values: {schema: {type: array, items: x}}
    jinja.method.keys.mapping/insertion-order:
      about: keys gives the keys in order.
      template: "{% for k in value.keys() %}[{{ k }}]{% endfor %}"
      values: &unsorted {unsorted: {z: x, a: y}, empty: {}}
    jinja.method.values.mapping/insertion-order:
      about: values gives the values in order.
      template: "{% for v in value.values() %}[{{ v }}]{% endfor %}"
      values: *unsorted
    jinja.method.get.TYPE/values:
      about: get reads a key of a mapping.
      template: "{{ value.get('a') }}"
      without: [empty]
      fails: *not-mappings
    jinja.method.get.missing/none:
      about: A missing key gives none, not an undefined value.
      template: "{% if value.get('b') is none %}none {% endif %}{% if value.get('b') is defined %}defined{% endif %}"
      values: {other-key: {a: x}}
    jinja.method.get.default/only-if-missing:
      about: The default does not replace a false value.
      template: "{% set x = value.get('a', 'd') %}{% if x is none %}none{% else %}[{{ x }}]{% endif %}"
      values: {missing: {}, "null": {a: null}, empty: {a: ""}, present: {a: x}}
    jinja.method.index.list/index:
      about: index gives the index of the first equal item.
      template: "{{ ['b', 'a', 'a'].index('a') }}"
    jinja.method.append.list/immutable:
      about: A list cannot be changed.
      template: "{% set items = [] %}{% set _ = items.append(1) %}"
      fails: [default]
    jinja.method.pop.list/immutable:
      about: A list cannot be changed.
      template: "{{ ['a'].pop(0) }}"
      fails: [default]
    jinja.method.pop.mapping/immutable:
      about: A mapping cannot be changed.
      template: "{{ {'a': 1}.pop('a') }}"
      fails: [default]
    jinja.method.update.mapping/immutable:
      about: A mapping cannot be changed.
      template: "{% set m = {} %}{% set _ = m.update({'a': 1}) %}"
      fails: [default]
