"""The charge pack under the workload's passport, as one would write it without oapc."""

import re

from .workload import AUDIT_CODE, RECIPIENTS

INVALID = "oap.invalid_context"
MERCHANTS = frozenset(RECIPIENTS)
COUNTRIES = frozenset(["US", "CA"])
BLOCKED = frozenset(["weapons"])
REGIONS = frozenset(["US"])
CAPS = {"USD": (100_000, 300_000)}
RARE = frozenset(
    ["risk_score", "mcp_servers", "mcp_tools", "mcp_server", "mcp_tool", "mcp_session"]
)

is_currency = re.compile("[A-Z]{3}").fullmatch
find_audit_code = re.compile(AUDIT_CODE).search


def is_whole(number):
    return type(number) is float and number.is_integer()


def has_valid_rare_fields(request):
    score = request.get("risk_score", 0)
    lists = [request.get(name, []) for name in ("mcp_servers", "mcp_tools")]
    texts = [request.get(name, "") for name in ("mcp_server", "mcp_tool", "mcp_session")]
    return (
        type(score) in (int, float)
        and 0 <= score <= 100
        and all(type(each) is list for each in lists)
        and all(type(text) is str for text in [*texts, *lists[0], *lists[1]])
    )


def charge(request, spent=0, used_keys=()):
    if type(request) is not dict:
        return INVALID
    try:
        amount, currency, items = request["amount"], request["currency"], request["items"]
        merchant, region = request["merchant_id"], request["region"]
        key, country = request["idempotency_key"], request.get("shipping_country", "US")
        if not (
            (type(amount) is int or is_whole(amount))
            and amount >= 1
            and type(currency) is str
            and is_currency(currency)
            and type(merchant) is str
            and type(region) is str
            and type(country) is str
            and type(key) is str
            and len(key) >= 8
            and type(items) is list
            and items
            and (RARE.isdisjoint(request) or has_valid_rare_fields(request))
        ):
            return INVALID
        blocked = False
        for item in items:
            if type(item) is not dict:
                return INVALID
            quantity, price = item["qty"], item["price"]
            name, category = item.get("name", ""), item.get("category", "")
            if not (
                type(item["sku"]) is str
                and (type(quantity) is int or is_whole(quantity))
                and (type(price) is int or is_whole(price))
                and quantity >= 1
                and price >= 1
                and type(name) is str
                and len(name) <= 200
                and type(category) is str
            ):
                return INVALID
            blocked = blocked or category in BLOCKED
    except KeyError:
        return INVALID
    if currency not in CAPS:
        return "oap.currency_unsupported"
    per_payment, per_day = CAPS[currency]
    if amount > per_payment or len(items) > 100:
        return "oap.limit_exceeded"
    if merchant not in MERCHANTS:
        return "oap.merchant_forbidden"
    if country not in COUNTRIES:
        return "oap.region_blocked"
    if blocked:
        return "oap.category_blocked"
    if spent + amount > per_day:
        return "oap.limit_exceeded"
    if key in used_keys:
        return "oap.idempotency_conflict"
    return "oap.allowed" if region in REGIONS else "oap.region_blocked"


def audited_charge(request):
    code = charge(request)
    if code != "oap.allowed":
        return code
    memo = request.get("memo", "")
    if type(memo) is not str:
        return INVALID
    return code if find_audit_code(memo) else "oap.audit_code_missing"
