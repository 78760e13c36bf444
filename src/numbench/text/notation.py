"""Read numbers in any locale's notation, and convert them to the papers' plain grammar.

The published corpora never pass through here: they keep the papers' rule.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html.entities import html5
from typing import NamedTuple

from numbench.text.rewrite import Edit, Rewritten, rewrite

# These mean the same in every notation: WikiText's and Arabic's marks, and no-break spaces.
_BINDING_SPACES = ("\u00a0", "\u202f", "\u2009", "&nbsp;")
_ANY_DECIMAL = (" @.@ ", "\u066b")
_ANY_GROUP = (" @,@ ", "\u066c", *_BINDING_SPACES)
# Between other digits, the full-width marks are a Chinese sentence's punctuation.
_WIDE_DECIMAL, _WIDE_GROUP = (f"(?<=[０-９]){mark}(?=[０-９])" for mark in "．，")
_WIKITEXT_HYPHEN = re.compile(" ?@-@ ?")
_ENTITY = r"&(?:amp;)*(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|(?P<name>[a-zA-Z][a-zA-Z0-9]{1,31}));"
# `#12;` can be an order's number. So it is an entity only within a word, or with the code of a
# quotation mark, a dash or the like.
_BARE_ENTITY = r"""\#(?: 3[4689] | 133 | 14[5-9] | 15[013] | 16[03] | 82[12][0-9] | 8230 | 8364 );
                 | \#(?: 3[2-9] | [4-9][0-9] | [1-9][0-9]{2,3} );(?=[a-z])"""
_MAY_NOT_BE_PLAIN = re.compile(r"[&#@]|,[0-9][0-9],")
_INDIAN_GROUPS = re.compile(r"\d\D+\d\d\D+\d{3}")


@dataclass(frozen=True)
class Notation:
    """A decimal mark and the thousands separators, the usual one first."""

    decimal: str = "."
    groups: tuple[str, ...] = (",",)
    bare_entities: bool = True  # Whether `#39;` is an HTML entity that has lost its ampersand.

    @classmethod
    def of_locale(cls, name: str) -> "Notation":
        """Return the notation of a locale such as `de` or `pt-BR`, or raise ValueError."""
        from babel import Locale, UnknownLocaleError, numbers

        try:
            locale = Locale.parse(name.replace("-", "_"))
        except (UnknownLocaleError, ValueError):
            raise ValueError(f"'{name}' is no locale. Try one such as en, de or fr_CH") from None
        group = numbers.get_group_symbol(locale)
        # A keyboard has neither the narrow space nor the curly apostrophe.
        typed: tuple[str, ...] = ()
        if group.isspace():
            typed = (" ",)
        elif group in "'’":
            typed = ("'", "’")
        return cls(numbers.get_decimal_symbol(locale), tuple(dict.fromkeys((group, *typed))))


PLAIN = Notation()


class WrittenNumeral(NamedTuple):
    """The span of a numeral in a text, and the same numeral in the papers' grammar."""

    start: int
    end: int
    plain: str


def find_written(text: str, notation: Notation = PLAIN) -> list[WrittenNumeral]:
    """Return the numerals of a text, in order. The digits of an HTML entity are skipped."""
    return [
        WrittenNumeral(*match.span(), _plain_numeral(match))
        for match in _scan(text, notation)
        if not match["entity"]
    ]


def write_like(plain: str, original: str, notation: Notation = PLAIN) -> str:
    """Write a plain numeral with the digits and separators of `original`, which it replaces."""
    match = _grammar(notation).fullmatch(original)
    if match is None or match["entity"]:  # Such as a number in words.
        return _spell(plain, notation.decimal, notation.groups[0])
    zero = next(ord(x) - int(x) for x in original if x.isdecimal())
    own_decimal, own_group = match["mark"] or match["point"], re.search(r"\D+", _whole(match))
    if "@" in original:
        decimal, group = _ANY_DECIMAL[0], _ANY_GROUP[0]
    elif zero == ord("０"):
        decimal, group = "．", "，"
    elif "\u066b" in original or "\u066c" in original:
        decimal, group = "\u066b", "\u066c"
    else:
        decimal, group = notation.decimal, notation.groups[0]
    is_indian = bool(_INDIAN_GROUPS.search(_whole(match)))
    like = _spell(
        plain, own_decimal or decimal, own_group[0] if own_group else group, zero, is_indian
    )
    # The original's marks can change meaning: with decimal commas, 3.5 is a decimal and 3.500 not.
    if [found.plain for found in find_written(like, notation)] == [plain]:
        return like
    return _spell(plain, notation.decimal, notation.groups[0], zero)


