"""Where things are kept that belong to no workspace."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """`replies` of served models, `unfinished` runs, or the `downloads` or `records` of `eval`."""
    return Path(os.environ.get("NUMBENCH_CACHE") or user_cache_path("numbench")) / name
