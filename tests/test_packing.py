"""The fast path computes what the plain padded one does."""

import copy
import json

import numpy as np
import pytest
import torch
import transformers
from support import make_encoder

from numbench.backends.masked.batch import TokenSequence, pack
from numbench.backends.masked.encoder import load_pretrained
from numbench.backends.masked.fetch import fetch_encoder
from numbench.backends.masked.packed import FastDropout
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.text import find_numerals


def fetched(source, folder):
    fetch_encoder(EncoderSettings(model=str(source)), folder / "fetched")
    return folder / "fetched"


@pytest.mark.parametrize(
    ("family", "packs"), [("bert", True), ("roberta", True), ("modernbert", False)]
)
@pytest.mark.parametrize("training", [False, True])
def test_loss_and_gradients_equal_the_padded_ones(tmp_path, family, packs, training, monkeypatch):
    ours, _ = load_pretrained(fetched(make_encoder(tmp_path / "source", family), tmp_path))
    plain = copy.deepcopy(ours.body)
    assert ours.packs == packs
    if training:  # The path with dropout is another, so take it with nothing dropped.
        monkeypatch.setattr(FastDropout, "drop", lambda self, values, rate: values)
        ours.train()
    draw = np.random.default_rng(0)
    lengths = [3, 90, 17, 17, 5, 64, 30]
    items = [
        TokenSequence(draw.integers(5, 100, n), draw.choice(n, 1 + n % 3, False)) for n in lengths
    ]
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(x.ids) for x in items], True, 1)
    hidden = plain(input_ids=ids, attention_mask=(ids != 1).long()).last_hidden_state
    expected = torch.cat([hidden[row, item.read] for row, item in enumerate(items)])
    found = ours(pack(items))
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-4)
    target = torch.randn(found.shape, generator=torch.Generator().manual_seed(0))
    for vectors in (found, expected):
        torch.nn.functional.mse_loss(vectors, target).backward()
    for ours_one, plain_one in zip(ours.body.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours_one.grad, plain_one.grad, atol=1e-6, rtol=1e-3)


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = FastDropout(True).drop(torch.ones(200_001), 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.004)


def examples_for(encoder, tmp_path, text, window=32, masks_per_pass=1):
    tokenizer, found = SlotTokenizer(fetched(encoder, tmp_path)), find_numerals(text)
    masked = [(0, at) for at in range(len(found))]
    return NumeralExamples(tokenizer, [text], [found], masked, window, masks_per_pass)


def test_a_numeral_is_one_position_with_the_mean_of_its_subwords(encoder, tmp_path):
    batch = examples_for(encoder, tmp_path, "the 4 has 750 legs").collate(np.array([0]))
    model, _ = load_pretrained(tmp_path / "fetched")
    pieces = transformers.AutoTokenizer.from_pretrained(encoder).convert_tokens_to_ids(
        ["7", "##5", "##0"]
    )
    assert len(batch.ids) == 7
    torch.testing.assert_close(model.embed(batch)[4], model.table.weight[pieces].mean(0))


def test_a_mask_in_the_text_is_no_second_target(encoder, tmp_path):
    examples = examples_for(encoder, tmp_path, "[MASK] <mask> <NUM> [SEP] has 4 legs")
    ids = examples.collate(np.array([0])).ids.tolist()
    assert ids.count(examples.tokenizer.mask_id) == ids.count(examples.tokenizer.closing[0]) == 1


@pytest.mark.parametrize("masks_per_pass", [1, 4])
def test_every_numeral_of_a_long_passage_is_masked_once_within_the_window(
    encoder, tmp_path, masks_per_pass
):
    text = " ".join(f"the dog has {count} legs" for count in range(60))
    examples = examples_for(encoder, tmp_path, text, 24, masks_per_pass)
    batch = examples.collate(np.arange(len(examples.lengths)))
    assert sorted(batch.task["answers"]) == list(range(60))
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
