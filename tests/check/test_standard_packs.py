"""The refund, payout and export packs. The conformance suite covers the charge pack."""

import pytest
from generated import passport_for

import oapc

PAYOUT = {
    "amount": 100,
    "currency": "USD",
    "destination_type": "bank_account",
    "destination_id": "ann",
    "payout_method": "ach",
    "compliance_notes": "checked",
}
PAYOUT_LIMITS = {
    "supported_currencies": ["USD", "EUR"],
    "currency_limits": {
        "USD": {"max_per_tx": 500, "max_daily_amount": 900},
        "EUR": {"max_per_tx": 500},
    },
    "allowed_destination_types": ["bank_account"],
    "allowed_recipients": [
        {"id": "ann"},
        {"id": "bob", "limits": {"currency": "USD", "max_amount": 200, "daily_cap": 300}},
    ],
    "max_payouts_per_day": 3,
}
REFUND = {
    "amount": 100,
    "currency": "USD",
    "order_id": "o",
    "customer_id": "c",
    "reason_code": "fraud",
    "region": "US",
}
REFUND_LIMITS = {
    "currency_limits": {"USD": {"max_per_tx": 500, "daily_cap": 600}},
    "reason_codes": ["fraud"],
}
EXPORT = {"collection": "users", "estimated_rows": 10, "include_pii": False, "region": "US"}
EXPORT_LIMITS = {"max_rows": 10, "allowed_collections": ["users"]}
BOB = {"destination_id": "bob", "amount": 200}
SAME_KEY = {"idempotency_key": "same-key"}


@pytest.fixture
def denying_rule(write):
    """The rule that denies the last of several requests, all the others being allowed."""

    def denying_rule(capability, limits, request, changes, pack=None):
        passport = write("p.json", passport_for([capability], {capability: limits}))
        guard = oapc.Guard(oapc.load(passport, pack), clock=lambda: 0)
        *earlier, last = (
            guard.authorize({**request, "idempotency_key": f"request-{n}", **change})
            for n, change in enumerate(changes)
        )
        assert all(earlier)
        assert last.allow or last.code != "oap.policy_error"
        return "none" if last.allow else last.rule

    return denying_rule


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ([{"amount": 500}, {"amount": 400}], "none"),
        ([{"destination_id": "eve"}], "recipient_allowed"),
        ([{"currency": "GBP"}], "currency_supported"),
        ([{"amount": 501}], "per_tx_amount_cap"),
        ([{"destination_type": "crypto_address"}], "destination_type_allowed"),
        ([BOB | {"currency": "EUR"}], "recipient_currency"),
        ([BOB | {"amount": 201}], "recipient_cap"),
        ([BOB, {}, BOB | {"amount": 100}], "none"),
        ([BOB, BOB | {"amount": 101}], "recipient_daily_cap"),
        ([{}] * 4, "daily_count_check"),
        ([{"amount": 500}, {"amount": 401}], "daily_cap_check"),
        ([{"compliance_notes": ""}], "compliance_check"),
        ([SAME_KEY] * 2, "idempotency_check"),
    ],
)
def test_payout(denying_rule, changes, rule):
    assert denying_rule("payments.payout", PAYOUT_LIMITS, PAYOUT, changes) == rule


def test_an_empty_list_of_recipients_admits_nobody(denying_rule):
    limits = PAYOUT_LIMITS | {"allowed_recipients": []}
    assert denying_rule("payments.payout", limits, PAYOUT, [{}]) == "recipient_allowed"


def test_the_public_payout_pack_pays_anyone(denying_rule, shared):
    pack = shared / "oap/packs/finance.payment.payout.v1"
    changes = [{"destination_id": "eve"}]
    assert denying_rule("payments.payout", PAYOUT_LIMITS, PAYOUT, changes, pack) == "none"


def test_the_exported_payout_pack_keeps_each_recipients_cap(denying_rule, run, write):
    pack = write("pack.json", run("compile", "finance.payment.payout.v1", "--emit", "pack").out)
    changes = [BOB, BOB]
    found = denying_rule("payments.payout", PAYOUT_LIMITS, PAYOUT, changes, pack)
    assert found == "recipient_daily_cap"


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ([{"amount": 500}, {"order_total_minor": 150, "already_refunded_minor": 50}], "none"),
        ([{"currency": "EUR"}], "currency_supported"),
        ([{"amount": 501}], "per_tx_amount_cap"),
        ([{"reason_code": "whim"}], "reason_code_valid"),
        ([{"order_currency": "EUR"}], "same_currency"),
        ([{"order_total_minor": 150, "already_refunded_minor": 51}], "within_order"),
        ([{"amount": 500}, {"amount": 101}], "daily_cap_check"),
        ([SAME_KEY] * 2, "idempotency_check"),
        ([{"region": "CA"}], "region_allowed"),
    ],
)
def test_refund(denying_rule, changes, rule):
    assert denying_rule("finance.payment.refund", REFUND_LIMITS, REFUND, changes) == rule


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({}, "none"),
        ({"collection": "keys"}, "collection_allowed"),
        ({"estimated_rows": 11}, "row_limit"),
        ({"include_pii": True}, "pii_allowed"),
        ({"region": "CA"}, "region_allowed"),
    ],
)
def test_export(denying_rule, change, rule):
    assert denying_rule("data.export", EXPORT_LIMITS, EXPORT, [change]) == rule
