# Statements, scopes and global functions.
version: 1
layer: chat-template

templates:
  jinja-if:
    jinja.statement.if/else:
      about: One of two branches is rendered.
      template: "{% if value %}a{% else %}b{% endif %}{% if value %}{% endif %}"
      values: {"true": true, "false": false}
    jinja.statement.elif/first-true-branch:
      about: Only the first true branch is rendered.
      template: "{% if value == 1 %}a{% elif value < 3 %}b{% elif value < 4 %}c{% else %}d{% endif %}"
      values: {one: 1, two: 2, three: 3, four: 4}

  jinja-for:
    jinja.statement.for/nested:
      about: An inner loop sees the outer target.
      template: "{% for a in value %}{% for b in value %}{{ a }}{{ b }} {% endfor %}{% endfor %}"
      values: {two: [x, y], empty: []}
    jinja.iterate.TYPE/values:
      about: What a loop yields for this type.
      template: "{% for x in value %}[{{ x }}]{% endfor %}."
      fails: [none, boolean, integer, float]
    jinja.iterate.mapping/insertion-order:
      about: Keys come in the caller's order.
      template: "{% for x in value %}[{{ x }}]{% endfor %}"
      values: {unsorted: {z: 1, a: 2, m: 3}}
    jinja.iterate.non_ascii/code-points:
      about: A string yields code points.
      template: "{% for x in value %}[{{ x }}]{% endfor %}"
      values: {astral: "é🌿"}
    jinja.iterate.tuple/values:
      about: A tuple yields its items.
      template: "{% for x in ('b', 'a') %}[{{ x }}]{% endfor %}"
    jinja.iterate.view/values:
      about: A view yields in the mapping's order.
      template: "{% for k, v in value.items() %}[{{ k }}={{ v }}]{% endfor %}"
      values: {unsorted: {z: x, a: y}}
    jinja.iterate.range/values:
      about: A range yields integers.
      template: "{% for x in range(3) %}[{{ x }}]{% endfor %}"
    jinja.iterate.iterator/values:
      about: A loop over an iterator knows its last item.
      template: "{% for k, v in value|items %}{{ k }}{% if not loop.last %},{% endif %}{% endfor %}"
      values: {two-keys: {a: x, b: y}}
    jinja.iterate.exhausted/second-loop:
      about: An iterator yields its items once.
      template: "{% set rest = value|reject('equalto', 'a') %}{% for x in rest %}{{ x }}{% endfor %}|{% for x in rest %}{{ x }}{% endfor %}"
      values: {strings: [a, b, c]}
    jinja.statement.for_else/empty:
      about: else is rendered if there is no item.
      template: "{% for x in value %}{{ x }}{% else %}empty{% endfor %}"
      values: {strings: [a], empty: []}
    jinja.statement.for_filter/loop-counts-kept-items:
      about: The loop variable sees only the items that pass the filter.
      template: "{% for x in value if x != 'b' %}{{ loop.index0 }}{{ x }}{% if not loop.last %},{% endif %}{% endfor %}"
      values: {middle: [a, b, c], last: [a, c, b], all: [b]}
    jinja.statement.for_unpack/pairs:
      about: Several targets unpack each item.
      template: "{% for a, b in value %}{{ b }}{{ a }} {% endfor %}{% for (a, b) in value %}{{ a }}{% endfor %}"
      values: {lists: [[a, b], [c, d]]}
    jinja.errors.unpack/wrong-length:
      about: An item of another length fails.
      template: "{% for a, b in value %}{{ a }}{% endfor %}"
      values: {three: [[a, b, c]]}
      fails: [three]
    jinja.statement.break/innermost-loop:
      about: break leaves only the innermost loop.
      template: "{% for a in value %}{% for b in value %}{% if b == 'y' %}{% break %}{% endif %}{{ b }},{% endfor %}{{ a }};{% endfor %}"
      values: {three: [x, y, z]}
    jinja.statement.continue/skips-item:
      about: continue goes on with the next item.
      template: "{% for x in value %}{% if x == 'y' %}{% continue %}{% endif %}{{ loop.index0 }}{{ x }}{% endfor %}"
      values: {three: [x, y, z]}
    jinja.statement.for_unpack.tuple_literal/pairs:
      about: Tuples in a literal are unpacked as lists are.
      template: "{% for a, b in [('x', 'y'), ('z', 'w')] %}{{ b }}{{ a }}{% endfor %}"
    jinja.statement.break.after_output/kept:
      about: break leaves the innermost loop, and keeps what was printed.
      template: "{% for a in value %}{% for b in value %}{{ b }}{% if b == 'y' %}!{% break %}{% endif %},{% endfor %}{{ a }};{% endfor %}"
      values: {three: [x, y, z]}
    jinja.statement.continue.after_output/kept:
      about: continue skips the rest of one iteration, and keeps what was printed.
      template: "{% for x in value %}{{ loop.index0 }}{% if x == 'y' %}{% continue %}{% endif %}{{ x }}{% endfor %}"
      values: {three: [x, y, z]}

  jinja-loop-variable:
    jinja.loop.index0/nested:
      about: index0 counts from 0, in the innermost loop.
      template: "{% for a in value %}{% for b in value %}{{ loop.index0 }}{% endfor %}:{{ loop.index0 }} {% endfor %}"
      values: &items {three: [x, y, x], one: [x]}
    jinja.loop.index/counts:
      about: index counts from 1.
      template: "{% for x in value %}{{ loop.index }}{% endfor %}"
      values: *items
    jinja.loop.first/position:
      about: first depends on the index, not on the value.
      template: "{% for x in value %}{% if loop.first %}^{% endif %}{{ x }}{% endfor %}"
      values: *items
    jinja.loop.last/position:
      about: last depends on the index, not on the value.
      template: "{% for x in value %}{{ x }}{% if loop.last %}${% endif %}{% endfor %}"
      values: *items
    jinja.loop.length/count:
      about: length is the number of items.
      template: "{% for x in value %}{{ loop.length }}{% endfor %}"
      values: *items
    jinja.loop.revindex/counts:
      about: revindex counts down to 1.
      template: "{% for x in value %}{{ loop.revindex }}{% endfor %}"
      values: *items
    jinja.loop.revindex0/counts:
      about: revindex0 counts down to 0.
      template: "{% for x in value %}{{ loop.revindex0 }}{% endfor %}"
      values: *items
    jinja.loop.previtem/undefined-at-start:
      about: previtem is undefined in the first iteration.
      template: "{% for x in value %}[{% if loop.previtem is defined %}{{ loop.previtem }}{% else %}-{% endif %}]{% endfor %}"
      values: *items
    jinja.loop.nextitem/undefined-at-end:
      about: nextitem is undefined in the last iteration.
      template: "{% for x in value %}[{% if loop.nextitem is defined %}{{ loop.nextitem }}{% else %}-{% endif %}]{% endfor %}"
      values: *items

  jinja-set:
    jinja.statement.set/reassigned:
      about: set binds a name, and an if has no scope of its own.
      template: "{% set x = 'a' %}{% if true %}{% set x = x + 'b' %}{% set y = 'c' %}{% endif %}{{ x }}{{ y }}"
    jinja.statement.set/undefined-value:
      about: A name may be bound to an undefined value.
      template: "{% set x = 'a' %}{% set x = messages[0].missing %}{% if x is defined %}defined{% else %}undefined{% endif %}"
    jinja.statement.set_unpack/pair:
      about: Several targets unpack the value.
      template: "{% set a, b = value.split(':') %}{{ b }}{{ a }}"
      values: {pair: "x:y"}
    jinja.statement.set_block/captures:
      about: A block assigns its rendered body, as a plain string.
      template: "{% set x %} <{{ value }}> {% endset %}[{{ x + '<' }}]{{ x|length }}"
      values: {text: "a&"}
    jinja.statement.set_attribute/survives-loop:
      about: A namespace attribute keeps its value after a loop, and may be new.
      template: "{% set ns = namespace(total=0) %}{% for x in value %}{% set ns.total = ns.total + x %}{% set ns.last = x %}{% endfor %}{{ ns.total }} {{ ns.last }}"
      values: {integers: [1, 2, 4]}
    jinja.statement.set_attribute/shared-with-macro:
      about: A namespace is passed by reference.
      template: "{% macro add(n) %}{% set n.seen = n.seen + ['x'] %}{% endmacro %}{% set ns = namespace(seen=[]) %}{{ add(ns) }}{{ add(ns) }}{{ ns.seen|length }}"
    jinja.errors.set_attribute/mapping:
      about: Only a namespace takes an attribute.
      template: "{% set m = {'a': 1} %}{% set m.a = 2 %}"
      fails: [default]

  jinja-scope:
    jinja.scope.loop/not-visible-after:
      about: An assignment in a loop ends with the loop, and so does the target.
      template: "{% set x = 'a' %}{% set i = 'b' %}{% for i in [1, 2] %}{% set x = 'c' %}{% set y = 'd' %}{{ x }}{% endfor %}{{ x }}{{ i }}[{{ y }}]"
    jinja.scope.loop.iteration/fresh-each-iteration:
      about: Each iteration starts from the outer values.
      template: "{% set x = 'a' %}{% for i in [1, 2, 3] %}{{ x }}{% if i == 1 %}{% set x = 'b' %}{% set y = 'c' %}{% endif %}{{ x }}{{ y }},{% endfor %}"
    jinja.scope.loop/target-reassigned:
      about: Assigning the target changes neither the list nor the loop.
      template: "{% for x in value %}{% set x = x + '!' %}{{ x }}{% endfor %}{{ value[0] }}"
      values: {strings: [a, b]}
    jinja.scope.macro/local:
      about: An assignment in a macro is local to the call.
      template: "{% set x = 'a' %}{% macro f() %}{{ x }}{% set x = 'b' %}{{ x }}{% endmacro %}{{ f() }}{{ f() }}{{ x }}"
    jinja.scope.caller_locals/not-visible:
      about: A macro does not see the loop variables of its caller.
      template: "{% macro f() %}[{{ x }}]{% endmacro %}{% for x in ['a'] %}{{ f() }}{% endfor %}"
    jinja.scope.shadow_input/reassigned:
      about: An input can be assigned, and keeps its value in a branch that is not taken.
      template: "{% if messages[0].role == 'system' %}{% set messages = messages[1:] %}{% endif %}{% set eos_token = eos_token + '!' %}{{ messages|length }}{{ eos_token }}"
      chats: [one-turn, dialogue]

  jinja-macros:
    jinja.statement.macro/definition:
      about: A definition prints nothing.
      template: "a{% macro f(x) %}b{% endmacro %}c"
    jinja.macro.call/returns-text:
      about: A call gives the rendered body as a plain string.
      template: "{% macro f(a, b) %} {{ b }}<{{ a }} {% endmacro %}{{ f('x', 1) }}|{{ f('y', 2)|trim + '<' }}|{% if f(1, 2) is string %}string{% endif %}"
    jinja.macro.call/sees-top-level:
      about: A macro sees the inputs, and the top-level names as they are at the call.
      template: "{% macro f() %}{{ value }}{{ x }}{{ g() }}{% endmacro %}{% macro g() %}g{% endmacro %}{% set x = 'b' %}{{ f() }}{% set x = 'c' %}{{ f() }}"
      values: {text: a}
    jinja.statement.macro_default/used-if-omitted:
      about: A default applies only if the argument is omitted.
      template: "{% macro f(a, b='d') %}{{ a }}{% if b is none %}none{% else %}{{ b }}{% endif %},{% endmacro %}{{ f('x') }}{{ f('x', '') }}{{ f('x', none) }}"
    jinja.macro.keyword_argument/any-order:
      about: Arguments can be passed by name.
      template: "{% macro f(a, b='d', c='e') %}{{ a }}{{ b }}{{ c }},{% endmacro %}{{ f('x', c='z') }}{{ f(b='y', a='x') }}"
    jinja.macro.missing_argument/undefined:
      about: An omitted parameter with no default is undefined, and hides an outer name.
      template: "{% set b = 'outer' %}{% macro f(a, b) %}{{ a }}{% if b is defined %}{{ b }}{% endif %}{% endmacro %}{{ f('x') }}"
    jinja.macro.recursion/own-locals:
      about: Each call has its own names and its own loop variable.
      template: "{% macro f(x) %}{% if x is string %}{{ x }}{% else %}({% for y in x %}{{ f(y) }}{% if not loop.last %},{% endif %}{% endfor %}){{ x|length }}{% endif %}{% endmacro %}{{ f(value) }}"
      values: {tree: [a, [b, [c], d], []]}
    jinja.errors.macro_arguments/too-many:
      about: An extra argument fails.
      template: "{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}"
      fails: [default]
    jinja.syntax.star_arguments/list:
      about: A star spreads a list over the parameters, and a macro is a value.
      template: "{% macro f(a, b) %}{{ b }}{{ a }}{% endmacro %}{% set macros = [f] %}{{ macros[0](*value) }}"
      values: {strings: [x, y]}
    jinja.statement.call/body:
      about: A call block passes its body to the macro.
      template: "{% macro f(a) %}{{ a }}({{ caller() }}){% endmacro %}{% call f('x') %}{{ value }}{% endcall %}"
      values: {text: b}
    jinja.function.caller/returns-text:
      about: caller() gives the body as a string, each time.
      template: "{% macro f() %}{{ caller()|trim }}{{ caller() }}{% endmacro %}{% call f() %} a {% endcall %}"

  jinja-blocks:
    jinja.statement.filter/body:
      about: A filter block applies the filter to its rendered body.
      template: "[{% filter trim %} a {{ value }} {% endfilter %}]"
      values: {text: "b\n"}
    jinja.statement.generation/body:
      about: A generation block prints its body, and its tags follow the white space rules.
      template: "{% for m in messages %}\n  {% generation %}\n{{ m.content }}{{ loop.index0 }} {%- endgeneration -%} ;{% endfor %}"
      chats: [repeated-role]
    jinja.scope.block/local:
      about: An assignment inside a generation, set or filter block is local to it.
      template: "{% set x = 'a' %}{% generation %}{% set x = 'b' %}{% endgeneration %}{% set y %}{% set x = 'c' %}{% endset %}{% filter trim %}{% set x = 'd' %}{% endfilter %}{{ x }}"

  jinja-functions:
    jinja.function.namespace/attributes:
      about: Keyword arguments are the attributes, and another attribute is undefined.
      template: "{% set ns = namespace(a='x', b=2) %}{% set empty = namespace() %}{{ ns.a }}{{ ns.b }}[{{ ns.c }}{{ empty.a }}]"
    jinja.function.namespace.underscore/attribute:
      about: An attribute that starts with an underscore.
      template: "{% set ns = namespace(_a='x') %}[{{ ns._a }}]"
      fails: [default]
      if_oracles_differ: quirk-folder-template-extensions
    jinja.function.range/stop:
      about: range counts from 0 and excludes its end.
      template: "{% for i in range(value) %}[{{ i }}]{% endfor %}"
      values: {three: 3, zero: 0, negative: -1}
    jinja.function.range.start/bounds:
      about: With two arguments, the first is the start.
      template: "{% for i in range(value, 3) %}[{{ i }}]{% endfor %}"
      values: {below: 1, equal: 3, above: 5}
    jinja.function.range.step/both-directions:
      about: A negative step counts down.
      template: "{% for i in range(value, -1, -1) %}[{{ i }}]{% endfor %}{% for i in range(0, value, 2) %}({{ i }}){% endfor %}"
      values: {three: 3, below: -1}
    jinja.function.dict/keywords:
      about: dict makes a mapping of its keyword arguments, in order.
      template: "{% for k, v in dict(z='x', a='y').items() %}[{{ k }}={{ v }}]{% endfor %}"
    jinja.function.dict.mapping/copy-with-changes:
      about: dict copies a mapping, in which a replaced key keeps its position.
      template: "{% for k, v in dict(value, a='z', c='w').items() %}[{{ k }}={{ v }}]{% endfor %}{{ value.a }}"
      values: {two-keys: {a: x, b: y}}
    jinja.method.from_keys.function/python-accident:
      about: Only one oracle lets any attribute of dict stand for dict itself.
      template: "{{ dict.from_keys([['a', 'x']]).a }}"
      fails: [default]
      if_oracles_differ: quirk-folder-template-extensions
    jinja.function.raise_exception/only-if-reached:
      about: raise_exception fails the chat.
      template: "a{% if value %}{{ raise_exception('no ' + 'chat') }}{% endif %}b"
      values: {reached: true, skipped: false}
      fails: [reached]
    jinja.function.strftime_now/field-widths:
      about: The fields have fixed widths, so the case holds on any day.
      template: "{{ strftime_now('%Y-%m-%d')|length }} {{ strftime_now('%d %b %Y')|length }} {{ strftime_now('%Y')[:2] }} {{ strftime_now('at %H:%M:%S')|length }}"
    jinja.function.strftime_now/month-names:
      about: Months have their English names.
      template: |-
        {% set names = ['January', 'February', 'March', 'April', 'May', 'June', 'July', 'August', 'September', 'October', 'November', 'December'] %}
        {% set fields = strftime_now('%B %b').split(' ') %}
        {% if fields[0] in names and fields[0][:3] == fields[1] %}English{% endif %}
