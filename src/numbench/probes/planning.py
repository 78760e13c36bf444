"""Decide how a model's examples are worded, and whether it is asked them too."""

from pathlib import Path

from numbench.backends import pretrained
from numbench.backends.decoder.network import longest_row
from numbench.backends.decoder.store import read_decoder_description
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings
from numbench.probes.examples import MOST_DIGITS, Wording
from numbench.probes.questions import open_questions
from numbench.runs.asking import TRIAL_SIZE
from numbench.runs.runner import Runner
from numbench.tasks.task import TaskOptions


def wording_for(entry: ModelEntry, digits: int) -> Wording:
    """Return a model's wording. Only a decoder that was trained on drills is loaded for that."""
    pretrained.quieten_transformers()
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    with pretrained.explaining_failure(entry.model):
        config = pretrained.load_config(source)
    if read_decoder_description(Path(entry.model)) and _knows_no_words(source):
        widest = min(MOST_DIGITS, longest_row(config) // 3)  # Two numbers and an answer must fit.
        return _best_drill_wording(entry, digits, range(digits, max(digits, widest) + 1))
    is_generative = pretrained.kind_of(config) in ("causal", "seq2seq")
    # A classifier can have a generative body, and writes nothing.
    return Wording(is_asked=is_generative and "generate" in find_model(entry).answers)


def _knows_no_words(source: EncoderSettings) -> bool:
    """A decoder from nothing learns its tokens from its training texts, and drills have no word."""
    with pretrained.explaining_failure(source.model):
        tokens = pretrained.load_tokenizer(source).get_vocab()
    return not any(len(token) > 1 and token.isascii() and token.isalpha() for token in tokens)


def _best_drill_wording(entry: ModelEntry, digits: int, widths: range) -> Wording:
    """Find on validation items to which width its numbers were filled up with zeros, if any."""
    runner, options = Runner(find_model(entry)), TaskOptions(TRIAL_SIZE, "validation")

    def right_answers(wording: Wording) -> int:
        count = 0
        for task in open_questions(wording, digits, options).values():
            replies = runner.ask("generate", task.questions("generate"), task.name)
            count += sum(task.grade("generate", replies)["correct"])
        return count

    return max((Wording(is_drill=True, width=width) for width in widths), key=right_answers)
