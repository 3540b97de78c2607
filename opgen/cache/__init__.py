"""The cache folder, which the simulator, `conform`, the templates and `render` share."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("OPGEN_CACHE") or platformdirs.user_cache_dir("opgen")).absolute()
