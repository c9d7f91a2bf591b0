"""Makes receipts."""

import base64
import hashlib
import math
import time
import uuid
from datetime import UTC, datetime
from typing import Any

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from oapc.diagnostics import error
from oapc.engine.policy import Policy
from oapc.model.decision import Decision
from oapc.receipts.keys import key_id

FORMAT = 1


def digest(value: Any, subject: str) -> str:
    try:
        return f"sha256:{hashlib.sha256(rfc8785.dumps(value)).hexdigest()}"
    except ValueError as cause:
        raise error(f"{subject} has no RFC 8785 form to digest: {cause}") from None


def request_digests(requests: list[Any]) -> list[str]:
    return [digest(request, f"request {number}") for number, request in enumerate(requests, 1)]


def signed_content(receipt: dict[str, Any]) -> bytes:
    return rfc8785.dumps({key: value for key, value in receipt.items() if key != "signature"})


def signature_text(signature: bytes) -> str:
    return f"ed25519:{base64.b64encode(signature).decode()}"


class Signer:
    def __init__(self, key: Ed25519PrivateKey, policy: Policy, lifetime: int) -> None:
        self._key = key
        self._policy = policy
        self._lifetime = lifetime
        self._passport_digest = digest(policy.passport.data, "the passport")

    def receipt(self, decision: Decision, request_digest: str) -> dict[str, Any]:
        passport, issued = self._policy.passport, math.floor(time.time())
        expires = issued + self._lifetime
        if decision.allow and passport.expires is not None:
            expires = max(issued, min(expires, math.floor(passport.expires)))
        reason = {
            "code": decision.code,
            # A message can quote a request, and RFC 8785 has no form for half a surrogate pair.
            "message": decision.message.encode(errors="backslashreplace").decode(),
            # OAP's schema admits further keys in a reason, and nowhere else.
            "oapc": {"format": FORMAT, "request_digest": request_digest, "rule": decision.rule},
        }
        receipt = {
            "allow": decision.allow,
            "reasons": [reason],
            "decision_id": str(uuid.uuid4()),
            "policy_id": self._policy.pack.id,
            "passport_id": passport.id,
            "agent_id": passport.id,
            "owner_id": passport.data["owner_id"],
            "assurance_level": passport.assurance,
            "issued_at": _time_text(issued),
            "created_at": _time_text(issued),
            "expires_at": _time_text(expires),
            "expires_in": expires - issued,
            "passport_digest": self._passport_digest,
            "kid": key_id(self._key),
        }
        return receipt | {"signature": signature_text(self._key.sign(signed_content(receipt)))}


def _time_text(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
