"""Each encoding of a decoder: a value goes in, and the same comes out."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from helpers.small_models import make_causal
from hypothesis import given
from hypothesis import strategies as st
from tokenizers.decoders import ByteLevel
from transformers import AutoTokenizer

from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.decoders import ValueEncoding
from numbench.decoders.common.encoding import places_of
from numbench.decoders.common.registry import make_encoding
from numbench.io.paths import built_in_for_decoders
from numbench.text.numerals import format_exact

NAMES = built_in_for_decoders("encodings")


def built(name, options=(), **setup):
    part = {"class": f"numbench.decoders.encodings.{name}:ENCODING", "options": dict(options)}
    return make_encoding(part, **setup)


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory):
    tokenizer = AutoTokenizer.from_pretrained(make_causal(tmp_path_factory.mktemp("gpt2")))
    tokenizer.backend_tokenizer.decoder = ByteLevel()
    setup = {"largest_written": 1e4, "decimals": 2}
    encodings = {name: built(name, **setup) for name in NAMES}
    return {name: (DecoderTokenizer(tokenizer, each), each) for name, each in encodings.items()}


@pytest.mark.parametrize("name", NAMES)
@given(data=st.data())
def test_a_value_survives_the_round_trip(tokenizers, name, data):
    """A head that gives what it is trained to give, in 32 bits. Those hold 4 digits of xVal's."""
    (tokenizer, encoding), digits = (
        tokenizers[name],
        {"xval": 4, "fone": 15, "bits": 15}.get(name, 40),
    )
    hundredths = st.integers(0, 10**digits - 1).map(lambda x: format_exact(Fraction(x, 100)))
    text = f"It has {data.draw(hundredths)} legs, not -{data.draw(hundredths)}. <|end|>"
    sequences = tokenizer.encode([(text, None)])
    values = sequences.values
    if isinstance(encoding, ValueEncoding):
        outputs = encoding.wanted(values).astype(np.float32).astype(float)
        values = np.round(encoding.values(outputs), 2)
    start = int(encoding.is_in_columns)
    assert tokenizer.end not in sequences.tokens[start:]
    assert tokenizer.decode(sequences.tokens[start:].tolist(), values[start:].tolist()) == text


@pytest.mark.parametrize("name", ["digits", "reversed", "groups"])
@given(text=st.text("0123456789., a-é", min_size=1))
def test_any_text_survives_an_encoding_of_tokens(tokenizers, name, text):
    tokenizer, _ = tokenizers[name]
    sequences = tokenizer.encode([(text, None)])
    assert tokenizer.decode(sequences.tokens.tolist(), sequences.values.tolist()) == text


def test_known_spellings():
    assert built("reversed").spell("120.5") == [*"5.021"]
    assert built("groups").spell("1002030.4567") == ["1", "002", "030", ".", "4", "567"]
    assert [places_of("1,250.75")[at] for at in (0, 2, 3, 4, 6, 7)] == [3, 2, 1, 0, -1, -2]
    assert built("reversed").places("250") == [0, 1, 2]


def test_coupled_digits_of_one_place_share_an_id_round_the_ring():
    in_numeral = np.array([[x.isdigit() for x in "$321+54=861"]] * 2)
    at_first, later = built("coupled").positions(in_numeral, np.array([0, 0.99]))
    assert at_first.tolist() == [14, 1, 2, 3, 0, 1, 2, 0, 1, 2, 3]
    assert later[[0, 4, 1, 2, 3]].tolist() == [14, 13, 0, 1, 2]


@pytest.mark.parametrize("name", ["coupled", "local"])
def test_in_columns_the_question_tells_where_the_answer_ends(tokenizers, name):
    tokenizer, _ = tokenizers[name]
    sequences = tokenizer.encode([("123+45=", "168")])
    start, *tokens, end = sequences.tokens.tolist()
    assert tokenizer.base.decode(tokens) == "321+540=8610" and start == end == tokenizer.end
    assert tokenizer.decode(tokens[-4:], [0] * 4) == "168"


def test_local_sees_the_start_and_the_places_within_two():
    row = "$654321+000000=65432"
    in_numeral = torch.tensor([[x.isdigit() for x in row]])
    (bias,) = built("local", heads=2).attention_bias(in_numeral, queries=1)
    assert bias.shape == (2, 1, len(row))
    seen = "".join(
        x if is_seen else "." for x, is_seen in zip(row, bias[0, 0].isfinite(), strict=True)
    )
    assert seen == "$..4321...0000...432"


def test_known_features():
    turns = np.array([0.5, 0.25, 0.125]) * 2 * np.pi  # 125 at the periods 10, 100 and 1,000.
    expected = np.column_stack([np.cos(turns), np.sin(turns)]).ravel()
    assert built("fone").features(np.array([125.0]))[0, :6] == pytest.approx(expected)
    bits = built("bits").features(np.array([1.5]))[0]
    assert "".join("01"[int(bit > 0)] for bit in bits) == "0011111111111" + "0" * 51
    linear = built("xval", {"scale": "linear"}, largest_read=200)
    assert linear.features(np.array([80.0])).item() == 2
    assert built("xval", largest_read=99).features(np.array([9.0])).item() == pytest.approx(2.5)


@pytest.mark.parametrize("name", ["xval", "fone", "bits"])
def test_a_heads_loss_is_least_at_the_right_value(name):
    encoding = built(name, largest_written=100)
    right, wrong = torch.tensor(encoding.wanted(np.array([57.0, 58.0]))).float().split(1)
    assert encoding.loss(right, right) < encoding.loss(wrong, right)
