"""A decoder is tested on the tokens that it was trained on, whatever its tokenizer."""

from pathlib import Path

import pytest
import transformers
from helpers.small_models import FAMILIES, make_causal
from tokenizers import Tokenizer, decoders, models, normalizers, processors

from numbench.backends.decoder import store
from numbench.backends.decoder.building import build_decoder, load_start
from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.decoders.common.registry import make_encoding
from numbench.studies.decoders import starts
from numbench.studies.decoders.params import DecoderModel
from numbench.tasks.prompt import Prompt

TEXTS = ["372+945=", "It is 1,250.5, or 3/4 of  8.\n\n4 legs", "-7%"]
MERGES = [("▁", "+"), ("▁", ","), ("▁", "4"), ("3", "7"), ("\n", "\n")]
PIECES = [
    "<unk>",
    "<s>",
    "</s>",
    *sorted({*"".join(TEXTS), "▁"} - {" "}),
    *"6",
    *map("".join, MERGES),
]
VOCABULARY = {piece: token for token, piece in enumerate(PIECES)}


def with_prepend():
    """The layout of Phi-3's tokenizer.json."""
    backend = Tokenizer(models.BPE(VOCABULARY, MERGES))
    steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    backend.normalizer, backend.decoder = normalizers.Sequence(steps), decoders.Replace("▁", " ")
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>")


def make_base(family):
    """A model of a family with its kind of tokenizer. GPT-2's is byte-level."""
    if family == "gpt2":
        return make_causal(Path("base"))
    if family == "phi3":
        tokenizer = with_prepend()
    else:
        options = {"legacy": family == "llama", "add_bos_token": True}
        tokenizer = transformers.LlamaTokenizer(VOCABULARY, MERGES, **options)
    tokenizer.save_pretrained("base")
    sizes = FAMILIES["llama"] | {"vocab_size": len(tokenizer), "pad_token_id": None}
    config = transformers.AutoConfig.for_model(family, **sizes, eos_token_id=2)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained("base")
    return Path("base")


def saved_decoder(family, name):
    """Save an untrained decoder in `model`, and return the speller that would train it."""
    starts.write_start(DecoderModel(name=str(make_base(family))), [], Path("start"), "model")
    part = {"class": f"numbench.decoders.encodings.{name}:ENCODING", "options": {}}
    settings = {"model": {"name": "base"}, "encoding": part}
    tokenizer = DecoderTokenizer(load_start(Path("start"))[1], make_encoding(part))
    store.save_decoder(
        build_decoder(Path("start"), settings, tokenizer, {}), settings, Path("model")
    )
    return tokenizer


def tokens_asked(text):
    """The tokens that the saved model reads when it is asked to go on from a text."""
    model, passes = find_model(ModelEntry(model="model")), []
    backend = model.load("generate")
    body = backend.body if hasattr(backend, "body") else backend.model
    body.get_input_embeddings().register_forward_pre_hook(lambda _, ids: passes.append(ids[0]))
    prompt = Prompt(text, style="plain", answer_tokens=1, template="{question}")
    list(model.answers["generate"]([prompt]))
    return passes[0].flatten().tolist()


@pytest.mark.parametrize("family", ["gpt2", "llama", "mistral", "phi3"])
def test_digits_has_the_same_tokens_in_training_in_testing_and_in_transformers(here, family):
    tokenizer = saved_decoder(family, "digits")
    saved = transformers.AutoTokenizer.from_pretrained("model")
    assert store.is_usable_as_saved(Path("model"))
    for text in TEXTS:
        assert saved.encode(text) == tokenizer.encode([(text, None)]).tokens.tolist()
    assert tokens_asked(TEXTS[0]) == tokenizer.encode([(TEXTS[0], None)]).tokens.tolist()
    assert (saved.encode("1")[0] == 1) == (family != "gpt2")  # It keeps its start token.


@pytest.mark.parametrize("family", ["llama", "phi3"])
def test_no_space_is_trained_after_a_numeral_or_before_an_answer(here, family):
    tokenizer = saved_decoder(family, "reversed")
    sequences = tokenizer.encode([("1+2=", "3/4")])
    tokens = sequences.tokens.tolist()[1:-1]
    assert tokenizer.decode(tokens, sequences.values.tolist()) == "1+2=3/4"


def test_a_tokenizer_that_splits_otherwise_than_training_did_is_not_relied_on(here, monkeypatch):
    monkeypatch.setattr(starts, "without_prefix_space", lambda tokenizer: tokenizer)
    tokenizer = saved_decoder("phi3", "digits")
    assert not store.is_usable_as_saved(Path("model"))
    assert tokens_asked(TEXTS[0]) == tokenizer.encode([(TEXTS[0], None)]).tokens.tolist()
