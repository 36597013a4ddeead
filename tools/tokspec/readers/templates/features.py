"""List the features of SPEC.md's `chat-template` layer that a template reaches on each chat.

Jinja itself renders, with hooks in the syntax tree. `sandbox.render_chats(traced=True)` runs this
module as a worker; call `trace_template` directly only on a trusted template.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import LoopContext, Macro

from tokspec.readers.jinja_features.hooks import HOOK_FILTER, insert_hooks
from tokspec.readers.jinja_features.syntax import iter_source_features, iter_tree_features
from tokspec.readers.jinja_features.values import (
    get_type_name,
    iter_argument_features,
    iter_key_features,
    iter_operator_features,
    iter_subject_features,
)
from tokspec.readers.templates import worker

_PREFIX = "jinja."
_ARITHMETIC = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "//": "floor_divide",
    "%": "modulo",
    "**": "power",
}
_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "eq": ("equal", operator.eq),
    "ne": ("equal", operator.ne),
    "lt": ("order", operator.lt),
    "lteq": ("order", operator.le),
    "gt": ("order", operator.gt),
    "gteq": ("order", operator.ge),
    "in": ("in", lambda item, container: item in container),
    "notin": ("in", lambda item, container: item not in container),
}
_ALIASES = {"test.eq": "test.equalto", "test.==": "test.equalto"}


@dataclass
class _LoopState:
    """The variables that a running loop has set, in earlier iterations and in the current one."""

    earlier: dict[str, object] = field(default_factory=dict)
    current: dict[str, object] = field(default_factory=dict)
    output_count: int = 0  # the tracer's, when the iteration started


class FeatureTracer:
    """A Jinja sandbox that records a feature before each operation, which may then raise."""

    def __init__(self) -> None:
        self._reached: dict[str, None] = {}  # in order, since the first may cause the rest
        self._active_macros: list[Macro] = []
        self._required_parameters: dict[str, list[str]] = {}  # by macro name
        self._loops: dict[int, _LoopState] = {}  # by the id of the loop's node
        self._output_count = 0
        sandbox: Any = worker.create_environment()
        self._sandbox = sandbox
        sandbox.optimized = False
        # The engines that are compared with these renders read the clock.
        sandbox.globals["strftime_now"] = lambda format: datetime.now().strftime(format)
        for kind, table in (("filter", sandbox.filters), ("test", sandbox.tests)):
            table.update({n: self._wrap_function(f"{kind}.{n}", f) for n, f in table.items()})
        # Jinja never evaluates at compile time a filter that takes the context.
        sandbox.filters[HOOK_FILTER] = jinja2.pass_context(
            lambda _, subject, method, *arguments: getattr(self, method)(subject, *arguments)
        )
        sandbox.intercepted_binops, sandbox.call_binop = set(_ARITHMETIC), self._apply_arithmetic
        self._call, sandbox.call = sandbox.call, self._trace_call

    def run(self, source: str, chats: list[dict[str, Any]], max_length: int) -> dict[str, Any]:
        """Render `source` for each of `chats`, and add to each render the features it reached."""
        tree = self._sandbox.parse(source)
        static = [*iter_source_features(source), *iter_tree_features(tree, self._sandbox)]
        self._required_parameters = {
            macro.name: [name.name for name in macro.args[: len(macro.args) - len(macro.defaults)]]
            for macro in tree.find_all(nodes.Macro)
        }
        insert_hooks(tree).set_environment(self._sandbox)
        template, renders = self._sandbox.from_string(tree), []
        for variables in chats:
            self._reached = dict.fromkeys(static)
            render = worker.render_chat(template, variables, max_length)
            renders.append(render | {"constructs": [_PREFIX + name for name in self._reached]})
        return {"renders": renders}

    def _record_features(self, names: Iterable[str]) -> None:
        self._reached.update(dict.fromkeys(names))

    def _record_variants(self, construct: str, **variants: object) -> None:
        """Record the feature `construct`.NAME for each true value in `variants`."""
        self._record_features(f"{construct}.{n}" for n, is_used in variants.items() if is_used)

    def _wrap_function(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return the filter or test `function`, wrapped to record each use."""
        construct = _ALIASES.get(name, name)
        index = int(hasattr(function, "jinja_pass_arg"))  # of the subject

        @functools.wraps(function)
        def call_traced(*arguments: Any, **keywords: Any) -> Any:
            subject, parameters = arguments[index], arguments[index + 1 :]
            self._record_features(iter_subject_features(construct, subject))
            self._record_features(iter_argument_features(construct, subject, parameters, keywords))
            result = function(*arguments, **keywords)
            if construct in ("filter.first", "filter.last", "filter.min"):
                self._record_variants(construct, empty=isinstance(result, jinja2.Undefined))
            return result

        return call_traced

    def pass_value(self, value: object, construct: str, *features: str) -> object:
        self._record_features([*features, *iter_subject_features(construct, value)])
        return value

    def pass_output(self, value: object, is_expression: bool) -> object:
        self._output_count += value != ""
        return self.pass_value(value, "print") if is_expression else value

    def start_loop(self, items: object, loop_id: int) -> object:
        self._loops[loop_id] = _LoopState()
        is_exhausted = (
            inspect.isgenerator(items) and inspect.getgeneratorstate(items) == "GEN_CLOSED"
        )
        self._record_variants("iterate", exhausted=is_exhausted)
        return self.pass_value(items, "iterate")

    def start_iteration(self, loop_id: int) -> None:
        loop = self._loops[loop_id]
        self._loops[loop_id] = _LoopState(loop.earlier | loop.current, {}, self._output_count)

    def assign_variable(self, value: object, loop_id: int, name: str) -> None:
        self._loops[loop_id].current[name] = value

    def read_variable(self, value: object, loop_id: int, name: str) -> object:
        """Record whether `name` would have another value if iterations shared one scope."""
        loop = self._loops[loop_id]
        is_reset = name not in loop.current and loop.earlier.get(name, value) != value
        self._record_variants("scope.loop", iteration=is_reset)
        return value

    def leave_iteration(self, loop_id: int, statement: str) -> None:
        has_output = self._output_count > self._loops[loop_id].output_count
        self._record_variants(f"statement.{statement}", after_output=has_output)

    def get_method(self, subject: object, name: str) -> object:
        self._record_features(iter_subject_features(f"method.{name}", subject))
        return self._sandbox.getattr(subject, name)

    def get_attribute(self, subject: object, name: str) -> object:
        if isinstance(subject, LoopContext):
            self._record_features([f"loop.{name}"])
            return self._sandbox.getattr(subject, name)
        return self._look_up_member("attribute", self._sandbox.getattr, subject, name)

    def get_item(self, subject: object, key: object) -> object:
        return self._look_up_member("subscript", self._sandbox.getitem, subject, key)

    def _look_up_member(
        self, construct: str, getter: Callable[[Any, Any], object], subject: object, key: object
    ) -> object:
        self._record_features(iter_subject_features(construct, subject))
        self._record_features(iter_key_features(construct, subject, key))
        member = getter(subject, key)
        kind = get_type_name(member)
        self._record_variants(construct, missing=kind == "undefined", method=kind == "function")
        return member

    def get_slice(self, subject: Any, start: Any, stop: Any, step: Any) -> object:
        self._record_features(iter_subject_features("slice", subject))
        bounds = [bound for bound in (start, stop) if isinstance(bound, int)]
        self._record_variants("slice", negative=min(bounds, default=0) < 0, step=step is not None)
        self._record_variants("slice.step", bounded=step is not None and bounds)
        return subject[start:stop:step]

    def compare_values(self, left: object, symbol: str, right: object) -> object:
        name, compare = _COMPARISONS[symbol]
        self._record_features(iter_operator_features(name, left, right))
        return compare(left, right)

    def _apply_arithmetic(self, _context: object, symbol: str, left: Any, right: Any) -> object:
        self._record_features(iter_operator_features(_ARITHMETIC[symbol], left, right))
        return self._sandbox.binop_table[symbol](left, right)

    def _trace_call(self, context: Any, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call `callee` for a template, and record the features of the call."""
        # Jinja passes the variables of the enclosing loop and block as keywords.
        given = {k: v for k, v in keywords.items() if k not in ("_loop_vars", "_block_vars")}
        self._record_features(self._iter_call_features(callee, arguments, given))
        if not isinstance(callee, Macro):
            return self._call(context, callee, *arguments, **keywords)
        self._active_macros.append(callee)
        try:
            return self._call(context, callee, *arguments, **keywords)
        finally:
            self._active_macros.pop()

    def _iter_call_features(
        self, callee: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Iterator[str]:
        name = next((n for n, value in self._sandbox.globals.items() if value is callee), None)
        if isinstance(callee, Macro) and callee.name:
            required = self._required_parameters[callee.name]
            variants = {
                "call": True,
                "keyword_argument": keywords.keys() - {"caller"},
                "missing_argument": set(required[len(arguments) :]) - keywords.keys(),
                "recursion": callee in self._active_macros,
            }
            yield from (f"macro.{variant}" for variant, is_used in variants.items() if is_used)
        elif isinstance(callee, Macro):  # the body of a `call` block
            yield "function.caller"
        elif name:
            yield f"function.{name}"
            if name == "namespace" and any(key.startswith("_") for key in keywords):
                yield "function.namespace.underscore"
            parameters = {"range": ("", "start", "step"), "dict": ("mapping",)}.get(name, ())
            yield from (f"function.{name}.{p}" for p in parameters[: len(arguments)] if p)
        elif get_type_name(callee) == "function" and isinstance(
            subject := getattr(callee, "__self__", None), str | dict
        ):
            construct = f"method.{callee.__name__}"
            yield from iter_argument_features(construct, subject, arguments, keywords)


def trace_template(
    source: str, chats: list[dict[str, Any]], max_length: int = 1_000_000
) -> dict[str, Any]:
    """Return `renders`: for each of `chats` its `text` or `error`, and features in `constructs`.

    Each of `chats` holds all the template's variables. Raises if `source` does not compile.
    """
    return FeatureTracer().run(source, chats, max_length)


if __name__ == "__main__":
    worker.serve(trace_template)
