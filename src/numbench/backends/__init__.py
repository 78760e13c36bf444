"""Internal: how each kind of model is loaded, batched and run."""

import os

# Left to itself, transformers fetches kernels from the Hub and runs them once a model is on a GPU.
# That is remote code, and changes results. Every model is loaded through this package.
os.environ["USE_HUB_KERNELS"] = "NO"
