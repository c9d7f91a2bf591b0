"""Each limit, tried in a process that is killed if it takes too much memory or time."""

import json
import subprocess
import sys

import pytest
from generated import passport_for

from oapc import bounds

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
import oapc
request = {"amount": 1, "currency": "USD", "region": "US", "idempotency_key": "12345678"}
request |= {"merchant_id": "a" * 9_999 + "!", "items": [{"sku": "a", "qty": 1, "price": 1}]}
try:
    print(oapc.load(sys.argv[1]).decide(request))
except oapc.OapcError as error:
    print(error)
"""
CAPS = {"USD": {"max_per_tx": 1, "daily_cap": 1}}


def dsl(limits="", pack=""):
    return f"""pack p extends finance.payment.charge.v1 {{ {pack} }}
    passport a {{ owner org "a" assurance L2 regions ["US"]
      grant payments.charge via p {{ currency_limits = {json.dumps(CAPS)} {limits} }} }}"""


def data(**limits):
    return json.dumps(passport_for(["payments.charge"], {"currency_limits": CAPS, **limits}))


def rule(condition):
    return dsl(pack=f'rule r: {condition} else x.no "No"')


def recipients():
    return [*(f"account-{n}" for n in range(99_999)), "a" * 9_999 + "!"]


def doubling(first, step):
    return "\n".join([first, *(step.format(n=n + 1, last=n) for n in range(40))])


def long_list():
    return "[" + "1," * (bounds.LIST_LENGTH + 1) + "1]"


def nested(form, depth, inner):
    return nested(form, depth - 1, form.format(inner, n=depth)) if depth else inner


CASES = {
    "size.oap": (lambda: " " * (bounds.FILE_BYTES + 1), "limit of 32 MiB"),
    "tokens.json": (lambda: "[" + "[]," * 10**6 + "1]", "limit of 2,000,000 tokens"),
    "nesting.oap": (lambda: "let a = " + "[" * 5000 + "]" * 5000, "deeper than the limit of 64"),
    "nesting.json": (lambda: "[" * 100_000, "deeper than the limit of 64"),
    "nesting.yaml": (lambda: "- " * 500, "deeper than the limit of 64"),
    "list.oap": (lambda: f"let a = {long_list()}", "limit of 250,000 items"),
    "list.yaml": (long_list, "limit of 250,000 items"),
    "digits.oap": (lambda: "let a = " + "1_" * 10**6 + "1", "limit of 100 digits"),
    "digits.json": (lambda: "1" * 10**6, "limit of 100 digits"),
    "digits.yaml": (lambda: "1" * 10**6, "limit of 100 digits"),
    "aliases.yaml": (
        lambda: doubling("a0: &a0 [1]", "a{n}: &a{n} [*a{last}, *a{last}]"),
        "limit of 2,000,000 values",
    ),
    "constants.oap": (
        lambda: doubling("let a0 = [1]", "let a{n} = [a{last}, a{last}]"),
        "expands beyond the limits",
    ),
    "parts.oap": (lambda: dsl(pack="capability a " * 1001), "more parts than the limit of 1,000"),
    "operations.oap": (
        lambda: rule(" and ".join(["amount + amount + amount > amount"] * 999)),
        "limit of 10,000 operations",
    ),
    "loops.oap": (
        lambda: rule(nested("all({} for x{n} in [1, 2, 3])", 25, "amount > 0")),
        "nest deeper than the limit of 4",
    ),
    "types.oap": (
        lambda: dsl(pack=f"context {{ a: {nested('list<{}>', 17, 'int')} }}"),
        "deeper than the limit of 16",
    ),
    "errors.json": (lambda: data(allowed_merchant_ids=[1] * 10_000), "limit of 100 errors"),
    "pattern.oap": (lambda: rule(f"region matches /{'a' * 10**7}/"), "limit of 1000 characters"),
    "repeats.oap": (lambda: rule("region matches /((a{999}){999}){999}/"), "too large"),
    "backtracking.oap": (lambda: rule("merchant_id matches /(a+)+/"), "deny x.no"),
    "recipients.oap": (
        lambda: dsl(f"allowed_merchant_ids = {json.dumps(recipients())}"),
        "allow\n",
    ),
    "recipients.json": (lambda: data(allowed_merchant_ids=recipients()), "allow\n"),
    "recipients.yaml": (lambda: data(allowed_merchant_ids=recipients()), "allow\n"),
}


def outcome(path):
    return subprocess.check_output([sys.executable, "-c", CAPPED, path], text=True)


@pytest.mark.parametrize("name", CASES)
def test_a_file_at_or_past_a_limit(write, name):
    content, expected = CASES[name]
    assert expected in outcome(write(name, content()))


def test_an_import_cycle(write):
    write("b.oap", 'import "a.oap"')
    assert "imports itself" in outcome(write("a.oap", 'import "b.oap"'))


@pytest.mark.parametrize(("depth", "expected"), [(16, "allow\n"), (17, "limit of 16")])
def test_imports_that_fan_out_are_read_once(write, depth, expected):
    for n in range(1, depth):
        write(f"{n}.oap", f'import "{n + 1}.oap" import "./{n + 1}.oap" ' * 3)
    write(f"{depth}.oap", "let shared = 1")
    assert expected in outcome(write("p.oap", f'import "1.oap" {dsl()}'))
