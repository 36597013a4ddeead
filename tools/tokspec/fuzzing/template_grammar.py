"""A typed grammar of the Jinja subset in the `chat-template` layer of SPEC.md.

In a production, `$type` is an operand of that type, in parentheses if it needs them, and `@type`
is an expression that needs none. `@body` is a list of statements.
"""

from dataclasses import dataclass, field

Productions = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Statement:
    source: str
    bindings: Productions = field(default_factory=dict)  # the names for its `@body`, by type


# These contain no placeholder, so a derivation ends with them.
TERMINALS: Productions = {
    "string": (
        *("messages[0].role", "messages[0].content", "messages[-1]['content']"),
        *("bos_token", "eos_token", "data.text"),
        *("''", "' '", "'a'", "'user'", '"assistant"', "'</think>'", "', '", "'\\n'"),
        *("' a\\tb '", '"it\'s"', "'\\\\'", "'{{ é }}'", "'\\u00a0'", "'A-b c'", "'12'"),
    ),
    "separator": ("' '", "'a'", "'\\n'", "'</think>'", "', '"),
    "integer": ("0", "1", "2", "3", "7"),
    "boolean": ("true", "false", "True", "False", "add_generation_prompt"),
    "strings": ("['user', 'system']", "['b', 'A', 'b',]", "data.texts", "[]"),
    "message": ("messages[0]", "messages[-1]"),
    "messages": ("messages",),
    "mapping": ("data", "data.arguments", "{'b': 1, 'a': none}", "{}"),
    "value": ("data.value", "data.missing", "data['value']", "missing", "tools", "none"),
    "json": ("data.value", "data.arguments", "tools", "messages"),
    "key": ("'role'", "'content'", "'name'", "'tool_calls'", "'text'", "'type'"),
}
# These bind tighter than any operator.
PRIMARIES: Productions = {
    "string": (
        *("$message.role", "$message['content']", "$message.get('name', $string)"),
        *("$string.strip()", "$string.lstrip()", "$string.rstrip()"),
        *("$string.strip($separator)", "$string.lstrip($separator)", "$string.rstrip($separator)"),
        *("$string.upper()", "$string.lower()", "$string.title()", "$string.capitalize()"),
        *("$string.replace($separator, $string)", "$string.split($separator)[-1]"),
        *("$string[$integer:]", "$string[:-$integer]", "$string[::-1]"),
    ),
    "integer": ("$string.find($separator)",),
    "boolean": ("$string.startswith($string)", "$string.endswith($string)"),
    "strings": (
        *("$string.split()", "$string.split($separator)", "$string.split($separator, 1)"),
        *("$string.rsplit($separator, 1)", "$string.splitlines()", "[$string, $string]"),
        *("$strings[$integer:]", "$strings[::-1]"),
    ),
    "messages": ("$messages[$integer:]", "$messages[:-1]", "$messages[::-1]"),
    "mapping": ("$message", "{'text': $string, 'a': $json}", "dict(a=$integer, b=$string)"),
    "value": (
        *("$string", "$integer", "$boolean", "$strings", "$mapping", "$json"),
        *("$mapping[$key]", "$mapping.get($key)", "$mapping.get($key, $value)"),
        *("$strings[$integer]", "$message.tool_calls", "$message.reasoning_content"),
    ),
    "json": ("$string", "$strings", "$mapping", "$integer", "$boolean"),
}
OPERATIONS: Productions = {
    "string": (
        *("$string + $string", "$value ~ $value", "$string + $string | trim"),
        *("$string * $integer", "$string if $boolean else $string", "$string or $string"),
        *("$value | string", "$value | trim", "$string | upper", "$string | lower"),
        *("$string | title", "$string | capitalize", "$string | replace($separator, $string)"),
        *("$string | indent", "$string | safe", "$strings | join($separator)", "$strings | join"),
        *("$json | tojson", "$json | tojson(indent=2)", "$json | tojson(ensure_ascii=False)"),
        *("$json | tojson(ensure_ascii=true)", "$json | tojson(separators=(',', ':'))"),
    ),
    "integer": (
        *("$string | length", "$strings | length", "$mapping | length", "$messages | length"),
        *("$integer + $integer", "$integer - $integer * $integer", "$integer % 2", "- $integer"),
        *("$string | int", "[$integer, $integer] | min"),
    ),
    "boolean": (
        *("$value == $value", "$string != $string", "$integer < $integer", "$integer >= $integer"),
        *("$string in $string", "$string not in $strings", "$key in $mapping", "not $value"),
        *("$boolean and $boolean", "$boolean or $boolean and not $boolean"),
        *("$value is defined", "$value is not none", "not $value is string", "$value is mapping"),
        *("$value is iterable", "$value is sequence", "$value is undefined", "$value is boolean"),
        *("$value is true", "$value is false"),
    ),
    "strings": (
        *("$strings + $strings", "$strings | sort", "$strings | unique | list", "$mapping | list"),
        *("$strings | map('upper') | list", "$strings | reject('equalto', $string) | list"),
        *("$messages | map(attribute='role') | list", "$mapping.keys() | list"),
    ),
    "messages": (
        "$messages | selectattr('role', 'equalto', 'user') | list",
        "$messages | rejectattr('role', 'eq', 'system') | list",
        "$messages | selectattr('tool_calls', 'defined') | list",
        "$messages | selectattr('content') | list",
        "$messages | sort(attribute='role')",
    ),
    "value": (
        *("$value | default($value)", "$value | default($string, true)", "$value or $value"),
        *("$value and $value", "$string if $value", "$strings | first", "$strings | last"),
        "$integer / 2",
    ),
}

