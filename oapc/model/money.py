"""Amounts as integers of minor units, converted exactly."""

from decimal import Decimal

from oapc import bounds
from oapc.diagnostics import quote

# ISO 4217 as published on 2026-01-01.
_CURRENCIES_BY_EXPONENT = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    2: """AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BMD BND BOB BOV BRL BSD BTN BWP BYN BZD
        CAD CDF CHE CHF CHW CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP
        GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK
        LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO
        NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS
        SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST
        XAD XCD XCG YER ZAR ZMW ZWG""",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
EXPONENTS = {
    code: exponent for exponent, codes in _CURRENCIES_BY_EXPONENT.items() for code in codes.split()
}


def to_minor_units(amount: object, currency: object) -> int:
    """Dollars to cents. Raises ValueError for text, a fraction of a cent or an unknown currency."""
    if not isinstance(currency, str) or currency not in EXPONENTS:
        raise ValueError(f"{quote(currency)} is not an ISO 4217 currency")
    if type(amount) not in (int, float, Decimal):
        raise ValueError(f"the amount must be a number, found {quote(amount)}")
    # A float's shortest text is what was typed: 9.95, not 9.9499999999999993.
    exact = Decimal(amount) if isinstance(amount, int) else Decimal(str(amount))
    if not exact.is_finite() or abs(exact.adjusted()) > bounds.INTEGER_DIGITS:
        raise ValueError("the amount is not a finite number of a usable size")
    numerator, denominator = exact.as_integer_ratio()
    units, remainder = divmod(numerator * 10 ** EXPONENTS[currency], denominator)
    if remainder:
        raise ValueError(f"{exact} {currency} is not a whole number of minor units")
    return int(units)


def to_major_units(units: int, currency: str) -> Decimal:
    return Decimal(f"{units}e-{EXPONENTS[currency]}")


def format_money(units: int, currency: str, separator: str = ",") -> str:
    return f"{to_major_units(units, currency):,f} {currency}".replace(",", separator)
