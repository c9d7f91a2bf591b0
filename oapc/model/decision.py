"""A policy's answer to one request."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Decision:
    allow: bool
    code: str
    message: str
    rule: str | None = None
    """The rule that denied, or None if the request was allowed or failed before the rules."""

    def __bool__(self) -> bool:
        # Without this, `if policy.decide(request):` would pass every denial.
        return self.allow

    def __str__(self) -> str:
        if self.allow:
            return "allow"
        return f"deny {self.code}: {self.message}" + (f" (rule {self.rule})" if self.rule else "")


def decision_json(decision: Decision) -> dict[str, Any]:
    reason = {"code": decision.code, "message": decision.message}
    return {"allow": decision.allow, "reasons": [reason], "rule": decision.rule}


ALLOWED = Decision(True, "oap.allowed", "The request is within the passport's limits")
EXPIRED = Decision(False, "oap.passport_suspended", "The passport has expired")


def invalid_context(message: str) -> Decision:
    return Decision(False, "oap.invalid_context", message)


def policy_error(message: str, rule: str | None = None) -> Decision:
    return Decision(False, "oap.policy_error", message, rule)


def unevaluable(rule: str, cause: object) -> Decision:
    return policy_error(f"Rule {rule} cannot be evaluated: {cause}", rule)
