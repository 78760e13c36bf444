"""`numbench probe` on each kind of local model."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers.small_decoders import job_of
from helpers.small_models import make_causal, make_classifier, make_t5
from helpers.support import make_encoder
from tokenizers import Tokenizer, models, pre_tokenizers

from numbench import inference
from numbench.backends.decoder.store import save_decoder
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.probes import planning
from numbench.probes.examples import Wording
from numbench.probes.networks import find_network
from numbench.tasks.prompt import Reply
from numbench.training.trainables.decoder import DecoderTrainable

TEXTS = ["The cat has 12", "The cat has 372 legs , 945 ?", "The dog has 4"]


def states_of(folder, texts=TEXTS, is_random=False):
    network = find_network(EncoderSettings(model=str(folder)), "auto")(is_random)
    with torch.inference_mode():
        return torch.stack(network.hidden_states(texts))


@pytest.mark.parametrize(
    ("make", "closing"),
    [
        (make_causal, 0),
        (lambda folder: make_causal(folder, "llama"), 0),
        (make_encoder, 1),
        (lambda folder: make_encoder(folder, "distilbert"), 1),
        (lambda folder: make_classifier(folder, "bert"), 1),
        (make_t5, 1),
    ],
)
def test_the_states_are_transformers_own_at_the_last_token_of_each_text(tmp_path, make, closing):
    make(tmp_path)
    model = transformers.AutoModel.from_pretrained(tmp_path).eval()
    body = model.get_encoder() if model.config.is_encoder_decoder else model
    tokenizer, ours = transformers.AutoTokenizer.from_pretrained(tmp_path), states_of(tmp_path)
    for at, text in enumerate(TEXTS):
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        theirs = torch.stack(body(ids, output_hidden_states=True).hidden_states)
        assert torch.allclose(ours[:, at], theirs[:, 0, -1 - closing], atol=1e-4)
    control = states_of(tmp_path, is_random=True)
    assert control.shape == ours.shape and not torch.isclose(control, ours).all(dim=-1).any()


def model_that_knows_sizes(folder):
    """Each number is a token whose vector has its logarithm. It writes nothing of use."""
    words = ["<end>", *map(str, range(100, 10_000))]
    backend = Tokenizer(models.WordLevel({x: at for at, x in enumerate(words)}, unk_token="<end>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<end>"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_head": 2, "n_layer": 1, "bos_token_id": 0, "eos_token_id": 0}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=len(words), **sizes))
    with torch.no_grad():
        model.transformer.wte.weight[1:, 0] = torch.tensor([math.log(int(x)) for x in words[1:]])
        model.transformer.ln_f.weight.zero_()  # So every logit is 0, and the first token wins.
    model.save_pretrained(folder)
    return folder


@pytest.mark.slow
def test_the_command_prints_sentences_or_json_and_writes_a_page(here, numbench):
    model_that_knows_sizes(here / "<b>sizes")
    result = numbench("probe", "<b>sizes", "--json", "--report", "page.html").json
    size, larger = result["probes"]["size"], result["probes"]["larger"]
    assert (size["best"], size["layer"], size["beyond"]) == (100, 0, 100)
    assert size["control"] < 25 and result["probes"]["digits"]["place_1"] < 20
    assert larger["answered"] == 0 and larger["control"] < 65
    assert result["tokens"]["notations"]["whole"]["tokens"][2] == 1
    page = Path("page.html").read_text()
    assert "&lt;b&gt;sizes" in page and "<b>sizes" not in page and "data:image/png" in page
    said = " ".join(numbench("probe", "<b>sizes").out.split())
    assert "reads a number's size, to within a tenth, 100% of the time from layer 0 of 1" in said
    assert "the model gets 0% right" in said


def test_an_encoder_is_asked_nothing_and_a_rerun_gives_the_same(encoder):
    result = inference.probe(encoder, digits=4)
    assert result["probes"]["larger"]["answered"] is None and not result["findings"]["answers"]
    assert result["probes"]["digits"]["place_1"] == 100  # Its last token is the last digit.
    assert result == inference.probe(encoder, digits=4)


def saved_decoder(folder, method):
    job = job_of(folder, method)
    torch.manual_seed(0)
    (target := folder / "model").mkdir()
    save_decoder(DecoderTrainable(job).decoder, job.settings, target)
    return target


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "example", "read"), [("cel_fone", 1, "digits"), ("cel_reversed", 3, "larger")]
)
def test_a_decoder_is_read_through_its_encoding(tmp_path, method, example, read):
    result = inference.probe(saved_decoder(tmp_path, method))
    assert len(result["tokens"]["notations"]["whole"]["examples"][2]) == example
    assert result["probes"][read]["best"] > 70
    assert result["probes"]["sum"]["answered"] < 20  # It is untrained.


def test_a_decoder_of_drills_is_asked_as_it_was_trained(tmp_path, monkeypatch):
    def ask(_runner, _request, prompts, _title):
        """It knows only sums whose numbers are filled up to four digits."""
        sums = (prompt.as_lines().rstrip("=").split("+") for prompt in prompts)
        return [Reply(str(sum(map(int, x))) if len(x[0]) == 4 else "") for x in sums]

    monkeypatch.setattr(planning.Runner, "ask", ask)
    entry = ModelEntry(model=str(saved_decoder(tmp_path, "cel_digits")))
    assert planning.wording_for(entry, 3) == Wording(is_drill=True, width=4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gpt", "--url", "http://127.0.0.1:1/v1"], ["served", "numbench eval"]),
        (["http://127.0.0.1:1/v1"], ["served", "numbench eval"]),
        (["mine:Model"], ["layers to read"]),
        (["gpt", "--digits", "2"], ["3 to 14"]),
        (["gpt", "--report", "page.txt"], [".html"]),
        (["./missing"], ["cannot load"]),
    ],
)
def test_refusals(here, numbench, arguments, words):
    assert numbench("probe", *arguments).refuses(*words)


def test_states_that_overflow_are_refused(tmp_path):
    model = transformers.AutoModelForMaskedLM.from_pretrained(make_encoder(tmp_path))
    with torch.no_grad():
        model.get_input_embeddings().weight[-1] = np.inf  # The digit 9.
    model.save_pretrained(tmp_path)
    with pytest.raises(UserError, match="not finite"):
        inference.probe(tmp_path)
