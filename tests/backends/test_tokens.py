"""The tokens round a numeral are those of the plain text, in every family of tokenizer."""

import json
import string

import numpy as np
import pytest
from helpers.small_tasks import mean_tokenizer
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.encodings import Setup
from numbench.encodings.digits import Digits
from numbench.text import find_numerals

# No piece joins a digit to anything else, so the plain text's tokens part where a numeral does.
CHARACTERS = [*string.ascii_lowercase, *string.digits, *",.%$()'-"]
WORDS = ["the", "km", "rd", "was"]
SPECIAL = ["<unk>", "<mask>", "<s>", "</s>"]


def numbered(pieces):
    return {piece: at for at, piece in enumerate([*SPECIAL, *pieces])}


def word_piece():
    """BERT, DistilBERT, ELECTRA and MPNet."""
    pieces = [start + piece for start in ("", "##") for piece in CHARACTERS + WORDS]
    tokenizer = Tokenizer(models.WordPiece(numbered(pieces), unk_token="<unk>"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def byte_level(add_prefix_space):
    """RoBERTa and ModernBERT."""
    merges = [("k", "m"), ("Ġ", "km"), ("r", "d"), ("Ġ", "t"), ("'", "s")]
    merges += [("Ġ", digit) for digit in string.digits]
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE(numbered(pieces), merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=add_prefix_space)
    return tokenizer


def sentence_piece(scheme, *first):
    """XLM-R, ALBERT and DeBERTa-v3."""
    pieces = ["▁", *(start + piece for start in ("", "▁") for piece in CHARACTERS + WORDS)]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in numbered(pieces)], 0))
    tokenizer.normalizer = normalizers.NFKC()
    word_starts = pre_tokenizers.Metaspace(prepend_scheme=scheme)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*first, word_starts])
    return tokenizer


FAMILIES = {
    "word_piece": word_piece,
    "byte_level": lambda: byte_level(False),
    "byte_level_with_a_space": lambda: byte_level(True),
    "sentence_piece": lambda: sentence_piece("always", pre_tokenizers.WhitespaceSplit()),
    "sentence_piece_first": lambda: sentence_piece("first"),
}


def with_slots(folder, family, **about):
    plain = FAMILIES[family]()
    plain.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 2), ("</s>", 3)]
    )
    plain.save(str(folder / "tokenizer.json"))
    about |= {"mask_id": 1, "unknown_id": 0, "positions": 512}
    (folder / "encoder.json").write_text(json.dumps(about))
    return plain, SlotTokenizer(folder)


@pytest.fixture(scope="module", params=FAMILIES)
def tokenizers(request, tmp_path_factory):
    return with_slots(tmp_path_factory.mktemp("tokenizer"), request.param, continues_words=True)


def expanded(tokenizer, text):
    """The ids that a model is given, with each numeral written out in its subwords."""
    examples = NumeralExamples(mean_tokenizer(tokenizer), [text], [find_numerals(text)], [], 512)
    ids = examples.passages[0].ids.tolist()
    return [
        piece
        for at in ids
        for piece in (examples.numeral_tokenizer.compounds[~at] if at < 0 else [at])
    ]


STARTS, ENDS = ["", "$", "(", "-"], ["", ",", ".", "%", "km", "rd", "'s", ")", "-km", "km,"]
NUMERALS = st.tuples(*map(st.sampled_from, (STARTS, ["3", "12", "4.5", "1,250"], ENDS)))


@given(st.lists(st.sampled_from(WORDS) | NUMERALS.map("".join), min_size=1, max_size=8))
def test_the_tokens_are_those_of_the_plain_text(tokenizers, words):
    (plain, ours), text = tokenizers, " ".join(words)
    expected = plain.encode(text, add_special_tokens=False)
    assert list(map(plain.id_to_token, expanded(ours, text))) == expected.tokens

    spans = [(numeral.start, numeral.end) for numeral in find_numerals(text)]
    (tokens,) = ours.tokenize([text], [spans], offsets=True)
    outside = [x for x in expected.offsets if not any(a < x[1] <= b for a, b in spans)]
    assert sorted(map(tuple, tokens.offsets.tolist())) == sorted([*outside, *spans])


def test_the_hidden_numeral_changes_no_other_token(tokenizers):
    texts = [f"was ${value}km, the {value}rd" for value in ("3", "1,250.5")]
    spans = [[(x.start, x.end) for x in find_numerals(text)] for text in texts]
    short, long = tokenizers[1].tokenize(texts, spans)
    assert short.ids.tolist() == long.ids.tolist()


@pytest.mark.parametrize(
    ("family", "then", "now"), [("word_piece", "km", "##km"), ("sentence_piece", "▁km", "km")]
)
def test_an_older_model_keeps_the_tokens_that_it_was_trained_on(tmp_path, family, then, now):
    for about, expected in (({}, then), ({"continues_words": True}, now)):
        plain, ours = with_slots(tmp_path, family, **about)
        assert plain.id_to_token(expanded(ours, "3km")[-1]) == expected


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("word_piece", "1 ##2 . 5"),
        ("byte_level", "Ġ1 2 . 5"),
        ("sentence_piece", "▁1 2 . 5"),
        ("sentence_piece_first", "▁1 2 . 5"),
    ],
)
def test_a_digit_is_one_token_that_goes_on_from_the_last(tmp_path, family, expected):
    plain, ours = with_slots(tmp_path, family, continues_words=True)
    numeral_tokenizer = NumeralTokenizer(ours, Digits(Setup(1, 1.0, None, None)), 0)
    (ids,) = numeral_tokenizer.assign_ids(["was 12.5"], [find_numerals("was 12.5")])
    assert (
        " ".join(map(plain.id_to_token, numeral_tokenizer.unfold(np.array(ids)).tolist()))
        == expected
    )
