"""The columns in which the pipeline stores a classifier's answers to an audit's rewrites.

They stand beside `pred`, which has the answers to the original texts. An arm has one column for
each of its rewrites, such as `shuffle_1` to `shuffle_5`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from numbench.audit.driver import AuditedModel, Driver
from numbench.audit.rewrites import DECIDING_ARMS, Rewriter
from numbench.tasks.inputs import Input, Prediction


def with_audit_columns(
    records: pd.DataFrame, texts: Sequence[str], classifier: AuditedModel, seed: int
) -> pd.DataFrame:
    """Have a classifier label every rewrite of `texts`, and add the labels to their records.

    The pipeline's classifiers are deterministic, so the original texts are not asked again.
    """
    rewriter = Rewriter(texts, seed=seed)
    first: dict[Input, Prediction] = dict(zip(texts, records["pred"], strict=True))
    with Driver(classifier, rewriter, first_answers=first).asking(DECIDING_ARMS) as table:
        table.extend(DECIDING_ARMS, table.size)
    shuffled = {rewriter.rows[place] for place in np.nonzero(table.is_rewritten["shuffle"])[1]}
    answers = {}
    for arm in DECIDING_ARMS:
        for number, codes in enumerate(table.codes[arm], 1):
            labels = (table.coder.names[code] for code in codes)
            label_of = first | dict(zip(rewriter.rows, labels, strict=True))
            answers[f"{arm}_{number}"] = [label_of[text] for text in texts]
    return records.assign(
        has_number=rewriter.has_number,
        is_shuffled=[text in shuffled for text in texts],
        **answers,
    )


def stored_answers(records: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each arm's answers, shaped [rewrites, texts], with the first answers under `num`.

    Older files have only the shuffles.
    """
    answers = {"num": records[["pred"]].to_numpy(object).T}
    for arm in DECIDING_ARMS:
        columns = records.filter(regex=rf"^{arm}_\d+$")
        if columns.shape[1]:
            answers[arm] = columns.to_numpy(object).T
    return answers
