"""Back ends: how each kind of model is found, loaded and asked. The names in `__all__` are public.

`loading.find_model` turns a name into a `model.Model`: a served one (`served`), a user's own
(`own`), or one that runs in this process (`local`). A local model answers each request through one
package: `ranking`, `generation` or `classifiers`. The models that the pipeline trains are in
`trained` (encoders with a head, built on `masked`) and `decoder`.
"""

import os
from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from numbench.io.library_settings import NO_KERNELS_FROM_THE_HUB
from numbench.text.question import Question, Ranking

__all__ = ["Backend", "Question", "Ranking"]

os.environ.update(NO_KERNELS_FROM_THE_HUB)  # Every model is loaded through this package.


@runtime_checkable
class Backend(Protocol):
    """A model that ranks numerals for a gap. It can have `generate` or `predict` as well."""

    def rank(self, questions: Sequence[Question]) -> Iterable[Ranking]:
        """Return one ranking for each question, in order.

        Rankings that are yielded before an interruption are kept.
        """
