"""What every form of the report is made from."""

from dataclasses import dataclass, field

from ..analysis.failures import Failures
from ..analysis.judges import Opinions
from ..analysis.policies import PolicyResult
from ..analysis.verdict import Verdict


@dataclass(frozen=True)
class Report:
    policies: list[PolicyResult]
    verdict: Verdict
    seed: int
    sources: list[str]
    facts: dict[str, int]
    errors: dict[str, int]
    tokens: dict[str, int]
    judges: Opinions | None = None
    failures: list[Failures] = field(default_factory=list)

    @property
    def first(self) -> PolicyResult:
        """The policy that gives the headline."""
        return self.policies[0]

    @property
    def compares_policies(self) -> bool:
        return len(self.policies) > 1
