"""Environment variables that must be set before a library is imported."""

# Left to itself, transformers fetches kernels from the Hub and runs them once a model is on a GPU.
# That is remote code, and changes results.
NO_KERNELS_FROM_THE_HUB = {"USE_HUB_KERNELS": "NO"}
