"""Probe a model and its control, and return a record of what was read for each test example."""

import gc
import time
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from numbench.backends import pretrained
from numbench.backends.device import configure_process, describe_machine, return_freed_memory
from numbench.backends.memory import explaining_full_memory
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError
from numbench.io.provenance import LIBRARIES, provenance
from numbench.io.runs import Run
from numbench.probes.examples import PROBES, Subject, Wording, examples_of
from numbench.probes.linear import Reading, Targets, read_layers
from numbench.probes.networks import Network, find_network
from numbench.probes.tokens import TokenFacts, describe_tokens

_TEXTS_AT_ONCE = 200
_TOO_LARGE = "the model does not fit in memory. Probe a smaller one, or give --precision bfloat16."


class Probed(NamedTuple):
    """All that is measured of one model without asking it anything."""

    run: Run
    tokens: TokenFacts


def probe_model(
    source: EncoderSettings, training: Training, digits: int, wording: Wording, seed: int = 0
) -> Probed:
    """Probe a local model. `training` gives the precision and threads, and `seed` the control."""
    pretrained.quieten_transformers()
    configure_process(training)
    started = time.monotonic()
    load = find_network(source, training.precision)
    with explaining_full_memory(_TOO_LARGE):
        _free_memory()  # Of a model that has just been asked.
        network = load(False)
        tokens, precision = describe_tokens(network.split), network.precision
        readings = read_network(network, digits, wording, "the model")
        del network  # Only one of the two is in memory at a time.
        _free_memory()
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            control = read_network(load(True), digits, wording, "random weights")
    made = provenance(*LIBRARIES, "scikit-learn", **pretrained.identify(source))
    made |= describe_machine()
    made |= {"precision": precision, "seconds": round(time.monotonic() - started, 1)}
    return Probed(Run("probes", "probes", as_records(readings, control, digits), made), tokens)


def read_network(network: Network, digits: int, wording: Wording, title: str) -> dict[str, Reading]:
    """Fit every probe to one network. The vectors of one kind of text are held at a time."""
    readings: dict[str, Reading] = {}
    for subject in get_args(Subject):
        examples = examples_of(subject, digits)
        texts = [wording.text(subject, example) for example in examples]
        layers = _hidden_states(network, texts, f"{title}, {subject}")
        probes = {name: probe for name, probe in PROBES.items() if probe.subject == subject}
        targets = {name: Targets(probe, examples, digits) for name, probe in probes.items()}
        readings |= read_layers(layers, examples, targets)
    return readings


def as_records(
    readings: dict[str, Reading], control: dict[str, Reading], digits: int
) -> pd.DataFrame:
    """Make a row for each probe, example and place, of the two splits that are tested."""
    rows = []
    for name, probe in PROBES.items():
        examples, own, other = examples_of(probe.subject, digits), readings[name], control[name]
        for (at, place), gold in np.ndenumerate(Targets(probe, examples, digits).gold):
            if (example := examples[at]).split not in ("test", "beyond"):
                continue
            rows.append(
                {
                    "id": f"{name}/{example.id}/{place}",
                    "group": example.id,
                    "gold": int(gold),
                    "probe": name,
                    "place": place,
                    "is_beyond": example.split == "beyond",
                    "layer": own.layer,
                    "correct": own.is_right[own.layer, at, place],
                    "error": round(own.errors[own.layer, at, place], 5),
                    "correct_by_layer": own.is_right[:, at, place],
                    "control": other.is_right[other.layer, at, place],
                    "control_by_layer": other.is_right[:, at, place],
                }
            )
    return pd.DataFrame(rows)


def _free_memory() -> None:
    """Free a model that nothing refers to any more, before the next is loaded."""
    gc.collect()
    return_freed_memory()


@torch.inference_mode()
def _hidden_states(network: Network, texts: Sequence[str], title: str) -> list[np.ndarray]:
    """Return a matrix for each layer, with the vector of each text's last token and no other."""
    order = np.argsort(texts)  # Texts that begin alike then share a pass.
    layers: list[np.ndarray] = []
    for first in tqdm(range(0, len(texts), _TEXTS_AT_ONCE), title, delay=3, leave=False):
        rows = order[first : first + _TEXTS_AT_ONCE]
        states = network.hidden_states([texts[row] for row in rows])
        layers = layers or [np.empty((len(texts), x.shape[1]), np.float32) for x in states]
        for layer, vectors in zip(layers, states, strict=True):
            layer[rows] = vectors.float().cpu().numpy()
    if not all(np.isfinite(layer).all() for layer in layers):
        raise UserError(f"the hidden states of {title} are not finite. Give --precision float32.")
    return layers
