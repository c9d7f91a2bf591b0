import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oapc.model.patterns import Pattern

_atoms = st.sampled_from(["a", "b", ".", r"\d", r"\W", "[ab]", "[^a]", "[0-9a-]", r"\."])
_counts = st.sampled_from(["", "", "*", "+", "?", "{2}", "{1,2}", "{2,}"])
_patterns = st.recursive(
    st.builds("{}{}".format, _atoms, _counts),
    lambda inner: (
        st.builds("{}{}".format, inner, inner)
        | st.builds("({}|{}){}".format, inner, inner, _counts)
        | st.builds("({}){}".format, inner, _counts)
    ),
    max_leaves=4,
)


@given(
    st.sampled_from(["{}", "^{}", "{}$", "^{}$"]),
    _patterns,
    st.lists(st.text("ab1.-é", max_size=5)),
)
def test_matching_agrees_with_re(anchors, body, texts):
    source = anchors.format(body)
    for text in texts:
        assert bool(Pattern.parse(source).search(text)) == bool(re.search(source, text, re.ASCII))


@pytest.mark.parametrize("source", [r"^\d{2}$", r"^(\d|x)+$"])
@pytest.mark.parametrize("text", ["12\n", "1\u0662", "\n12", "1\ud800"])
def test_no_newline_or_foreign_digit_slips_through(source, text):
    assert Pattern.parse(source).search("12")
    assert not Pattern.parse(source).search(text)


@pytest.mark.parametrize("source", [r"(a)\1", "(?i)a", r"\bword", "a{2,1}", "[z-a]", "(a", "*"])
def test_what_is_not_supported_is_refused(source):
    with pytest.raises(ValueError):
        Pattern.parse(source)
