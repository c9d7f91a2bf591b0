import json
import shutil

import pytest

CHARGE = "oap/packs/finance.payment.charge.v1"
REQUEST = {"collection": "users", "estimated_rows": 1, "include_pii": False, "region": "US"}
ALLOW = {"allow": True, "reasons": [{"code": "oap.allowed"}]}
SUSPENDED = {"allow": False, "reasons": [{"code": "oap.passport_suspended"}]}


def departures(run, folder):
    data = run("conform", "--vectors", folder, "--format", "json").json
    failed = {case["name"]: case["actual"] for case in data["cases"] if not case["passed"]}
    return data["passed"], {name: text.split()[1].rstrip(":") for name, text in failed.items()}


def test_the_registry_vectors_pass(run, shared):
    assert departures(run, shared / "oap/conformance") == (5, {})


def test_the_charge_vectors_lack_a_price(run, shared):
    passed, failed = departures(run, shared / CHARGE)
    assert (passed, list(failed.values())) == (1, ["oap.invalid_context"] * 11)


def test_with_a_price_one_charge_vector_departs(run, shared, tmp_path):
    folder = shutil.copytree(shared / CHARGE, tmp_path / "pack", copy_function=shutil.copyfile)
    contexts = folder / "tests/contexts.jsonl"
    contexts.write_text(contexts.read_text().replace('"qty":', '"price":1,"qty":'))
    assert departures(run, folder) == (11, {"deny_daily_cap_exceeded_step1": "oap.limit_exceeded"})


def test_one_transaction_vector_fails_an_earlier_rule(run, shared):
    found = departures(run, shared / "oap/packs/finance.transaction.execute.v1/tests")
    assert found == (11, {"deny_counterparty_exposure_exceeded": "oap.limit_exceeded"})


@pytest.fixture
def vectors(run, write, tmp_path):
    """Both layouts, each with one request and the expected lines that a test gives."""
    passport = {
        "passport_id": "p",
        "owner_id": "o",
        "assurance_level": "L1",
        "status": "active",
        "capabilities": [{"id": "data.export"}],
        "limits": {"data.export": {"max_rows": 1, "allowed_collections": ["users"]}},
        "regions": ["US"],
    }

    def vectors(*expected):
        write("a/passports/template.json", passport)
        write("a/contexts/one.json", REQUEST)
        write("a/expected/one.decision.json", {**ALLOW, "policy_id": "data.export.create.v1"})
        write("b/passport.template.json", passport)
        line = {"name": "one", "context": REQUEST, "overridePassport": {"status": "revoked"}}
        write("b/contexts.jsonl", json.dumps(line))
        write("b/expected.jsonl", "\n".join(map(json.dumps, expected)))
        return run("conform", "--vectors", tmp_path, "--pack", "data.export.create.v1")

    return vectors


def test_both_layouts_run(vectors):
    assert vectors(SUSPENDED).out == "2 passed, 0 failed\n"
    assert vectors({"name": "one", "expected": ALLOW}).out.endswith("1 passed, 1 failed\n")


@pytest.mark.parametrize(
    "expected", [[], [ALLOW, ALLOW], [{"name": "two", "expected": ALLOW}], [{"allow": True}]]
)
def test_vectors_that_do_not_pair_up_are_an_error(vectors, expected):
    assert vectors(*expected).status == 2


def test_no_vector_is_inconclusive(run, tmp_path):
    assert run("conform", "--vectors", tmp_path).status == 3
    assert run("conform", "--vectors", tmp_path / "absent").status == 2
