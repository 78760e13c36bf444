"""The public names for Python: to evaluate, compare, probe, audit, mend and use a model.

Each name is imported when it is first used, so that no command waits for another's libraries.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numbench.audit.api import audit
    from numbench.audit.results import Audit
    from numbench.inference.api import compare, evaluate
    from numbench.inference.predictor import Guess, NumeralPredictor
    from numbench.inference.probing import probe
    from numbench.inference.rewriter import NumberRewriter

__all__ = [
    "Audit",
    "Guess",
    "NumberRewriter",
    "NumeralPredictor",
    "audit",
    "compare",
    "evaluate",
    "probe",
]

_MODULE_OF = {
    "Audit": "numbench.audit.results",
    "Guess": "numbench.inference.predictor",
    "NumberRewriter": "numbench.inference.rewriter",
    "NumeralPredictor": "numbench.inference.predictor",
    "audit": "numbench.audit.api",
    "compare": "numbench.inference.api",
    "evaluate": "numbench.inference.api",
    "probe": "numbench.inference.probing",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
