"""The fast path computes what the plain padded one does."""

import copy
import json

import numpy as np
import pytest
import torch
import transformers
from helpers.small_tasks import FAMILIES, mean_tokenizer, padded_outputs
from helpers.support import make_encoder
from hypothesis import given
from hypothesis import strategies as st

from numbench.backends.masked.batch import Contents, TokenSequence
from numbench.backends.masked.encoder import Encoder, load_pretrained, mean_vectors
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.fetch import fetch_encoder
from numbench.backends.masked.packed import FastDropout
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.masked.rows import MOST_WIDTHS, FixedRows
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.text import find_numerals


def fetched(source, folder):
    fetch_encoder(EncoderSettings(model=str(source)), folder / "fetched")
    return folder / "fetched"


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("training", [False, True])
def test_outputs_and_gradients_equal_the_padded_ones(tmp_path, family, training, monkeypatch):
    """In the CPU's layout. test_gpu_step.py has the GPU's."""
    ours, _ = load_pretrained(fetched(make_encoder(tmp_path / "source", family), tmp_path))
    plain = copy.deepcopy(ours.double().body)
    assert ours.packs == (family in ("bert", "roberta"))
    if training and ours.packs:  # The path with dropout is another: take it with nothing dropped.
        monkeypatch.setattr(FastDropout, "drop", lambda self, values, rate: values)
        ours.train()
    draw = np.random.default_rng(0)
    lengths = [3, 90, 17, 17, 5, 64, 30]
    items = [
        TokenSequence(draw.integers(-2, 100, n), draw.choice(n, 1 + n % 3, False)) for n in lengths
    ]
    contents = Contents(items, [[7, 8], [9, 7, 30]])
    found, expected = ours(EndToEnd().pack(contents)), padded_outputs(plain, contents)
    torch.testing.assert_close(found, expected)
    target = torch.randn_like(found)
    for vectors in (found, expected):
        torch.nn.functional.mse_loss(vectors, target).backward()
    for ours_one, plain_one in zip(ours.body.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours_one.grad, plain_one.grad)


@given(st.lists(st.lists(st.integers(2, 512), min_size=1, max_size=20), min_size=1, max_size=30))
def test_rows_hold_every_token_once_in_few_shapes(batches):
    layout, shapes = FixedRows.plan(list(map(np.array, batches))), set()
    for lengths in batches:
        ids = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
        batch = layout.pack(Contents([TokenSequence(x, np.arange(len(x))) for x in ids]))
        read, sequence_at = batch.read[: sum(lengths)], batch.arrangement.sequence_at
        assert batch.ids[read].tolist() == list(range(sum(lengths)))
        assert batch.positions[read].tolist() == [at for n in lengths for at in range(n)]
        assert [int((sequence_at == at).sum()) for at in range(len(lengths))] == lengths
        assert all(len(set(x.tolist())) == 1 for x in (read // sequence_at.shape[1]).split(lengths))
        shapes.add(batch.shape())
    assert len(shapes) <= MOST_WIDTHS


@pytest.mark.parametrize("subwords", [2, 9, 200])
def test_rows_keep_the_mean_of_a_numeral_of_any_length(subwords):
    sequence = TokenSequence(np.array([3, ~0, 5, ~0, ~1]), np.arange(5))
    contents = Contents([sequence], [list(range(subwords)), [10, 20]])
    compounds = FixedRows(1, (16,)).pack(contents).compounds
    means = mean_vectors(compounds.subwords[:, None].double(), compounds.starts)[:5, 0]
    assert means.tolist() == [3, (subwords - 1) / 2, 5, (subwords - 1) / 2, 15]
    assert len(compounds.subwords) % 16 == 0


def test_an_encoder_that_mixes_neighbours_is_kept_out_of_shared_rows(tmp_path):
    """ConvBERT's convolution takes no notice of the attention mask."""
    body = transformers.AutoModel.from_pretrained(make_encoder(tmp_path, "convbert"))
    assert not Encoder(body, packs=False).takes_rows(128)


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = FastDropout(True).drop(torch.ones(200_001), 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.004)


def examples_for(encoder, tmp_path, text, window=32, masks_per_pass=1):
    tokenizer, found = SlotTokenizer(fetched(encoder, tmp_path)), find_numerals(text)
    masked = [(0, at) for at in range(len(found))]
    return NumeralExamples(
        mean_tokenizer(tokenizer), [text], [found], masked, window, masks_per_pass
    )


def first_batch(examples, size=1):
    return EndToEnd().pack(examples.contents(np.arange(size)))


def test_a_numeral_is_one_position_with_the_mean_of_its_subwords(encoder, tmp_path):
    batch = first_batch(examples_for(encoder, tmp_path, "the 4 has 750 legs"))
    model, _ = load_pretrained(tmp_path / "fetched")
    pieces = transformers.AutoTokenizer.from_pretrained(encoder).convert_tokens_to_ids(
        ["7", "##5", "##0"]
    )
    assert len(batch.ids) == 7
    torch.testing.assert_close(model.embed(batch)[4], model.table.weight[pieces].mean(0))


def test_a_mask_in_the_text_is_no_second_target(encoder, tmp_path):
    examples = examples_for(encoder, tmp_path, "[MASK] <mask> <NUM> [SEP] has 4 legs")
    ids = first_batch(examples).ids.tolist()
    assert ids.count(examples.tokenizer.mask_id) == ids.count(examples.tokenizer.closing[0]) == 1


@pytest.mark.parametrize("masks_per_pass", [1, 4])
def test_every_numeral_of_a_long_passage_is_masked_once_within_the_window(
    encoder, tmp_path, masks_per_pass
):
    text = " ".join(f"the dog has {count} legs" for count in range(60))
    examples = examples_for(encoder, tmp_path, text, 24, masks_per_pass)
    batch = first_batch(examples, len(examples.lengths))
    assert sorted(batch.host["answers"]) == list(range(60))
    assert (batch.ids[batch.read] == examples.tokenizer.mask_id).all()
    assert set(examples.lengths) == {24}
    assert examples.targets.max() <= masks_per_pass and (examples.targets.max() > 1) == (
        masks_per_pass > 1
    )


def test_a_decoder_is_refused(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path / "source")
    with pytest.raises(UserError, match="gpt2 model, not a two-way encoder"):
        fetched(tmp_path / "source", tmp_path)


def test_remote_code_is_never_run(tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (source / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="remote code is never run"):
        fetched(source, tmp_path)
    assert not (tmp_path / "ran").exists()
