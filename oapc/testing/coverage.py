"""Which rules, and which conditions within them, the cases saw both true and false."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from oapc.diagnostics import printable
from oapc.engine.policy import Policy
from oapc.model import expr as e
from oapc.model.pack import Rule
from oapc.testing.cases import Case
from oapc.testing.runner import traces

_Seen = defaultdict[tuple[str, int], set[bool]]
"""The outcomes of each node, by its rule's name and its identity."""

_WORDS = {(True, True): "both", (True, False): "only true", (False, True): "only false"}


def measure_coverage(cases: Iterable[Case]) -> list[dict[str, Any]]:
    """One entry for each policy, ready for JSON."""
    seen: dict[Policy, _Seen] = {}
    for case in cases:
        outcomes = seen.setdefault(case.policy, defaultdict(set))
        for step in (step for trace in traces(case) for step in trace.steps):
            for node, value in step.values:
                if isinstance(value, bool):
                    outcomes[step.rule.name, id(node)].add(value)
    return [
        {
            "passport": policy.passport.document.source.name,
            "pack": policy.pack.id,
            "rules": [_rule_entry(rule, outcomes) for rule in policy.pack.rules],
        }
        for policy, outcomes in seen.items()
    ]


def coverage_text(policies: Iterable[dict[str, Any]]) -> str:
    return "\n\n".join("\n".join(map(printable, _policy_lines(policy))) for policy in policies)


def _rule_entry(rule: Rule, seen: _Seen) -> dict[str, Any]:
    def outcomes(node: e.Expr) -> dict[str, bool]:
        values = seen[rule.name, id(node)]
        return {"true": True in values, "false": False in values}

    conditions = [
        {"condition": e.label_of(node), **outcomes(node)} for node in _conditions(rule.condition)
    ]
    return {"rule": rule.name, **outcomes(rule.condition), "conditions": conditions}


def _conditions(node: e.Expr) -> Iterator[e.Expr]:
    """The smallest tests that the author wrote. Nodes without text of their own are not those."""
    parts: list[e.Expr] = []
    if isinstance(node, e.Quantifier | e.Junction | e.Not):
        parts = [node.body] if isinstance(node, e.Quantifier) else e.children(node)
    inner = [found for part in parts for found in _conditions(part) if found.span != node.span]
    yield from inner or ([node] if node.span else [])


def _policy_lines(policy: dict[str, Any]) -> Iterator[str]:
    rules = policy["rules"]
    conditions = [condition for rule in rules for condition in rule["conditions"]]
    yield f"Coverage of {policy['passport']} under {policy['pack']}"
    for rule in rules:
        yield f"  {_word(rule):<12}{rule['rule']}"
        for condition in rule["conditions"] if len(rule["conditions"]) > 1 else ():
            yield f"  {_word(condition):<12}  {condition['condition']}"
    yield f"  Seen both true and false: {_share(rules)} rules, {_share(conditions)} conditions"


def _word(entry: dict[str, Any]) -> str:
    return _WORDS.get((entry["true"], entry["false"]), "never")


def _share(entries: list[dict[str, Any]]) -> str:
    return f"{sum(entry['true'] and entry['false'] for entry in entries)} of {len(entries)}"