def to_plain(text: str, notation: Notation = PLAIN, keep_entities: bool = False) -> str:
    """Write a text's numbers in the papers' grammar, and decode entities and WikiText's marks."""
    has_plain_marks = notation.decimal == "." and notation.groups == (",",)
    if has_plain_marks and text.isascii() and not _MAY_NOT_BE_PLAIN.search(text):
        return text
    return rewrite_plainly(text, notation, keep_entities).text


def rewrite_plainly(
    text: str, notation: Notation = PLAIN, keep_entities: bool = False
) -> Rewritten:
    """Write a text's numbers in the papers' grammar, with a map of offsets to the original."""
    edits = [Edit(*match.span(), "-") for match in _WIKITEXT_HYPHEN.finditer(text)]
    for match in _scan(text, notation):
        if not match["entity"]:
            if (plain := _plain_numeral(match)) != match[0]:
                edits.append(Edit(*match.span(), plain))
        elif not keep_entities:
            once_escaped = re.sub(r"\A&?(amp;(?=.))*", "&", match[0], count=1)
            edits.append(Edit(*match.span(), html.unescape(once_escaped)))
    return rewrite(text, sorted(edits))


def _scan(text: str, notation: Notation) -> Iterator[re.Match[str]]:
    """Yield the numerals and HTML entities of a text. `&B52;` is no entity, so its 52 counts."""
    grammar, at = _grammar(notation), 0
    while match := grammar.search(text, at):
        if match["name"] and f"{match['name']};" not in html5:
            at = match.start() + 1
        else:
            at = match.end()
            yield match


@cache
def _grammar(notation: Notation) -> re.Pattern[str]:
    group = "|".join([*map(re.escape, (*notation.groups, *_ANY_GROUP)), _WIDE_GROUP])
    # A point separates thousands only before three digits. Elsewhere it is always a decimal point.
    decimal = "|".join([*map(re.escape, (notation.decimal, ".", *_ANY_DECIMAL)), _WIDE_DECIMAL])
    no_zero = "" if notation.groups == (",",) else "(?!0)"  # The papers read 0,500 as 500.
    return re.compile(
        rf"""(?=[\d.&\#])
        (?: (?P<entity> {_ENTITY} {f"| {_BARE_ENTITY}" if notation.bare_entities else ""} )
        | (?P<whole> {no_zero} \d{{1,3}} (?P<group>{group}) \d{{3}} (?:(?P=group)\d{{3}})* (?!\d)
                   | (?<!\d,) (?!0) \d\d? (?P<lakh>{group}) (?:\d\d(?P=lakh)){{1,8}} \d{{3}}
                     (?!(?P=lakh)?\d)
                   | \d+ )
          (?: (?P<mark>{decimal}) (?P<decimals>\d+) )?
        | (?<![^\W_]) (?<!\.) (?P<point>\.) (?P<fraction>\d+) )""",
        re.VERBOSE,
    )


def _whole(number: re.Match[str]) -> str:
    return number["whole"] or ""


def _plain_numeral(number: re.Match[str]) -> str:
    whole = _ascii_digits(_whole(number))
    if number["group"] or number["lakh"]:
        whole = _in_groups(whole, ",", 3)
    decimals = number["decimals"] or number["fraction"]
    return f"{whole}.{_ascii_digits(decimals)}" if decimals else whole


def _ascii_digits(written: str) -> str:
    if written.isascii() and written.isdigit():
        return written
    return "".join(str(unicodedata.decimal(x)) for x in written if x.isdecimal())


def _in_groups(digits: str, mark: str, size: int) -> str:
    """Put `mark` before the last three digits, and between groups of `size` before those."""
    leading = re.findall(f".{{1,{size}}}", digits[:-3][::-1])
    return mark.join([*(group[::-1] for group in reversed(leading)), digits[-3:]])


def _spell(
    plain: str, decimal: str, group: str, zero: int = ord("0"), is_indian: bool = False
) -> str:
    """Write a plain numeral with these marks, in the script whose 0 has the code point `zero`."""
    whole, point, decimals = plain.partition(".")
    if "," in whole:
        whole = _in_groups(whole.replace(",", ""), group, 2 if is_indian else 3)
    if not whole and decimal != ".":
        whole = "0"
    spelled = whole + decimal + decimals if point else whole
    return spelled.translate({ord("0") + digit: zero + digit for digit in range(10)})
