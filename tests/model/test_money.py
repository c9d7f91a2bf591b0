from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oapc.model.money import format_money, to_minor_units


@pytest.mark.parametrize(
    ("amount", "currency", "units"),
    [(-9.95, "USD", -995), (1.1, "USD", 110), (500, "JPY", 500), (Decimal("1.234"), "KWD", 1234)],
)
def test_amounts_convert_exactly(amount, currency, units):
    assert to_minor_units(amount, currency) == units


@pytest.mark.parametrize("amount", [0.001, 0.1 + 0.2, "5", True, None, float("nan"), 1e200])
def test_what_is_no_whole_number_of_cents_is_refused(amount):
    with pytest.raises(ValueError):
        to_minor_units(amount, "USD")


@given(st.integers(-(10**40), 10**40), st.sampled_from(["USD", "JPY", "KWD"]))
def test_formatted_money_reads_back(units, currency):
    number, code = format_money(units, currency, "_").split()
    assert to_minor_units(Decimal(number), code) == units
