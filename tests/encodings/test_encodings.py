"""What each encoding gives a model, and that none gives the hidden numeral away."""

import numpy as np
import pyarrow as pa
import pytest
import torch
from helpers.small_tasks import fetched, model_and_examples, small_model
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.rows import FixedRows
from numbench.encodings import Encoding, Setup
from numbench.encodings.fone import Fone
from numbench.encodings.relative import Relative, RelativeOptions
from numbench.encodings.scientific import Scientific
from numbench.encodings.xval import XVal
from numbench.io.errors import UserError
from numbench.io.paths import built_in_encodings
from numbench.text import find_numerals
from numbench.text.arms import apply_arm

ENCODINGS = built_in_encodings()
WITH_BOTH = f"{__name__}:DigitsWithMean"
TINY, HUGE = "0.000000001", "1" + "0" * 300
NUMERALS = st.sampled_from(["0", "4", "8", "750", "1,250.5", "1999", TINY, HUGE])


class DigitsWithMean(Encoding):
    """Several positions, and a feature of all the values that it is shown."""

    def spell(self, numeral):
        return list(numeral.text)

    def features(self, values):
        return np.column_stack([np.log1p(values), np.full(len(values), np.log1p(values).mean())])

    def forward(self, words, features):
        return words + features.sum(1, keepdim=True).sin() * words.roll(1, 1)


class NoList(Encoding):
    def spell(self, numeral):
        return numeral.text


class Flat(DigitsWithMean):
    def features(self, values):
        return values


class Unbounded(DigitsWithMean):
    def features(self, values):
        return values[:, None]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return fetched(tmp_path_factory.mktemp("encoder"))


def setup_for(largest=200, options=None):
    return Setup(8, 0.1, np.linspace(1, largest, 101), options)


def batch_of(model, examples, layout=None):
    return model.collate(examples, np.arange(len(examples.lengths)), layout or EndToEnd())


def labelled(model, *texts, tokens=()):
    rows = [{"text": text, "tokens": list(tokens), "gold": "a"} for text in texts]
    return model.examples(pa.Table.from_pylist(rows))


@pytest.mark.parametrize(
    ("numeral", "digits", "exponent"),
    [
        *[("314.1", "3141", 2), ("1,250", "125", 3), ("1250.0", "125", 3), ("0.05", "5", -2)],
        *[("007", "7", 0), (".50", "5", -1), ("0.00", "0", 0), ("9" * 40, "9" * 40, 39)],
    ],
)
def test_scientific_notation(numeral, digits, exponent):
    (found,) = find_numerals(numeral)
    assert Scientific(setup_for()).spell(found) == [digits, "[EXP]", f" {exponent}"]


def test_xval_is_one_vector_times_a_value_that_is_5_at_the_largest_of_training():
    xval = XVal(setup_for(largest=200))
    features = torch.tensor(xval.features(np.array([0, 40, 200, 1000.0])), dtype=torch.float32)
    expected = torch.tensor([[0], [1], [5], [25]]) * xval.number
    torch.testing.assert_close(xval(torch.randn(4, 8), features), expected)


def test_fones_angles_give_back_every_digit_of_a_long_numeral():
    cosines, sines = np.split(Fone(setup_for()).features(np.array([987654321123.4375]))[0], 2)
    turns = np.arctan2(sines, cosines) / (2 * np.pi) % 1
    digits = "9876543211234375"  # The period of a digit reads it and all after it as a fraction.
    assert turns[::-1] == pytest.approx([float(f".{digits[at:]}") for at in range(16)], abs=0.03)


def test_relative_ranks_a_texts_numerals_and_knows_its_training_range():
    relative = Relative(setup_for(200, RelativeOptions())).eval()
    features = relative.features(np.array([7, 900, 7, 3, 50.0]))
    assert features.T.tolist() == [
        [1, 0, 1, 1, 1],  # known
        [-0.25, 1, -0.25, -1, 0.5],  # rank
        [0, 0, 0, 1, 0],  # least
        [0, 1, 0, 0, 0],  # largest
        [1, 0, 1, 0, 0],  # repeated
    ]
    assert relative.features(np.array([5.0])).tolist() == [[1, 0, 0, 0, 0]]
    one, other = (relative(torch.randn(5, 8), torch.tensor(features).float()) for _ in range(2))
    assert (one == other).all(1).tolist() == [False, True, False, False, False]


def test_the_tokens_of_each_spelling(encoder):
    tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))

    def tokens(encoding):
        (item,) = labelled(small_model(encoder, "labels", encoding), "dog 1200.5 crab").items
        names = [tokenizer.id_to_token(at) if at >= 0 else "mean" for at in item.ids[1:-1].tolist()]
        return " ".join(name or "new" for name in names)

    assert tokens(None) == tokens("subwords") == "dog 12 ##0 ##0 . 5 crab"
    assert tokens("digits") == "dog 1 ##2 ##0 ##0 . 5 crab"
    assert tokens("scientific") == "dog 12 ##0 ##0 ##5 new 3 crab"
    assert tokens("mean") == "dog mean crab"


