"""The rewrites of `numbench rewrite`, as a step of a scikit-learn pipeline."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from numbench.text.mending import Mend
from numbench.text.notation import PLAIN, Notation


class NumberRewriter(TransformerMixin, BaseEstimator):
    """Rewrites the numbers of texts, in the same way when a model is trained and when it is served.

    It takes a list or a Series of texts, or a table, of which it rewrites the `text` columns.
    """

    def __init__(
        self,
        arm: str = "mask",
        text: Sequence[str] | None = None,
        seed: int = 0,
        locale: str | None = None,
    ) -> None:
        self.arm, self.text, self.seed, self.locale = arm, text, seed, locale

    def fit(self, texts: Any, labels: Any = None) -> Self:
        """Collect the numbers that the arm `shuffle` draws from. The other arms learn nothing."""
        self.mend_ = self._mend(texts)
        if hasattr(texts, "columns"):
            self.feature_names_in_ = np.array(texts.columns, dtype=object)
        return self

    def transform(self, texts: Any) -> Any:
        """Return the rewritten texts: a table for a table, a 2-D array for one, or else a list."""
        if self.arm == "shuffle" and not hasattr(self, "mend_"):
            raise ValueError("the arm shuffle has no numbers to deal out. Call fit first.")
        mend = getattr(self, "mend_", None) or self._mend(texts)
        rows = list(map(mend.cells, self._rows(texts)))
        if hasattr(texts, "columns"):
            table = texts.copy()
            for at, name in enumerate(self._columns(texts)):
                table[name] = [row[at] for row in rows]
            return table
        return np.array(rows, dtype=object) if _is_2d(texts) else [text for (text,) in rows]

    def _mend(self, texts: Any) -> Mend:
        every = (text for row in self._rows(texts) for text in row if isinstance(text, str))
        notation = Notation.of_locale(self.locale) if self.locale else PLAIN
        return Mend(self.arm, every, self.seed, notation)

    def _columns(self, table: Any) -> list[str]:
        if isinstance(self.text, str):
            return [self.text]
        return list(self.text or table.select_dtypes(["object", "string"]).columns)

    def _rows(self, texts: Any) -> list[list[Any]]:
        """Return, for each row, the cells that are to be rewritten."""
        if isinstance(texts, str):
            raise ValueError("give a list of texts, and not one text.")
        if hasattr(texts, "columns"):
            return texts[self._columns(texts)].to_numpy(object).tolist()
        return texts.tolist() if _is_2d(texts) else [[text] for text in texts]


def _is_2d(texts: Any) -> bool:
    return getattr(texts, "ndim", 1) == 2
