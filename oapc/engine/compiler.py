"""A policy as one Python function, with the passport's limits folded in."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from oapc.engine.codegen import Module, literal, name, statements
from oapc.engine.compile_conditions import ConditionCompiler, Scope, clock, negated
from oapc.engine.compile_shape import ShapeCompiler
from oapc.engine.fold import fold
from oapc.model import expr as e
from oapc.model.decision import Decision
from oapc.model.pack import Rule

if TYPE_CHECKING:
    from oapc.engine.policy import DecisionFunction, Policy

_GUARDED = """
try: BODY
except FAILURES as cause: return unevaluable(RULE, cause)
"""


def compile_policy(policy: Policy) -> DecisionFunction:
    namespace: dict[str, Any] = {"host": policy.host}
    exec(compile(_module(policy), "<oapc policy>", "exec"), namespace)
    decide: DecisionFunction = namespace["decide"]
    return decide


def python_source(policy: Policy) -> str:
    return ast.unparse(_module(policy)) + "\n"


def _module(policy: Policy) -> ast.Module:
    module = Module()

    def answer(decision: Decision) -> list[ast.stmt]:
        return statements("return DENIAL", DENIAL=module.constant("denial", decision))

    if policy.inactive is not None:
        return module.finish(answer(policy.inactive))
    body: list[ast.stmt] = []
    if policy.passport.expires is not None:
        expiry = literal(policy.passport.expires)
        body += statements("if NOW >= EXPIRY: return EXPIRED", NOW=clock(), EXPIRY=expiry)
    if policy.unqualified is not None:
        return module.finish(body + answer(policy.unqualified))
    shape = ShapeCompiler(module)
    body += shape.check(policy.pack.context, name("context"))
    conditions = ConditionCompiler(module, policy.pack.context, shape.variables)
    for rule in policy.rules:
        body += _rule(conditions, rule, fold(rule.condition, policy.roots))
    return module.finish(body + statements("return ALLOWED"))


def _rule(conditions: ConditionCompiler, rule: Rule, condition: e.Expr) -> list[ast.stmt]:
    code = conditions.test(condition, Scope())
    if code.known is True:
        return []
    decision = Decision(False, rule.code, rule.message, rule.name)
    denial = conditions.module.constant("denial", decision)
    body = statements("if FAULT: return DENIAL", FAULT=negated(code.node), DENIAL=denial)
    if code.may_fail:
        return statements(_GUARDED, BODY=body, RULE=literal(rule.name))
    return _as_loop(code.node, denial) or body


def _as_loop(test: ast.expr, denial: ast.expr) -> list[ast.stmt]:
    """A rule that is `all(...)` or `not any(...)` as a loop, which costs less than a generator."""
    match test:
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(holds, [loop])]):
            fault = negated(holds)
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("any"), [ast.GeneratorExp(fault, [loop])])):
            pass
        case _:
            return []
    template = "for EACH in ITEMS:\n if FAULT: return DENIAL"
    return statements(template, EACH=loop.target, ITEMS=loop.iter, FAULT=fault, DENIAL=denial)
