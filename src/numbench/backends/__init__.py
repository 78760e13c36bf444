"""How each kind of model is loaded, batched and run. The names in `__all__` are public."""

import os

from numbench.backends.protocol import Backend
from numbench.text.question import Question, Ranking

__all__ = ["Backend", "Question", "Ranking"]

# Left to itself, transformers fetches kernels from the Hub and runs them once a model is on a GPU.
# That is remote code, and changes results. Every model is loaded through this package.
os.environ["USE_HUB_KERNELS"] = "NO"
