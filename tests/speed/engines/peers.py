"""The pack's rules in other engines, with the limits as constants and no check of shape.

Each peer gives its interfaces, as functions that decide every request and return the verdicts and
the seconds. Whatever an interface lets a caller prepare, even for one request, is not timed.
"""

import json
import subprocess
import tempfile
import time
from functools import cache, partial
from pathlib import Path

from . import workload

MERCHANTS = json.dumps(workload.RECIPIENTS)
CODE = json.dumps(workload.AUDIT_CODE)


def timed(decide_all):
    start = time.process_time()
    verdicts = decide_all()
    return verdicts, time.process_time() - start


def zen_engine(requests, with_pattern):
    import zen

    rule = f"""
        currency == "USD" and amount >= 1 and amount <= 100000 and len(items) <= 100
        and merchant_id in {MERCHANTS} and shipping_country in ["US", "CA"]
        and none(items, #.category in ["weapons"]) and amount <= 300000 and region in ["US"]
    """ + (f"and matches(memo, {CODE})" if with_pattern else "")
    evaluate = zen.compile_expression(rule).evaluate
    texts = [json.dumps(request) for request in requests]
    return {
        "compiled expression, dict": partial(timed, lambda: list(map(evaluate, requests))),
        "compiled expression, JSON": partial(timed, lambda: list(map(evaluate, texts))),
    }


def rust_cel(requests, with_pattern):
    import cel

    rule = f"""
        r.currency == "USD" && r.amount >= 1 && r.amount <= 100000 && size(r.items) <= 100
        && r.merchant_id in {MERCHANTS} && r.shipping_country in ["US", "CA"]
        && !r.items.exists(item, item.category in ["weapons"])
        && r.amount <= 300000 && r.region in ["US"]
    """ + (f"&& r.memo.matches({CODE})" if with_pattern else "")
    one, batch = cel.compile(rule).execute, cel.compile(f"requests.map(r, {rule})").execute
    contexts = [cel.Context({"r": request}) for request in requests]
    together = cel.Context({"requests": requests})
    return {
        "compiled program, prepared Context": partial(timed, lambda: list(map(one, contexts))),
        "compiled program, one batch": partial(timed, lambda: batch(together)),
    }


def cedar(requests, with_pattern):
    import cedarpy

    # Cedar has neither loops nor regular expressions: it gets a set of categories, and a wildcard.
    rule = f"""
        context.currency == "USD" && context.amount >= 1 && context.amount <= 100000
        && context.item_count <= 100 && {MERCHANTS}.contains(context.merchant_id)
        && ["US", "CA"].contains(context.shipping_country)
        && !context.categories.containsAny(["weapons"])
        && context.amount <= 300000 && ["US"].contains(context.region)
    """ + ('&& context.memo like "*APC-*-*"' if with_pattern else "")
    policies = cedarpy.PolicySet.from_str(f"permit(principal, action, resource) when {{{rule}}};")
    entities = cedarpy.Entities.from_json_str("[]")

    def query(request):
        context = dict(request)
        categories = [item["category"] for item in context.pop("items")]
        context |= {"categories": categories, "item_count": len(categories)}
        parties = {"principal": "Agent", "action": "Action", "resource": "Bank"}
        entities = {role: {"type": kind, "id": "a"} for role, kind in parties.items()}
        return {**entities, "context": json.dumps(context)}

    queries = list(map(query, requests))

    def batch():
        return [each.allowed for each in cedarpy.is_authorized_batch(queries, policies, entities)]

    return {"parsed policies, one batch": partial(timed, batch)}


def opa(requests, with_pattern):
    rule = f"""
        package pay
        default allow(_) := false
        allow(r) if {{
            r.currency == "USD"; r.amount >= 1; r.amount <= 100000; count(r.items) <= 100
            r.merchant_id in {{{MERCHANTS[1:-1]}}}; r.shipping_country in {{"US", "CA"}}
            not blocked(r); r.amount <= 300000; r.region in {{"US"}}
            {f"regex.match({CODE}, r.memo)" if with_pattern else ""}
        }}
        blocked(r) if r.items[_].category in {{"weapons"}}
        verdicts := [allow(r) | some r in input]
    """

    def batch():
        with tempfile.TemporaryDirectory() as folder:
            (policy := Path(folder, "pay.rego")).write_text(rule)
            command = [
                "opa",
                "eval",
                "--metrics",
                "--count=5",
                "-I",
                "-d",
                policy,
                "data.pay.verdicts",
            ]
            answer = json.loads(
                subprocess.check_output(command, input=json.dumps(requests).encode())
            )
        nanoseconds = answer["aggregated_metrics"]["timer_rego_query_eval_ns"]["min"]
        return answer["result"][0]["expressions"][0]["value"], nanoseconds / 1e9

    return {"one batch, by its own timer": batch}


PEERS = {
    "zen-engine": zen_engine,
    "common-expression-language": rust_cel,
    "cedarpy": cedar,
    "opa": opa,
}


@cache
def _interfaces(peer, with_pattern):
    return PEERS[peer](workload.requests(), with_pattern)


def run(peer, with_pattern):
    """In the peer's own process: each interface's verdicts and seconds."""
    return {name: decide() for name, decide in _interfaces(peer, with_pattern).items()}
