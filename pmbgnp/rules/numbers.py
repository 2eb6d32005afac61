"""Numbers as people write them: with either decimal mark, thousands, a currency or a percent."""

import re

from pmbgnp.common.errors import InputError

_UNIT = r"%|[A-Z]{0,2}[$£¥€₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?)(?P<before>{_UNIT})? *(?P<inner>[-(]?)"
    rf"(?P<digits>(?=[.,]?\d)[\d.,]+([eE][-+]?\d+)?)\)? ?(?P<after>{_UNIT})?\)?"
)
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d?\d?([ '’]\d{3})+(?!\d)")
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 or 1,234
_TYPESET = str.maketrans("−\u00a0\u202f", "-  ")


def digits_and_unit(text: str) -> tuple[str, str]:
    """Split "($1 200.50)" into "-1200.50" and "$". Both are empty if the text is no number."""
    text = _SPACED_THOUSANDS.sub(lambda run: re.sub(r"\D", "", run[0]), text.translate(_TYPESET))
    found = _AMOUNT.fullmatch(text)
    if not found or text.count("(") != text.count(")"):
        return "", ""
    negative = (found["sign"] + found["inner"]).strip("+")
    return "-" * bool(negative) + found["digits"], found["before"] or found["after"] or ""


def is_number(text: str) -> bool:
    return bool(digits_and_unit(text)[0])


def is_ambiguous(digits: str) -> bool:
    """Tell whether a number's one mark could stand before decimals or between thousands."""
    return bool(_EITHER_WAY.fullmatch(digits))


def shows_decimal_mark(text: str, mark: str) -> bool:
    """Tell whether the text is a number in which `mark` can only stand before decimals."""
    digits = digits_and_unit(text)[0] if mark in text else ""
    return bool(re.fullmatch(rf"[^{mark}]*[{mark}][\deE+-]+", digits)) and not is_ambiguous(digits)


def value_of(digits: str, mark: str) -> float:
    """Read digits whose decimal mark is known. The other mark may stand between thousands."""
    other = "." if mark == "," else ","
    grouped = rf"-?[1-9]\d?\d?([{other}]\d\d\d?)*[{other}]\d\d\d([{mark}]\d*)?"
    if other in digits and not re.fullmatch(grouped, digits):
        raise InputError(f"does not go with the decimal mark '{mark}'; see --decimal")
    try:
        return float(digits.replace(other, "").replace(",", "."))
    except ValueError:
        raise InputError("is not a number; correct it, or see --missing and --ignore") from None
