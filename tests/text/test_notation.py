"""Numbers as users write them: entities, WikiText's marks, other digits and other locales."""

import random

import pytest

from numbench.text import find_numerals
from numbench.text.notation import PLAIN, Notation, find_written, to_plain, write_like
from numbench.text.numerals import NUMERAL

GERMAN, FRENCH, SWISS = map(Notation.of_locale, ["de", "fr-FR", "de_CH"])


@pytest.mark.parametrize(
    ("notation", "text", "plain"),
    [
        (PLAIN, "it&#39;s &#x27;5&frac12; &amp;#8211; R&amp;D", "it's '5½ – R&D"),
        (PLAIN, "won #39;t pay #36;10 at caf#233;s", "won 't pay $10 at cafés"),
        (PLAIN, "order #12; a &B52; &notes;", "order #12; a &B52; &notes;"),
        (Notation(bare_entities=False), "order #39; late", "order #39; late"),
        (PLAIN, "1 @,@ 250 @.@ 5 m , a 3 @-@ day trip", "1,250.5 m , a 3-day trip"),
        (PLAIN, "Rs 1,00,000 or 12,34,56,789.50", "Rs 100,000 or 123,456,789.50"),
        (PLAIN, "sizes 5,10,20,300,400", "sizes 5,10,20,300,400"),
        (PLAIN, "١٢٬٥٠٠٫٧ ۴۲ १२ １，２５０．５", "12,500.7 42 12 1,250.5"),
        (PLAIN, "有12，345个, 10\u202f000", "有12，345个, 10,000"),
        (GERMAN, "1.234,5 und 2,75, 1.000 oder 0.500", "1,234.5 und 2.75, 1,000 oder 0.500"),
        (GERMAN, "am 12.03.2024, Version 3.5", "am 12.03.2024, Version 3.5"),
        (FRENCH, "en 2020 1 234,5 ou 12&nbsp;000", "en 2020 1,234.5 ou 12,000"),
        (SWISS, "1'250.50 und 2’000", "1,250.50 und 2,000"),
    ],
)
def test_a_text_is_made_plain_and_has_the_same_numbers(notation, text, plain):
    assert to_plain(text, notation) == plain
    found = [written.plain for written in find_written(text, notation)]
    assert found == [numeral.text for numeral in find_numerals(plain)]


def test_plain_text_has_the_papers_numerals():
    draw = random.Random(0)
    pieces = ["0", "7", "123", "045", "1234", ",", ",", ".", " ", "a", "_", "-"]
    for _ in range(3000):
        text = "".join(draw.choices(pieces, k=10))
        if not any(len(part) == 2 and part.isdigit() for part in text.split(",")):
            assert find_written(text) == [(*x.span(), x[0]) for x in NUMERAL.finditer(text)]


@pytest.mark.parametrize(
    ("notation", "plain", "model", "written"),
    [
        (PLAIN, "4,821,250.5", "1 @,@ 250", "4 @,@ 821 @,@ 250 @.@ 5"),
        (PLAIN, "48,200,000", "1,00,000", "4,82,00,000"),
        (PLAIN, "43.5", "٤٢", "٤٣.٥"),
        (PLAIN, "1,250.5", "７", "１，２５０．５"),
        (PLAIN, "1,250.5", "two", "1,250.5"),
        (GERMAN, "1,250.5", "7", "1.250,5"),
        (GERMAN, "3.6", "3.5", "3.6"),
        (GERMAN, "3.500", "3.5", "3,500"),
        (GERMAN, ".5", "7", "0,5"),
        (FRENCH, "12,000.5", "1 000", "12 000,5"),
    ],
)
def test_a_numeral_is_written_like_the_one_it_replaces(notation, plain, model, written):
    assert write_like(plain, model, notation) == written


def test_what_is_written_reads_back():
    draw = random.Random(0)
    models = ["7", "3.5", "1 @,@ 250", "٤٢", "١٫٥", "１２", "1,00,000", "1.234,5", "1 000", "1'000"]
    for _ in range(2000):
        notation, model = draw.choice([PLAIN, GERMAN, FRENCH, SWISS]), draw.choice(models)
        value = draw.random() * 10 ** draw.randrange(10)
        plain = format(value, f"{draw.choice(['', ','])}.{draw.randrange(4)}f")
        written = write_like(plain, model, notation)
        assert find_written(written, notation) == [(0, len(written), plain)]


@pytest.mark.parametrize("name", ["", "xx", "German", "de_DE_!"])
def test_an_unknown_locale_is_refused(name):
    with pytest.raises(ValueError, match="is no locale"):
        Notation.of_locale(name)
