"""Audit a classifier from Python."""

from collections.abc import Iterable, Mapping
from typing import Any

from numbench.backends.classifying import Classify
from numbench.backends.own import model_of_function
from numbench.config.claims import MARGIN
from numbench.evaluation.audit.auditing import Audit, AuditOptions, run_audit
from numbench.evaluation.runner import Runner
from numbench.io.errors import UserError
from numbench.tasks.audit_arms import SHUFFLES
from numbench.text.notation import PLAIN, Notation


def audit(
    classify: Classify,
    texts: Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    label_map: Mapping[Any, Any] | None = None,
    margin: float = MARGIN,
    shuffles: int = SHUFFLES,
    seed: int = 0,
    batch_size: int = 256,
    locale: str | None = None,
) -> Audit:
    """Say whether `classify`, a function from a list of texts to their labels, leans on numbers.

    `label_map` renames its answers to the `labels`. `margin` is the least effect that counts.
    `locale`, such as `de`, says how the texts write their numbers.
    """
    if batch_size < 1:
        raise UserError("the batch size must lie above 0.")
    notation = Notation.of_locale(locale) if locale else PLAIN
    options = AuditOptions(label_map or {}, margin, shuffles, seed, notation)
    return run_audit(Runner(model_of_function(classify, batch_size)), texts, labels, options)
