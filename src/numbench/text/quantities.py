"""Find the quantities of a text, such as `$3.6 billion`, `20%`, `two and a half` and `2019`.

Grading, guesses, right answers, redrawing and the audit's rewrites all use this one scanner, so
they agree on what a number is. Nothing is computed, and the time is linear in the text's length.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from numbench.text.notation import PLAIN, Notation, WrittenNumeral, find_written
from numbench.text.number_words import find_number_words, value_of_words
from numbench.text.rewrite import Span

Role = Literal[
    "amount",
    "percentage",
    "year",
    "day",  # Of a month, as in `March 5`.
    "ordinal",
    "name",  # Part of one, as in `B2B` and `10-K`.
    "expression",  # Part of a time, a date, a ratio or a formula, as in `4:30` and `\sqrt{7}`.
]
Form = Literal["digits", "scientific", "words", "fraction"]

SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6}
SCALES |= {"crore": 10**7, "billion": 10**9, "trillion": 10**12}
SCALES |= dict.fromkeys("万萬만", 10**4) | dict.fromkeys("亿億억", 10**8)
SHORT_SCALES = {"k": 10**3} | dict.fromkeys(["m", "mm", "mn", "mil", "mln"], 10**6) | {"cr": 10**7}
SHORT_SCALES |= dict.fromkeys(["b", "bn", "bil", "bln"], 10**9)
SHORT_SCALES |= dict.fromkeys(["t", "tn", "trn"], 10**12)
CURRENCY = r"(?:(?:\b(?:US|[ACRS]|HK|NZ))?[$€£¥₹]|\b(?:USD|EUR|GBP|INR|JPY|CHF|Rs\.?))"
MINUS = "-−–—‐‑‒﹣－"
MOST_DIGITS = 1500  # A longer numeral is an expression, and its value is not worked out.

_EXPONENT_DIGITS = 3
_NEAR = 24  # The characters before a numeral that can say what it is.
_CASED = r"A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ"  # Scripts that put a space between a word and a number.
_LINK = r"(?:\A|\b(?:is|was|were|be|of|to)\b|[=≈:|{\n])[ *]{0,4}"

# What stands before a numeral.
_SIGN = rf"""(?<![{_CASED}\d)%{MINUS[1:]}-])[{MINUS}] | \b(?i:negative)[ ] | [负負]"""
_PREFIX = re.compile(
    rf"""(?! [ a-lo-z] )  # No prefix begins so. Saying it first saves time.
         (?: (?P<sign>{_SIGN}) | (?P<minus>\b(?i:minus)[ ]) )?
         (?: (?P<currency>{CURRENCY}) [ ]? )?
         (?: (?P<bracket>\() [ ]? (?: (?P<inner_currency>{CURRENCY}) [ ]? )? )?
         (?P<inner_sign>{_SIGN})? \Z""",
    re.VERBOSE,
)
_OPENS_AMOUNT = re.compile(rf"(?i){_LINK}\Z")
_CLOSES_AMOUNT = re.compile(r" ?\)(?! ?(?:[-+/×÷^=(]|\* ?[(\d]))")

# What follows a numeral.
_EXPONENT = re.compile(rf"[eE]([+-]?\d+)(?![\d{_CASED}])")
_WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,20}|\d{1,100})"
_BELOW = rf"[ ]?[/⁄][ ]?(?P<below>-?{_WHOLE})(?![\d/]|[.,]\d)"
_DENOMINATOR = re.compile(_BELOW)
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_PART = rf"[ -](?P<part>(?ai:{'|'.join(_PARTS)}))s?\b"
_NAMED_DENOMINATOR = re.compile(_PART)
_VULGAR = "[¼-¾⅐-⅞]"
_VULGAR_SIGN = re.compile(_VULGAR)
_FEW = {"a": 1, "one": 1, "two": 2, "three": 3}
_MIXED = re.compile(
    rf"""(?:[ ]and)? (?: [ ](?P<above>{_WHOLE}){_BELOW} | [ ]?(?P<vulgar>{_VULGAR}) )
       | [ ]and[ ](?P<few>{"|".join(_FEW)}){_PART}""",
    re.VERBOSE,
)
_ENDS_WORD = rf"(?![{_CASED}\d&]|-[{_CASED}])"
_SCALE_WORD = rf"[ \u00a0-]{{0,2}}(?P<word>(?ai:{'|'.join(SCALES)}))s?(?![{_CASED}])"
# Alone, a letter is more often a unit: `300 K` is a temperature, and `2m` a length.
_SCALE = re.compile(rf"{_SCALE_WORD}|(?P<short>[kKMBT]| ?(?:MM|[bm]l?n|[bm]il|tr?n)){_ENDS_WORD}")
_SCALE_OF_MONEY = re.compile(
    rf"{_SCALE_WORD}|(?P<short> ?(?ai:{'|'.join(SHORT_SCALES)})){_ENDS_WORD}"
)
_PERCENT = re.compile(r"(?i)[ \u00a0]?(?:[%％]|per ?cent\b|percentage points?\b)")
_ORDINAL = re.compile(r"(?i)(?:st|nd|rd|th)\b")

# What tells a numeral's role.
_NAME_BEFORE = re.compile(rf"(?:[{_CASED}]_?|\b[A-Z]+-)\Z")
_NAME = re.compile(
    r"""\b (?: (?:Items?|Notes?|Exhibit|Section|Form|Table|Figure|ASC|IFRS|IAS|S&P)[ ]\d[\d.]{0,9}
             | (?:https?://|www\.)\S{1,2000} | [2-6]G\b | 401\(?k\b
             | (?:19|20)\d\d[-–]\d\d\b(?![-/.,]\d|[ ]?=)  # A financial year.
           )""",
    re.VERBOSE,
)
_NAME_AFTER = re.compile(rf"[{_CASED}]{{1,20}}\d|-[A-Z]\b")
_JOINED_BEFORE = re.compile(r"(?:\d[:/.]|\d-\d{1,4}-)\Z")
_JOINED_AFTER = re.compile(r"[:/.]\d|-\d{1,4}-\d|[xyzn]\b")
_DASH_BEFORE, _DASH_AFTER = re.compile(r"\d-\Z"), re.compile(r"-\d")
_OPERAND = r"\d[\d.,]{0,30}"
_ARGUMENT = (
    rf"(?:\{{(?:[^{{}}]|\{{[^{{}}]{{0,50}}\}}){{0,99}}\}}|\([^()]{{0,50}}\)|\[\d\]|{_OPERAND})"
)
_OPERATION = r"""(?: \\(?!boxed|fbox)[A-Za-z]{2,20} | \b(?:sqrt|log|ln|exp)(?=\() | \bpi\b
                   | [√∛π±^] | (?<=\d)[⁻⁰¹²³⁴-⁹] )"""
_HAS_OPERATION = re.compile(r"[\\√∛π±^⁻⁰¹²³⁴-⁹]|sqrt|log|ln|exp|pi")
_FORMULA = re.compile(
    rf"""(?: (?<!\d){_OPERAND} [ ]? (?:[-+*/][ ]?)? ){{0,2}}
         (?: {_OPERATION} (?:[ _]?{_ARGUMENT}){{0,3}} (?:[ ]?[-+*/][ ]?{_OPERAND})? )+""",
    re.VERBOSE,
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_MONTH_BEFORE, _MONTH_AFTER = re.compile(rf"\b{_MONTH}\.? \Z"), re.compile(f" {_MONTH}")
_COUNTS_THINGS = re.compile(r" (?!was|is|as|has)[a-z]+s\b")
_DAY = re.compile("0?[1-9]|[12][0-9]|3[01]")
_YEAR = re.compile("1[5-9][0-9]{2}|20[0-9]{2}")
_RECENT_YEAR = re.compile("(?:19|20)(?!00)[0-9]{2}")
_BEFORE_YEAR = re.compile(rf"(?:\b(?i:in|since|until|year|fiscal)|{_MONTH}(?: \d\d?,)?) \Z")
_BEFORE_PRONOUN = re.compile(r"(?i)\b(?:which|no|this|that|any|each|the|\w+est|right|correct) \Z")
_AFTER_PRONOUN = re.compile(
    r"(?i) (?:of|can|could|might|may|would|must|another|on each|per line)\b"
)


class Quantity(NamedTuple):
    """A number in a text, with what belongs to it: a sign, a currency, a scale or a `%`."""

    start: int
    end: int
    numeral: Span  # Its digits or words alone: the `3.6` of `-$3.6 billion`.
    number: Fraction  # With its sign and without its scale: -3.6. That of `20%` is 20.
    places: int  # The decimals that it is written with.
    scale: int = 1
    unit: str = ""  # A currency, or `%`.
    role: Role = "amount"
    form: Form = "digits"

    @property
    def value(self) -> Fraction:
        return self.number if self.scale == 1 else self.number * self.scale


def find_quantities(text: str, notation: Notation = PLAIN) -> list[Quantity]:
    """Return the quantities of a text, in order. The pronoun `one` (`no one`) is skipped."""
    if not (numerals := sorted(_numerals(text, notation))):
        return []
    names = [match.span() for match in _NAME.finditer(text)]
    formulas = [x.span() for x in _FORMULA.finditer(text)] if _HAS_OPERATION.search(text) else []
    quantities: list[Quantity] = []
    read_to = 0
    for numeral in numerals:
        if numeral.start < read_to:  # It is a denominator or an exponent of the one before.
            continue
        if names and _is_within(names, numeral.start):
            quantity = _read_numeral("", numeral)._replace(role="name")  # Nothing joins it.
        else:
            quantity = _with_surroundings(text, _read_numeral(text, numeral), read_to)
        if formulas and _is_within(formulas, numeral.start):
            quantity = quantity._replace(role="expression")
        quantities.append(quantity)
        read_to = quantity.end
    return quantities


def _is_within(spans: list[Span], place: int) -> bool:
    """Return whether an offset lies in one of `spans`, which are sorted."""
    before = bisect_right(spans, place, key=lambda span: span[0])
    return before > 0 and place < spans[before - 1][1]


def _numerals(text: str, notation: Notation) -> Iterator[WrittenNumeral]:
    """Yield every numeral in digits or words, and each sign such as `½`, unsorted."""
    yield from find_written(text, notation)
    for sign in _VULGAR_SIGN.finditer(text):
        yield WrittenNumeral(*sign.span(), sign[0])
    for words in find_number_words(text):
        is_pronoun = words.text.lower() == "one" and (
            _AFTER_PRONOUN.match(text, words.end) or _before(_BEFORE_PRONOUN, text, words.start)
        )
        if not is_pronoun:
            yield WrittenNumeral(words.start, words.end, words.text)


def _read_numeral(text: str, numeral: WrittenNumeral) -> Quantity:
    """Read a numeral, with any exponent or fraction that follows it."""
    start, end, plain = numeral
    form: Form = "words" if plain[0].isalpha() else "digits"
    if len(plain) > MOST_DIGITS:
        return _too_large(start, end)
    if _VULGAR_SIGN.match(plain):
        return Quantity(start, end, (start, end), _vulgar_fraction(plain), 0, form="fraction")
    digits = f"{value_of_words(plain):f}" if form == "words" else plain.replace(",", "")
    whole, _, decimals = digits.partition(".")
    places = len(decimals)
    number = Fraction(int(whole + decimals), 10**places)
    if form == "digits" and (exponent := _EXPONENT.match(text, end)):
        if len(exponent[1].lstrip("+-")) > _EXPONENT_DIGITS:
            return _too_large(start, exponent.end())
        form = "scientific" if 1 <= number < 10 else "digits"
        number *= Fraction(10) ** int(exponent[1])
        places, end = max(places - int(exponent[1]), 0), exponent.end()
    elif not places and (fraction := _read_fraction(text, end, number, form)):
        (number, end), form = fraction, "fraction"
    return Quantity(start, end, (start, end), number, places, form=form)


def _too_large(start: int, end: int) -> Quantity:
    """Return a stand-in for a numeral that is too large for its value to be worked out."""
    return Quantity(start, end, (start, end), Fraction(0), 0, role="expression")


def _read_fraction(text: str, at: int, first: Fraction, form: Form) -> tuple[Fraction, int] | None:
    """Return the value and end of the fraction that a whole number begins: `3/4`, `2 1/2`."""
    if form == "words" and (named := _NAMED_DENOMINATOR.match(text, at)):
        return first / _PARTS[named["part"].lower()], named.end()
    if (stroke := _DENOMINATOR.match(text, at)) and (below := _whole(stroke["below"])):
        return first / below, stroke.end()
    if not (mixed := _MIXED.match(text, at)):
        return None
    if mixed["vulgar"]:
        return first + _vulgar_fraction(mixed["vulgar"]), mixed.end()
    if mixed["few"]:
        return first + Fraction(_FEW[mixed["few"]], _PARTS[mixed["part"].lower()]), mixed.end()
    above, below = _whole(mixed["above"]), _whole(mixed["below"])
    return (first + Fraction(above, below), mixed.end()) if above < below else None


def _with_surroundings(text: str, bare: Quantity, read_to: int) -> Quantity:
    """Add a numeral's sign, currency, scale and percent sign, and tell its role."""
    prefix = _PREFIX.search(text, max(bare.start - _NEAR, read_to), bare.start)
    assert prefix  # Each of its parts is optional.
    unit = prefix["currency"] or prefix["inner_currency"] or ""
    scale, unit, end = _read_suffix(text, bare.end, unit)
    start = prefix.start()
    # The word `minus` mostly subtracts. It is a sign only where an amount is to be expected.
    is_expected = (prefix["minus"] or prefix["bracket"]) and _before(_OPENS_AMOUNT, text, start)
    is_negative = bool(prefix["sign"] or prefix["inner_sign"] or (prefix["minus"] and is_expected))
    if prefix["minus"] and not is_expected:
        start = prefix.end("minus")
    if prefix["bracket"]:
        closing = _CLOSES_AMOUNT.match(text, end)
        if closing and (is_expected or prefix["currency"] or prefix["sign"]):  # As accountants do.
            outer_scale, unit, end = _read_suffix(text, closing.end(), unit)
            scale, is_negative = scale * outer_scale, True
        else:
            start = prefix.start("inner_currency") if prefix["inner_currency"] else bare.start
            is_negative = bool(prefix["inner_sign"])
    role = _role(text, bare, start, end, unit)
    if role == "name":
        return bare._replace(role=role)
    if role == "ordinal":
        end += len("th")
    number = -bare.number if is_negative else bare.number
    return Quantity(start, end, bare.numeral, number, bare.places, scale, unit, role, bare.form)


def _read_suffix(text: str, end: int, unit: str) -> tuple[int, str, int]:
    """Read any scale and percent sign at `end`. Return the scale, the unit and the new end."""
    scale = 1
    for _ in range(2):  # As in `3 hundred thousand`.
        if not (found := (_SCALE_OF_MONEY if unit else _SCALE).match(text, end)):
            break
        word = (found["word"] or found["short"]).strip().lower()
        scale, end = scale * (SCALES | SHORT_SCALES)[word], found.end()
    if percent := _PERCENT.match(text, end):
        return scale, "%", percent.end()
    return scale, unit, end


def _role(text: str, bare: Quantity, start: int, end: int, unit: str) -> Role:
    if bare.role != "amount" or bare.form == "words":
        return "percentage" if unit == "%" and bare.form == "words" else bare.role
    is_attached = start > 0 and text[start - 1] != " "
    if is_attached and start == bare.start and _before(_NAME_BEFORE, text, start):
        return "name"
    if not unit and _NAME_AFTER.match(text, bare.end):
        return "name"
    joined_before = is_attached and _before(_JOINED_BEFORE, text, start)
    joined_after = _JOINED_AFTER.match(text, bare.end)
    is_multiple = bare.places and text[bare.end : bare.end + 1] == "x"  # As in `1.5x`.
    is_mid_date = _DASH_AFTER.match(text, end) and _before(_DASH_BEFORE, text, start)
    if joined_before or (joined_after and not is_multiple) or is_mid_date:
        return "expression"
    if unit or (start, end) != bare.numeral or bare.form != "digits":
        return "percentage" if unit == "%" else "amount"
    return _role_of_bare_digits(text, bare)


def _role_of_bare_digits(text: str, bare: Quantity) -> Role:
    start, end = bare.numeral
    digits = text[start:end]
    if digits.isdecimal() and _ORDINAL.match(text, end):
        return "ordinal"
    if _RECENT_YEAR.fullmatch(digits):
        return "year"
    if _COUNTS_THINGS.match(text, end):
        return "amount"
    if _YEAR.fullmatch(digits) and _before(_BEFORE_YEAR, text, start):
        return "year"
    if not _DAY.fullmatch(digits):
        return "amount"
    is_by_month = _before(_MONTH_BEFORE, text, start) or _MONTH_AFTER.match(text, end)
    return "day" if is_by_month else "amount"


def _before(pattern: re.Pattern[str], text: str, place: int) -> re.Match[str] | None:
    """Search for a pattern in the few characters before an offset."""
    return pattern.search(text, max(place - _NEAR, 0), place)


def _whole(digits: str) -> int:
    return int(digits.replace(",", ""))


def _vulgar_fraction(sign: str) -> Fraction:
    return Fraction(unicodedata.normalize("NFKC", sign).replace("⁄", "/"))
