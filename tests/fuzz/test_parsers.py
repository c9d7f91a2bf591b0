"""The fuzzer's seeds, and inputs that once crashed a reader or came close."""

import pytest
from fuzz.parsers import READERS, exercise, seeds

PASSPORT = 'passport p {{ assurance L2 owner org "a" {} }}'
FINDINGS = [
    ("language", PASSPORT.format("metadata { oapc_packs: 1 } grant a via vault.transfer.v1 {}")),
    ("language", PASSPORT.format(f"grant a via {'a' * 300} {{}}")),
    ("javascript", "'aaaa'" + ".replace('a', \"$'$'$'$'$'$'$'$'\")" * 30),
    ("plain", "*".join(["9" * 100] * 50) + " / 3 > amount"),
    ("schema", '{"properties": {"amount": {"$ref": "#/properties/amount"}}}'),
    ("yaml", "&a a: *a"),
]


@pytest.mark.parametrize("reader", READERS)
def test_no_input_crashes_a_reader(tmp_path, reader):
    for text in [*seeds()[reader], *(text for name, text in FINDINGS if name == reader)]:
        exercise(tmp_path, reader, text)