@pytest.mark.slow
@pytest.mark.parametrize("encoding", [*ENCODINGS, WITH_BOTH])
def test_nothing_in_the_input_depends_on_a_hidden_numeral(encoder, encoding):
    model = small_model(encoder, "hybrid", encoding, window=20).eval()

    def inputs(words, hidden):
        text = " ".join(words)
        examples = model.examples_of([text], [find_numerals(text)], [(0, at) for at in hidden], 3)
        whole = [at for at, (_, own) in enumerate(examples.sequences) if hidden[0] in own]
        batch = model.collate(examples, np.array(whole), EndToEnd())
        assert len(batch.ids) == examples.lengths[whole].sum() <= 20
        assert (batch.ids[batch.read[batch.task["mask_reads"]]] == model.tokenizer.mask_id).all()
        answers = ("logs", "rows", "answer.")
        task = {name: x for name, x in batch.task.items() if not name.startswith(answers)}
        return model.encoder.embed(batch), batch.positions, batch.read, task, examples.sequences

    @settings(max_examples=25)
    @given(st.lists(NUMERALS, min_size=1, max_size=25), st.data())
    def check(numerals, data):
        places = st.lists(st.integers(0, len(numerals) - 1), min_size=1, max_size=5, unique=True)
        hidden = sorted(data.draw(places))
        changed = [*numerals[: hidden[0]], data.draw(NUMERALS), *numerals[hidden[0] + 1 :]]
        one, other = (inputs([f"dog {x}" for x in each], hidden) for each in (numerals, changed))
        torch.testing.assert_close(one, other, atol=0, rtol=0)

    check()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_visible_numeral_does_reach_the_model(encoder, encoding):
    model = small_model(encoder, "cel", encoding).eval()
    texts = ["dog 8 crab 4", "dog 750 crab 4"]
    examples = model.examples_of(texts, list(map(find_numerals, texts)), [(0, 1), (1, 1)])
    one, other = model.encoder(batch_of(model, examples))
    assert (one - other).abs().max() > 1e-5


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_extreme_numerals_and_none_at_all_give_finite_losses_and_gradients(encoder, encoding):
    texts = [f"dog {numeral} crab 4" for numeral in ("0", TINY, HUGE)]
    classifier, numerals = (small_model(encoder, x, encoding) for x in ("labels", "cel"))
    found = list(map(find_numerals, [*texts, "crab 4"]))
    masked = [(at, len(each) - 1) for at, each in enumerate(found)]
    for model, examples in (
        (classifier, labelled(classifier, *texts, "dog")),
        (classifier, labelled(classifier, "dog")),
        (numerals, numerals.examples_of([*texts, "crab 4"], found, masked)),
    ):
        losses = model(batch_of(model, examples))
        losses.sum().backward()
        assert losses.isfinite().all()
        assert all(x.grad.isfinite().all() for x in model.parameters() if x.grad is not None)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["hybrid", "labels", "questions"])
@pytest.mark.parametrize("encoding", [*ENCODINGS, WITH_BOTH])
def test_a_loss_is_the_same_alone_in_a_batch_and_in_a_gpus_rows(encoder, task, encoding):
    model, examples = model_and_examples(encoder, task, encoding)
    model.double().eval()
    some = np.arange(8)
    together = model(model.collate(examples, some, EndToEnd()))
    alone = torch.cat([model(model.collate(examples, at[None], EndToEnd())) for at in some])
    rows = FixedRows.plan([examples.lengths[some]])
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(together, model(model.collate(examples, some, rows)))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_answers_tokens_map_back_to_its_characters(encoder, encoding):
    text, model = "dog 1,250.50 crab 750", small_model(encoder, "questions", encoding)
    row = {"text": text, "tokens": [], "question": "8 or 1999", "question_tokens": []}
    row |= {"in_passage": True, "spans": [[4, 12], [13, 17]]}
    (window,) = model.examples(pa.Table.from_pylist([row])).windows
    spans = [(window.offsets[a - 1, 0], window.offsets[b - 1, 1]) for a, b in window.answers]
    assert [text[start:end] for start, end in spans] == ["1,250.50", "crab"]
    if (values := window.item.values) is not None:
        assert values[~np.isnan(values)].tolist() == [8, 1999, 1250.5, 750]


def test_the_digit_of_a_placeholder_is_no_numeral(encoder):
    (rewritten,) = apply_arm("magnitude", ["dog 750"])
    model = small_model(encoder, "labels", "xval")
    (item,) = labelled(model, f"{rewritten.text} 8", tokens=rewritten.tokens).items
    assert item.values[~np.isnan(item.values)].tolist() == [8] and len(item.ids) == 5


@pytest.mark.parametrize(
    ("kind", "message"),
    [("NoList", "a list of one string"), ("Flat", "one row for each"), ("Unbounded", "1e.300")],
)
def test_a_mistake_in_ones_own_encoding_is_named(encoder, kind, message):
    model = small_model(encoder, "labels", f"{__name__}:{kind}")
    with pytest.raises(UserError, match=message):
        batch_of(model, labelled(model, f"dog {HUGE}"))
