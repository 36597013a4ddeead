"""Rewrite a syntax tree so that it reports what Jinja's sandbox has no interceptor for.

A hook is a filter whose first argument names a method of `templates.features.FeatureTracer`.
"""

from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from tokspec.readers.jinja_features.syntax import iter_assignment_targets

HOOK_FILTER = "trace hook"  # which no template can name


def insert_hooks(tree: nodes.Template) -> nodes.Template:
    """Insert the hooks into `tree`, and return it."""
    _OperationHooks().visit(tree)
    for loop in list(tree.find_all(nodes.For)):
        _LoopHooks(loop).insert_hooks()
    return tree


def _build_hook(method: str, subject: Any, *arguments: object) -> Any:
    """Return an expression that calls the tracer's `method` with `subject` and `arguments`."""
    operand, *others = (
        value if isinstance(value, nodes.Expr) else nodes.Const(value)
        for value in (subject, method, *arguments)
    )
    return nodes.Filter(operand, HOOK_FILTER, others, [], None, None, lineno=operand.lineno or 1)


def _build_statement(anchor: nodes.Node, method: str, *arguments: object) -> nodes.Stmt:
    """Return a statement on the line of `anchor` that calls the tracer's `method`."""
    return nodes.ExprStmt(_build_hook(method, *arguments), lineno=anchor.lineno)


class _OperationHooks(NodeTransformer):
    """Reports lookups, comparisons, and each value that is printed or tested for truth."""

    def visit(self, node: nodes.Node, *_args: Any, **_kwargs: Any) -> Any:
        if isinstance(node, nodes.Call) and isinstance(callee := node.node, nodes.Getattr):
            node.node = callee.node
            self.generic_visit(node)
            node.node = _build_hook("get_method", node.node, callee.attr)
            return node
        self.generic_visit(node)
        match node:
            case nodes.Getattr():
                return _build_hook("get_attribute", node.node, node.attr)
            case nodes.Getitem(arg=nodes.Slice() as bounds):
                return _build_hook("get_slice", node.node, bounds.start, bounds.stop, bounds.step)
            case nodes.Getitem():
                return _build_hook("get_item", node.node, node.arg)
            case nodes.Compare(ops=[comparison]):
                return _build_hook("compare_values", node.expr, comparison.op, comparison.expr)
        self._wrap_operands(node)
        return node

    def _wrap_operands(self, node: nodes.Node) -> None:
        match node:
            case nodes.Output():
                node.nodes = [
                    _build_hook("pass_output", part, not isinstance(part, nodes.TemplateData))
                    for part in node.nodes
                ]
            case nodes.Concat():
                node.nodes = [_build_hook("pass_value", n, "operator.concat") for n in node.nodes]
            case nodes.If() | nodes.CondExpr() | nodes.For() if node.test:
                node.test = _build_hook("pass_value", node.test, "truth")
            case nodes.And() | nodes.Or():
                feature = f"operator.{node.operator}"
                node.left = _build_hook("pass_value", node.left, "truth", feature)
            case nodes.Not():
                node.node = _build_hook("pass_value", node.node, "truth", "operator.not")
            case nodes.Neg() if not isinstance(node.node, nodes.Const):
                node.node = _build_hook("pass_value", node.node, "operator.negate")


class _LoopHooks(NodeTransformer):
    """Reports one loop's iterations and exits, and each use of a variable that its body sets."""

    def __init__(self, loop: nodes.For) -> None:
        self._loop, self._loop_id = loop, id(loop)
        self._depth = 0  # of nested loops
        assigned = iter_assignment_targets(loop)
        self._names = {target.name for target in assigned if isinstance(target, nodes.Name)}
        targets = loop.target.items if isinstance(loop.target, nodes.Tuple) else [loop.target]
        self._names -= {target.name for target in targets if isinstance(target, nodes.Name)}

    def insert_hooks(self) -> None:
        loop = self._loop
        loop.iter = _build_hook("start_loop", loop.iter, self._loop_id)
        body = nodes.Scope(loop.body)  # a container, so that one statement can become several
        self.generic_visit(body)
        loop.body = [_build_statement(loop, "start_iteration", self._loop_id), *body.body]

    def visit(self, node: nodes.Node, *_args: Any, **_kwargs: Any) -> Any:
        self._depth += isinstance(node, nodes.For)
        self.generic_visit(node)
        self._depth -= isinstance(node, nodes.For)
        match node:
            case nodes.Name(name=name, ctx="load") if name in self._names:
                return _build_hook("read_variable", node, self._loop_id, name)
            case (
                nodes.Assign(target=nodes.Name(name=name))
                | nodes.AssignBlock(target=nodes.Name(name=name))
            ):
                value = nodes.Name(name, "load", lineno=node.lineno)
                return [node, _build_statement(node, "assign_variable", value, self._loop_id, name)]
            case nodes.Break() | nodes.Continue() if not self._depth:
                statement = type(node).__name__.lower()
                return [_build_statement(node, "leave_iteration", self._loop_id, statement), node]
        return node