_LOOP: Productions = {
    "integer": ("loop.index", "loop.index0"),
    "boolean": ("loop.first", "loop.last"),
}
_MESSAGE_LOOP: Productions = _LOOP | {
    "message": ("message",),
    "string": ("message.content", "message['role']"),
    "value": ("loop.previtem", "loop.nextitem"),
}
_ITEM_LOOP: Productions = {"string": ("key",), "value": ("item",), "json": ("item",)}
SIMPLE_STATEMENTS = (
    *map(Statement, ("{{ @string }}", "{{ @value }}", "{{ @boolean }}", "{{ @integer }}")),
    *map(Statement, ("{{ @string }}", "{{ @strings }}", "{# a note #}")),
)
BLOCK_STATEMENTS = (
    Statement("{% if $value %}@body{% endif %}"),
    Statement("{% if @boolean %}@body{% elif $value %}@body{% else %}@body{% endif %}"),
    Statement("{% if @boolean %}{{ raise_exception($string) }}{% endif %}"),
    Statement("{% for message in $messages %}@body{% endfor %}", _MESSAGE_LOOP),
    Statement("{% for message in $messages if $boolean %}@body{% endfor %}", _MESSAGE_LOOP),
    Statement(
        "{% for message in messages %}{% if message.role == 'assistant' %}{% break %}{% endif %}"
        "{% if loop.first %}{% continue %}{% endif %}@body{% endfor %}",
        _MESSAGE_LOOP,
    ),
    Statement("{% for text in $strings %}@body{% else %}-{% endfor %}", {"string": ("text",)}),
    Statement("{% for key, item in $mapping.items() %}@body{% endfor %}", _ITEM_LOOP),
    Statement("{% for key, item in $mapping | items %}@body{% endfor %}", _ITEM_LOOP),
    Statement("{% for key, item in $mapping | dictsort %}@body{% endfor %}", _ITEM_LOOP),
    Statement("{% for index in range(3, 0, -2) %}@body{% endfor %}", {"integer": ("index",)}),
    Statement("{% set saved = @value %}@body{{ saved }}", {"value": ("saved",)}),
    Statement("{% set saved %}@body{% endset %}{{ saved | trim }}"),
    Statement(
        "{% set state = namespace(text=$string) %}{% for message in messages %}"
        "{% set state.text = state.text ~ message.role %}{% endfor %}@body",
        {"string": ("state.text",)},
    ),
    Statement(
        "{% macro show(first, second='b') %}@body{% endmacro %}"
        "{{ show($integer) }}{{ show('a', second=$integer) }}",
        {"value": ("first", "second")},
    ),
    Statement("{% generation %}@body{% endgeneration %}"),
)
# Between tags. Whitespace control acts on them.
LITERAL_TEXTS = ("\n", "  ", "\n\t", " \n\n ", "a", "<|end|>\n", ": ", "é")
