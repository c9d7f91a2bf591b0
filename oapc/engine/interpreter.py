"""The reference semantics: a plain walk over the model, which keeps a trace."""

import time
from dataclasses import dataclass, field
from typing import Any, assert_never

from oapc.engine.policy import Policy
from oapc.engine.runtime import call_host, settle
from oapc.model import expr as e
from oapc.model import operations as ops
from oapc.model.decision import ALLOWED, EXPIRED, Decision, invalid_context, unevaluable
from oapc.model.pack import Rule
from oapc.model.state import History
from oapc.model.types import violations


@dataclass
class Step:
    """One rule's evaluation. `values` holds every node that had a value, operands first."""

    rule: Rule
    denial: Decision | None = None
    values: list[tuple[e.Expr, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Trace:
    decision: Decision
    steps: list[Step]
    """The rules that were reached, in order."""


def interpret(policy: Policy, context: object, history: History | None = None) -> Trace:
    now = time.time() if history is None else history.now
    expires = policy.passport.expires
    refusals = (
        policy.inactive,
        EXPIRED if expires is not None and now >= expires else None,
        policy.unqualified,
    )
    for refusal in refusals:
        if refusal is not None:
            return Trace(refusal, [])
    for violation in violations(policy.pack.context, context):
        return Trace(invalid_context(str(violation)), [])
    steps = []
    for rule in policy.rules:
        steps.append(step := run_rule(policy, rule, context, history))
        if step.denial is not None:
            return Trace(step.denial, steps)
    return Trace(ALLOWED, steps)


def run_rule(policy: Policy, rule: Rule, context: object, history: History | None) -> Step:
    step = Step(rule)
    try:
        if not _Evaluator(policy, context, history, step).test(rule.condition, {}):
            step.denial = Decision(False, rule.code, rule.message, rule.name)
    except ops.FAILURES as cause:
        step.denial = unevaluable(rule.name, cause)
    return step


@dataclass(frozen=True)
class _Evaluator:
    policy: Policy
    context: object
    history: History | None
    step: Step

    def test(self, expr: e.Expr, scope: dict[str, Any]) -> bool:
        return ops.boolean(self.value(expr, scope))

    def value(self, expr: e.Expr, scope: dict[str, Any]) -> Any:
        value = self._evaluate(expr, scope)
        self.step.values.append((expr, value))
        return value

    def _evaluate(self, expr: e.Expr, scope: dict[str, Any]) -> Any:
        match expr:
            case e.Constant(value):
                return value
            case e.Root(name):
                return self.context if name == "context" else self.policy.roots[name]
            case e.Variable(name):
                return scope[name]
            case e.Get(base, key, soft):
                operands = self.value(base, scope), self.value(key, scope)
                return ops.peek(*operands) if soft else ops.get(*operands, e.label_of(expr))
            case e.Not(operand):
                return not self.test(operand, scope)
            case e.Junction():
                return self._combine(expr, [(operand, scope) for operand in expr.operands])
            case e.Quantifier(_, variable, items, body):
                values = ops.elements(self.value(items, scope))
                return self._combine(expr, [(body, {**scope, variable: v}) for v in values])
            case e.If(condition, then, otherwise):
                return self.value(then if self.test(condition, scope) else otherwise, scope)
            case e.Apply():
                return e.function_of(expr.op)(*[self.value(part, scope) for part in expr.operands])
            case e.Matches(operand, pattern):
                return pattern.search(ops.text(self.value(operand, scope))) is not None
            case e.Recall(counter, keys):
                parts = tuple(ops.counter_key(self.value(part, scope)) for part in keys)
                return 0 if self.history is None else self.history.recall(counter, parts)
            case e.Now():
                return time.time() if self.history is None else self.history.now
            case e.HostCall(name, _, arguments):
                return call_host(self.policy.host, name, *[self.value(a, scope) for a in arguments])
            case e.Failure(message):
                return ops.fail(message)
            case _:
                assert_never(expr)

    def _combine(
        self, node: e.Junction | e.Quantifier, parts: list[tuple[e.Expr, dict[str, Any]]]
    ) -> bool:
        if node.ordered:
            return (any if e.settled_by(node) else all)(self.test(*part) for part in parts)
        return settle(e.settled_by(node), parts, lambda part: self.test(*part))
