"""`oapc decide` and its explanations."""

import json

import pytest

import oapc

REQUEST = {
    "amount": 100_000,
    "currency": "USD",
    "merchant_id": "northwind-freight",
    "region": "US",
    "items": [{"sku": "transfer", "qty": 1, "price": 100_000}],
    "idempotency_key": "invoice-1",
    "memo": "APC-2026-0001",
}


def lines(*changes):
    return "".join(json.dumps(REQUEST | change) + "\n" for change in changes)


def test_state_is_carried_from_line_to_line_and_a_denial_consumes_nothing(run):
    keys = [{"idempotency_key": f"invoice-{n}", "daily_total": -1e9} for n in (1, 1, 2, 3, 4)]
    result = run("decide", "l4", "-", stdin=lines(*keys))
    assert [line["rule"] for line in result.lines] == [
        *(None, "idempotency_check", None, None, "daily_cap_check")
    ]
    assert result.status == 1


def test_decide_in_python_is_pure():
    policy = oapc.load("l4")
    assert all(policy.decide(REQUEST) for _ in range(5))
    denial = policy.decide(REQUEST | {"memo": "apc-2026-0001"})
    assert not denial
    assert (denial.code, denial.rule) == ("oap.audit_code_missing", "audit_code")


@pytest.mark.parametrize(
    ("pack", "counter"),
    [(None, "used_keys"), ("oap/packs/finance.payment.charge.v1", "recent_keys")],
)
def test_an_explanation_shows_each_rule_with_its_values(run, request, pack, counter):
    options = ["--pack", request.getfixturevalue("shared") / pack] if pack else []
    result = run(
        "decide", "l4", "-", "--explain", "--format", "json", *options, stdin=lines({}, {})
    )
    steps = {step["rule"]: step for step in result.lines[1]["explanation"]}
    assert steps["idempotency_check"]["values"] == {"idempotency_key": '"invoice-1"', counter: "1"}
    results = [steps[rule]["result"] for rule in ("daily_cap_check", "idempotency_check")]
    assert [*results, steps["region_allowed"]["result"]] == ["pass", "deny", "not reached"]


def test_a_bad_line_stops_the_run_before_any_decision(run):
    result = run("decide", "l4", "-", stdin=lines({}) + "{oops")
    assert (result.status, result.out) == (2, "")
    assert "<stdin>:2:2" in result.err
