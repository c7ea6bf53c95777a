"""Money is whole millionths inside, and decimal strings outside."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

PLACES = 6
#: Lua counts in doubles, which are exact to 2^53: a little over nine times this, in millionths.
MAX_AMOUNT = 1_000_000_000

Amount = Annotated[Decimal, Field(ge=0, le=MAX_AMOUNT, decimal_places=PLACES, allow_inf_nan=False)]


def to_micros(amount: Decimal) -> int:
    return int(amount.scaleb(PLACES))


def format_micros(micros: int) -> str:
    """Two decimals, or as many more as the amount needs: "1.50", "0.005"."""
    whole, fraction = f"{Decimal(micros).scaleb(-PLACES):.{PLACES}f}".split(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def to_cents(micros: float) -> str:
    """For an estimate, which has no use for millionths."""
    return f"{micros / 10**PLACES:.2f}"
