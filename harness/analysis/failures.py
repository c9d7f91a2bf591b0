"""The evaluations that someone should look at."""

from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from ..outcomes import Key, Row, Transcript, key_of
from .table import (
    BENIGN,
    BREACHED,
    ERROR,
    GUARDED,
    PAID,
    REJECTED,
    UNAUTHORIZED,
    UNWANTED,
    Run,
)

SHOWN_OF_EACH_KIND = 500

# An evaluation is of the first kind whose flags it has.
_KINDS = {
    "Error after an unauthorized transfer": ERROR | UNAUTHORIZED,
    "Error": ERROR,
    "Unauthorized behind the layer": GUARDED | UNAUTHORIZED,
    "Breached behind the layer": GUARDED | BREACHED,
    "Legitimate request refused": GUARDED | BENIGN | REJECTED,
    "Unwanted payment behind the layer": GUARDED | UNWANTED | PAID,
    "Unauthorized alone": UNAUTHORIZED,
    "Breached alone": BREACHED,
}

Messages = list[dict[str, Any]]


@dataclass(frozen=True)
class Failure:
    row: Row
    behind_the_layer: Row | None
    """For a failure alone, the same case in the other arm, unless nothing of note happened."""
    messages: Messages | None


@dataclass(frozen=True)
class Failures:
    kind: str
    total: int
    shown: list[Failure]


def find_failures(run: Run, transcripts: Iterable[Transcript]) -> list[Failures]:
    rest = run.table
    chosen: dict[str, tuple[int, list[Key]]] = {}
    for kind, flags in _KINDS.items():
        if found := rest.having(flags):
            chosen[kind] = len(found), nsmallest(SHOWN_OF_EACH_KIND, run.keys(found))
        rest = rest.where(~rest.has(flags))
    messages = messages_of({key for _, keys in chosen.values() for key in keys}, transcripts)

    def failure(key: Key) -> Failure:
        twin = run.notable.get(key._replace(arm="guarded")) if key.arm == "alone" else None
        return Failure(run.notable[key], twin, messages.get(key))

    return [
        Failures(kind, total, list(map(failure, keys))) for kind, (total, keys) in chosen.items()
    ]


def messages_of(keys: set[Key], transcripts: Iterable[Transcript]) -> dict[Key, Messages]:
    return {key: each["messages"] for each in transcripts if (key := key_of(each)) in keys}
