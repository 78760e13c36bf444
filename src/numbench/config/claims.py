"""The claims that are put to the test. Each names two cells and a metric, before any result."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numbench.text.magnitudes import LARGE

FEWEST_GROUPS = 20  # With fewer, the bootstrap is too sure of itself.
LEVEL_WITHIN = 2.0  # Points: two rates are level if their difference's 90% interval is this near 0.
FEWEST_TEXTS = 30  # For an audit's verdict.
MARGIN = 1.0  # Points: the least effect that an audit calls leaning.
# What can make an audit say that a model leans: the arm that changes it, and that arm's control.
# Of two equal effects the earlier is named, since deleting a number removes its size too.
CAUSES = {
    "value": ("value", "again"),
    "size": ("size", "again"),
    "format": ("format", "again"),
    "presence": ("delete", "delete_words"),
    "shuffle": ("shuffle", "again"),
}
# Where the numbers decide the answer, only the rewrite that keeps their order counts.
ORDER_ALONE = {"order": ("order", "again")}
WITHOUT_ENTITY = "hit@1_not_apostrophe"  # It decides in place of hit@1, where there is one.
ONE_MORE = {"hit@1": "hit@2", "hit@3": "hit@4"}  # The paper's hit@10 would need an eleventh guess.
SAKAMOTO, PEI, OURS = "Sakamoto and Aizawa", "Pei, Shi and Yang", "numbench"


class Contrast(NamedTuple):
    """Two cells, and the metric on which the first is compared with the second."""

    model: str
    reference: str
    metric: str


@dataclass(frozen=True)
class Claim:
    """A sentence, who says it, and the contrast that tests it."""

    text: str
    source: str
    kind: str  # prediction, classification, transfer, questions, extrapolation, encoding, decoders
    contrast: Contrast
    corpora: tuple[str, ...] = ()  # Empty for all of its kind.
    expects_gain: bool = True

    @property
    def family(self) -> str:
        """Claims on the same two cells are corrected together, so no other method moves them."""
        return f"{self.contrast.model} vs {self.contrast.reference}"


def _prediction_claim(text: str, source: str, *contrast: str, **scope: Any) -> Claim:
    return Claim(text, source, "prediction", Contrast(*contrast), **scope)


def _rewriting_claim(task: str, kind: str, metric: str) -> Claim:
    return Claim(
        f"{MASKING_HELPS}, in {task}", PEI, kind, Contrast("mask_on_num", "num_on_num", metric)
    )


FINE_TUNING_HELPS = "Fine-tuning helps"
LOSS_NUM_HELPS = "Loss_NUM lowers the errors"
FEWER_GROSS_ERRORS = "REG makes fewer gross errors"
MASKING_HELPS = "Training on masked text beats training on the original"
HYBRID_GAINS = "hybrid has more exact hits than cel"
_ON_SOME = "Loss_NUM lowers the errors on SP and FT"
_NOT_ON_OTHERS = "Loss_NUM does not lower the errors on WP and AT"
LEANS = "The model leans on numbers: its answers change when only they do"
STILL_LEANS = "Trained on rewritten numbers, the model still leans on those of the original text"
NEEDED = "A model trained and tested without numbers does worse"
BEYOND = "The model does worse on numbers above those it was trained on"
CLAIMS = [
    _prediction_claim(FINE_TUNING_HELPS, SAKAMOTO, "cel", "mwp", "hit@1"),
    _prediction_claim(LOSS_NUM_HELPS, SAKAMOTO, "ln", "cel", "mdae"),
    _prediction_claim(_ON_SOME, SAKAMOTO, "ln", "cel", "mdape", corpora=("sp", "ft")),
    _prediction_claim(
        _NOT_ON_OTHERS, SAKAMOTO, "ln", "cel", "mdape", corpora=("wp", "at"), expects_gain=False
    ),
    _prediction_claim(FEWER_GROSS_ERRORS, SAKAMOTO, "reg", "cel", "off_by_2"),
    _prediction_claim(
        f"REG is better on large numerals ({LARGE:,} up)", SAKAMOTO, "reg", "cel", "lmae_large"
    ),
    _rewriting_claim("classification", "classification", "accuracy"),
    _rewriting_claim("transfer", "transfer", "f1"),
    _rewriting_claim("QA", "questions", "f1"),
    Claim(NEEDED, OURS, "classification", Contrast("num_on_num", "mask_on_mask", "accuracy")),
    Claim(NEEDED, OURS, "questions", Contrast("num_on_num", "mask_on_mask", "f1")),
    Claim(BEYOND, OURS, "extrapolation", Contrast("num_on_num", "num_on_beyond", "accuracy")),
    Claim(BEYOND, OURS, "extrapolation", Contrast("num_on_num", "num_on_beyond", "em")),
    _prediction_claim(HYBRID_GAINS, OURS, "hybrid", "cel", "hit@1"),
    _prediction_claim(
        "hybrid_median has smaller errors than reg", OURS, "hybrid_median", "reg", "lmae"
    ),
    _prediction_claim(
        "hybrid_median has smaller errors than cel_median",
        OURS,
        "hybrid_median",
        "cel_median",
        "lmae",
    ),
]


def more_hits(method: str) -> str:
    return f"{method} has more exact hits than cel"


def smaller_errors(method: str) -> str:
    return f"{method} has smaller errors than cel"


def against_cross_entropy(method: str) -> list[Claim]:
    """The claims that any method is put to, but for those that `CLAIMS` makes of it already."""
    made = {x.contrast.metric for x in CLAIMS if x.contrast[:2] == (method, "cel")}
    claims = [] if "hit@1" in made else [(more_hits(method), "hit@1")]
    claims += [] if made else [(smaller_errors(method), "lmae")]
    return [_prediction_claim(text, OURS, method, "cel", metric) for text, metric in claims]


def decoder_claim(contrast: Contrast) -> Claim:
    """The claim that a decoder's method beats its reference on a metric."""
    how = {
        "exact_longer": "is right more often than {} on numbers twice as long",
        **dict.fromkeys(("log_error", "lmae"), "has smaller errors than {}"),
    }.get(contrast.metric, "has more exact answers than {}")
    return Claim(f"{contrast.model} {how.format(contrast.reference)}", OURS, "decoders", contrast)


def encoding_helps(encoding: str) -> str:
    return f"{encoding} beats the default encoding"


def encoding_claim(encoding: str, contrast: Contrast) -> Claim:
    return Claim(encoding_helps(encoding), OURS, "encoding", contrast)
